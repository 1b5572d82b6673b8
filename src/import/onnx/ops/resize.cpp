#include <algorithm>

#include "base/text.h"
#include "graph/quantization.h"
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

// For each of the source's axes.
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
  // An axis that keeps its size may be of any length.
  Budget::spend(mapping.outputs, sizeof(Resize::Sample));
  std::vector<Resize::Sample> samples;
  for (int64_t i = 0; i < mapping.outputs; ++i) {
    const float at = mapping.changes() ? std::clamp(mapping.source(i), 0.0F,
                                                    static_cast<float>(mapping.inputs - 1))
                                       : static_cast<float>(i);
    samples.push_back({static_cast<int32_t>(mapping.inside(at)),
                       static_cast<int32_t>(mapping.inside(std::floor(at) + 1)),
                       at - std::floor(at)});
  }
  return samples;
}

// [inputs, outputs]. Against aliasing, a filter that shrinks is stretched over more inputs.
Value filter_matrix(const Operator& op, const Mapping& mapping, bool is_cubic) {
  const double a = op.real("cubic_coeff_a", -0.75F);
  const auto filter = [&](double d) {
    if (!is_cubic) return std::max(1 - d, 0.0);
    return d <= 1 ? ((a + 2) * d - a - 3) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
  };
  const double squeeze = op.flag("antialias") ? std::min(mapping.scale, 1.0F) : 1;
  const auto reach = static_cast<int64_t>(std::min<double>(2 / squeeze, kMostResizedLength)) + 1;
  const bool skips_outside = op.flag("exclude_outside");
  std::vector<double> matrix =
      numbers_of(filled(kind(DType::kFloat32), {mapping.inputs, mapping.outputs}, 0));
  std::vector<double> totals(mapping.outputs);
  for (int64_t output = 0; output < mapping.outputs; ++output) {
    const double at = mapping.source(output);
    for (int64_t tap = -reach; tap <= reach; ++tap) {
      const double index = std::floor(at) + static_cast<double>(tap);
      if (skips_outside && static_cast<double>(mapping.inside(index)) != index) continue;
      const double weight = filter(std::abs(index - at) * squeeze);
      matrix[mapping.inside(index) * mapping.outputs + output] += weight;
      totals[output] += weight;
    }
  }
  return constant(kind(DType::kFloat32), {mapping.inputs, mapping.outputs},
                  [&](int64_t i) { return matrix[i] / totals[i % mapping.outputs]; });
}

Operand interpolate(const Operator& op, Operand x, const std::vector<Mapping>& mappings,
                    bool is_cubic) {
  if (!is_cubic && !op.flag("antialias") && x.rank() == 4 && !mappings[0].changes() &&
      !mappings[1].changes()) {
    x = x.arranged(Operand::channels_last(4));
    return x.with(
        apply(Resize{.rows = linear_samples(mappings[2]), .columns = linear_samples(mappings[3])},
              {x.stored()}, x.stored()));
  }
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!mappings[axis].changes()) continue;
    x = x.along(axis);
    x = x.with(matrix_product(x.stored(), filter_matrix(op, mappings[axis], is_cubic)));
  }
  return x;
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
  const Operand real =
      interpolate(op, x.with(cast(x.stored(), kind(DType::kFloat32))), mappings, mode == "cubic");
  const IntegerRange range = range_of(x.stored().type);
  return real.with(
      cast(clamp(real.stored(), {static_cast<float>(range.low), static_cast<float>(range.high)}),
           x.stored()));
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
