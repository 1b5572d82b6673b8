#include "verify/source_form.h"

namespace tegula::verify {
namespace {

Bytes with_top_bits_flipped(const Bytes& bytes) {
  std::vector<uint8_t> flipped(bytes.span().begin(), bytes.span().end());
  for (uint8_t& byte : flipped) byte ^= 0x80;
  return Bytes(std::move(flipped));
}

bool stands_for_uint8(const Tensor& tensor) {
  return tensor.is_unsigned && tensor.type == DType::kInt8;
}

}  // namespace

Tensor transposed(Tensor tensor, const Shape& axes) {
  if (axes.empty()) return tensor;
  const Shape old_shape = std::exchange(tensor.shape, {});
  const Shape old_strides = strides_of(old_shape);
  Shape strides;
  for (const int64_t axis : axes) {
    tensor.shape.push_back(old_shape[axis]);
    strides.push_back(old_strides[axis]);
  }
  const int64_t width = size_of(tensor.type);
  std::vector<uint8_t> bytes(tensor.data.size());
  Shape index(axes.size());
  for (size_t at = 0; at < bytes.size(); at += width, next_index(index, tensor.shape)) {
    std::memcpy(&bytes[at], tensor.data.data() + offset_of(index, strides) * width, width);
  }
  tensor.data = Bytes(std::move(bytes));
  return tensor;
}

Tensor in_source_form(const Tensor& stored) {
  Tensor source = transposed(stored, stored.source_axes);
  source.source_axes.clear();
  source.is_unsigned = false;
  if (stands_for_uint8(stored)) {
    source.type = DType::kUInt8;
    source.zero_point += 128;
    source.data = with_top_bits_flipped(source.data.decoded());
  }
  return source;
}

Bytes in_stored_form(const Tensor& stored, const Bytes& source) {
  Tensor tensor = in_source_form(stored);
  tensor.data = stands_for_uint8(stored) ? with_top_bits_flipped(source) : source;
  Shape back(stored.source_axes.size());
  for (int64_t axis = 0; axis < std::ssize(back); ++axis) back[stored.source_axes[axis]] = axis;
  return transposed(std::move(tensor), back).data.decoded();
}

}  // namespace tegula::verify
