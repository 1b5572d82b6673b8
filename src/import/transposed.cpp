#include "import/transposed.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "import/arithmetic.h"

namespace tegula::importing {
namespace {

// Neighbouring phases whose weights lie at the same taps of the window. The other taps are zeros.
struct PhaseGroup {
  Run phases;
  Run taps;
};

std::vector<PhaseGroup> groups_of(const Phases& axis) {
  const int64_t step = axis.dilation / std::gcd(axis.dilation, axis.stride);
  std::vector<PhaseGroup> groups;
  for (int64_t phase = 0; phase < axis.stride; ++phase) {
    Run taps{0, 0, step};
    for (int64_t tap = axis.taps - 1, at = phase; at < axis.kernel; --tap, at += axis.stride) {
      if (at % axis.dilation == 0) taps = {tap, taps.count + 1, step};
    }
    if (groups.empty() || groups.back().taps.first != taps.first ||
        groups.back().taps.count != taps.count) {
      groups.push_back({{phase, 0}, taps});
    }
    ++groups.back().phases.count;
  }
  return groups;
}

// The window of only those taps, and which of its outputs are those of the whole window.
std::pair<WindowAxis, Run> narrowed(WindowAxis whole, Run taps, int64_t outputs) {
  WindowAxis own{.size = taps.count, .dilation = taps.step};
  own.before = std::max<int64_t>(whole.before - taps.first, 0);
  own.after = std::max<int64_t>(whole.after - (whole.size - taps.first - own.span()), 0);
  return {own, {std::max<int64_t>(taps.first - whole.before, 0), outputs}};
}

// As [group, phase of y, phase of x, out / groups] by [y, x, in / groups].
Value taps_of(const TransposedConvolution& plan, const Value& weights) {
  const auto& [y, x, groups] = plan;
  const Shape& kernel = weights.shape;
  Value all = pad(weights, Shape(4, 0),
                  {0, y.taps * y.stride - kernel[1], x.taps * x.stride - kernel[2], 0});
  all = reshape(all, {groups, -1, y.taps, y.stride, x.taps, x.stride, kernel[3]});
  all = reshape(transpose(all, {0, 3, 5, 1, 2, 4, 6}), {-1, y.taps, x.taps, kernel[3]});
  return take(take(all, 1, {y.taps - 1, y.taps, -1}), 2, {x.taps - 1, x.taps, -1});
}

Value cropped(const TransposedConvolution& plan, const Value& image) {
  const auto wanted = [](const Phases& axis) {
    return Run{axis.skipped - std::min(axis.skipped / axis.stride, axis.taps - 1) * axis.stride,
               axis.outputs};
  };
  return take(image, {{0, image.size(0)}, wanted(plan.y), wanted(plan.x), {0, image.channels()}});
}

Value interleave(const TransposedConvolution& plan, const Value& map) {
  const auto& [y, x, groups] = plan;
  const Shape& size = map.shape;
  const int64_t channels = size[3] / plan.phases();
  const Value image =
      groups == 1
          ? transpose(reshape(map, {size[0] * size[1], size[2], y.stride, x.stride, -1}),
                      {0, 2, 1, 3, 4})
          : transpose(reshape(map, {size[0] * size[1], size[2], groups, y.stride, x.stride, -1}),
                      {0, 3, 1, 4, 2, 5});
  return cropped(plan, reshape(image, {size[0], size[1] * y.stride, size[2] * x.stride, channels}));
}

}  // namespace

Phases::Phases(int64_t its_kernel, int64_t its_stride, int64_t its_outputs, int64_t its_skipped)
    : stride(its_stride), outputs(its_outputs), skipped(its_skipped), kernel(its_kernel) {
  constexpr int64_t kMostStride = 1024;
  if (stride < 1 || outputs < 1 || stride > kMostStride || skipped < 0) {
    refuse("it has a stride of {} and a margin of {} for {} outputs", stride, skipped, outputs);
  }
  taps = divide_up(kernel, stride);
}

WindowAxis Phases::window(int64_t inputs) const {
  return {.size = taps,
          .before = std::max<int64_t>(taps - 1 - skipped / stride, 0),
          .after = std::max<int64_t>(divide_up(skipped + outputs, stride) - inputs, 0)};
}

Value TransposedConvolution::compute(const Value& input, const Value& weights,
                                     const Convolve& convolve) const {
  const Window window{y.window(input.size(1)), x.window(input.size(2))};
  const Value taps = taps_of(*this, weights);
  const bool has_zeros =
      y.kernel % y.stride != 0 || x.kernel % x.stride != 0 || y.dilation * x.dilation > 1;
  if (!has_zeros || !weights.is_float())
    return interleave(*this, convolve(input, taps, window, phases()));

  // A zero times NaN or infinity would reach outputs that the kernel does not. So in floats, each
  // group of phases gets a convolution of its own, with no zeros.
  const auto outputs = [](const WindowAxis& axis, int64_t size) {
    return axis.before + size + axis.after - axis.size + 1;
  };
  const Shape map = {input.size(0), outputs(window.y, input.size(1)),
                     outputs(window.x, input.size(2))};
  const int64_t depth = taps.channels();
  const Value by_phases = reshape(taps, {groups, y.stride, x.stride, -1, y.taps, x.taps, depth});
  const int64_t channels = by_phases.shape[3];
  const auto part = [&](const PhaseGroup& rows, const PhaseGroup& columns) {
    const auto with = [&](const Value& data, Run down, Run across, const Window& own) {
      const Value kernel =
          take(by_phases,
               {{0, groups}, rows.phases, columns.phases, {0, channels}, down, across, {0, depth}});
      return convolve(data, reshape(kernel, {-1, down.count, across.count, depth}), own,
                      rows.phases.count * columns.phases.count);
    };
    Shape shape = map;
    shape.push_back(groups * rows.phases.count * columns.phases.count * channels);
    if (rows.taps.count == 0 || columns.taps.count == 0) {  // Only the bias gets there.
      return broadcast(with(filled(input, {1, 1, 1, input.channels()}, 0), {0, 1}, {0, 1}, {}),
                       shape);
    }
    const auto [down, kept_rows] = narrowed(window.y, rows.taps, map[1]);
    const auto [across, kept_columns] = narrowed(window.x, columns.taps, map[2]);
    return take(with(input, rows.taps, columns.taps, {down, across}),
                {{0, map[0]}, kept_rows, kept_columns, {0, shape[3]}});
  };
  // One copy puts every part in its places.
  StridedCopy copy{{map[0] * map[1], y.stride, map[2], x.stride, groups, channels},
                   {0, 3, 1, 4, 2, 5}};
  std::vector<Value> parts;
  const std::vector<PhaseGroup> column_groups = groups_of(x);
  for (const PhaseGroup& rows : groups_of(y)) {
    for (const PhaseGroup& columns : column_groups) {
      const Shape size = {copy.shape[0], rows.phases.count, map[2], columns.phases.count,
                          groups,        channels};
      parts.push_back(
          reshape(part(rows, columns), {size[0], size[2], groups, size[1], size[3], channels}));
      copy.boxes.push_back(
          {Shape(6, 0), {0, rows.phases.first, 0, columns.phases.first, 0, 0}, size, Shape(6, 1)});
    }
  }
  return cropped(*this, reshape(apply(std::move(copy), parts, parts[0]),
                                {map[0], map[1] * y.stride, map[2] * x.stride, groups * channels}));
}

Value TransposedConvolution::by_phase(const Value& values, int64_t count) const {
  return reshape(tile(reshape(values, {groups, -1}), {1, count}), {-1});
}

}  // namespace tegula::importing
