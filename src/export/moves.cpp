#include "export/moves.h"

#include <algorithm>
#include <numeric>

#include "import/refusal.h"

namespace tegula::exporting {
namespace {

// A box of the output, and the tensor that holds it.
struct Piece {
  Id id;
  Shape begin, end;
};

Piece piece_of(Mover& mover, const StridedCopy& op, const StridedCopy::Box& box, Id id) {
  Shape counts = box.size;
  Shape steps = box.source_step;
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    if (steps[axis] == 0) counts[axis] = 1;
    if (counts[axis] == 1) steps[axis] = 1;
  }
  const Shape back = inverse_order(op.source_axes);
  if (permuted(counts, back) != mover.shape_of(id) || steps != Shape(steps.size(), 1)) {
    id = mover.slice(id, permuted(box.source_start, back), permuted(counts, back),
                     permuted(steps, back));
  }
  id = write_transposition(mover, id, op.source_axes);
  Piece piece{counts == box.size ? id : mover.broadcast(id, box.size), box.target_start, box.size};
  std::ranges::transform(piece.begin, box.size, piece.end.begin(), std::plus<>());
  return piece;
}

// Cuts the region between pieces, along the first axis where that is possible.
Id joined(Mover& mover, std::vector<Piece> pieces, const Shape& begin, const Shape& end,
          uint64_t fill) {
  if (pieces.size() == 1) {
    Piece& only = pieces[0];
    if (only.begin == begin && only.end == end) return only.id;
    std::ranges::transform(only.begin, begin, only.begin.begin(), std::minus<>());
    std::ranges::transform(end, only.end, only.end.begin(), std::minus<>());
    return mover.pad(only.id, only.begin, only.end, fill);
  }
  for (size_t axis = 0; axis < begin.size(); ++axis) {
    std::ranges::stable_sort(pieces, {}, [&](const Piece& own) { return own.begin[axis]; });
    std::vector<std::vector<Piece>> groups;
    int64_t reach = INT64_MIN;
    for (const Piece& piece : pieces) {
      if (piece.begin[axis] >= reach) groups.emplace_back();
      groups.back().push_back(piece);
      reach = std::max(reach, piece.end[axis]);
    }
    if (groups.size() == 1) continue;
    std::vector<Id> parts;
    Shape low = begin;
    Shape high = end;
    for (size_t i = 0; i < groups.size(); ++i, low[axis] = high[axis]) {
      high[axis] = i + 1 < groups.size() ? groups[i + 1][0].begin[axis] : end[axis];
      parts.push_back(joined(mover, groups[i], low, high, fill));
    }
    return mover.concatenate(parts, static_cast<int64_t>(axis));
  }
  importing::refuse("no concatenation joins its inputs");
}

}  // namespace

Id write_copy(Mover& mover, const StridedCopy& op, std::span<const Id> inputs) {
  std::vector<Piece> pieces;
  for (size_t i = 0; i < inputs.size(); ++i)
    pieces.push_back(piece_of(mover, op, op.boxes[i], inputs[i]));
  return joined(mover, pieces, Shape(op.shape.size(), 0), op.shape, op.fill.value_or(0));
}

Id write_transposition(Mover& mover, Id id, const Shape& axes) {
  const Shape shape = mover.shape_of(id);
  return moves_elements(shape, axes) ? mover.transpose(id, axes)
                                     : mover.reshape(id, permuted(shape, axes));
}

Shape natural_order(size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape permuted(const Shape& items, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(items[axis]);
  return result;
}

Shape inverse_order(const Shape& axes) {
  Shape result(axes.size());
  for (int64_t i = 0; i < std::ssize(axes); ++i) result[axes[i]] = i;
  return result;
}

bool moves_elements(const Shape& shape, const Shape& axes) {
  Shape longer = axes;
  std::erase_if(longer, [&](int64_t axis) { return shape[axis] == 1; });
  return !std::ranges::is_sorted(longer);
}

Tensor transposed(Tensor tensor, const Shape& axes) {
  const Shape shape = permuted(tensor.shape, axes);
  if (moves_elements(tensor.shape, axes)) {
    tensor.data = importing::must(Constant::derive(
        Rearranged{size_of(tensor.type), shape, permuted(strides_of(tensor.shape), axes)},
        {tensor.data}));
  }
  tensor.shape = shape;
  return tensor;
}

StridedCopy with_axes(StridedCopy op, const Shape& output_axes, const Shape& input_axes) {
  op.shape = permuted(op.shape, output_axes);
  op.source_axes = permuted(inverse_order(input_axes), permuted(op.source_axes, output_axes));
  for (StridedCopy::Box& box : op.boxes) {
    for (Shape* part : {&box.source_start, &box.target_start, &box.size, &box.source_step})
      *part = permuted(*part, output_axes);
  }
  return op;
}

bool only_transposes(const StridedCopy& op, const Shape& input) {
  const StridedCopy::Box& box = op.boxes[0];
  return op.boxes.size() == 1 && box.size == op.shape &&
         op.shape == permuted(input, op.source_axes) && box.source_step == Shape(input.size(), 1);
}

}  // namespace tegula::exporting
