#include "graph/input_pixels.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "graph/picture_axes.h"

namespace tegula {
namespace {

// A quantizer's range is that of its samples. It may fall this far short of a convention's, as a
// share of each end, where no other convention is near. The rest must be met closely.
constexpr double kLooseShortfall = 0.25;
constexpr double kCloseMiss = 0.03;

constexpr size_t kFewestScalesShowingSymmetry = 3;

using RealRange = std::pair<double, double>;

PixelConvention scaling(double mean, double deviation) { return {{mean}, {deviation}}; }

PixelConvention imagenet_scaling() { return {{123.675, 116.28, 103.53}, {58.395, 57.12, 57.375}}; }

bool is_quantized_input(const Tensor& tensor) {
  return tensor.scale > 0 && (is_8_bit(tensor.type) || tensor.type == DType::kInt16);
}

int32_t lowest_step(const Tensor& tensor) {
  if (tensor.type == DType::kUInt8) return 0;
  return tensor.type == DType::kInt8 ? INT8_MIN : INT16_MIN;
}

RealRange quantized_range(const Tensor& tensor) {
  const double lowest = lowest_step(tensor) - tensor.zero_point;
  const double steps = is_8_bit(tensor.type) ? UINT8_MAX : UINT16_MAX;
  return {lowest * tensor.scale, (lowest + steps) * tensor.scale};
}

bool is_centred(const Tensor& tensor) {
  return tensor.zero_point == (tensor.type == DType::kUInt8 ? 128 : 0);
}

// A symmetric quantizer keeps only the largest magnitude, so 0 to 1 and -1 to 1 look the same.
bool is_symmetric(const Graph& graph, const Tensor& tensor) {
  if (tensor.type == DType::kUInt8 || !is_centred(tensor)) return false;
  if (tensor.type == DType::kInt16 || std::abs(tensor.scale * 127 - 1) < 1e-3) return true;
  std::set<float> scales;
  for (const Tensor& other : graph.tensors) {
    if (other.is_constant() || !is_quantized_input(other)) continue;
    if (!is_centred(other)) return false;
    scales.insert(other.scale);
  }
  return scales.size() >= kFewestScalesShowingSymmetry;
}

bool ends_match(RealRange have, RealRange want, double shortfall) {
  const double slack = (want.second - want.first) / 255;
  const auto matches = [&](double own, double wanted) {
    const auto [low, high] = std::minmax({wanted * (1 - shortfall), wanted * (1 + kCloseMiss)});
    return own >= low - slack && own <= high + slack;
  };
  return matches(have.first, want.first) && matches(have.second, want.second);
}

// Caffe's means are not among these, since their range is the same for B, G, R and for R, G, B.
PixelConvention convention_with_range_of(const Graph& graph, const Tensor& steps,
                                         int64_t channels) {
  const std::pair<PixelConvention, double> known[] = {
      {scaling(0, 255), kLooseShortfall}, {scaling(127.5, 127.5), kLooseShortfall},
      {scaling(0, 1), kLooseShortfall},   {scaling(128, 1), kCloseMiss},
      {scaling(127.5, 255), kCloseMiss},  {imagenet_scaling(), kCloseMiss}};
  const RealRange range = quantized_range(steps);
  std::vector<PixelConvention> by_ends;
  std::vector<PixelConvention> by_magnitude;
  for (const auto& [convention, shortfall] : known) {
    if (convention.mean.size() > 1 && std::ssize(convention.mean) != channels) continue;
    const RealRange own = real_range(convention);
    const double magnitude = std::max(-own.first, own.second);
    if (ends_match(range, own, shortfall)) by_ends.push_back(convention);
    if (ends_match(range, {-magnitude, magnitude}, shortfall)) by_magnitude.push_back(convention);
  }
  const bool has_only_magnitude =
      is_symmetric(graph, steps) || (by_ends.empty() && is_centred(steps));
  const std::vector<PixelConvention>& fitting = has_only_magnitude ? by_magnitude : by_ends;
  return fitting.size() == 1 ? fitting[0] : PixelConvention();
}

// One step of an 8-bit input for each level of a pixel.
PixelConvention step_for_level(const Tensor& input) {
  return scaling(input.zero_point - lowest_step(input), 1.0 / input.scale);
}

// Where a convention is within a step of that, rounding it would only add noise.
PixelConvention without_rounding(const Tensor& input, PixelConvention convention) {
  if (!is_8_bit(input.type) || convention.mean.size() != 1 || convention.deviation.size() != 1 ||
      convention.deviation[0] < 0) {
    return convention;
  }
  const RealRange own = real_range(convention);
  const RealRange held = quantized_range(input);
  const double miss =
      std::max(std::abs(own.first - held.first), std::abs(own.second - held.second));
  return miss <= 1.01 * input.scale ? step_for_level(input) : convention;
}

// What a float input is quantized to, at once or after its elements have been moved.
std::vector<const Tensor*> leading_quantizations(const Graph& graph, TensorId input) {
  std::vector<bool> holds_input(graph.tensors.size());
  holds_input[input] = true;
  std::vector<const Tensor*> found;
  for (const Node& node : graph.nodes) {
    if (node.inputs.size() != 1 || !holds_input[node.inputs[0]]) continue;
    const auto* convert = std::get_if<Convert>(&node.op);
    if (convert != nullptr && convert->quantizes()) found.push_back(&graph.output(node));
    holds_input[node.outputs[0]] =
        std::holds_alternative<Reshape>(node.op) || std::holds_alternative<StridedCopy>(node.op);
  }
  return found;
}

PixelConvention shown_by_quantization(const Graph& graph, TensorId id) {
  const Tensor& input = graph.tensors[id];
  const int64_t channels = picture_axes(input.shape).value_or(PictureAxes()).channels;
  if (is_quantized_input(input)) {
    const PixelConvention named = convention_with_range_of(graph, input, channels);
    if (!named.mean.empty()) return without_rounding(input, named);
    // An 8-bit input is made to be given the pixels' own 256 levels.
    return is_8_bit(input.type) && !is_symmetric(graph, input) ? step_for_level(input) : named;
  }
  if (input.type != DType::kFloat32) return {};
  std::optional<PixelConvention> agreed;
  for (const Tensor* steps : leading_quantizations(graph, id)) {
    const PixelConvention own = convention_with_range_of(graph, *steps, channels);
    if (agreed.value_or(own) != own) return {};
    agreed = own;
  }
  return agreed.value_or(PixelConvention());
}

// A damaged file can hold anything.
bool is_usable_scaling(const PixelConvention& convention) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const auto divides = [](double value) { return std::isnormal(value); };
  return !convention.mean.empty() && std::ranges::all_of(convention.mean, is_finite) &&
         !convention.deviation.empty() && std::ranges::all_of(convention.deviation, divides);
}

std::string listed_numbers(const std::vector<double>& numbers) {
  std::vector<std::string> texts;
  for (const double number : numbers) texts.push_back(fmt::format("{:.6g}", number));
  return join(texts, ",");
}

}  // namespace

const std::vector<UsualPixels>& usual_pixels() {
  static const std::vector<UsualPixels> usual = {
      {"0..1", "YOLO, and most small Keras and PyTorch models", scaling(0, 255)},
      {"-1..1", "MobileNet and Inception from TensorFlow, MediaPipe's faces",
       scaling(127.5, 127.5)},
      {"0..255", "models that scale their own input, MLPerf Tiny's ResNet", scaling(0, 1)},
      {"imagenet", "ImageNet's mean and deviation, as in torchvision and timm", imagenet_scaling()},
      {"caffe",
       "B, G, R less Caffe's means, as in Keras's ResNet50 and VGG",
       {{123.68, 116.779, 103.939}, {1}, true}}};
  return usual;
}

PixelConvention pixel_convention_of(const Graph& graph, size_t input) {
  PixelConvention stored =
      graph.pixel_conventions.empty() ? PixelConvention() : graph.pixel_conventions[input];
  if (is_usable_scaling(stored)) return stored;
  PixelConvention shown = shown_by_quantization(graph, graph.inputs[input]);
  shown.bgr = stored.bgr;
  shown.resize = stored.resize;
  return shown;
}

void set_pixel_convention(Graph& graph, size_t input, PixelConvention convention) {
  if (graph.pixel_conventions.empty() && convention == PixelConvention()) return;
  graph.pixel_conventions.resize(graph.inputs.size());
  graph.pixel_conventions[input] = std::move(convention);
}

PixelConvention suited_to(const Tensor& input, PixelConvention stated) {
  if (!is_usable_scaling(stated)) return {};
  if (is_floating(input.type)) return stated;
  if (!is_quantized_input(input)) return {};
  const RealRange own = real_range(stated);
  const RealRange held = quantized_range(input);
  const double overlap = std::min(own.second, held.second) - std::max(own.first, held.first);
  const bool is_mostly_clipped = overlap < 0.6 * (own.second - own.first);
  const bool gets_few_steps = overlap < 32 * input.scale;
  if (is_mostly_clipped || gets_few_steps) return {};
  return without_rounding(input, std::move(stated));
}

std::pair<double, double> real_range(const PixelConvention& convention) {
  const auto& [means, deviations] = std::tie(convention.mean, convention.deviation);
  RealRange range{INFINITY, -INFINITY};
  for (size_t i = 0; i < std::max(means.size(), deviations.size()); ++i) {
    for (const double pixel : {0, 255}) {
      const double real = (pixel - means[i % means.size()]) / deviations[i % deviations.size()];
      range = {std::min(range.first, real), std::max(range.second, real)};
    }
  }
  return range;
}

std::string describe_scaling(const PixelConvention& convention) {
  if (convention.mean.size() > 1 || convention.deviation.size() > 1) {
    return fmt::format("pixels become (pixel - mean) / std, with mean {} and std {}",
                       listed_numbers(convention.mean), listed_numbers(convention.deviation));
  }
  const auto real = [&](double pixel) {
    return (pixel - convention.mean[0]) / convention.deviation[0];
  };
  return fmt::format("pixels 0 to 255 become {:.4g} to {:.4g}", real(0), real(255));
}

}  // namespace tegula
