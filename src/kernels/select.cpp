#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernels/avx2/avx2.h"
#include "kernels/avx512/avx512.h"
#include "kernels/neon/neon.h"
#include "kernels/portable/portable.h"

#ifdef TEGULA_HAS_AVX
#include <cpuinfo_x86.h>
#endif
#ifdef TEGULA_HAS_NEON
#include <cpuinfo_aarch64.h>
#endif

namespace tegula::kernels {
namespace {

#ifdef TEGULA_HAS_AVX
IntegerKernels avx512_integer() {
  IntegerKernels set = avx2::kInteger;
  set.quad_gemm = avx512::saturating_gemm;
  set.depthwise = avx512::depthwise<false>;
  return set;
}

IntegerKernels vnni_integer() {
  IntegerKernels set = avx2::kInteger;
  set.byte_product = ByteProduct::kMixed;
  set.split = avx512::split;
  set.quad_gemm = avx512::quad_gemm;
  set.depthwise = avx512::depthwise<true>;
  set.direct_depthwise = avx512::direct_depthwise;
  return set;
}
#endif

}  // namespace

std::span<const KernelSet> available_kernels() {
  static const std::vector<KernelSet> kSets = [] {
    std::vector<KernelSet> sets = {
        {"portable", portable::kInteger, portable::kValue, portable::kWindow, portable::kFloat}};
#ifdef TEGULA_HAS_AVX
    const cpu_features::X86Features has = cpu_features::GetX86Info().features;
    const bool has_avx512 = has.avx512f && has.avx512bw && has.avx512dq && has.avx512vl;
    if (has.avx2 && has.fma3) {
      sets.push_back({"avx2", avx2::kInteger, avx2::kValue, avx2::kWindow, avx2::kFloat});
      if (has_avx512) {
        static const IntegerKernels kInteger = avx512_integer();
        sets.push_back({"avx512", kInteger, avx2::kValue, avx2::kWindow, avx512::kFloat});
      }
      if (has_avx512 && has.avx512vnni) {
        static const IntegerKernels kInteger = vnni_integer();
        sets.push_back({"avx512_vnni", kInteger, avx2::kValue, avx2::kWindow, avx512::kFloat});
      }
    }
#endif
#ifdef TEGULA_HAS_NEON
    // On this architecture the portable vectors are NEON's already.
    if (cpu_features::GetAarch64Info().features.asimddp) {
      sets.push_back(
          {"neon_dot", neon::kInteger, portable::kValue, portable::kWindow, portable::kFloat});
    }
#endif
    return sets;
  }();
  return kSets;
}

const KernelSet* named_kernels() {
  const char* name = std::getenv("TEGULA_ISA");
  if (name == nullptr || *name == 0) return &available_kernels().back();
  for (const KernelSet& set : available_kernels()) {
    if (std::string_view(name) == set.name) return &set;
  }
  return nullptr;
}

const KernelSet& best_kernels() {
  const KernelSet* named = named_kernels();
  return named != nullptr ? *named : available_kernels().back();
}

}  // namespace tegula::kernels
