#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernels/avx2/avx2.h"
#include "kernels/neon/neon.h"
#include "kernels/portable/portable.h"

#ifdef TEGULA_HAS_NEON
#include <sys/auxv.h>
#endif

namespace tegula::kernels {

std::span<const KernelSet> available_kernels() {
  static const std::vector<KernelSet> kSets = [] {
    std::vector<KernelSet> sets = {
        {"portable", portable::kInteger, portable::kWindow, portable::kFloat}};
#ifdef TEGULA_HAS_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      sets.push_back({"avx2", avx2::kInteger, avx2::kWindow, avx2::kFloat});
    }
#endif
#ifdef TEGULA_HAS_NEON
    // On this architecture the portable vectors are NEON's already.
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
      sets.push_back({"neon_dot", neon::kInteger, portable::kWindow, portable::kFloat});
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
