// Primitives that look at how elements are encoded.

#include <cstring>

#include "backends/plain/ops.h"
#include "base/elements.h"

namespace tegula::plain {
namespace {

template <typename In, typename Out, typename Function>
HostKernel recoding(const Graph& graph, const Node& node, Function function) {
  return elementwise<In, Out>(graph, node, 2, [=](const In* in, Out* out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Out>(function(in[i]));
  });
}

HostKernel recode_values(const Graph& graph, const Node& node) {
  using enum DType;
  const DType from = graph.input(node).type;
  const DType to = graph.output(node).type;
  const auto same = [](auto x) { return x; };
  if (from == kFloat16) return recoding<uint16_t, float>(graph, node, from_half);
  if (from == kBfloat16) return recoding<uint16_t, float>(graph, node, from_bfloat16);
  if (from == kUInt16) return recoding<uint16_t, int32_t>(graph, node, same);
  if (from == kUInt32) return recoding<uint32_t, int64_t>(graph, node, same);
  if (to == kUInt16) return recoding<int32_t, uint16_t>(graph, node, same);
  if (to == kUInt32) return recoding<int64_t, uint32_t>(graph, node, same);
  return recoding<float, uint16_t>(graph, node, to == kFloat16 ? to_half : to_bfloat16);
}

// The numbers are of a type with that many bits, and so is the result once it is narrowed.
int64_t bitwise_result(Bitwise::Kind kind, int64_t a, int64_t b, int64_t bits) {
  using enum Bitwise::Kind;
  const bool moves_all_out = b < 0 || b >= bits;
  const uint64_t pattern = static_cast<uint64_t>(a) & ~uint64_t{0} >> (64 - bits);
  switch (kind) {
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kShiftLeft:
      return moves_all_out ? 0 : static_cast<int64_t>(pattern << b);
    case kShiftRight:
      return a >> (moves_all_out ? 63 : b);
    case kShiftRightUnsigned:
      return moves_all_out ? 0 : static_cast<int64_t>(pattern >> b);
  }
  return 0;
}

}  // namespace

HostKernel prepare(const Recode& op, const Graph& graph, const Node& node) {
  if (op.kind == Recode::Kind::kValue) return recode_values(graph, node);
  const int64_t checked = op.kind == Recode::Kind::kSmallUInt64 ? graph.input(node).elements() : 0;
  return {[&node, checked, bytes = graph.input(node).bytes()](const Frame& frame) {
    std::memcpy(frame.output(node), frame.input(node), bytes);
    for (int64_t i = 0; i < checked; ++i) {
      if (frame.input<int64_t>(node)[i] < 0)
        frame.fault = "it cannot compute with a uint64 of 2^63 or more";
    }
  }};
}

HostKernel prepare(const Bitwise& op, const Graph& graph, const Node& node) {
  const int64_t count = graph.output(node).elements();
  return with_element_type(graph.output(node).type, [&](auto zero) {
    using T = decltype(zero);
    return shared_kernel(
        count, 2 * count, [&op, &node](const Frame& frame, uint8_t* /*scratch*/, Interval share) {
          for (int64_t i = share.begin; i < share.end; ++i) {
            const auto at = [&](size_t input) {
              return cast_element<int64_t>(frame.input<T>(node, input)[i]);
            };
            frame.output<T>(node)[i] =
                static_cast<T>(bitwise_result(op.kind, at(0), at(1), 8 * sizeof(T)));
          }
        });
  });
}

}  // namespace tegula::plain
