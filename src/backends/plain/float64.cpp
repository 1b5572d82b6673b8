#include "embedded/kernels/float64.h"

#include <numbers>

#include "backends/plain/ops.h"

namespace tegula::plain {
namespace {

double float64_result(Unary::Kind kind, double x) {
  using enum Unary::Kind;
  switch (kind) {
    case kAbs:
      return std::abs(x);
    case kSign:
      return tg_float64_of_one(TG_FLOAT64_SIGN, x);
    case kFloor:
      return std::floor(x);
    case kCeil:
      return std::ceil(x);
    case kRound:
      return std::nearbyint(x);
    case kSqrt:
      return std::sqrt(x);
    case kRsqrt:
      return 1 / std::sqrt(x);
    case kExp:
      return std::exp(x);
    case kLog:
      return std::log(x);
    case kSin:
      return std::sin(x);
    case kCos:
      return std::cos(x);
    case kTanh:
      return std::tanh(x);
    case kLogistic:
      return 1 / (1 + std::exp(-x));
    case kElu:
      return x < 0 ? std::expm1(x) : x;
    case kGelu:
      return 0.5 * x * std::erfc(-x / std::numbers::sqrt2);
    case kGeluByTanh:
      return 0.5 * x *
             (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case kSwish:
      return x * (1 / (1 + std::exp(-x)));
    case kHardSwish:
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case kErf:
      return std::erf(x);
    case kAtan:
      return std::atan(x);
    case kIdentity:
    case kSignOrZero:  // Validation refuses this and the next two.
    case kRoundToFloat16:
    case kRoundToBfloat16:
      break;
  }
  return x;
}

double float64_result(Binary::Kind kind, double a, double b) {
  using enum Binary::Kind;
  if (kind == kSquaredDifference) return (a - b) * (a - b);
  if (kind == kPower) return std::pow(a, b);
  if (kind == kFloorDivide) return std::floor(a / b);
  if (kind != kFloorModulo) return tg_float64_of_two(static_cast<int32_t>(kind), a, b);
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename In, typename Out, typename Function>
HostKernel each_float64(const Graph& graph, const Node& node, Function function) {
  return elementwise<In, Out>(graph, node, 10, [=](const In* in, Out* out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Out>(function(in[i]));
  });
}

template <typename Out>
HostKernel each_float64_pair(Binary::Kind kind, const Graph& graph, const Node& node) {
  const auto step = [&](size_t i) -> int64_t {
    return graph.input(node, i).elements() > 1 ? 1 : 0;
  };
  const auto run = [kind, &node, a_step = step(0), b_step = step(1)](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    const auto* a = frame.input<double>(node, 0);
    const auto* b = frame.input<double>(node, 1);
    for (int64_t i = share.begin; i < share.end; ++i)
      frame.output<Out>(node)[i] =
          static_cast<Out>(float64_result(kind, a[i * a_step], b[i * b_step]));
  };
  const int64_t count = graph.output(node).elements();
  return shared_kernel(count, 10 * count, run);
}

}  // namespace

HostKernel prepare(const Float64& op, const Graph& graph, const Node& node) {
  switch (op.kind) {
    case Float64::Kind::kWiden:
      return graph.input(node).type == DType::kFloat32
                 ? each_float64<float, double>(graph, node, std::identity())
                 : each_float64<int64_t, double>(graph, node, std::identity());
    case Float64::Kind::kNarrow:
      return graph.output(node).type == DType::kFloat32
                 ? each_float64<double, float>(graph, node, std::identity())
                 : each_float64<double, int64_t>(graph, node, tg_float64_whole);
    case Float64::Kind::kUnary:
      return each_float64<double, double>(
          graph, node, [kind = op.unary](double x) { return float64_result(kind, x); });
    case Float64::Kind::kBinary:
      break;
  }
  return graph.output(node).type == DType::kBool
             ? each_float64_pair<uint8_t>(op.binary, graph, node)
             : each_float64_pair<double>(op.binary, graph, node);
}

}  // namespace tegula::plain
