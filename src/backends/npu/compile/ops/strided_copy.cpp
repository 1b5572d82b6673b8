#include <algorithm>

#include "backends/kernel_constants.h"
#include "backends/npu/compile/copy_tiles.h"
#include "backends/npu/compile/ops/ops.h"
#include "backends/npu/compile/repacking.h"
#include "graph/copies.h"

namespace tegula::npu {
namespace {

// How many leading axes the copy leaves as they are. Each index into them is one unit of a `RowOp`.
size_t untouched_axes(const StridedCopy& op, const std::vector<Shape>& inputs) {
  size_t axis = 0;
  for (; axis + 1 < op.shape.size() && op.source_axes[axis] == static_cast<int64_t>(axis); ++axis) {
    const int64_t size = op.shape[axis];
    for (size_t i = 0; i < op.boxes.size(); ++i) {
      const StridedCopy::Box& box = op.boxes[i];
      if (box.size[axis] != size || inputs[i][axis] != size ||
          (size > 1 && box.source_step[axis] != 1))
        return axis;
    }
  }
  return axis;
}

int64_t pixel_bytes(const Shape& shape, int64_t element_bytes) {
  return (shape.empty() ? 1 : shape.back()) * element_bytes;
}

// Returns nothing unless the copy only joins or picks channels, in whole words.
std::vector<ChannelRun> channel_runs(const StridedCopy& op, const std::vector<Shape>& inputs,
                                     int64_t element_bytes) {
  if (op.fill || untouched_axes(op, inputs) + 1 != op.shape.size()) return {};
  std::vector<ChannelRun> runs;
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    const StridedCopy::Box& box = op.boxes[i];
    const int64_t source = box.source_start.back() * element_bytes;
    const int64_t first = box.target_start.back() * element_bytes;
    int64_t end = first + box.size.back() * element_bytes;
    if (end == pixel_bytes(op.shape, element_bytes)) end = pitch_of(end);
    if (box.source_step.back() != 1 || (source | first | end) % kWordBytes != 0) return {};
    runs.push_back({pitch_of(pixel_bytes(inputs[i], element_bytes)), source, {first, end}});
  }
  return runs;
}

// Returns nothing if a box needs more loops than one `isa::Copy` has.
std::optional<RowOp> copy_by_rows(const StridedCopy& op, const std::vector<Shape>& inputs,
                                  int64_t element_bytes) {
  const size_t outer = untouched_axes(op, inputs);
  const auto unit_bytes = [&](const Shape& shape) {
    return pitch_of(shape.empty() ? 1 : shape[outer] * padded_steps(shape, element_bytes)[outer]);
  };
  RowOp rows{.units = element_count(op.shape, 0, outer),
             .output_bytes = unit_bytes(op.shape),
             .gathering = channel_runs(op, inputs, element_bytes)};
  std::vector<BoxCopy> copies;
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    BoxCopy copy = box_copy(op, i, padded_steps(inputs[i], element_bytes),
                            padded_steps(op.shape, element_bytes), element_bytes);
    copy.axes = kernels::merge_axes(std::span(copy.axes).subspan(outer));
    if (copy.axes.size() >= std::tuple_size_v<decltype(isa::Copy::axes)>) return std::nullopt;
    copies.push_back(std::move(copy));
    rows.input_bytes.push_back(unit_bytes(inputs[i]));
  }
  rows.kernel = [copies, fill = op.fill, element_bytes, in = rows.input_bytes,
                 out = rows.output_bytes](uint32_t units) {
    std::vector<isa::VectorOp> work;
    if (fill) {
      work.emplace_back(isa::Fill{stream_address(Stream::kResults),
                                  static_cast<uint32_t>(units * out),
                                  fill_pattern(*fill, element_bytes)});
    }
    int64_t source = 0;
    for (size_t i = 0; i < copies.size(); source += units * in[i++]) {
      std::vector<kernels::CopyAxis> axes = {{units, in[i], out}};
      axes.insert(axes.end(), copies[i].axes.begin(), copies[i].axes.end());
      append_copies(stream_address(Stream::kData, source + copies[i].source_offset),
                    stream_address(Stream::kResults, copies[i].target_offset), axes, work);
    }
    return work;
  };
  return rows;
}

// Swaps that axis and the next, which is not the last.
Shaped add_swap(Lowering& lowering, Shaped input, size_t axis, int64_t element_bytes,
                bool reads_in_order) {
  Shape& shape = input.shape;
  const int64_t pixel = pixel_bytes(shape, element_bytes);
  input.data =
      lowering.add({tiled_swap(element_count(shape, 0, axis), shape[axis], shape[axis + 1],
                               padded_steps(shape, element_bytes)[axis + 1], reads_in_order),
                    {{input.data, pixel}},
                    element_count(shape) * element_bytes,
                    pixel});
  std::swap(shape[axis], shape[axis + 1]);
  return input;
}

bool only_transposes(const StridedCopy& op, const Shape& input) {
  return op.boxes.size() == 1 && op.boxes[0].size == op.shape &&
         op.boxes[0].source_step == Shape(op.shape.size(), 1) &&
         element_count(op.shape) == element_count(input) && !op.shape.empty();
}

// A transposition between planes and pixels reads or writes all planes at once. Where they lie
// further apart than DMA can step, their rows are interleaved first, or parted afterwards.
std::optional<Shaped> by_way_of_rows(Lowering& lowering, const StridedCopy& op, const Shaped& input,
                                     int64_t element_bytes) {
  if (!only_transposes(op, input.shape)) return std::nullopt;
  const auto is_far = [&](const Shape& shape, size_t axis) {
    const Shape steps = padded_steps(shape, element_bytes);
    return axis + 2 < shape.size() && shape[axis] > 1 && steps[axis] > lowering.longest_step() &&
           shape[axis] * steps[axis + 1] <= lowering.longest_step();
  };
  Shape order = op.source_axes;
  if (const int64_t axis = order.back(); is_far(input.shape, axis)) {
    std::iter_swap(std::ranges::find(order, axis), std::ranges::find(order, axis + 1));
    return add_transposition(lowering, add_swap(lowering, input, axis, element_bytes, true), order,
                             element_bytes);
  }
  const size_t axis = std::ranges::max_element(order) - order.begin();
  if (!is_far(op.shape, axis)) return std::nullopt;
  std::swap(order[axis], order[axis + 1]);
  return add_swap(lowering, add_transposition(lowering, input, order, element_bytes), axis,
                  element_bytes, false);
}

}  // namespace

Shaped add_copy(Lowering& lowering, const StridedCopy& op, const std::vector<Shaped>& inputs,
                int64_t element_bytes) {
  if (std::optional<Shaped> result = by_way_of_rows(lowering, op, inputs[0], element_bytes))
    return std::move(*result);
  Lowered lowered{.output_bytes = element_count(op.shape) * element_bytes,
                  .output_pixel_bytes = pixel_bytes(op.shape, element_bytes)};
  std::vector<Shape> shapes;
  for (const Shaped& input : inputs) {
    lowered.inputs.push_back({input.data, pixel_bytes(input.shape, element_bytes)});
    shapes.push_back(input.shape);
  }
  const std::optional<RowOp> rows = copy_by_rows(op, shapes, element_bytes);
  lowered.op = rows && lowering.fits(*rows) ? AnyOp(*rows) : tiled_copy(op, shapes, element_bytes);
  return {lowering.add(std::move(lowered)), op.shape};
}

DataId add_broadcast(Lowering& lowering, TensorId id, const Shape& to) {
  const Tensor& tensor = lowering.graph.tensors[id];
  Shaped input{lowering.data_of(id), tensor.shape};
  if (tensor.elements() == element_count(to)) return input.data;
  input.shape.insert(input.shape.begin(), to.size() - input.shape.size(), 1);
  return add_copy(lowering, broadcasting(input.shape, to), {input}, size_of(tensor.type)).data;
}

Shaped add_concatenation(Lowering& lowering, const std::vector<Shaped>& inputs, int64_t axis,
                         int64_t element_bytes) {
  std::vector<Shape> shapes(inputs.size());
  std::ranges::transform(inputs, shapes.begin(), &Shaped::shape);
  return add_copy(lowering, *concatenation(shapes, axis), inputs, element_bytes);
}

Result<DataId> lower(const StridedCopy& op, const Node& node, Lowering& lowering) {
  std::vector<Shaped> inputs;
  for (const TensorId id : node.inputs)
    inputs.push_back({lowering.data_of(id), lowering.graph.tensors[id].shape});
  const int64_t element_bytes = size_of(lowering.graph.output(node).type);
  if (only_transposes(op, inputs[0].shape))
    return add_transposition(lowering, inputs[0], op.source_axes, element_bytes).data;
  return add_copy(lowering, op, inputs, element_bytes).data;
}

}  // namespace tegula::npu
