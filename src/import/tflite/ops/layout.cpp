#include <algorithm>

#include "base/elements.h"
#include "import/tflite/ops/table.h"

// Operators that keep every element, and move or repeat it.
namespace tegula::tflite {
namespace {

struct Margins {
  Shape before;
  Shape after;
};

Margins margins_of(const Operator& op, size_t input, int64_t axes) {
  const Shape amounts = op.integers(input, "paddings", 2 * axes);
  Margins margins;
  for (size_t i = 0; i < amounts.size(); ++i) {
    if (amounts[i] < 0) refuse("it has a margin of {}", amounts[i]);
    (i % 2 == 0 ? margins.before : margins.after).push_back(amounts[i]);
  }
  return margins;
}

// The padding is the output's zero point, which need not be the input's.
Value zero_of(const Operator& op) { return number(op.output(), op.output().zero_point); }

void lower_pad(const Operator& op) {
  const Value input = op.input();
  const Margins margins = margins_of(op, 1, input.rank());
  op.produce(pad(input, margins.before, margins.after,
                 op.has_input(2) ? op.constant(2, "value") : zero_of(op)));
}

void lower_mirror_pad(const Operator& op) {
  const Value value = op.input();
  const Margins margins = margins_of(op, 1, value.rank());
  const bool repeats_edge = op.options<file::MirrorPadOptions>().repeats_edge();
  op.produce(extend(value, margins.before, margins.after,
                    repeats_edge ? Edge::kMirrorWithEdge : Edge::kMirror));
}

// Rescales an input to the output's quantization, which is done only for uint8.
Value for_concatenation(const Value& input, const Value& output) {
  if (!output.is_quantized() ||
      (input.scale == output.scale && input.zero_point == output.zero_point))
    return input;
  if (!input.is_unsigned) refuse("its inputs must have the output's scale and zero point");
  const float scale = input.scale * (1 / output.scale);
  const float bias = static_cast<float>(-input.zero_point - 128) * scale;
  return look_up(
      input, tabulate(input, output, [&](int32_t stored) {
        return cast_element<int64_t>(std::round(static_cast<float>(stored + 128) * scale + bias)) +
               output.zero_point;
      }));
}

std::vector<Value> parts_of(const Operator& op) {
  std::vector<Value> parts = op.inputs();
  for (Value& part : parts) part = for_concatenation(part, op.output());
  return parts;
}

void lower_concatenation(const Operator& op) {
  const auto& options = op.options<file::ConcatenationOptions>();
  if (options.activation() != file::Activation::None)
    refuse("TFLite defines no fused activation for it");
  op.produce(concatenate(parts_of(op), options.axis()));
}

void lower_pack(const Operator& op) {
  op.produce(stack(op.inputs(), op.options<file::PackOptions>().axis()));
}

void lower_reshape(const Operator& op) {
  // Old converters leave a second input that is not a list of sizes; the shape is then in the
  // options.
  if (op.has_input(1) && (!op.has_options<file::ReshapeOptions>() || op.input(1).rank() == 1)) {
    return op.produce(reshape(op.input(), op.integers(1, "shape")));
  }
  const std::vector<int32_t> sizes = copy_of(op.options<file::ReshapeOptions>().shape());
  const Shape shape(sizes.begin(), sizes.end());
  op.produce(
      reshape(op.input(), shape == Shape{0} ? Shape() : shape));  // How old files spell a scalar.
}

void lower_squeeze(const Operator& op) {
  const Value input = op.input();
  const std::vector<int32_t> listed = copy_of(op.options<file::SqueezeOptions>().axes());
  op.produce(reshape(input, squeezed(input, {listed.begin(), listed.end()})));
}

void lower_tile(const Operator& op) {
  op.produce(tile(op.input(), op.integers(1, "multiples", op.input().rank())));
}

void lower_reverse(const Operator& op) {
  const Value input = op.input();
  std::vector<Run> runs;
  for (const int64_t size : input.shape) runs.push_back({0, size});
  for (const int64_t axis : sorted_axes(input, op.integers(1, "axes"))) {
    runs[axis] = {input.shape[axis] - 1, input.shape[axis], -1};
  }
  op.produce(take(input, runs));
}

void lower_depth_to_space(const Operator& op) {
  const Value x = op.input();
  x.expect_rank(4);
  const int64_t block = op.options<file::DepthToSpaceOptions>().block();
  const int64_t depth = divided(divided(x.shape[3], block), block);
  const Value rows = transpose(
      reshape(x, {x.shape[0] * x.shape[1], x.shape[2], block, block, depth}), {0, 2, 1, 3, 4});
  op.produce(reshape(rows, {x.shape[0], x.shape[1] * block, x.shape[2] * block, depth}));
}

void lower_space_to_depth(const Operator& op) {
  const Value x = op.input();
  x.expect_rank(4);
  const int64_t block = op.options<file::SpaceToDepthOptions>().block();
  const int64_t height = divided(x.shape[1], block);
  const int64_t width = divided(x.shape[2], block);
  const Value pixels = transpose(reshape(x, {x.shape[0] * height, block, width, block, x.shape[3]}),
                                 {0, 2, 1, 3, 4});
  op.produce(reshape(pixels, {x.shape[0], height, width, -1}));
}

// An input of rank 3 is a map of width 1.
struct Blocking {
  Value map;
  Shape block;
  Margins margins;
};

Blocking blocking_of(const Operator& op) {
  const Value input = op.input();
  const int64_t axes = input.rank() == 3 ? 1 : 2;
  Blocking blocking{axes == 1 ? with_axis(input, 2) : input, op.integers(1, "block", axes),
                    margins_of(op, 2, axes)};
  blocking.map.expect_rank(4);
  blocking.block.resize(2, 1);
  for (Shape* margin : {&blocking.margins.before, &blocking.margins.after}) {
    margin->insert(margin->begin(), 0);
    margin->resize(4, 0);
  }
  return blocking;
}

void produce_map(const Operator& op, const Value& map) {
  op.produce(op.input().rank() == 3 ? without_axis(map, 2) : map);
}

void lower_space_to_batch(const Operator& op) {
  const auto [map, block, margins] = blocking_of(op);
  const Value x = pad(map, margins.before, margins.after, zero_of(op));
  const int64_t height = divided(x.shape[1], block[0]);
  const int64_t width = divided(x.shape[2], block[1]);
  const Value split = reshape(x, {x.shape[0], height, block[0], width, block[1], x.shape[3]});
  produce_map(op, reshape(transpose(split, {2, 4, 0, 1, 3, 5}), {-1, height, width, x.shape[3]}));
}

void lower_batch_to_space(const Operator& op) {
  const auto [x, block, crops] = blocking_of(op);
  const int64_t batch = divided(divided(x.shape[0], block[0]), block[1]);
  const Value split = reshape(x, {block[0], block[1], batch, x.shape[1], x.shape[2], x.shape[3]});
  const Shape shape = {batch, x.shape[1] * block[0], x.shape[2] * block[1], x.shape[3]};
  std::vector<Run> runs;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    runs.push_back({crops.before[axis], shape[axis] - crops.before[axis] - crops.after[axis]});
  }
  produce_map(op, take(reshape(transpose(split, {2, 3, 0, 4, 1, 5}), shape), runs));
}

}  // namespace

Lowerings layout_lowerings() {
  return {
      {"BATCH_TO_SPACE_ND", lower_batch_to_space},
      {"BROADCAST_TO",
       [](const Operator& op) { op.produce(broadcast(op.input(), op.integers(1, "shape"))); }},
      {"CONCATENATION", lower_concatenation},
      {"DEPTH_TO_SPACE", lower_depth_to_space},
      {"EXPAND_DIMS",
       [](const Operator& op) { op.produce(with_axis(op.input(), op.integer(1, "axis"))); }},
      {"MIRROR_PAD", lower_mirror_pad},
      {"PACK", lower_pack},
      {"PAD", lower_pad},
      {"PADV2", lower_pad},
      {"RESHAPE", lower_reshape},
      {"REVERSE_V2", lower_reverse},
      {"SPACE_TO_BATCH_ND", lower_space_to_batch},
      {"SPACE_TO_DEPTH", lower_space_to_depth},
      {"SQUEEZE", lower_squeeze},
      {"TILE", lower_tile},
      {"TRANSPOSE",
       [](const Operator& op) {
         op.produce(transpose(op.input(), op.integers(1, "permutation")));
       }},
  };
}

}  // namespace tegula::tflite
