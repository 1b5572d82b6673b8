// Prints how many products one core can sum per second, of bytes and then of floats, with the
// instructions that the chosen kernels use and every operand in a register. 0 where it cannot tell.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>

#include "kernels/kernels.h"

namespace {

#ifdef __x86_64__
constexpr int64_t kPasses = 20'000;
constexpr int64_t kSums = 12;

// `\i` is the number of each sum's register.
#define LOOP(instructions)                                                                       \
  [] {                                                                                           \
    int64_t passes = kPasses;                                                                    \
    asm volatile("vzeroall\n1:\n.irp i,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions                 \
                 "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                           \
                 : "+r"(passes)                                                                  \
                 :                                                                               \
                 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                \
  }

[[gnu::noinline]] double per_second(int64_t products_per_sum, void (*loop)()) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int round = 0; round < 5000; ++round) {
    const Clock::time_point start = Clock::now();
    loop();
    least = std::min<decltype(least)>(least, Clock::now() - start);
  }
  return static_cast<double>(kPasses * kSums * products_per_sum) / least.count();
}
#endif

}  // namespace

int main() {
  const std::string_view set = tegula::kernels::best_kernels().name;
  double bytes = 0;
  double floats = 0;
#ifdef __x86_64__
  if (set.starts_with("avx2")) {
    bytes = set == "avx2_vnni" ? per_second(32, LOOP("%{vex%} vpdpbusd %%ymm12, %%ymm13, %%ymm\\i"))
                               : per_second(32, LOOP("vpmaddubsw %%ymm12, %%ymm13, %%ymm15\n"
                                                     "vpmaddwd %%ymm14, %%ymm15, %%ymm15\n"
                                                     "vpaddd %%ymm15, %%ymm\\i, %%ymm\\i"));
    floats = per_second(8, LOOP("vfmadd231ps %%ymm12, %%ymm13, %%ymm\\i"));
  } else if (set.starts_with("avx512")) {
    bytes = set == "avx512_vnni" ? per_second(64, LOOP("vpdpbusd %%zmm12, %%zmm13, %%zmm\\i"))
                                 : per_second(64, LOOP("vpmaddubsw %%zmm12, %%zmm13, %%zmm15\n"
                                                       "vpmaddwd %%zmm14, %%zmm15, %%zmm15\n"
                                                       "vpaddd %%zmm15, %%zmm\\i, %%zmm\\i"));
    floats = per_second(16, LOOP("vfmadd231ps %%zmm12, %%zmm13, %%zmm\\i"));
  }
#endif
  std::printf("%s %.0f %.0f\n", set.data(), bytes, floats);
}
