#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "import/indexing.h"
#include "import/onnx/ops/table.h"

// Operators that rearrange elements. They work directly on the stored order of axes, and on
// quantized values without dequantizing them.
namespace tegula::onnx {
namespace {

Results lower_reshape(const Operator& op) {
  Shape shape = op.list(1, "shape");
  for (int64_t axis = 0; axis < std::ssize(shape) && !op.flag("allowzero"); ++axis) {
    if (shape[axis] == 0) shape[axis] = op.operand().size(axis);
  }
  return op.operand().reshaped(shape);
}

Results lower_flatten(const Operator& op) {
  const Operand& x = op.operand();
  const int64_t asked = op.integer("axis", 1);
  const int64_t axis = asked == x.rank() ? asked : axis_in(x.stored(), asked);
  return x.reshaped({element_count(x.shape(), 0, axis), element_count(x.shape(), axis)});
}

Results lower_squeeze(const Operator& op) {
  const Operand& x = op.operand();
  return x.reshaped(
      squeezed(empty({}, x.shape()), op.has(1, "axes") ? op.list(1, "axes") : Shape()));
}

Results lower_unsqueeze(const Operator& op) {
  const Shape listed = op.list(1, "axes");
  Shape shape = op.operand().shape();
  const Value result = empty({}, Shape(shape.size() + listed.size()));
  const Shape axes = sorted_axes(result, listed);
  if (axes.size() != listed.size()) refuse("it names an axis twice");
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return op.operand().reshaped(shape);
}

Results lower_transpose(const Operator& op) {
  const Shape same = Operand::same_places(op.operand().rank());
  return op.operand().transposed(op.has("perm") ? op.integers("perm")
                                                : Shape(same.rbegin(), same.rend()));
}

Results lower_concat(const Operator& op) {
  std::vector<Operand> parts = op.operands();
  if (std::ranges::any_of(parts, [](const Operand& x) { return !x.stored().is_empty(); })) {
    std::erase_if(parts, [](const Operand& x) { return x.stored().is_empty(); });
  }
  for (const Operand& part : parts) part.stored().expect_rank(parts[0].rank());
  parts = aligned(unified(op, parts));
  std::vector<Value> values;
  for (const Operand& part : parts) values.push_back(part.stored());
  return parts[0].with(concatenate(values, parts[0].place(op.integer("axis"))));
}

Results lower_split(const Operator& op) {
  const Operand x = op.operand().movable();
  const int64_t axis = x.place(op.integer("axis", 0));
  const int64_t whole = x.stored().shape[axis];
  const int64_t count = std::max<int64_t>(std::ssize(op.outputs), 1);
  const Shape sizes = op.has(1, "split") ? op.list(1, "split") : Shape();
  std::vector<Operand> parts;
  int64_t first = 0;
  for (int64_t i = 0; i < (sizes.empty() ? count : std::ssize(sizes)); ++i) {
    const int64_t size =
        sizes.empty() ? std::min(divide_up(whole, count), whole - first) : sizes[i];
    parts.push_back(x.with(take(x.stored(), axis, {first, size})));
    first += size;
  }
  if (first != whole) refuse("its sizes add up to {}, not {}", first, whole);
  return parts;
}

Results lower_slice(const Operator& op) {
  const Operand x = op.operand().movable();
  const Shape starts = op.list(1, "starts");
  const Shape ends = op.list(2, "ends");
  const Shape axes =
      op.has(3, "axes") ? op.list(3, "axes") : Operand::same_places(std::ssize(starts));
  const Shape steps = op.has_input(4) ? op.list(4, "steps") : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("its starts, ends, axes and steps differ in length");
  }
  std::vector<Subscript> subscripts(x.rank());
  for (size_t i = 0; i < starts.size(); ++i) {
    // Unlike in Python, a start before the axis is clamped to its first element, even with a
    // negative step.
    subscripts[x.place(axes[i])] = {
        .begin = std::max(starts[i], -x.size(axes[i])), .end = ends[i], .step = steps[i]};
  }
  return x.with(subscripted(x.stored(), subscripts));
}

// The input and the fill value of a Pad. A quantized input stays quantized if the fill value is
// exactly representable, or if the result is quantized the same way anyway.
std::pair<Operand, Value> with_fill(const Operator& op) {
  const Operand x = op.operand().movable();
  const Value like = x.is_real() ? kind(DType::kFloat32) : x.plain().stored();
  const Value fill = op.has_input(2) && !op.operand(2).stored().is_empty()
                         ? op.constant(2, "constant_value")
                         : number(like, op.real("value", 0));
  if (x.is_real()) {
    const Value steps = quantize(fill, x.stored());
    if (number_of(dequantize(steps)) == number_of(fill) ||
        (op.target && is_quantized_alike(*op.target, steps)))
      return {x, steps};
  }
  return {x.plain(), fill};
}

Results lower_pad(const Operator& op) {
  const std::string mode = op.text("mode", "constant");
  const auto [x, fill] = with_fill(op);
  const Shape pads = op.list(1, "pads");
  const Shape axes = op.has_input(3) ? op.list(3, "axes") : Operand::same_places(x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("it has {} pads for {} axes", pads.size(), axes.size());
  Shape before(x.rank());
  Shape after(x.rank());
  Value kept = x.stored();
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = x.place(axes[i]);
    before[axis] = std::max<int64_t>(pads[i], 0);
    after[axis] = std::max<int64_t>(pads[axes.size() + i], 0);
    const int64_t cut = before[axis] - pads[i];
    kept = take(kept, axis, {cut, kept.shape[axis] - cut - after[axis] + pads[axes.size() + i]});
  }
  if (mode == "constant") return x.with(pad(kept, before, after, fill));
  const ByName<Edge> edges = {{"edge", Edge::kRepeat},
                              {"reflect", Edge::kMirror},
                              {"symmetric", Edge::kMirrorWithEdge},
                              {"wrap", Edge::kWrap}};
  if (!edges.contains(mode)) refuse("its mode '{}' is not known", printable(mode));
  return x.with(extend(kept, before, after, edges.at(mode)));
}

Results lower_center_crop_pad(const Operator& op) {
  const Operand& x = op.operand();
  const Shape sizes = op.list(1, "shape");
  const Shape axes = op.has("axes") ? op.integers("axes") : Operand::same_places(x.rank());
  if (sizes.size() != axes.size()) refuse("it has {} sizes for {} axes", sizes.size(), axes.size());
  Shape pads(2 * axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = sizes[i] - x.size(axes[i]);
    pads[i] = growth / 2;
    pads[axes.size() + i] = growth - growth / 2;
  }
  return op.call("Pad", {x, integer_list(pads, DType::kInt64), {}, integer_list(axes)});
}

Results lower_tile(const Operator& op) {
  const Operand x = op.operand().movable();
  return x.with(tile(x.stored(), x.by_place(op.list(1, "repeats"))));
}

Results lower_expand(const Operator& op) {
  const Shape asked = op.list(1, "shape");
  const Operand x = op.operand().movable().with_rank(std::ssize(asked));
  return x.with(broadcast(x.stored(), x.by_place(must(broadcast_shape(x.shape(), asked)))));
}

Results lower_depth_to_space(const Operator& op) {
  const Operand& x = op.operand();
  x.stored().expect_rank(4);
  const Shape in = x.shape();
  const int64_t block = op.integer("blocksize");
  const int64_t depth = divided(divided(in[1], block), block);
  const Operand split =
      op.text("mode", "DCR") == "CRD"
          ? x.reshaped({in[0], depth, block, block, in[2], in[3]}).transposed({0, 4, 2, 5, 3, 1})
          : x.reshaped({in[0], block, block, depth, in[2], in[3]}).transposed({0, 4, 1, 5, 2, 3});
  return split.in_order()
      .reshaped({in[0], in[2] * block, in[3] * block, depth})
      .transposed({0, 3, 1, 2});
}

Results lower_space_to_depth(const Operator& op) {
  const Operand& x = op.operand();
  x.stored().expect_rank(4);
  const Shape in = x.shape();
  const int64_t block = op.integer("blocksize");
  const int64_t height = divided(in[2], block);
  const int64_t width = divided(in[3], block);
  const Operand blocks = x.reshaped({in[0], in[1], height, block, width, block})
                             .transposed(op.text("mode", "DCR") == "CRD" ? Shape{0, 1, 3, 5, 2, 4}
                                                                         : Shape{0, 3, 5, 1, 2, 4});
  // The channels stay on the side that they are stored on, which makes the quickest copy.
  if (x.place(1) == 1) return blocks.in_order().reshaped({in[0], -1, height, width});
  return blocks.transposed({0, 4, 5, 1, 2, 3})
      .in_order()
      .reshaped({in[0], height, width, -1})
      .transposed({0, 3, 1, 2});
}

}  // namespace

Lowerings layout_lowerings() {
  return {
      {"CenterCropPad", {lower_center_crop_pad, "axes"}},
      {"Concat", {lower_concat, "axis"}},
      {"DepthToSpace", {lower_depth_to_space, "blocksize mode"}},
      {"Expand", {lower_expand}},
      {"Flatten", {lower_flatten, "axis"}},
      {"Pad", {lower_pad, "mode pads value"}},
      {"Reshape", {lower_reshape, "allowzero"}},
      {"Slice", {lower_slice, "axes ends starts"}},
      {"SpaceToDepth", {lower_space_to_depth, "blocksize mode"}},
      {"Split", {lower_split, "axis num_outputs split"}},
      {"Squeeze", {lower_squeeze, "axes"}},
      {"Tile", {lower_tile}},
      {"Transpose", {lower_transpose, "perm"}},
      {"Unsqueeze", {lower_unsqueeze, "axes"}},
  };
}

}  // namespace tegula::onnx
