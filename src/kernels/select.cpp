#include <array>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernels/avx2/avx2.h"
#include "kernels/avx512/avx512.h"
#include "kernels/neon/neon.h"
#include "kernels/portable/portable.h"

#ifdef TEGULA_HAS_AVX
#include <cpuid.h>

#include <cpuinfo_x86.h>
#endif
#ifdef TEGULA_HAS_NEON
#include <cpuinfo_aarch64.h>
#endif

namespace tegula::kernels {
namespace {

#ifdef TEGULA_HAS_AVX
// Debian 12's cpu_features does not know of it.
bool has_avx_vnni() {
  std::array<unsigned, 4> words{};
  return __get_cpuid_count(7, 1, words.data(), &words[1], &words[2], &words[3]) != 0 &&
         (words[0] >> 4 & 1) != 0;
}

IntegerKernels avx512_integer() {
  IntegerKernels set = avx2::kInteger;
  set.quad_gemm = avx512::saturating_gemm;
  set.quad_sums = avx512::saturating_sums;
  set.binary = avx512::binary;
  set.lookup = avx512::lookup;
  set.depthwise = avx512::depthwise<false>;
  return set;
}

IntegerKernels vnni_integer() {
  IntegerKernels set = avx512_integer();
  set.byte_product = ByteProduct::kMixed;
  set.split = avx512::split;
  set.quad_gemm = avx512::quad_gemm;
  set.quad_sums = avx512::quad_sums;
  set.pair_accumulate = avx512::pair_accumulate;
  set.depthwise_accumulate = avx512::depthwise_accumulate;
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
    sets.back().blocks = &portable::kBlocks;
#ifdef TEGULA_HAS_AVX
    const cpu_features::X86Features has = cpu_features::GetX86Info().features;
    const bool has_avx512 = has.avx512f && has.avx512bw && has.avx512dq && has.avx512vl;
    if (has.avx2 && has.fma3) {
      sets.push_back({"avx2", avx2::kInteger, avx2::kValue, avx2::kWindow, avx2::kFloat, 32});
      sets.back().blocks = &avx2::kBlocks;
      if (has_avx_vnni()) {
        static const IntegerKernels kInteger = avx2::with_vnni();
        sets.push_back({"avx2_vnni", kInteger, avx2::kValue, avx2::kWindow, avx2::kFloat, 32});
        sets.back().blocks = &avx2::kVnniBlocks;
      }
      if (has_avx512) {
        static const IntegerKernels kInteger = avx512_integer();
        sets.push_back({"avx512", kInteger, avx512::kValue, avx512::kWindow, avx512::kFloat, 64});
        sets.back().blocks = &avx512::kBlocks;
      }
      if (has_avx512 && has.avx512vnni) {
        static const IntegerKernels kInteger = vnni_integer();
        sets.push_back(
            {"avx512_vnni", kInteger, avx512::kValue, avx512::kWindow, avx512::kFloat, 64});
        sets.back().blocks = &avx512::kVnniBlocks;
      }
    }
    for (KernelSet& set : sets) {
      if (!has.f16c || set.vector_bytes == 16) continue;
      set.halves = &avx2::kHalves;
      set.attention = set.vector_bytes == 64 ? &avx512::kAttention : &avx2::kAttention;
    }
#endif
#ifdef TEGULA_HAS_NEON
    // On this architecture the portable vectors are NEON's already.
    const auto add = [&](const char* name, const IntegerKernels& integer) {
      sets.push_back({name, integer, portable::kValue, portable::kWindow, portable::kFloat});
      sets.back().blocks = &integer == &neon::kInteger ? &neon::kBlocks : &neon::kDotBlocks;
    };
    const cpu_features::Aarch64Features has = cpu_features::GetAarch64Info().features;
    add("neon", neon::kInteger);
    static IntegerKernels with_dot = neon::kInteger;
    if (has.asimddp) {
      neon::use_dot_products(with_dot);
      add("neon_dot", with_dot);
    }
    static IntegerKernels with_matrices = with_dot;
    if (has.asimddp && has.i8mm) {
      neon::use_matrix_products(with_matrices);
      add("neon_i8mm", with_matrices);
    }
#endif
    for (KernelSet& set : sets) {
      if (set.attention == nullptr) set.attention = &portable::kAttention;
    }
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
