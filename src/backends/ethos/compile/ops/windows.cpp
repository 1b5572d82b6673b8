#include "backends/ethos/compile/lowering.h"
#include "base/elements.h"

namespace tegula::ethos {
namespace {

constexpr int64_t kLongestStride = 3;
constexpr int64_t kWidestFilter = 64;
constexpr int64_t kWidestPool = 256;

Status expect_narrow(const Tensor& tensor) {
  return is_one_of(tensor.type, {DType::kInt8, DType::kInt16})
             ? Status()
             : fail("it handles {}", name_of(tensor.type));
}

int64_t largest_step(const Tensor& tensor) {
  const IntegerRange range = range_of(tensor.type);
  return std::max(range.high - tensor.zero_point, tensor.zero_point - range.low);
}

// The chip works out the input's size, so the padding after it must be just what is used.
Result<Axis> axis_for(const WindowAxis& window, int64_t inputs, int64_t outputs) {
  Axis axis{window.size, outputs > 1 ? window.stride : 1, window.size > 1 ? window.dilation : 1,
            window.before};
  axis.after = std::max<int64_t>(axis.span(outputs) - axis.before - inputs, 0);
  if (std::max(axis.before, axis.after) >= axis.span())
    return fail("its padding is wider than its window");
  return axis;
}

// Some outputs along an axis, which one operation can make.
struct Run {
  Axis axis;
  Interval inputs, outputs;
  int64_t input_step = 1;
};

Run run_of(Axis axis, int64_t inputs, Interval outputs) {
  const int64_t first = outputs.begin * axis.stride - axis.before;
  const Interval reach{first, first + axis.span(outputs.size())};
  Run run{axis, reach.within({0, inputs}), outputs};
  run.axis.before = run.inputs.begin - reach.begin;
  run.axis.after = reach.end - run.inputs.end;
  if (outputs.size() == 1) run.axis.stride = 1;
  // With one tap, the addresses can do the striding.
  if (axis.taps == 1 && axis.stride > kLongestStride)
    run.input_step = std::exchange(run.axis.stride, 1);
  return run;
}

// One run where the chip has the stride. Otherwise each output is its own.
std::vector<Run> runs_of(const Axis& axis, int64_t inputs, int64_t outputs) {
  if (axis.stride <= kLongestStride || axis.taps == 1) return {run_of(axis, inputs, {0, outputs})};
  std::vector<Run> runs;
  for (int64_t i = 0; i < outputs; ++i) runs.push_back(run_of(axis, inputs, {i, i + 1}));
  return runs;
}

// Runs with no padding, each with one count of taps. How the chip divides by a count that varies is
// not published.
std::vector<Run> unpadded_runs_of(const Axis& axis, int64_t inputs, int64_t outputs) {
  std::vector<Run> runs;
  for (int64_t i = 0; i < outputs; ++i) {
    Run run = run_of(axis, inputs, {i, i + 1});
    const bool is_inside = run.inputs.size() == axis.taps;
    if (is_inside && !runs.empty() && runs.back().axis.taps == axis.taps &&
        axis.stride <= kLongestStride) {
      runs.back() = run_of(axis, inputs, {runs.back().outputs.begin, i + 1});
    } else {
      run.axis = {run.inputs.size()};
      runs.push_back(run);
    }
  }
  return runs;
}

// Adds a task for each image and pair of runs, and lets `finish` complete it.
Status slide(Site& site, Kind kind, const View& input, const View& output, int64_t images,
             std::span<const Run> rows, std::span<const Run> columns, Interval inputs,
             Interval outputs, const std::function<void(Task&)>& finish) {
  if (std::ssize(site.stage.tasks) + images * std::ssize(rows) * std::ssize(columns) > kMostTasks)
    return fail("it would take more than {} operations", kMostTasks);
  const auto moved = [&](Interval own, const View& view, int64_t image) {
    const int64_t first = image * (view.map.size.y / images);
    return Interval{first + own.begin, first + own.end};
  };
  for (int64_t image = 0; image < images; ++image) {
    for (const Run& y : rows) {
      for (const Run& x : columns) {
        View from = input.part({moved(y.inputs, input, image), x.inputs, inputs});
        if (y.input_step * x.input_step > 1) {
          from = from.part({{0, divide_up(y.inputs.size(), y.input_step)},
                            {0, divide_up(x.inputs.size(), x.input_step)},
                            {0, inputs.size()}});
          from.map.strides.y *= y.input_step;
          from.map.strides.x *= x.input_step;
          from.is_whole = false;
        } else if (images == 1 && rows.size() * columns.size() == 1 &&
                   inputs.size() == input.map.size.c) {
          from = input;  // With any last rows and columns that no window reaches.
        }
        Task& task = site.add(kind, from,
                              output.part({moved(y.outputs, output, image), x.outputs, outputs}));
        task.op.y = y.axis;
        task.op.x = x.axis;
        finish(task);
      }
    }
  }
  return {};
}

// Rows of a matrix fill the chip best as a picture.
Volume as_pixels(const Shape& shape) {
  const Volume own = volume_of(shape);
  if (own.x > 1) return own;
  for (int64_t x = std::min<int64_t>(own.y, 16); x > 1; --x) {
    if (own.y % x == 0) return {own.y / x, x, own.c};
  }
  return own;
}

Result<std::pair<Filters, Rounding>> filters_of(const Convolution& op, const Site& site) {
  const Tensor& weights = site.input(1);
  const Tensor& bias = site.input(2);
  const int64_t depth = element_count(weights.shape, 1);
  const std::span<const int8_t> values = weights.data.as<int8_t>();
  Filters filters{&weights};
  Rounding rounding{};
  for (int64_t channel = 0; channel < weights.shape[0]; ++channel) {
    int64_t sum = 0;
    for (const int8_t weight : values.subspan(channel * depth, depth))
      sum += std::abs(weight - weights.zero_point);
    const auto start = load_element<int64_t>(bias.data.data(), bias.type, channel);
    const int64_t most = sum * largest_step(site.input());
    const int64_t room = int64_t{1} << (site.input().type == DType::kInt8 ? 31 : 39);
    if (start <= most - room || start >= room - most)
      return fail("its sums could pass the chip's {} bits",
                  std::bit_width(static_cast<uint64_t>(room)));
    TG_ASSIGN(const auto scaling,
              scale_for(op.multipliers[channel], op.rounding, most + std::abs(start)));
    filters.channels.push_back({start, scaling.first});
    rounding = scaling.second;
  }
  return std::pair{std::move(filters), rounding};
}

// As an unpadded average's scale, it divides by the count with ties away from zero.
Scale reciprocal_of(int64_t count) {
  const int bits = std::bit_width(static_cast<uint64_t>(count - 1));
  return {static_cast<uint32_t>(((int64_t{1} << (31 + bits)) + (int64_t{1} << bits)) / count),
          31 + bits};
}

}  // namespace

Status lower(const Convolution& op, Site& site) {
  const Shape& from = site.input().shape;
  const Shape& to = site.output().shape;
  const bool is_wide = site.output().type == DType::kInt32;
  const IntegerRange range = range_of(site.output().type, op.clamp);
  if (is_wide &&
      (site.output().zero_point != 0 || range.low != INT32_MIN || range.high != INT32_MAX))
    return fail("the chip cannot clamp 32 bits");
  TG_ASSIGN(auto scaling, filters_of(op, site));
  Filters& all = scaling.first;
  const bool is_pointwise = op.window.is_pointwise();
  const View input = site.in(0, is_pointwise ? as_pixels(from) : volume_of(from));
  const View output = site.out(is_pointwise ? as_pixels(to) : volume_of(to));
  const int64_t images = is_pointwise ? 1 : to[0];
  const auto runs_along = [&](const WindowAxis& window, int64_t inputs, int64_t outputs,
                              int64_t& spread) -> Result<std::vector<Run>> {
    TG_ASSIGN(Axis axis, axis_for(window, inputs, outputs));
    if (axis.span() > kWidestFilter) return fail("its window is wider than {}", kWidestFilter);
    spread = axis.dilation % 2 == 0 ? axis.dilation / 2 : axis.dilation;
    axis.taps = (axis.taps - 1) * spread + 1;
    axis.dilation /= spread;
    return runs_of(axis, inputs, outputs);
  };
  TG_ASSIGN(const std::vector<Run> rows, runs_along(op.window.y, input.map.size.y / images,
                                                    output.map.size.y / images, all.spread_y));
  TG_ASSIGN(const std::vector<Run> columns,
            runs_along(op.window.x, input.map.size.x, output.map.size.x, all.spread_x));

  const bool is_depthwise = op.groups > 1 && op.groups == from[3] && op.groups == to[3];
  const int64_t groups = is_depthwise ? 1 : op.groups;
  for (int64_t group = 0; group < groups; ++group) {
    const Interval outputs = Interval{group, group + 1}.scaled(to[3] / groups);
    const auto filters = std::make_shared<const Filters>(
        Filters{all.weights,
                outputs.begin,
                {all.channels.begin() + outputs.begin, all.channels.begin() + outputs.end},
                all.spread_y,
                all.spread_x});
    TG_TRY(slide(site, is_depthwise ? Kind::kDepthwise : Kind::kConvolve, input, output, images,
                 rows, columns, Interval{group, group + 1}.scaled(from[3] / groups), outputs,
                 [&](Task& task) {
                   task.filters = filters;
                   task.op.rounding = scaling.second;
                   if (!is_wide) task.limit(range);
                 }));
  }
  return {};
}

Status lower(const Pool& op, Site& site) {
  const Shape& from = site.input().shape;
  const Shape& to = site.output().shape;
  TG_ASSIGN(const Axis y, axis_for(op.window.y, from[1], to[1]));
  TG_ASSIGN(const Axis x, axis_for(op.window.x, from[2], to[2]));
  if (y.dilation * x.dilation > 1) return fail("the chip's pools have no dilation");
  const bool is_maximum = op.kind == Pool::Kind::kMax;
  if (std::max(y.taps, x.taps) > kWidestPool ||
      (!is_maximum && y.taps * x.taps * largest_step(site.input()) >= 1 << 29))
    return fail("its window is too large");
  // From the bottom of int8, every sum is positive, so its ties go up.
  const int32_t origin = op.kind == Pool::Kind::kAverageTiesUp ? INT8_MIN : 0;
  const auto runs = is_maximum ? runs_of : unpadded_runs_of;
  return slide(site, is_maximum ? Kind::kMaxPool : Kind::kAveragePool,
               site.in(0, volume_of(from)).with_zero_point(origin),
               site.out(volume_of(to)).with_zero_point(origin), to[0], runs(y, from[1], to[1]),
               runs(x, from[2], to[2]), {0, from[3]}, {0, to[3]}, [&](Task& task) {
                 task.limit(range_of(site.output().type, op.clamp));
                 if (is_maximum) return;
                 task.op.scale = reciprocal_of(task.op.y.taps * task.op.x.taps);
                 task.op.rounding = Rounding::kNearest;
               });
}

Status lower(const Reduce& op, Site& site) {
  TG_TRY(expect_narrow(site.input()));
  TG_TRY(expect_narrow(site.output()));
  const bool is_maximum = op.kind == Reduce::Kind::kMax;
  if (!is_maximum && op.kind != Reduce::Kind::kScaledSum)
    return fail("the chip has no such reduction");
  const Shape& shape = site.input().shape;
  const int64_t count = site.input().elements() / site.output().elements();
  const size_t first = op.axes.empty() ? 0 : op.axes.front();
  const size_t end = op.axes.empty() ? 0 : op.axes.back() + 1;
  if (element_count(shape, first, end) != count)
    return fail("it reduces axes that do not lie together");
  const int64_t outer = element_count(shape, 0, first);
  const int64_t inner = element_count(shape, end);
  std::pair<Scale, Rounding> scaling;
  if (!is_maximum) {
    TG_ASSIGN(scaling, scale_for(op.multiplier, op.rounding, count * largest_step(site.input())));
  }
  const auto finish = [&](Task& task) {
    if (is_maximum)
      task.input.map.zero_point = task.output.map.zero_point = 0;
    else
      std::tie(task.op.scale, task.op.rounding) = scaling;
  };
  if (inner == 1 && !is_maximum) {
    finish(site.add(Kind::kSumChannels, site.in(0, {1, outer, count}), site.out({1, outer, 1})));
    return {};
  }
  // The tensor's own rows and columns, where they make a window. Else any that do.
  int64_t width = end > first + 1 ? shape[end - 1] : std::min(count, kWidestPool);
  for (width = std::min(width, kWidestPool); count % width != 0;) --width;
  const int64_t height = count / width;
  if (height > kWidestPool)
    return fail("its {} values make no window of up to {} by {}", count, kWidestPool, kWidestPool);
  const std::array rows = {height > 1 ? Run{{height}, {0, height}, {0, 1}}
                                      : Run{{}, {0, outer}, {0, outer}}};
  const std::array columns = {Run{{width}, {0, width}, {0, 1}}};
  return slide(site, is_maximum ? Kind::kMaxPool : Kind::kAveragePool,
               site.in(0, {outer * height, width, inner}), site.out({outer, 1, inner}),
               height > 1 ? outer : 1, rows, columns, {0, inner}, {0, inner}, finish);
}

// The chip's weights are constants, so each column takes a product and a sum.
Status lower(const MatMul& op, Site& site) {
  const Volume left = volume_of(site.input(0).shape);
  const Volume right = volume_of(site.input(1).shape);
  if (2 * right.x > kMostTasks) return fail("it would take more than {} operations", kMostTasks);
  if (site.output().type == DType::kInt32 && site.output().zero_point != 0)
    return fail("the chip's 32 bits have no zero point");
  const int64_t most = left.c * largest_step(site.input(0)) * largest_step(site.input(1));
  if (most > INT32_MAX) return fail("its sums could pass the chip's 32 bits");
  TG_ASSIGN(const auto scaling, scale_for(op.multiplier, op.rounding, most));
  const View products = site.temporary(left, 4);
  for (int64_t n = 0; n < right.x; ++n) {
    site.combine(Kind::kMultiply, site.in(0, left),
                 site.in(1, right).part({{0, right.y}, {n, n + 1}, {0, right.c}}), products);
    Operation& sum =
        site.add(Kind::kSumChannels, products,
                 site.out({left.y, left.x, right.x}).part({{0, left.y}, {0, left.x}, {n, n + 1}}))
            .op;
    std::tie(sum.scale, sum.rounding) = scaling;
  }
  return {};
}

}  // namespace tegula::ethos
