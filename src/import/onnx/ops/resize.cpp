#include <algorithm>

#include "base/text.h"
#include "import/onnx/ops/table.h"

namespace tegula::onnx {
namespace {

// How one axis's outputs map to its inputs.
struct Mapping {
  int64_t inputs = 1;
  int64_t outputs = 1;
  float scale = 1;
  std::string_view coordinates;

  bool changes() const { return scale != 1 || inputs != outputs; }
  int64_t inside(double index) const {
    return static_cast<int64_t>(std::clamp<double>(index, 0, static_cast<double>(inputs - 1)));
  }

  // In float32, as ONNX Runtime has it: the last bit decides which neighbour is nearest.
  float source(int64_t output) const {
    const auto at = static_cast<float>(output);
    const auto in = static_cast<float>(inputs);
    const auto out = static_cast<float>(outputs);
    const float centred = (at + 0.5F) / scale - 0.5F;
    if (coordinates == "half_pixel") return centred;
    if (coordinates == "half_pixel_symmetric") return centred + in / 2 * (1 - out / (scale * in));
    if (coordinates == "pytorch_half_pixel") return outputs > 1 ? centred : 0;
    if (coordinates == "tf_half_pixel_for_nn") return (at + 0.5F) / scale;
    if (coordinates == "align_corners") return outputs > 1 ? at * (in - 1) / (out - 1) : 0;
    if (coordinates != "asymmetric")
      refuse("its coordinate mode '{}' is not supported", printable(coordinates));
    return at / scale;
  }
};

// One mapping per axis, in the source model's order.
std::vector<Mapping> mappings_of(const Operator& op, std::string_view coordinates) {
  const Operand& x = op.operand();
  if (x.stored().is_empty()) refuse("it reads a tensor of shape {}", to_string(x.shape()));
  std::vector<Mapping> mappings;
  for (const int64_t size : x.shape()) mappings.push_back({size, size, 1, coordinates});
  const Shape axes = op.has("axes") ? op.integers("axes") : Operand::same_places(x.rank());
  const bool has_sizes = op.has_input(3) && !op.operand(3).stored().is_empty();
  std::vector<double> asked;
  if (op.has("scales")) {
    asked.assign(op.attribute("scales").reals.begin(), op.attribute("scales").reals.end());
  } else {
    asked = numbers_of(has_sizes ? op.constant(3, "sizes")
                                 : op.constant(op.opset < 11 ? 1 : 2, "scales"));
  }
  if (std::ssize(axes) > x.rank()) refuse("it names an axis twice");
  if (asked.size() != axes.size())
    refuse("it has {} scales or sizes for {} axes", asked.size(), axes.size());

  std::vector<float> scales;
  for (size_t i = 0; i < axes.size(); ++i) {
    scales.push_back(static_cast<float>(asked[i]) /
                     (has_sizes ? static_cast<float>(x.size(axes[i])) : 1));
  }
  const std::string policy = has_sizes ? op.text("keep_aspect_ratio_policy", "stretch") : "stretch";
  for (size_t i = 0; i < axes.size(); ++i) {
    Mapping& mapping = mappings[axis_in(x.stored(), axes[i])];
    mapping.scale = policy == "stretch"      ? scales[i]
                    : policy == "not_larger" ? std::ranges::min(scales)
                                             : std::ranges::max(scales);
    const float exact = mapping.scale * static_cast<float>(mapping.inputs);
    const double size = !has_sizes            ? std::floor(exact)
                        : policy == "stretch" ? asked[i]
                                              : std::round(exact);
    if (!(size >= 1 && size <= kMostResizedLength))
      refuse("its size {} is not between 1 and {}", size, kMostResizedLength);
    mapping.outputs = static_cast<int64_t>(size);
  }
  return mappings;
}

Operand nearest(const Operand& x, const std::vector<Mapping>& mappings, const std::string& rule) {
  Value value = x.stored();
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const Mapping& mapping = mappings[axis];
    if (!mapping.changes()) continue;
    const Value indices = constant(kind(DType::kInt32), {mapping.outputs}, [&](int64_t i) {
      const double at = mapping.source(i);
      const bool goes_up = rule == "ceil" || (rule == "simple" && mapping.scale < 1);
      const double index = rule == "round_prefer_floor"  ? std::ceil(at - 0.5)
                           : rule == "round_prefer_ceil" ? std::floor(at + 0.5)
                           : goes_up                     ? std::ceil(at)
                                                         : std::floor(at);
      return static_cast<double>(mapping.inside(index));
    });
    value = gather(value, indices, x.place(axis));
  }
  return x.with(value);
}

std::vector<Resize::Sample> linear_samples(const Mapping& mapping) {
  // Charged to the import budget, since an axis that keeps its size may be of any length.
  Budget::spend(mapping.outputs, sizeof(Resize::Sample));
  std::vector<Resize::Sample> samples;
  for (int64_t i = 0; i < mapping.outputs; ++i) {
    const float at = mapping.changes() ? std::clamp(mapping.source(i), 0.0F,
                                                    static_cast<float>(mapping.inputs - 1))
                                       : static_cast<float>(i);
    const auto first = static_cast<int32_t>(mapping.inside(at));
    const auto second = static_cast<int32_t>(mapping.inside(std::floor(at) + 1));
    // At an edge, a weight of 0 would make NaN of an infinity.
    samples.push_back({first, second, first == second ? 0.5F : at - std::floor(at)});
  }
  return samples;
}

struct Tap {
  int64_t input = 0;
  double weight = 0;
};

// With antialiasing, the filter is widened to cover more inputs when downscaling.
std::vector<Tap> taps_of(const Operator& op, const Mapping& mapping, int64_t output,
                         bool is_cubic) {
  const double a = op.real("cubic_coeff_a", -0.75F);
  const auto filter = [&](double d) {
    if (!is_cubic) return std::max(1 - d, 0.0);
    return d <= 1 ? ((a + 2) * d - a - 3) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
  };
  const bool is_stretched = op.flag("antialias");
  const double squeeze = is_stretched ? std::min(mapping.scale, 1.0F) : 1;
  const double reach = std::min<double>((is_cubic ? 2 : 1) / squeeze, kMostResizedLength);
  const bool skips_outside = op.flag("exclude_outside");
  const double at =
      is_cubic || is_stretched ? mapping.source(output) : std::max(mapping.source(output), 0.0F);
  const auto last = static_cast<int64_t>(std::floor(at + reach));
  std::vector<Tap> taps;
  double total = 0;
  for (auto index = static_cast<int64_t>(std::floor(at - reach)) + 1; index <= last; ++index) {
    const int64_t input = mapping.inside(static_cast<double>(index));
    if (skips_outside && input != index) continue;
    const double weight = filter(std::abs(static_cast<double>(index) - at) * squeeze);
    if (!is_stretched || taps.empty() || taps.back().input != input) taps.push_back({input});
    taps.back().weight += weight;
    total += weight;
  }
  if (total == 0) refuse("its output {} has no input within reach", output);
  Budget::spend(std::ssize(taps), kItemWork);
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

// Along axis 1 of [outer, inputs, inner]. Each output reads only its own taps, so that a NaN or an
// infinity reaches no other.
Value filtered(const Operator& op, const Value& lines, const Mapping& mapping, bool is_cubic) {
  // Long rows are far quicker to gather and add than single elements.
  constexpr int64_t kShortRow = 16;
  if (const Shape& size = lines.shape; size[0] > 1 && size[2] < kShortRow) {
    const Value rows =
        filtered(op, reshape(transpose(lines, {1, 0, 2}), {1, size[1], -1}), mapping, is_cubic);
    return transpose(reshape(rows, {mapping.outputs, size[0], size[2]}), {1, 0, 2});
  }
  std::vector<std::vector<Tap>> all;
  int64_t width = 0;
  for (int64_t output = 0; output < mapping.outputs; ++output)
    width = std::max(width, std::ssize(all.emplace_back(taps_of(op, mapping, output, is_cubic))));
  Budget::spend(mapping.outputs * width, sizeof(Tap));
  // All outputs need the same number of taps, so one with fewer repeats its heaviest tap and
  // divides that weight among the copies.
  for (std::vector<Tap>& taps : all) {
    Tap& heaviest = *std::ranges::max_element(taps, {}, &Tap::weight);
    heaviest.weight /= static_cast<double>(width - std::ssize(taps) + 1);
    taps.resize(width, Tap(heaviest));
  }
  const Value inputs = constant(kind(DType::kInt32), {mapping.outputs, width}, [&](int64_t i) {
    const Tap& tap = all[i / width][i % width];
    return static_cast<double>(tap.input);
  });
  const Value weights = constant(lines, {mapping.outputs, width, 1},
                                 [&](int64_t i) { return all[i / width][i % width].weight; });
  return reduce(Reduce::Kind::kSum, gather(lines, inputs, 1) * weights, {2});
}

Operand interpolate(const Operator& op, Operand x, const std::vector<Mapping>& mappings,
                    bool is_cubic) {
  const bool has_primitive = !is_cubic && !op.flag("antialias") && !x.stored().is_float64;
  if (has_primitive && x.rank() == 4 && !mappings[0].changes() && !mappings[1].changes()) {
    x = x.arranged(Operand::channels_last(4));
    return x.with(
        apply(Resize{.rows = linear_samples(mappings[2]), .columns = linear_samples(mappings[3])},
              {x.stored()}, x.stored()));
  }
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Mapping& mapping = mappings[axis];
    if (!mapping.changes()) continue;
    Shape shape = x.stored().shape;
    const Value lines =
        reshape(x.stored(), {element_count(shape, 0, x.place(axis)), mapping.inputs, -1});
    const Value resized =
        has_primitive
            ? apply(Resize{.rows = linear_samples(mapping), .columns = linear_samples({})},
                    {with_axis(lines, 2)}, lines)
            : filtered(op, lines, mapping, is_cubic);
    shape[x.place(axis)] = mapping.outputs;
    x = x.with(reshape(resized, shape));
  }
  return x;
}

// OpenVINO rounds ties to even. ONNX Runtime truncates, or with antialiasing rounds ties up.
Operand interpolate_integers(const Operator& op, const Operand& x,
                             const std::vector<Mapping>& mappings, bool is_cubic) {
  const Value wide = size_of(x.stored().type) < 4 ? kind(DType::kFloat32) : float64_kind();
  const Operand real = interpolate(op, x.with(cast(x.stored(), wide)), mappings, is_cubic);
  Value whole = real.stored();
  if (op.flag("rounds_to_even")) {
    whole = unary(Unary::Kind::kRound, whole);
  } else if (op.flag("antialias")) {
    whole = unary(Unary::Kind::kFloor, whole + number(whole, 0.5));
  }
  return real.with(saturating_cast(whole, x.stored()));
}

Results lower_resize(const Operator& op) {
  const bool is_old = op.opset < 11;
  const std::string coordinates =
      op.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel");
  const std::vector<Mapping> mappings = mappings_of(op, coordinates);
  const std::string mode = op.text("mode", "nearest");
  if (mode == "nearest") {
    return nearest(op.operand().movable(), mappings,
                   op.text("nearest_mode", is_old ? "simple" : "round_prefer_floor"));
  }
  if (mode != "linear" && mode != "bilinear" && mode != "cubic")
    refuse("its mode '{}' is not known", printable(mode));
  const Operand x = op.operand().plain();
  if (x.stored().is_float()) return interpolate(op, x, mappings, mode == "cubic");
  if (!op.flag("antialias") || op.flag("rounds_to_even"))
    return interpolate_integers(op, x, mappings, mode == "cubic");
  // With antialiasing, ONNX Runtime rounds to integers after each axis, starting from the last.
  Operand result = x;
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    if (!mappings[axis].changes()) continue;
    std::vector<Mapping> only(x.rank());
    only[axis] = mappings[axis];
    result = interpolate_integers(op, result, only, mode == "cubic");
  }
  return result;
}

Results lower_upsample(const Operator& op) {
  Operator old = op;
  old.opset = 9;
  return lower_resize(old);
}

}  // namespace

Lowerings resize_lowerings() {
  return {
      {"Resize",
       {lower_resize,
        "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
        "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"}},
      {"Upsample", {lower_upsample, "mode scales"}},
  };
}

}  // namespace tegula::onnx
