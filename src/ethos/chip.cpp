#include "ethos/chip.h"

#include <algorithm>
#include <bit>

namespace tegula::ethos {
namespace {

constexpr OutputRates kRatesOf256{0.625, 1.125, 0.5, 0.375, 0.75, 0.125, 0.25, 1};

constexpr std::array<Chip, 6> kChips = {{
    {"ethos-u55-32", false, 1, {1, 1, 4}, 16, 2, 4, 4, {2, 3, 3, 3, 6, 1, 2, 1}},
    {"ethos-u55-64", false, 1, {1, 1, 8}, 16, 2, 4, 8, {1, 1.5, 1.5, 1.5, 3, 0.5, 1, 1}},
    {"ethos-u55-128",
     false,
     1,
     {1, 2, 8},
     24,
     4,
     8,
     12,
     {0.75, 1.25, 0.75, 0.75, 1.5, 0.25, 0.5, 1}},
    {"ethos-u55-256", false, 1, {2, 2, 8}, 48, 8, 16, 20, kRatesOf256},
    {"ethos-u65-256", true, 1, {2, 2, 8}, 48, 8, 16, 20, kRatesOf256},
    {"ethos-u65-512",
     true,
     2,
     {2, 2, 8},
     48,
     8,
     16,
     20,
     {0.3125, 0.5625, 0.25, 0.1875, 0.375, 0.0625, 0.125, 0.5}},
}};

}  // namespace

uint32_t Chip::configuration() const {
  return static_cast<uint32_t>(std::countr_zero(static_cast<uint64_t>(macs())) |
                               (cores * banks) << 8 | (is_u65 ? 1 << 28 : 0));
}

std::span<const Chip> all_chips() { return kChips; }

const Chip* chip_named(std::string_view name) {
  const auto* const found = std::ranges::find(kChips, name, &Chip::name);
  return found != kChips.end() ? found : nullptr;
}

}  // namespace tegula::ethos
