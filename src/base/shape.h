#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace tegula {

/// The values are stored in packages: append only.
enum class DType : uint8_t {
  kInt8,
  kUInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat32,
  kBool,
  kFloat16,
  kBfloat16,
  kFloat64,
  kUInt16,
  kUInt32,
  kUInt64,
};

/// Whether only inputs and outputs have the type. No primitive but `Recode` takes or gives it.
bool is_port_only(DType type);
bool is_floating(DType type);

/// 0 for a number that is no type.
int64_t size_of(DType type);
std::string_view name_of(DType type);
inline bool is_8_bit(DType type) { return type == DType::kInt8 || type == DType::kUInt8; }

using Shape = std::vector<int64_t>;

inline constexpr size_t kMaxRank = 8;
inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;

/// Refuses a shape with an empty dimension or past the limits. The functions below need a good one.
Status check_shape(const Shape& shape);
/// The same, but sizes may be 0.
Status check_possibly_empty_shape(const Shape& shape);

/// The product of dimensions [begin, end).
int64_t element_count(const Shape& shape, size_t begin = 0, size_t end = kMaxRank);

/// Row-major, in elements.
Shape strides_of(const Shape& shape);

/// Strides that read a tensor of `shape` as if it had been broadcast to `rank` dimensions.
Shape broadcast_strides(const Shape& shape, size_t rank);

/// As in NumPy.
Result<Shape> broadcast_shape(const Shape& a, const Shape& b);

/// Steps `index` through `shape` in row-major order; false once it has wrapped round to zeros.
bool next_index(Shape& index, const Shape& shape);

int64_t offset_of(const Shape& index, const Shape& strides);

inline Shape with_leading_one(Shape shape) {
  shape.insert(shape.begin(), 1);
  return shape;
}

/// As in "1x224x224x3".
std::string to_string(const Shape& shape);

}  // namespace tegula
