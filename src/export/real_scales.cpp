#include "export/real_scales.h"

#include <algorithm>
#include <bit>

#include "base/overloaded.h"

namespace tegula::exporting {

double real_value(Multiplier multiplier, Rounding rounding) {
  if (rounding == Rounding::kFloat64) return std::bit_cast<double>(multiplier);
  if (rounding == Rounding::kFloat32) return std::bit_cast<float>(multiplier.fraction);
  return std::ldexp(multiplier.fraction, multiplier.exponent - 31);
}

bool rounds_as_onnx(const Graph& graph) {
  const auto is_onnx = Overloaded{
      [](const Convert& op) { return op.kind == Convert::Kind::kQuantizeToEven; },
      [](const Binary& op) { return op.scaling && op.scaling->rounding != Rounding::kTwice; },
      [](const auto& op) {
        if constexpr (requires { op.rounding; }) return op.rounding == Rounding::kFloat32;
        return false;
      }};
  return std::ranges::any_of(graph.nodes,
                             [&](const Node& node) { return std::visit(is_onnx, node.op); });
}

std::optional<float> float_near(double estimate, const std::function<bool(float)>& fits) {
  for (const int32_t distance : {0, 1, -1, 2, -2, 3, -3}) {
    const auto own =
        std::bit_cast<float>(std::bit_cast<int32_t>(static_cast<float>(estimate)) + distance);
    if (own > 0 && std::isfinite(own) && fits(own)) return own;
  }
  return std::nullopt;
}

std::array<float, 3> binary_scales(const Graph& graph, const Node& node) {
  using enum Binary::Kind;
  const auto& op = std::get<Binary>(node.op);
  const std::array own = {scale_or_one(graph.input(node, 0)), scale_or_one(graph.input(node, 1)),
                          scale_or_one(graph.output(node))};
  if (op.scaling->rounding != Rounding::kTwice) return own;
  const auto real = [&](size_t i) {
    return real_value(op.scaling->multipliers[i], Rounding::kTwice);
  };
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-5 * b; };
  if (op.kind == kMultiply && !is_near(double{own[0]} * own[1] / own[2], real(2)))
    return {static_cast<float>(real(2)), 1, 1};
  if (op.kind != kAdd && op.kind != kSubtract) return own;
  const auto gain = [&](size_t i) {
    return static_cast<float>(std::ldexp(real(i) * real(2), op.scaling->headroom_bits));
  };
  if (is_near(own[0] / own[2], gain(0)) && is_near(own[1] / own[2], gain(1))) return own;
  return {gain(0), gain(1), 1};
}

std::optional<SteppedWeights> stepped_weights(const Tensor& weights) {
  const auto* scaled = std::get_if<BlockScaled>(weights.data.recipe());
  const std::span sources = weights.data.sources();
  if (scaled == nullptr || !scaled->is_signed || sources.size() != 2 || scaled->inner != 1 ||
      scaled->outer != weights.shape[0])
    return std::nullopt;
  const std::span scales = sources[1].as<float>();
  return SteppedWeights{sources[0],
                        {scales.begin(), scales.end()},
                        std::min(scaled->block, scaled->length),
                        std::get_if<Widened>(sources[0].recipe()) != nullptr};
}

Bytes as_unsigned(const Constant& steps) {
  const Bytes bytes = steps.decoded();
  std::vector<uint8_t> shifted(bytes.span().begin(), bytes.span().end());
  for (uint8_t& value : shifted) value ^= 128;
  return Bytes(std::move(shifted));
}

Bytes packed_int4(std::span<const int8_t> steps) {
  std::vector<uint8_t> pairs(divide_up(std::ssize(steps), 2));
  for (size_t i = 0; i < steps.size(); ++i) pairs[i / 2] |= (steps[i] & 15) << i % 2 * 4;
  return Bytes(std::move(pairs));
}

}  // namespace tegula::exporting
