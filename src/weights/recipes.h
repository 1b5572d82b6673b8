#pragma once

#include <optional>
#include <variant>

#include "base/bytes.h"
#include "base/shape.h"

// How one constant is computed from others. With these, weights stay as their file stores them
// until a backend asks for them. Packages store each enum's numbers: append only.
namespace tegula {

/// A transposition, a slice or a broadcast. Element `index` of the result is the source's element
/// `start + index . steps`.
struct Rearranged {
  int64_t element_bytes = 1;
  Shape shape;
  Shape steps;
  int64_t start = 0;

  auto operator<=>(const Rearranged&) const = default;
};

/// Numbers in a type that tensors do not have. Floats become float32; 4-bit integers, two to a
/// byte with the first in the low bits, become int8 or uint8.
struct Widened {
  enum class From : uint8_t { kFloat16, kBfloat16, kInt4, kUInt4 };
  From from = From::kFloat16;
  int64_t count = 0;

  auto operator<=>(const Widened&) const = default;
};

/// `(value - zero point) * scale`, in float32. The sources are 8-bit values [outer, length, inner],
/// float32 scales [outer, blocks, inner], and perhaps zero points: like the scales in shape, and
/// like the values in type.
struct BlockScaled {
  bool is_signed = true;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  int64_t block = 1;  ///< How many of `length` share a scale. The last block may be shorter.

  auto operator<=>(const BlockScaled&) const = default;
};

using Recipe = std::variant<Rearranged, Widened, BlockScaled>;

/// The bytes that it gives. It fails unless the recipe fits sources of those sizes in bytes.
Result<int64_t> checked_size(const Recipe& recipe, std::span<const int64_t> source_bytes);

/// For a recipe that passed that check. The sources need no alignment.
void compute(const Recipe& recipe, std::span<const Bytes> sources, uint8_t* result);

/// What gives the source back, if the recipe only reorders all of its `source_bytes`.
std::optional<Rearranged> inverse_of(const Recipe& recipe, int64_t source_bytes);

}  // namespace tegula
