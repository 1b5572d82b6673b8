#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// A box's offset is a kernel argument, so that the parts of a split or a concatenation share one
// kernel.
Kernel box_kernel(const StridedCopy& op, size_t box, const Site& site) {
  const BoxCopy copy =
      box_copy(op, box, strides_of(site.input(box).shape), strides_of(op.shape), 1);
  std::vector<kernels::CopyAxis> axes = kernels::merge_axes(copy.axes);
  kernels::CopyAxis& inner = axes.back();
  const int lanes =
      inner.source_step == 1 && inner.target_step == 1 ? lanes_in(inner.count, 16) : 1;
  inner = {inner.count / lanes, inner.source_step * lanes, inner.target_step * lanes};
  Shape counts;
  Shape source_steps;
  Shape target_steps;
  for (const kernels::CopyAxis& axis : axes) {
    counts.push_back(axis.count);
    source_steps.push_back(axis.source_step);
    target_steps.push_back(axis.target_step);
  }
  const Fields fields = {{"FROM", offset_at("id", counts, source_steps)},
                         {"TO", offset_at("id", counts, target_steps)}};
  return {{site.reads("in", box),
           site.writes(),
           {"int from", static_cast<int32_t>(copy.source_offset)},
           {"int to", static_cast<int32_t>(copy.target_offset)}},
          filled("\n  $STORE($LOAD(in + from + $FROM), out + to + $TO);\n",
                 fields + vector_fields(lanes)),
          element_count(counts)};
}

}  // namespace

Result<Work> generate(const StridedCopy& op, const Site& site) {
  Work work;
  if (op.fill) {
    const DType type = site.output().type;
    const int lanes = lanes_in(site.output().elements(), 16);
    const std::string value = type == DType::kFloat32
                                  ? literal(std::bit_cast<float>(static_cast<uint32_t>(*op.fill)))
                                  : fmt::format("({}){}UL", type_name(type), *op.fill);
    work.push_back({{site.writes()},
                    fmt::format("\n  STORE{0}(({1})({2}), out + id * {0});\n", lanes,
                                type_name(type, lanes), value),
                    site.output().elements() / lanes});
  }
  for (size_t box = 0; box < op.boxes.size(); ++box) work.push_back(box_kernel(op, box, site));
  return work;
}

}  // namespace tegula::opencl
