#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"

namespace tegula::cpu {
namespace {

// Neighbouring outputs. Each input moves on by a step of 1 or 0 for each.
struct Row {
  const uint8_t* a;
  const uint8_t* b;
  int64_t a_step, b_step;
  uint8_t* out;
  int64_t count;
};
using RowKernel = std::function<void(const Row&)>;

template <typename In, typename Out, typename Function>
[[gnu::always_inline]] inline void map_row(const Row& row, Function function) {
  const auto* a = reinterpret_cast<const In*>(row.a);
  const auto* b = reinterpret_cast<const In*>(row.b);
  auto* __restrict out = reinterpret_cast<Out*>(row.out);
  const int64_t count = row.count;
  // Only floats repay a loop for each case, which the compiler then vectorises.
  if (!std::is_floating_point_v<In> || row.a_step == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i * row.a_step], b[i * row.b_step]);
  } else if (row.b_step == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[0]);
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[i]);
  }
}

template <typename T>
RowKernel plain_kernel(const Binary& op, auto kind) {
  const auto result = [kind, clamp = op.clamp](T a, T b) {
    return plain::clamped(plain::binary_result(kind, a, b), clamp);
  };
  if (op.is_comparison()) return [=](const Row& row) { map_row<T, uint8_t>(row, result); };
  return [=](const Row& row) { map_row<T, T>(row, result); };
}

// An input that stands still is first spread over a short buffer.
RowKernel int8_kernel(const tg_binary& op) {
  return [op, kernel = kernels::best_kernels().binary](const Row& row) {
    constexpr int64_t kPart = 256;
    const auto* a = reinterpret_cast<const int8_t*>(row.a);
    const auto* b = reinterpret_cast<const int8_t*>(row.b);
    auto* out = reinterpret_cast<int8_t*>(row.out);
    if (row.a_step == row.b_step) return kernel(op, a, b, out, row.count);
    std::array<int8_t, kPart> still;
    std::fill_n(still.begin(), std::min(kPart, row.count), row.a_step == 0 ? *a : *b);
    for (int64_t i = 0; i < row.count; i += kPart) {
      kernel(op, row.a_step == 0 ? still.data() : a + i, row.b_step == 0 ? still.data() : b + i,
             out + i, std::min(kPart, row.count - i));
    }
  };
}

RowKernel kernel_for(const Binary& op, const Graph& graph, const Node& node) {
  const DType type = graph.input(node).type;
  const DType output = graph.output(node).type;
  if (type == DType::kFloat32) {
    return plain::with_constant<Binary::Kind::kLessEqual>(
        op.kind, [&](auto kind) { return plain_kernel<float>(op, kind); });
  }
  if (!op.scaling) {
    return with_element_type(type,
                             [&](auto zero) { return plain_kernel<decltype(zero)>(op, op.kind); });
  }
  const tg_binary scaled = scaled_binary(graph, node);
  if (type == DType::kInt8 && size_of(output) == 1) return int8_kernel(scaled);
  return [=](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      store_element(
          row.out, output, i,
          tg_binary_apply(&scaled, scaled.kind, load_element<int32_t>(row.a, type, i * row.a_step),
                          load_element<int32_t>(row.b, type, i * row.b_step)));
    }
  };
}

// The output's axes, merged where both inputs allow. The two steps are the inputs', in elements.
std::vector<kernels::CopyAxis> loops_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph.output(node).shape;
  const Shape a = broadcast_strides(graph.input(node, 0).shape, shape.size());
  const Shape b = broadcast_strides(graph.input(node, 1).shape, shape.size());
  std::vector<kernels::CopyAxis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    axes.push_back({shape[axis], a[axis], b[axis]});
  return kernels::merge_axes(axes);
}

}  // namespace

HostKernel prepare(const Binary& op, const Graph& graph, const Node& node) {
  const int64_t count = graph.output(node).elements();
  const int64_t in_bytes = size_of(graph.input(node).type);
  const int64_t out_bytes = size_of(graph.output(node).type);
  return {[=, &node, loops = loops_of(graph, node),
           kernel = kernel_for(op, graph, node)](const Frame& frame) {
    share_out(frame, count, 2 * count, [&](int /*worker*/, Interval share) {
      const auto [length, a_step, b_step] = loops.back();
      for (int64_t at = share.begin; at < share.end;) {
        int64_t a = 0;
        int64_t b = 0;
        int64_t rest = at;
        for (auto loop = loops.rbegin(); loop != loops.rend(); rest /= loop->count, ++loop) {
          a += rest % loop->count * loop->source_step;
          b += rest % loop->count * loop->target_step;
        }
        const int64_t run = std::min(length - at % length, share.end - at);
        kernel({frame.input<uint8_t>(node, 0) + a * in_bytes,
                frame.input<uint8_t>(node, 1) + b * in_bytes, a_step, b_step,
                frame.output<uint8_t>(node) + at * out_bytes, run});
        at += run;
      }
    });
  }};
}

}  // namespace tegula::cpu
