#include <algorithm>

#include "backends/kernel_constants.h"
#include "compiler/passes.h"

namespace tegula {
namespace {

constexpr int64_t kLargeBias = int64_t{1} << 30;
constexpr int64_t kShrunkBias = kLargeBias / 2;

// From a channel's sum of products to its output. It never falls.
struct Response {
  int64_t bias;
  float gain;
  int32_t zero_point;
  IntegerRange range;

  int32_t operator()(int64_t sum) const {
    return requantize(Rounding::kFloat32, bias + sum, float32_multiplier(gain), zero_point, range);
  }

  // The least sum that gives that output or more, or the end of `sums`.
  int64_t first_at(int32_t output, Interval sums) const {
    while (!sums.empty()) {
      const int64_t middle = sums.begin + sums.size() / 2;
      sums =
          (*this)(middle) < output ? Interval{middle + 1, sums.end} : Interval{sums.begin, middle};
    }
    return sums.begin;
  }
};

// One with a smaller bias and the same outputs, where those are one value or two neighbours.
std::optional<Response> shrunk(const Response& old, Interval sums) {
  const int32_t least = old(sums.begin);
  const int32_t most = old(sums.end - 1);
  if (!(old.gain > 0) || most - least > 1) return std::nullopt;
  const double middle = (least + most) / 2.0 - old.zero_point;
  Response own{middle < 0 ? -kShrunkBias : kShrunkBias,
               static_cast<float>(std::abs(middle) / kShrunkBias), old.zero_point, old.range};
  if (most > least)
    own.bias += own.first_at(most, {-kShrunkBias, kShrunkBias}) - old.first_at(most, sums);
  const bool is_same = own(sums.begin) == least && own(sums.end - 1) == most &&
                       own.first_at(most, sums) == old.first_at(most, sums);
  return is_same && std::abs(own.bias) < kLargeBias ? std::optional(own) : std::nullopt;
}

Interval reachable_sums(std::span<const int8_t> weights, int32_t zero_point, const Tensor& input) {
  Interval sums{0, 1};
  for (const int8_t weight : weights) {
    const int64_t low = int64_t{weight - zero_point} * (INT8_MIN - input.zero_point);
    const int64_t high = int64_t{weight - zero_point} * (INT8_MAX - input.zero_point);
    sums = {sums.begin + std::min(low, high), sums.end + std::max(low, high)};
  }
  return sums;
}

void shrink(Graph& graph, Node& node, Convolution& op) {
  Tensor bias = graph.input(node, 2);
  const Bytes stored = bias.data.decoded();
  const auto is_large = [](int64_t value) { return std::abs(value) > kLargeBias; };
  if (std::ranges::none_of(stored.as<int32_t>(), is_large)) return;
  std::vector values(stored.as<int32_t>().begin(), stored.as<int32_t>().end());
  const Tensor& weights = graph.input(node, 1);
  const Tensor& output = graph.output(node);
  const Bytes rows = weights.data.decoded();
  const size_t depth = rows.size() / values.size();
  for (size_t c = 0; c < values.size(); ++c) {
    if (!is_large(values[c])) continue;
    const std::optional<Response> own =
        shrunk({values[c], tg_float_of(op.multipliers[c].fraction), output.zero_point,
                range_of(output.type, op.clamp)},
               reachable_sums(rows.as<int8_t>().subspan(c * depth, depth), weights.zero_point,
                              graph.input(node)));
    if (!own) continue;
    values[c] = static_cast<int32_t>(own->bias);
    op.multipliers[c] = float32_multiplier(own->gain);
  }
  bias.data = Bytes(std::move(values));
  node.inputs[2] = graph.tensors.size();
  graph.tensors.push_back(std::move(bias));
}

}  // namespace

void shrink_biases(Graph& graph) {
  for (Node& node : graph.nodes) {
    auto* op = std::get_if<Convolution>(&node.op);
    if (op != nullptr && op->rounding == Rounding::kFloat32 &&
        graph.input(node).type == DType::kInt8 && graph.input(node, 2).type == DType::kInt32 &&
        graph.output(node).type == DType::kInt8)
      shrink(graph, node, *op);
  }
}

}  // namespace tegula
