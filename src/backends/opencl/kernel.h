#pragma once

#include <functional>

#include "backends/opencl/text.h"
#include "graph/graph.h"

// A kernel before it has any text: a pattern, what fills it, and its arguments. Sizes are
// arguments, so that layers of any size share one kernel.
namespace tegula::opencl {

/// A constant in the form that a kernel reads. It is made only if the model is loaded.
struct Packed {
  int64_t bytes = 0;
  std::function<Bytes()> make;
  /// With a source, all that have the same one and the same layout are one buffer.
  const void* source = nullptr;
  Shape layout;
};

/// Memory that lasts for the kernels of one unit.
struct Scratch {
  int64_t bytes = 0;
  int number = 0;  ///< Tells a unit's areas apart.
};

/// A word in which a kernel leaves its node's index, plus 1, at an index that is out of range
/// or an integer divisor of 0.
struct Fault {};

/// A value of the argument's type, which is 4 or 8 bytes wide.
struct Bits {
  uint64_t bits = 0;
};

struct Argument {
  using Value = std::variant<TensorId, Packed, Scratch, Fault, Bits>;

  std::string name;
  DType type = DType::kInt32;  ///< Of the value, or of the memory's elements.
  Value value;
  bool is_written = false;
  int texel_bytes = 0;  ///< If set, the memory is read as an image with such texels.
};

/// The sizes of some axes, outermost first, and how far an offset moves with a step along each.
struct Walk {
  Shape sizes;
  Shape steps;

  /// The same offsets from the fewest axes, and at least one.
  Walk merged() const;
};

/// Some statements and their arguments. Each adder gives the piece back.
struct Piece {
  using Numbers = std::initializer_list<std::pair<const char*, int64_t>>;

  const char* pattern = "";
  Fields fields;
  std::vector<Argument> arguments;
  std::vector<std::pair<const char*, int>> walks;  ///< With their counts of axes.

  explicit Piece(const char* its_pattern);
  Piece(const Piece& other);
  Piece& operator=(const Piece& other);
  ~Piece();

  Piece& with(std::initializer_list<Field> more);
  Piece& reads(const char* name, DType type, Argument::Value memory, int texel_bytes = 0);
  Piece& writes(const char* name, DType type, Argument::Value memory);
  Piece& table(const char* name, DType type, const Bytes& content);
  Piece& ints(Numbers numbers);
  Piece& longs(Numbers numbers);
  Piece& real(const char* name, float value);
  /// Ints that `QUOTIENT` can also divide by.
  Piece& divisors(Numbers numbers);
  /// Defines the macro `name(i)`: the offset of element `i` of a row-major walk.
  Piece& walk(const char* name, const Walk& axes);
};

/// A node that works on each element alone, as part of a kernel. Its statements read the operands
/// `a`, `b` and `c`, and set `result`.
struct Step : Piece {
  /// How it gets each operand: from the earlier value of that number, or else from memory. Value 0
  /// is the kernel's own result, and each step makes the next.
  struct Operand {
    enum class From : uint8_t { kValue, kVector, kElement };
    DType type;
    From from;
    int value = 0;
  };
  std::vector<Operand> operands;
  DType type = DType::kFloat32;
  bool takes_vectors = false;  ///< Otherwise its statements run for each lane in turn.

  explicit Step(const char* its_pattern, bool on_vectors = false)
      : Piece(its_pattern), takes_vectors(on_vectors) {}
};

/// Its pattern runs once for each `id` below `items`. There, `$FINISH` takes `value0`, which has
/// `$LANES` elements from index `at` on, through the steps and into `out`.
struct Kernel : Piece {
  int64_t items = 0;
  std::vector<Step> steps;
  int64_t group_items = 0;  ///< 0 leaves it to the device's kind.
  /// The items of a work group share local memory, so it must have just that size.
  bool cooperates = false;
  int64_t operations = 0;  ///< Roughly, where they are many more than the items.
  /// Its numbers go into its text, so it serves no other layer, but may be faster.
  bool has_fixed_sizes = false;

  Kernel(const char* its_pattern, int64_t its_items) : Piece(its_pattern), items(its_items) {}

  /// Its own and then its steps', in the order of its parameters. The last parameter, which is not
  /// among these, has the range of `id` in one launch.
  std::vector<const Argument*> parameters() const;

  /// Kernels with the same name have the same text.
  std::string name() const;
  std::string source() const;
};

using Work = std::vector<Kernel>;

}  // namespace tegula::opencl
