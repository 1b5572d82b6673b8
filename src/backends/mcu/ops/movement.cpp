#include "backends/kernel_constants.h"
#include "backends/mcu/lowering.h"
#include "embedded/kernels/copy.h"

namespace tegula::mcu {
namespace {

constexpr std::string_view kCopyHeader = "copy.h";

Call strided_call(std::span<const kernels::CopyAxis> axes, Argument from, Argument to) {
  const tg_loops loops = loops_of(axes);
  if (loops.depth == 1 && loops.steps[0][0] == 1 && loops.steps[1][0] == 1)
    return copy_call(std::move(from), std::move(to), loops.counts[0]);
  return {TG_KERNEL_IN(kCopyHeader, tg_copy), {parameters(loops), std::move(from), std::move(to)}};
}

Shape byte_strides(const Tensor& tensor) {
  Shape strides = strides_of(tensor.shape);
  for (int64_t& stride : strides) stride *= size_of(tensor.type);
  return strides;
}

Argument elements_of(const Tensor& tensor) {
  return parameters(tg_elements{narrow(tensor.elements()), narrow(size_of(tensor.type))});
}

}  // namespace

Call copy_call(Argument from, Argument to, int64_t bytes) {
  return {TG_KERNEL_IN(kCopyHeader, tg_copy_bytes),
          {parameters(narrow(bytes)), std::move(from), std::move(to)}};
}

Lowered lower(const Reshape& /*op*/, const Site& site) {
  return site.elementwise(copy_call(site.in(), site.out(), site.output().bytes()));
}

Lowered lower(const StridedCopy& op, const Site& site) {
  const Tensor& output = site.output();
  const int64_t width = size_of(output.type);
  Lowered lowered;
  if (op.fill) {
    const std::vector<kernels::CopyAxis> axes = {{output.elements(), 0, width}, {width, 1, 1}};
    lowered.calls.push_back(strided_call(axes, parameters(*op.fill), site.out()));
  }
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    const BoxCopy box = box_copy(op, i, byte_strides(site.input(i)), byte_strides(output), width);
    Argument from = site.in(i);
    Argument to = site.out();
    from.offset = box.source_offset;
    to.offset = box.target_offset;
    lowered.calls.push_back(strided_call(box.axes, std::move(from), std::move(to)));
  }
  return lowered;
}

Lowered lower(const Lookup& /*op*/, const Site& site) {
  if (const std::optional<Call> packed = packed_lookup(site)) return site.elementwise(*packed);
  const Kernel kernel =
      site.input().type == DType::kInt16 ? TG_KERNEL_IN(kCopyHeader, tg_look_up_by_16_bits)
      : size_of(site.output().type) == 1 ? TG_KERNEL_IN(kCopyHeader, tg_look_up_bytes)
                                         : TG_KERNEL_IN(kCopyHeader, tg_look_up_by_8_bits);
  return site.elementwise(
      {kernel, {elements_of(site.output()), site.in(), site.in(1), site.out()}});
}

Lowered lower(const Select& /*op*/, const Site& site) {
  return site.elementwise(
      {TG_KERNEL_IN(kCopyHeader, tg_select),
       {elements_of(site.output()), site.in(), site.in(1), site.in(2), site.out()}});
}

Lowered lower(const Gather& op, const Site& site) {
  const Tensor& data = site.input(0);
  const Tensor& indices = site.input(1);
  const tg_gathering shape{narrow(element_count(data.shape, 0, op.axis)),
                           narrow(element_count(data.shape, op.batch_axes, op.axis)),
                           narrow(data.shape[op.axis]),
                           narrow(element_count(indices.shape, op.batch_axes)),
                           type_of(indices),
                           narrow(element_count(data.shape, op.axis + 1) * size_of(data.type))};
  return {{{TG_KERNEL_IN(kCopyHeader, tg_gather),
            {parameters(shape), site.in(0), site.in(1), site.out()}}}};
}

}  // namespace tegula::mcu
