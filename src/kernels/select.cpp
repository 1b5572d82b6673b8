#include <cstdlib>
#include <string_view>

#include "kernels/avx2/avx2.h"
#include "kernels/kernels.h"

namespace tegula::kernels {

bool is_rectified(const Rescale* blocks, int64_t count, OutputRange range) {
  for (int64_t block = 0; block < count; ++block) {
    for (int64_t lane = 0; lane < kBlock; ++lane) {
      if (blocks[block].fraction[lane] != 0 && blocks[block].exponent[lane] >= 0) return false;
    }
  }
  return range.low >= range.zero_point;
}

const KernelSet& best_kernels() {
  const char* forced = std::getenv("TEGULA_ISA");
  if (forced != nullptr && std::string_view(forced) == "portable") return portable_kernels();
#ifdef TEGULA_HAS_AVX2
  static constexpr KernelSet kAvx2 = {avx2::widen,      avx2::gemm,           avx2::gemm_accumulate,
                                      avx2::depthwise,  avx2::requantize,     avx2::binary,
                                      avx2::float_gemm, avx2::float_depthwise};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return kAvx2;
#endif
  return portable_kernels();
}

}  // namespace tegula::kernels
