#pragma once

#include "runtime/tensor_port.h"

namespace tegula {

/// An input or output of a `FlexibleContext`. It lies on the host, and the calls that it has in
/// common with `TensorPort` mean the same.
class FlexiblePort {
 public:
  /// `tensor` gives its name and type. It has no shape until `reshape`.
  void declare(PortKind kind, size_t index, const Tensor& tensor);

  /// With its present shape.
  const Tensor& tensor() const { return tensor_; }
  Status check_shaped() const;
  /// An input's own memory no longer holds anything if its size changes.
  void reshape(const Shape& shape);

  Status write(ByteSpan bytes);
  Status read(std::span<uint8_t> bytes) const;
  Status check_size(int64_t count) const;
  Status check_read(int64_t count) const;
  Status check_binding(std::span<uint8_t> memory) const;
  Status bind(std::span<uint8_t> memory);
  Status bind(std::shared_ptr<Buffer> buffer);
  void unbind();
  /// From now on this input is whatever that output holds, in its shape.
  void follow(FollowedOutput output);
  /// Its own memory will have room for so many elements after the first axis.
  void reserve_per_row(int64_t elements) { reserved_per_row_ = elements; }

  // For a run.
  bool follows() const { return followed_ != nullptr; }
  Status take_followed(Shape& shape);
  Result<std::span<uint8_t>> memory() const;
  Result<std::span<uint8_t>> input_memory() const;
  /// Takes the type, shape and quantization of `like`.
  Result<std::span<uint8_t>> output_memory(const Tensor& like);
  void set_has_value(bool has_value) { has_value_ = has_value; }

 private:
  std::string name() const;

  PortKind kind_ = PortKind::kInput;
  size_t index_ = 0;
  Tensor tensor_;
  bool has_shape_ = false;
  bool has_value_ = false;
  std::optional<std::span<uint8_t>> bound_;
  std::shared_ptr<Buffer> buffer_;  // That holds the bound memory.
  FollowedOutput followed_;
  int64_t reserved_per_row_ = 0;
  ZeroedBytes own_;
  HostCharge charge_;
};

}  // namespace tegula
