#include "kernels/elementwise.h"

#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"
#include "backends/plain/ops.h"
#include "embedded/rounding.h"
#include "graph/quantization.h"
#include "kernels/vectorised.h"

namespace tegula::plain {
namespace {

template <typename In, typename Out, typename Function>
HostKernel mapping(const Graph& graph, const Node& node, int64_t cycles, Function function) {
  const auto loop = [=](const In* in, Out* __restrict out, int64_t count) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here.
    TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Out>(function(in[i]));
  };
  return elementwise<In, Out>(graph, node, cycles, kernels::Vectorised(loop));
}

// `tg_cast_float` with no branch. As floats, the lower limit is exact and the upper one no lower.
template <typename To, typename Whole>
HostKernel cast_through(const Graph& graph, const Node& node, tg_cast_limits limits) {
  constexpr auto kLeast = static_cast<float>(std::numeric_limits<Whole>::min());
  const auto cast = [low = std::max(static_cast<float>(limits.low), kLeast),
                     high = std::min(static_cast<float>(limits.high), -kLeast),
                     of_high = static_cast<Whole>(limits.high),
                     of_nan = static_cast<Whole>(limits.of_nan)](float x) {
    const bool is_below = x < high;
    const auto whole = static_cast<Whole>(is_below ? std::max(x, low) : 0);
    const Whole otherwise = x >= high ? of_high : of_nan;
    return is_below ? whole : otherwise;
  };
  return mapping<float, To>(graph, node, 1, cast);
}

// Most processors convert vectors of floats only to 32 bits. Beyond those, floats are multiples of
// 256, which all wrap to a byte of 0.
template <typename To>
HostKernel cast_of_floats(const Graph& graph, const Node& node, tg_cast_limits limits) {
  if (sizeof(To) == 1 || (limits.low >= INT32_MIN && limits.high <= INT32_MAX))
    return cast_through<To, int32_t>(graph, node, limits);
  return cast_through<To, int64_t>(graph, node, limits);
}

}  // namespace

HostKernel prepare(const Unary& op, const Graph& graph, const Node& node) {
  return with_constant(op.kind, [&](auto kind) {
    const int64_t cycles =
        is_one_of(op.kind, {Unary::Kind::kIdentity, Unary::Kind::kAbs, Unary::Kind::kSign,
                            Unary::Kind::kFloor, Unary::Kind::kCeil, Unary::Kind::kRound,
                            Unary::Kind::kHardSwish})
            ? 1
            : 10;
    return mapping<float, float>(graph, node, cycles, [clamp = op.clamp](float x) {
      return clamped(unary_result(decltype(kind)::value, x), clamp);
    });
  });
}

HostKernel prepare(const FixedFunction& op, const Graph& graph, const Node& node) {
  return elementwise<float, float>(
      graph, node, 1,
      [curve = *curve_of(op.kind), kernel = kernels::best_kernels().attention->curve](
          auto... values) { kernel(curve, values..., -INFINITY, INFINITY); });
}

HostKernel prepare(const Convert& op, const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  if (op.quantizes()) {
    return with_element_type(output.type, [&](auto to) {
      return mapping<float, decltype(to)>(
          graph, node, 4,
          [to_even = op.kind == Convert::Kind::kQuantizeToEven, scale = output.scale,
           zero_point = output.zero_point, range = range_of(output.type)](float x) {
            return to_even ? tg_quantize_to_even(x, scale, zero_point, range.low, range.high)
                           : tg_quantize(x, scale, zero_point, range.low, range.high);
          });
    });
  }
  return with_element_type(input.type, [&](auto from) {
    using From = decltype(from);
    if (op.kind == Convert::Kind::kDequantize) {
      return mapping<From, float>(
          graph, node, 1, [scale = input.scale, zero_point = input.zero_point](From x) {
            return tg_dequantize(cast_element<int32_t>(x), scale, zero_point);
          });
    }
    if (output.type == DType::kBool) {
      return mapping<From, uint8_t>(graph, node, 1, [](From x) { return x != 0; });
    }
    return with_element_type(output.type, [&](auto to) {
      using To = decltype(to);
      if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        return cast_of_floats<To>(graph, node, cast_limits(op, output.type));
      } else {
        return mapping<From, To>(graph, node, 1, [](From x) { return x; });
      }
    });
  });
}

HostKernel prepare(const Lookup& /*op*/, const Graph& graph, const Node& node) {
  return with_element_type(graph.output(node).type, [&](auto value) {
    using Value = decltype(value);
    const auto by = [&, table = graph.input(node, 1).data.template as<Value>().data()](auto index) {
      using Index = decltype(index);
      return elementwise<Index, Value>(graph, node, 1,
                                       [=](const Index* in, Value* out, int64_t count) {
                                         kernels::lookup(table, in, out, count);
                                       });
    };
    return graph.input(node).type == DType::kInt16 ? by(uint16_t{}) : by(uint8_t{});
  });
}

HostKernel prepare(const Select& /*op*/, const Graph& graph, const Node& node) {
  return with_element_type(graph.output(node).type, [&](auto value) {
    using T = decltype(value);
    const kernels::Vectorised choose([](const uint8_t* condition, const T* when_true,
                                        const T* when_false, T* __restrict out, int64_t count) {
      TG_ROLLED for (int64_t i = 0; i < count; ++i) {
        const T first = when_true[i];
        const T second = when_false[i];
        out[i] = condition[i] != 0 ? first : second;
      }
    });
    return by_elements(graph, node, graph.output(node).elements() / 2,
                       [&node, choose](const InputRows& input, Interval share, uint8_t* out,
                                       uint8_t* /*scratch*/) {
                         choose(input.of<uint8_t>(node.inputs[0], share.begin),
                                input.of<T>(node.inputs[1], share.begin),
                                input.of<T>(node.inputs[2], share.begin), reinterpret_cast<T*>(out),
                                share.size());
                       });
  });
}

// It costs nothing where the memory plan made it an alias.
HostKernel prepare(const Reshape& /*op*/, const Graph& graph, const Node& node) {
  return {[from = node.inputs[0], to = node.outputs[0],
           bytes = graph.output(node).bytes()](const Frame& frame) {
    if (frame.tensors[to] != frame.tensors[from]) {
      std::memcpy(frame.tensors[to], frame.tensors[from], bytes);
    }
  }};
}

}  // namespace tegula::plain
