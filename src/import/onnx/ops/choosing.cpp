// Operators whose results are as long as the data makes them. They work on values, so in a run the
// host does them between stages.

#include <algorithm>
#include <bit>

#include "import/indexing.h"
#include "import/onnx/ops/table.h"

namespace tegula::onnx {
namespace {

Operand index_list(const Shape& values) { return as_indices(integer_list(values, DType::kInt64)); }

// As in ONNX Runtime, a single value counts as a list of one.
Results lower_non_zero(const Operator& op) {
  op.require_values();
  return as_indices(non_zero_points(op.operand().with_rank(1).value()));
}

// With no axis, the operator works on the flat list of elements.
std::pair<Value, int64_t> with_its_axis(const Operator& op) {
  const Value x = op.input();
  if (!op.has("axis")) return {reshape(x, {x.elements()}), 0};
  return {x, axis_in(x, op.integer("axis"))};
}

Results lower_compress(const Operator& op) {
  if (op.operand(1).is_computed()) op.require_values();
  const auto [x, axis] = with_its_axis(op);
  Shape places = places_of_non_zeros(op.input(1));
  std::erase_if(places, [size = x.shape[axis]](int64_t place) { return place >= size; });
  return gather(x, integer_list(places), axis);
}

// Integers in the order of the numbers. The two zeros are one, and so is every NaN, which is last.
Shape sorting_keys(const Value& x) {
  if (!x.is_float()) return exact_integers_of(x);
  Shape keys;
  for (const double value : numbers_of(x)) {
    const auto size = std::bit_cast<int64_t>(std::abs(value));
    keys.push_back(std::isnan(value) ? INT64_MAX : value < 0 ? -size : size);
  }
  return keys;
}

Results lower_unique(const Operator& op) {
  op.require_values();
  const auto [x, axis] = with_its_axis(op);
  Shape order = Operand::same_places(x.rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const Shape keys = sorting_keys(transpose(x, order));
  const int64_t count = x.shape[axis];
  const int64_t width = count > 0 ? x.elements() / count : 0;
  const auto slice = [&](int64_t i) { return std::span(keys).subspan(i * width, width); };
  Budget::spend(count + x.elements(), 4 * kItemWork);
  Shape sorted = Operand::same_places(count);
  std::ranges::stable_sort(sorted, std::ranges::lexicographical_compare, slice);

  std::vector<Shape> groups;
  for (const int64_t i : sorted) {
    if (groups.empty() || !std::ranges::equal(slice(groups.back()[0]), slice(i)))
      groups.emplace_back();
    groups.back().push_back(i);
  }
  if (!op.flag("sorted", true)) std::ranges::sort(groups);
  Shape firsts;
  Shape counts;
  Shape inverse(count);
  for (const Shape& group : groups) {
    for (const int64_t i : group) inverse[i] = std::ssize(firsts);
    firsts.push_back(group[0]);
    counts.push_back(std::ssize(group));
  }
  return {{gather(x, integer_list(firsts), axis), index_list(firsts), index_list(inverse),
           index_list(counts)}};
}

// Gives the batch, the class and the box of each that is kept.
Results lower_suppression(const Operator& op) {
  op.require_values();
  const Value real = kind(DType::kFloat32);
  Value boxes = cast(op.input(0), real);
  const Value scores = cast(op.input(1), real);
  scores.expect_rank(3);
  const auto limit = [&](size_t i, double otherwise) {
    return op.has_input(i) && !op.operand(i).stored().is_empty() ? number_of(op.input(i))
                                                                 : otherwise;
  };
  const auto most = static_cast<int64_t>(
      std::clamp<double>(limit(2, 0), 0, static_cast<double>(scores.shape[2])));
  Shape found;
  if (most > 0 && !scores.is_empty()) {
    const bool is_centred = op.flag("center_point_box");
    if (is_centred) {
      const Value centres = take(boxes, -1, {0, 2});
      const Value halves = take(boxes, -1, {2, 2}) / number(real, 2);
      boxes = concatenate({centres - halves, centres + halves}, -1);
    }
    const std::array limits = {limit(3, 0), limit(4, NAN), 0.0};
    const Shape kept = integers_of(
        apply_for_all(Suppress{.most = most, .sorts_corners = !is_centred},
                      {boxes, scores, constant(real, {3}, [&](int64_t i) { return limits[i]; })},
                      {kind(DType::kInt32), real})[0]);
    for (int64_t i = 0; i < std::ssize(kept); ++i) {
      if (kept[i] >= 0)
        found.insert(found.end(),
                     {i / most / scores.shape[1], i / most % scores.shape[1], kept[i]});
    }
  }
  return as_indices(index_list(found).reshaped({std::ssize(found) / 3, 3}));
}

}  // namespace

Lowerings choosing_lowerings() {
  return {
      {"Compress", {lower_compress, "axis"}},
      {"NonMaxSuppression", {lower_suppression, "center_point_box"}},
      {"NonZero", {lower_non_zero}},
      {"Unique", {lower_unique, "axis sorted"}},
  };
}

}  // namespace tegula::onnx
