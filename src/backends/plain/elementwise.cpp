#include "kernels/elementwise.h"

#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"
#include "backends/plain/ops.h"
#include "embedded/rounding.h"
#include "graph/quantization.h"

namespace tegula::plain {
namespace {

template <typename In, typename Out, typename Function>
HostKernel mapping(const Graph& graph, const Node& node, int64_t cycles, Function function) {
  return elementwise<In, Out>(graph, node, cycles, [=](const In* in, Out* out, int64_t count) {
    const Function own = function;  // A store through `out` could otherwise change it.
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here.
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Out>(own(in[i]));
  });
}

}  // namespace

HostKernel prepare(const Unary& op, const Graph& graph, const Node& node) {
  return with_constant(op.kind, [&](auto kind) {
    const int64_t cycles =
        is_one_of(op.kind, {Unary::Kind::kIdentity, Unary::Kind::kAbs, Unary::Kind::kSign}) ? 1
                                                                                            : 10;
    return mapping<float, float>(graph, node, cycles, [clamp = op.clamp](float x) {
      return clamped(unary_result(decltype(kind)::value, x), clamp);
    });
  });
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
        return mapping<From, To>(graph, node, 1, [limits = cast_limits(op, output.type)](float x) {
          return tg_cast_float(x, limits);
        });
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
    return HostKernel{[&node, count = graph.output(node).elements()](const Frame& frame) {
      const auto* condition = frame.input<uint8_t>(node);
      const T* when_true = frame.input<T>(node, 1);
      const T* when_false = frame.input<T>(node, 2);
      T* out = frame.output<T>(node);
      for (int64_t i = 0; i < count; ++i) out[i] = condition[i] != 0 ? when_true[i] : when_false[i];
    }};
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
