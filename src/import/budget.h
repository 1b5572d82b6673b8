#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "graph/validate.h"

// A few bytes of a file can ask for any number of rounds, or for a constant of any size.
namespace tegula::importing {

/// Of a file, of its calls and loops once unrolled, and of the primitives that they are lowered to.
inline constexpr int64_t kMostOperators = kMaxNodes;
inline constexpr int kMostNestedCalls = 32;
/// Of a loop whose rounds differ, where the model may run in stages.
inline constexpr int64_t kMostUnrolledBeforeStages = 1024;
/// Of one axis. Far above any picture, and it keeps the lists of samples small.
inline constexpr int64_t kMostResizedLength = 1 << 20;

/// `counted` follows the number in the refusal.
void check_operator_count(int64_t count, std::string_view counted = "operators");

/// What one import may spend, on this thread and while this object lives. A unit of work stands for
/// about a byte of memory or a few nanoseconds. Counting, not timing, gives one answer everywhere.
class Budget {
 public:
  static constexpr int64_t kBaseWork = int64_t{1} << 29;
  /// Unpacking, dequantizing and transposing int4 weights takes about half of this.
  static constexpr int64_t kWorkPerByte = 128;

  explicit Budget(int64_t file_bytes);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  /// For a further file of weights.
  static void add_file(int64_t bytes);

  /// Call it before the work. It refuses what would pass the limit.
  static void spend(int64_t count, int64_t work_each = 1);

  /// Whether this import has yet to see the constant, and so to pay for it. The rounds of a loop
  /// take
  /// the same slices of their weights.
  static bool is_new(const Constant& constant);

  /// Whether something has been refused for being past the limit.
  static bool has_run_out();
  void run_out() { has_run_out_ = true; }
  /// One source operator or call, each time that it is lowered.
  static void count_step();

 private:
  Budget* outer_;
  int64_t limit_;
  int64_t spent_ = 0;
  int64_t steps_ = 0;
  bool has_run_out_ = false;
  std::map<const void*, Constant> seen_;
};

/// The work to make a tensor, whatever its size, and to pass one on.
inline constexpr int64_t kTensorWork = 384;
inline constexpr int64_t kOperandWork = 128;
/// For each item of a list of sizes, axes or names, which may become a structure of its own.
inline constexpr int64_t kItemWork = 32;

}  // namespace tegula::importing
