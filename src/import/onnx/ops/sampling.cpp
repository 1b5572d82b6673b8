#include <algorithm>
#include <numeric>

#include "base/elements.h"
#include "base/text.h"
#include "import/indexing.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/ops/windows.h"

// Operators that read a map between its pixels, at places that the run computes.
namespace tegula::onnx {
namespace {

using enum Binary::Kind;
using X = const Value&;

// The pixels that a sample reads along one axis. Positions are whole numbers, held as floats.
struct SampleTap {
  Value position;
  std::optional<Value> weight;
};
using SampleTaps = std::vector<SampleTap>;

SampleTaps two_taps(X place) {
  const Value one = number(place, 1);
  const Value first = unary(Unary::Kind::kFloor, place);
  const Value past = place - first;
  return {{first, one - past}, {first + one, past}};
}

// Keys's cubic kernel, with ONNX's coefficient.
SampleTaps four_taps(X place) {
  constexpr double kSlope = -0.75;
  const auto k = [&](double value) { return number(place, value); };
  const auto near = [&](X d) { return (k(kSlope + 2) * d - k(kSlope + 3)) * d * d + k(1); };
  const auto far = [&](X d) {
    return ((k(kSlope) * d - k(5 * kSlope)) * d + k(8 * kSlope)) * d - k(4 * kSlope);
  };
  const Value first = unary(Unary::Kind::kFloor, place);
  const Value past = place - first;
  return {{first - k(1), far(past + k(1))},
          {first, near(past)},
          {first + k(1), near(k(1) - past)},
          {first + k(2), far(k(2) - past)}};
}

Value lies_between(X place, double low, double high) {
  return binary(kMinimum, binary(kLessEqual, number(place, low), place),
                binary(kLessEqual, place, number(place, high)));
}

// The corners' rows, weighted and summed over the corners and the last axes. `shape` is what the
// corners' tensors broadcast to.
Value weighted_rows(X rows, const SampleTaps& corners, Shape shape, int64_t summed_axes) {
  std::vector<Value> offsets;
  std::vector<Value> weights;
  for (const auto& [offset, weight] : corners) {
    offsets.push_back(with_axis(broadcast(offset, shape), -1));
    weights.push_back(with_axis(broadcast(*weight, shape), -1));
  }
  const int64_t taps = std::ssize(corners) * element_count(shape, shape.size() - summed_axes);
  const Value indices = reshape(concatenate(offsets, -1), {shape[0], -1, taps});
  const Value factors = reshape(concatenate(weights, -1), {shape[0], -1, taps, 1});
  const Value sums =
      as_composite(WeightedRows{}, {rows, indices, factors},
                   reduce(Reduce::Kind::kSum, gather(rows, indices, 1, 1) * factors, {2}));
  std::fill(shape.end() - summed_axes, shape.end(), 1);
  shape.push_back(rows.channels());
  return reshape(sums, shape);
}

// `map` is [batch, ..., channels], with taps for each axis between. Their tensors broadcast to some
// [batch, ...], and the result is that with channels. A pixel outside the map is 0. `join` combines
// the weighted pixels, and then the samples along so many of their last axes.
Value sampled(X map, const std::vector<SampleTaps>& axes, Binary::Kind join = kAdd,
              int64_t joined_axes = 0) {
  constexpr size_t kMostAxes = 3;
  if (axes.empty() || axes.size() > kMostAxes) refuse("it samples along {} axes", axes.size());
  map.expect_rank(std::ssize(axes) + 2);
  if (!map.is_float()) refuse("it samples {}, which is not supported", name_of(map.type));
  // Whatever is outside reads a row of zeros after the last pixel, so it fetches no NaN.
  const Value pixels = reshape(map, {map.size(0), -1, map.channels()});
  const Value rows = pad(pixels, {0, 0, 0}, {0, 1, 0}, number(map, 0));
  const Value outside = number(kind(DType::kInt64), static_cast<double>(pixels.size(1)));

  SampleTaps corners = {{number(outside, 0)}};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const auto last = static_cast<double>(map.shape[1 + axis] - 1);
    const auto stride = static_cast<double>(element_count(map.shape, 2 + axis, axes.size() + 1));
    const SampleTaps before = std::exchange(corners, {});
    for (const auto& [position, weight] : axes[axis]) {
      const Value offset = select(lies_between(position, 0, last),
                                  cast(position, outside) * number(outside, stride), outside);
      for (const SampleTap& corner : before) {
        corners.push_back({corner.position + offset, corner.weight && weight
                                                         ? *corner.weight * *weight
                                                     : weight ? weight
                                                              : corner.weight});
      }
    }
  }
  for (SampleTap& corner : corners) corner.position = binary(kMinimum, corner.position, outside);
  // A backend that does not take the sums whole holds every term at once. With few channels,
  // putting the corners side by side costs more than it saves.
  constexpr int64_t kMostTerms = int64_t{1} << 28;
  constexpr int64_t kLeastChannels = 4;
  X first = corners[0].position;
  if (join == kAdd && corners[0].weight && map.channels() >= kLeastChannels && !first.is_empty() &&
      first.elements() <= kMostTerms / map.channels() / std::ssize(corners)) {
    return weighted_rows(rows, corners, first.shape, joined_axes);
  }
  std::optional<Value> total;
  for (const auto& [offset, weight] : corners) {
    Value term = gather(rows, offset, 1, 1);
    if (weight) term = term * with_axis(*weight, -1);
    total = total ? binary(join, *total, term) : term;
  }
  Shape last_axes(joined_axes);
  std::iota(last_axes.begin(), last_axes.end(), first.rank() - joined_axes);
  return joined_axes == 0
             ? *total
             : reduce(join == kAdd ? Reduce::Kind::kSum : Reduce::Kind::kMax, *total, last_axes);
}

Value part_of(X tuples, int64_t axis, int64_t i) {
  return without_axis(take(tuples, axis, {i, 1}), axis);
}

Value inside_map(const Operator& op, X position, double size) {
  const std::string mode = op.text("padding_mode", "zeros");
  if (mode == "zeros") return position;
  if (mode == "border") return clamp(position, {0, static_cast<float>(size - 1)});
  if (mode != "reflection") refuse("its padding mode '{}' is not known", printable(mode));
  // The mirror stands on the last pixel's centre, or at its outer edge.
  const bool is_on_centres = op.flag("align_corners");
  const double period = is_on_centres ? std::max(2 * size - 2, 1.0) : 2 * size;
  const Value phase = binary(kFloorModulo, position, number(position, period));
  return binary(kMinimum, phase, number(phase, is_on_centres ? period : period - 1) - phase);
}

Results lower_grid_sample(const Operator& op) {
  const Value map = with_channels_last(op.operand().plain());
  const Value grid = cast(op.input(1), map);
  grid.expect_rank(map.rank());
  const int64_t count = map.rank() - 2;
  if (grid.channels() != count) refuse("its grid has {} coordinates", grid.channels());
  const std::string mode = op.text("mode", "linear");
  const auto k = [&](double value) { return number(grid, value); };
  std::vector<SampleTaps> axes;
  for (int64_t axis = 0; axis < count; ++axis) {
    const auto size = static_cast<double>(map.shape[1 + axis]);
    const Value share = part_of(grid, -1, count - 1 - axis) + k(1);
    const Value place =
        op.flag("align_corners") ? share / k(2) * k(size - 1) : (share * k(size) - k(1)) / k(2);
    if (mode == "nearest") {
      axes.push_back({{unary(Unary::Kind::kRound, place)}});
    } else if (mode == "linear" || mode == "bilinear") {
      axes.push_back(two_taps(place));
    } else if (mode == "cubic" || mode == "bicubic") {
      axes.push_back(four_taps(place));
    } else {
      refuse("its mode '{}' is not known", printable(mode));
    }
    for (SampleTap& tap : axes.back()) tap.position = inside_map(op, tap.position, size);
  }
  return Operand(sampled(map, axes), Operand::channels_last(map.rank()));
}

Results lower_affine_grid(const Operator& op) {
  const Value theta = op.input();
  theta.expect_rank(3);
  Shape shape = spatial(op.list(1, "size"));
  must(check_shape(shape));
  const int64_t count = std::ssize(shape);
  const Shape strides = strides_of(shape);
  const bool is_on_centres = op.flag("align_corners");
  // Each pixel's coordinates from -1 to 1, the last axis first, and then a 1.
  const Value points = constant(theta, {element_count(shape), count + 1}, [&](int64_t i) {
    const int64_t axis = count - 1 - i % (count + 1);
    if (axis < 0) return 1.0;
    const int64_t pixel = i / (count + 1) / strides[axis] % shape[axis];
    const auto twice = static_cast<double>(2 * pixel);
    const auto size = static_cast<double>(shape[axis]);
    return (is_on_centres ? twice / std::max(size - 1, 1.0) : (twice + 1) / size) - 1;
  });
  shape.insert(shape.begin(), theta.size(0));
  shape.push_back(count);
  return reshape(matrix_product(points, swap_last_axes(theta)), shape);
}

bool is_shifted_by_half(const Operator& op) {
  return op.text("coordinate_transformation_mode", op.opset < 16 ? "" : "half_pixel") ==
         "half_pixel";
}

Shape bins_of(const Operator& op) {
  return {op.integer("output_height", 1), op.integer("output_width", 1)};
}

// Of each box along the height or the width: where it starts, and how long its bins are.
std::pair<Value, Value> extent_of(const Operator& op, X boxes, int64_t axis) {
  const Value scaled = boxes * number(boxes, op.real("spatial_scale", 1)) -
                       number(boxes, is_shifted_by_half(op) ? 0.5 : 0);
  const Value start = part_of(scaled, 1, 1 - axis);
  const Value length = part_of(scaled, 1, 3 - axis) - start;
  return {start, (is_shifted_by_half(op) ? length : clamp(length, {.low = 1})) /
                     number(boxes, static_cast<double>(bins_of(op)[axis]))};
}

// Gives [box, row, column, channel], from so many samples along each axis of a bin.
Value aligned_regions(const Operator& op, X map, X boxes, X pictures, const Shape& per_bin) {
  const Shape bins = bins_of(op);
  const auto k = [&](double value) { return number(map, value); };

  // Samples lie along [1, box, bin's row, bin's column, sample's row, sample's column].
  const auto by_box = [&](X values) { return reshape(values, {1, boxes.size(0), 1, 1, 1, 1}); };
  const Value picture = gather(counting(DType::kInt32, {map.size(0)}), pictures, 0);
  std::vector<SampleTaps> axes = {{{by_box(cast(picture, map))}}};
  for (const int64_t axis : {0, 1}) {
    const auto [start, bin] = extent_of(op, boxes, axis);

    const auto counted = [&](int64_t along, int64_t count, double first) {
      Shape shape(6, 1);
      shape[along] = count;
      return constant(map, shape, [=](int64_t i) { return first + static_cast<double>(i); });
    };
    const Value place =
        by_box(start) + counted(2 + axis, bins[axis], 0) * by_box(bin) +
        counted(4 + axis, per_bin[axis], 0.5) * by_box(bin) / k(static_cast<double>(per_bin[axis]));

    // Up to a pixel outside, a sample is that of the edge. Further out it is 0.
    const auto size = static_cast<double>(map.shape[1 + axis]);
    axes.push_back(two_taps(select(lies_between(place, -1, size),
                                   clamp(place, {0, static_cast<float>(size - 1)}), k(-2))));
  }
  // ONNX defines the maximum over the weighted pixels, not over the samples.
  const bool takes_maximum = op.text("mode", "avg") == "max";
  Value pooled = sampled(with_axis(map, 0), axes, takes_maximum ? kMaximum : kAdd, 2);
  if (!takes_maximum)
    pooled = pooled / k(static_cast<double>(per_bin[0]) * static_cast<double>(per_bin[1]));
  return reshape(pooled, {-1, bins[0], bins[1], map.channels()});
}

// With no ratio, a bin has a sample for each pixel. Boxes with the same counts go together.
Value regions_by_size(const Operator& op, X map) {
  const Value boxes = op.constant(1, "rois");
  std::vector<Shape> counts(boxes.size(0));
  for (const int64_t axis : {0, 1}) {
    const std::vector<double> lengths = numbers_of(extent_of(op, boxes, axis).second);
    for (size_t box = 0; box < counts.size(); ++box)
      counts[box].push_back(
          std::clamp<int64_t>(cast_element<int64_t>(std::ceil(lengths[box])), 0, kMaxElements));
  }
  std::map<Shape, Shape> groups;
  for (int64_t box = 0; box < std::ssize(counts); ++box) groups[counts[box]].push_back(box);
  std::vector<Value> parts;
  Shape positions(counts.size());
  int64_t next = 0;
  for (const auto& [per_bin, members] : groups) {
    for (const int64_t box : members) positions[box] = next++;
    const Value chosen = integer_list(members);
    const Shape bins = bins_of(op);
    parts.push_back(
        std::ranges::count(per_bin, 0) > 0
            ? broadcast(number(map, 0), {std::ssize(members), bins[0], bins[1], map.channels()})
            : aligned_regions(op, map, gather(boxes, chosen, 0), gather(op.input(2), chosen, 0),
                              per_bin));
  }
  return gather(concatenate(parts, 0), integer_list(positions), 0);
}

Results lower_roi_align(const Operator& op) {
  const Value map = with_channels_last(op.operand().plain());
  map.expect_rank(4);
  op.operand(1).stored().expect_rank(2);
  const int64_t ratio = op.integer("sampling_ratio", 0);
  const Shape bins = bins_of(op);
  const Value regions =
      op.operand(1).stored().is_empty() ? empty(map, {0, bins[0], bins[1], map.channels()})
      : ratio < 1                       ? regions_by_size(op, map)
                  : aligned_regions(op, map, op.input(1), op.input(2), {ratio, ratio});
  return Operand(regions, Operand::channels_last(4));
}

// Each tap's samples become channels of a pointwise convolution.
Results lower_deform_conv(const Operator& op) {
  const Operand x = op.operand().plain();
  const Operand weights = op.operand(1).plain();
  x.stored().expect_rank(4);
  const Shape in = x.shape();
  const std::vector<WindowAxis> windows = windows_of(op, in, spatial(weights.shape()));
  const Shape out = {positions(windows[0], in[2]), positions(windows[1], in[3])};
  const int64_t groups = op.integer("offset_group", 1);
  const int64_t depth = divided(in[1], groups);
  const int64_t maps = in[0] * groups;
  const Value map = with_channels_last(x.reshaped({maps, depth, in[2], in[3]}));

  const Shape by_tap = {maps, windows[0].size, windows[1].size, out[0], out[1]};
  const Value offsets =
      reshape(op.input(2), {maps, windows[0].size, windows[1].size, 2, out[0], out[1]});
  std::vector<SampleTaps> axes;
  for (const int64_t axis : {0, 1}) {
    Shape shape(5, 1);
    shape[1 + axis] = windows[axis].size;
    shape[3 + axis] = out[axis];
    const Value regular = constant(map, shape, [&](int64_t i) {
      return static_cast<double>(windows[axis].position(i % out[axis], i / out[axis]));
    });
    axes.push_back(two_taps(regular + part_of(offsets, 3, axis)));
  }
  Value samples = sampled(map, axes);
  if (op.has_input(4)) samples = samples * with_axis(reshape(op.input(4), by_tap), -1);
  const Operand columns =
      Operand(samples).transposed({0, 5, 1, 2, 3, 4}).reshaped({in[0], -1, out[0], out[1]});
  return op.inner().call("Conv",
                         {columns, weights.reshaped({weights.size(0), -1, 1, 1}), op.optional(3)},
                         {{"group", setting({op.integer("group", 1)})}});
}

}  // namespace

Lowerings sampling_lowerings() {
  return {
      {"AffineGrid", {lower_affine_grid, "align_corners"}},
      {"DeformConv", {lower_deform_conv, "dilations group kernel_shape offset_group pads strides"}},
      {"GridSample", {lower_grid_sample, "align_corners mode padding_mode"}},
      {"RoiAlign",
       {lower_roi_align,
        "coordinate_transformation_mode mode output_height output_width sampling_ratio "
        "spatial_scale"}},
  };
}

}  // namespace tegula::onnx
