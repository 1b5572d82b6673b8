#pragma once

#include "import/movement.h"

// Values that count, and ways to choose elements by index.
namespace tegula::importing {

/// 0, 1, 2 and so on, in row-major order.
Value counting(DType type, const Shape& shape);

/// As Python's, from three constants.
Value range(const Value& first, const Value& end, const Value& step, const Value& like);

Value one_hot(const Value& indices, int64_t depth, int64_t axis, const Value& on, const Value& off);

/// Each row of `points` indexes the axes of `data` that follow the batch axes.
Value gather_points(const Value& data, const Value& points, int64_t batch_axes = 0);
/// The same as int64 offsets into those axes, which are negative for a point outside them.
Value offsets_of_points(const Shape& indexed, const Value& points);

/// `data`, cut into so many rows, with an update written or joined to the row of each index.
Value scatter_rows(const Value& data, int64_t rows, const Value& indices, const Value& updates,
                   std::optional<Binary::Kind> join = {});
Value scatter_points(const Value& data, const Value& points, const Value& updates,
                     std::optional<Binary::Kind> join = {});

/// Where a constant is not 0: as offsets, or as int64 coordinates with a row for each axis.
Shape places_of_non_zeros(const Value& x);
Value non_zero_points(const Value& x);

/// One item between the brackets of NumPy's basic indexing.
struct Subscript {
  enum class Kind : uint8_t { kSlice, kIndex, kNewAxis, kEllipsis };
  Kind kind = Kind::kSlice;
  std::optional<int64_t> begin;  ///< One that is not given lies beyond the axis.
  std::optional<int64_t> end;
  int64_t step = 1;
  bool end_is_offset = false;

  Run along(int64_t size) const;
};
/// Enough to take away every axis and add as many.
inline constexpr size_t kMostSubscripts = 2 * kMaxRank;
Value subscripted(const Value& value, std::span<const Subscript> subscripts);

}  // namespace tegula::importing
