#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

constexpr const char* kCopy = R"(
  AT($BYTES, out + to + target_at(id)) = AT(const $BYTES, in + from + source_at(id));
)";

// Each item moves as many bytes as lie together, and are aligned, on both sides.
Kernel box_kernel(const StridedCopy& op, size_t box, const Site& site) {
  const int64_t width = size_of(site.output().type);
  const auto in_bytes = [&](const Shape& shape) {
    Shape steps = strides_of(shape);
    for (int64_t& step : steps) step *= width;
    return steps;
  };
  const BoxCopy copy =
      box_copy(op, box, in_bytes(site.input(box).shape), in_bytes(op.shape), width);
  std::vector<kernels::CopyAxis> axes = kernels::merge_axes(copy.axes);
  if (axes.back().source_step != 1 || axes.back().target_step != 1) axes.push_back({1, 1, 1});
  int64_t offsets = axes.back().count | copy.source_offset | copy.target_offset | 16;
  for (size_t i = 0; i + 1 < axes.size(); ++i) offsets |= axes[i].source_step | axes[i].target_step;
  const int64_t bytes = offsets & -offsets;
  axes.back() = {axes.back().count / bytes, bytes, bytes};
  Walk source;
  Walk target;
  for (const kernels::CopyAxis& axis : axes) {
    source.sizes.push_back(axis.count);
    source.steps.push_back(axis.source_step);
    target.steps.push_back(axis.target_step);
  }
  target.sizes = source.sizes;
  Kernel kernel(kCopy, element_count(source.sizes, 0, axes.size()));
  kernel.reads("in", DType::kUInt8, site.node.inputs[box])
      .writes("out", DType::kUInt8, site.node.outputs[0])
      .ints({{"from", copy.source_offset}, {"to", copy.target_offset}})
      .walk("source_at", source)
      .walk("target_at", target)
      .with({{"BYTES", type_of_bytes(bytes)}});
  return kernel;
}

Kernel fill_kernel(uint64_t bits, const Site& site) {
  const Tensor& output = site.output();
  const int lanes = lanes_in(output.elements(), 4);
  Kernel kernel("AT($ELEMENT$N, out + id * $LANES * sizeof($ELEMENT)) = ($ELEMENT)bits;",
                output.elements() / lanes);
  kernel.writes("out", DType::kUInt8, site.node.outputs[0])
      .longs({{"bits", static_cast<int64_t>(bits)}})
      .with({{"LANES", lanes}, {"ELEMENT", type_of_bytes(size_of(output.type))}});
  return kernel;
}

}  // namespace

Result<Work> generate(const StridedCopy& op, const Site& site) {
  Work work;
  if (op.fill) work.push_back(fill_kernel(*op.fill, site));
  for (size_t box = 0; box < op.boxes.size(); ++box) work.push_back(box_kernel(op, box, site));
  return work;
}

}  // namespace tegula::opencl
