#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"

namespace tegula::cpu {
namespace {

// A run shorter than this is cheaper to copy byte by byte along a longer axis.
constexpr int64_t kShortRun = 8;

Shape byte_steps(const Tensor& tensor) {
  Shape steps = strides_of(tensor.shape);
  for (int64_t& step : steps) step *= size_of(tensor.type);
  return steps;
}

void fill(uint8_t* out, int64_t bytes, uint64_t bits, int64_t width) {
  if (width == 1 || bits == 0) {
    std::memset(out, static_cast<uint8_t>(bits), bytes);
    return;
  }
  std::memcpy(out, &bits, width);
  for (int64_t done = width; done < bytes; done *= 2) {
    std::memcpy(out + done, out, std::min(done, bytes - done));
  }
}

}  // namespace

HostKernel prepare(const StridedCopy& op, const Graph& graph, const Node& node) {
  const Tensor& output = graph.output(node);
  const int64_t width = size_of(output.type);
  std::vector<BoxCopy> copies;
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    BoxCopy copy = box_copy(op, i, byte_steps(graph.input(node, i)), byte_steps(output), width);
    copy.axes = kernels::merge_axes(copy.axes);
    if (const size_t rank = copy.axes.size();
        rank > 1 && width == 1 && copy.axes.back().count < kShortRun) {
      std::swap(copy.axes[rank - 2], copy.axes[rank - 1]);
    }
    copies.push_back(std::move(copy));
  }
  return {[&op, &node, copies, width, bytes = output.bytes()](const Frame& frame) {
    auto* out = frame.output<uint8_t>(node);
    if (op.fill) fill(out, bytes, *op.fill, width);
    for (size_t i = 0; i < copies.size(); ++i) {
      kernels::strided_copy(copies[i].axes, frame.input<uint8_t>(node, i) + copies[i].source_offset,
                            out + copies[i].target_offset);
    }
  }};
}

}  // namespace tegula::cpu
