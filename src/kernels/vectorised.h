#pragma once

#include "kernels/kernels.h"

/// For a vectorised loop. GCC would otherwise write out every step that can follow the last vector.
#define TG_ROLLED _Pragma("GCC unroll 1")

namespace tegula::kernels {

/// Wraps a function whose plain loops the compiler can vectorise, so that it uses the widest
/// vectors of the chosen set. The function is compiled once for each width, with all that it calls,
/// and every width gives the same bits.
template <typename Function>
class Vectorised {
 public:
  explicit Vectorised(Function function) : function_(function) {}

  template <typename... Arguments>
  auto operator()(Arguments... arguments) const {
#ifdef __x86_64__
    if (bytes_ == 64) return with_avx512(arguments...);
    if (bytes_ == 32) return with_avx2(arguments...);
#endif
    return function_(arguments...);
  }

 private:
#ifdef __x86_64__
  template <typename... Arguments>
  [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto with_avx512(
      Arguments... arguments) const {
    const Function own = function_;  // A store in the loop could otherwise change it.
    return own(arguments...);
  }

  template <typename... Arguments>
  [[gnu::target("avx2"), gnu::flatten]] auto with_avx2(Arguments... arguments) const {
    const Function own = function_;
    return own(arguments...);
  }

  int bytes_ = best_kernels().vector_bytes;
#endif
  Function function_;
};

}  // namespace tegula::kernels
