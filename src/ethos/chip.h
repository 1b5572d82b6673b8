#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// Arm's Ethos-U55 and U65: their command stream, and an emulator that knows only that and memory.
// The figures are those that Vela, Arm's compiler, works with.
namespace tegula::ethos {

/// Rows, columns and channels.
struct Volume {
  int64_t y = 1;
  int64_t x = 1;
  int64_t c = 1;

  int64_t elements() const { return y * x * c; }
  bool operator==(const Volume&) const = default;
};

inline constexpr int64_t kBankBytes = 1024;
/// Outputs pass through the first two banks of the on-chip buffer, and tables lie in its last two.
inline constexpr int64_t kOutputBanks = 2;
inline constexpr int64_t kTableBanks = 2;
inline constexpr int64_t kTableSlotBytes = 256;
inline constexpr Volume kLargestBlock{32, 64, 128};
/// A larger window is worked through in pieces of this size.
inline constexpr int64_t kLargestPiece = 8;
inline constexpr int64_t kMostRunningKernels = 2;
inline constexpr int64_t kMostBlockDependency = 3;

/// Cycles for each output of an operation, by what it does last.
struct OutputRates {
  double binary32, unary32, product32, product, sum, maximum, plain, table;
};

struct Chip {
  std::string_view name;
  bool is_u65 = false;
  int64_t cores = 1;
  Volume step;  ///< The outputs that a core makes at a time. A block is a whole number of them.
  int64_t banks = 0;
  /// Inputs, and sums of 32 and of 40 bits, take a multiple of so many banks.
  int64_t input_banks = 0, sum32_banks = 0, sum40_banks = 0;
  OutputRates rates{};

  int64_t macs() const { return cores * step.elements() * 8; }
  /// On the smallest chips, an operation with no table may use those banks too.
  bool keeps_tables() const { return banks > 16; }
  int64_t usable_banks(bool has_table) const {
    return banks - (has_table || keeps_tables() ? kTableBanks : 0);
  }
  int64_t table_address(int64_t slot) const {
    return usable_banks(true) * kBankBytes + slot * kTableSlotBytes;
  }
  int64_t most_running_copies() const { return is_u65 ? 2 : 1; }
  /// As a payload states it, and the chip's CONFIG register.
  uint32_t configuration() const;
};

std::span<const Chip> all_chips();
const Chip* chip_named(std::string_view name);

}  // namespace tegula::ethos
