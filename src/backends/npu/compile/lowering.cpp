#include "backends/npu/compile/lowering.h"

#include <algorithm>

#include "backends/npu/compile/repacking.h"

namespace tegula::npu {
namespace {

// A view is one way to pad the data. It is identified by the bytes per pixel before padding, or by
// `kDense` if it has no padding.
constexpr int64_t kDense = kWordBytes;

int64_t view_for(int64_t bytes, int64_t pixel_bytes) {
  return pixel_bytes % kWordBytes == 0 || pixel_bytes == bytes ? kDense : pixel_bytes;
}

int64_t bytes_in_view(int64_t bytes, int64_t view) {
  return divide_up(bytes, view) * pitch_of(view);
}

}  // namespace

ValueId Lowering::add_value(int64_t bytes, int64_t view, std::optional<DramPlace> home) {
  result_.values.push_back({bytes_in_view(bytes, view), home});
  return result_.values.size() - 1;
}

DataId Lowering::add_dense(int64_t bytes, DramPlace home) {
  data_.push_back(
      {bytes, home.region == TG_NPU_REGION_FILTER, {{kDense, add_value(bytes, kDense, home)}}});
  return data_.size() - 1;
}

DataId Lowering::data_of(TensorId id, DramPlace home) {
  if (const auto found = tensors_.find(id); found != tensors_.end()) return found->second;
  const Tensor& tensor = graph.tensors[id];
  if (tensor.is_constant())
    home = {TG_NPU_REGION_FILTER, filter_ != nullptr ? filter_->add(tensor.data.span()) : 0};
  return tensors_[id] = add_dense(tensor.bytes(), home);
}

DataId Lowering::constant(int64_t bytes, const std::function<std::vector<uint8_t>()>& make) {
  return add_dense(bytes, {TG_NPU_REGION_FILTER, filter_ != nullptr ? filter_->add(make()) : 0});
}

ValueId Lowering::repack(ValueId source, int64_t bytes, int64_t pixel_bytes, bool adds_padding) {
  const int64_t pitch = pitch_of(pixel_bytes);
  const RowOp rows{divide_up(bytes, pixel_bytes),
                   {adds_padding ? pixel_bytes : pitch},
                   adds_padding ? pitch : pixel_bytes};
  const ValueId value = add_value(bytes, adds_padding ? pixel_bytes : kDense);
  result_.operations.push_back(
      {fits(rows) ? AnyOp(rows) : tiled_repacking(rows), {source}, value, {}, layer_});
  return value;
}

// A padded view is always made from the dense one.
ValueId Lowering::view(DataId id, int64_t wanted) {
  Data& data = data_[id];
  if (const auto found = data.views.find(wanted); found != data.views.end()) return found->second;
  const auto [held, source] = *data.views.begin();
  const ValueId value = wanted == kDense ? repack(source, data.bytes, held, false)
                                         : repack(view(id, kDense), data.bytes, wanted, true);
  return data.views[wanted] = value;
}

DataId Lowering::add(Lowered lowered) {
  int64_t output_view = view_for(lowered.output_bytes, lowered.output_pixel_bytes);
  if (lowered.output_pixel_bytes == kAnyPixel) {
    const auto computed = std::ranges::find_if(
        lowered.inputs, [&](LoweredInput input) { return !data_[input.data].is_constant; });
    if (computed != lowered.inputs.end()) output_view = data_[computed->data].views.begin()->first;
    std::get<RowOp>(lowered.op).units =
        bytes_in_view(lowered.output_bytes, output_view) / kWordBytes;
  }
  Operation operation{.op = std::move(lowered.op), .layer = layer_};
  if (lowered.parameters) operation.parameters = view(*lowered.parameters, kDense);
  for (const auto [data, pixel_bytes] : lowered.inputs) {
    operation.inputs.push_back(view(
        data, pixel_bytes == kAnyPixel ? output_view : view_for(data_[data].bytes, pixel_bytes)));
  }
  operation.output = add_value(lowered.output_bytes, output_view);
  data_.push_back({lowered.output_bytes, false, {{output_view, operation.output}}});
  result_.operations.push_back(std::move(operation));
  return data_.size() - 1;
}

void Lowering::send_out(DataId data, uint32_t region) {
  ValueId value = view(data, kDense);
  if (result_.values[value].home) value = repack(value, data_[data].bytes, kDense, false);
  result_.values[value].home = DramPlace{region};
}

}  // namespace tegula::npu
