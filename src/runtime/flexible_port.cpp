#include "runtime/flexible_port.h"

#include <algorithm>

#include "base/text.h"
#include "graph/port_name.h"
#include "runtime/workspace.h"

namespace tegula {

void FlexiblePort::declare(PortKind kind, size_t index, const Tensor& tensor) {
  kind_ = kind;
  index_ = index;
  tensor_ = tensor;
  tensor_.shape.clear();
}

std::string FlexiblePort::name() const {
  return fmt::format("{} {} ('{}')", name_of(kind_), index_, printable(port_name(tensor_)));
}

Status FlexiblePort::check_shaped() const {
  if (kind_ == PortKind::kOutput) {
    return has_value_ ? Status()
                      : fail(Cause::kWrongOrder,
                             "{} has no result; read it after a run has succeeded", name());
  }
  return has_shape_
             ? Status()
             : fail(Cause::kWrongOrder, "{} has free dimensions; set its shape first", name());
}

void FlexiblePort::reshape(const Shape& shape) {
  has_value_ = has_value_ && element_count(shape) == tensor_.elements();
  tensor_.shape = shape;
  has_shape_ = true;
}

Status FlexiblePort::check_size(int64_t count) const {
  TG_TRY(check_shaped());
  if (count == tensor_.bytes()) return {};
  return fail(Cause::kBadArgument, "{} is {} and has {} bytes, not {}", name(),
              to_string(tensor_.shape), tensor_.bytes(), static_cast<uint64_t>(count));
}

Status FlexiblePort::check_read(int64_t count) const { return check_size(count); }

Status FlexiblePort::write(ByteSpan bytes) {
  TG_TRY(check_size(std::ssize(bytes)));
  const int64_t rows = tensor_.shape.empty() ? 1 : tensor_.shape[0];
  grow(own_, std::max(std::ssize(bytes), rows * reserved_per_row_ * size_of(tensor_.type)),
       charge_);
  unbind();
  std::ranges::copy(bytes, own_.data());
  has_value_ = true;
  return {};
}

Status FlexiblePort::read(std::span<uint8_t> bytes) const {
  TG_TRY(check_read(std::ssize(bytes)));
  TG_ASSIGN(const std::span<uint8_t> own, memory());
  if (!bytes.empty()) std::memmove(bytes.data(), own.data(), bytes.size());
  return {};
}

Status FlexiblePort::check_binding(std::span<uint8_t> memory) const {
  const int64_t width = size_of(tensor_.type);
  if (memory.empty() || reinterpret_cast<uintptr_t>(memory.data()) % width == 0) return {};
  return fail(Cause::kBadArgument, "{} needs memory that starts on a multiple of {} bytes", name(),
              width);
}

Status FlexiblePort::bind(std::span<uint8_t> memory) {
  TG_TRY(check_binding(memory));
  unbind();
  bound_ = memory;
  has_value_ = false;
  return {};
}

Status FlexiblePort::bind(std::shared_ptr<Buffer> buffer) {
  if (buffer->device().npu() != nullptr) {
    return fail(
        Cause::kBadArgument,
        "{} has no fixed size, and so lies on the host; resize the model to bind an NPU's buffer",
        name());
  }
  TG_TRY(bind(std::span(buffer->pointer(), buffer->size())));
  buffer_ = std::move(buffer);
  return {};
}

void FlexiblePort::unbind() {
  if (bound_) has_value_ = false;
  bound_.reset();
  buffer_.reset();
  followed_ = nullptr;
}

void FlexiblePort::follow(FollowedOutput output) {
  unbind();
  followed_ = std::move(output);
}

Status FlexiblePort::take_followed(Shape& shape) {
  const Result<Followed> held = followed_(shape);
  if (!held)
    return about(name() + " follows another context", Status(tl::unexpected(held.error())));
  const Tensor& given = *held->tensor;
  if (given.type != tensor_.type || !mean_the_same(given, tensor_)) {
    return fail(Cause::kBadArgument,
                "{} follows an output of another type or scale, and a chain converts nothing",
                name());
  }
  bound_ = held->memory;
  return {};
}

Result<std::span<uint8_t>> FlexiblePort::memory() const {
  const std::span all = bound_.value_or(std::span(own_.data(), own_.size()));
  if (std::ssize(all) >= tensor_.bytes()) return all.first(tensor_.bytes());
  return fail(Cause::kBadArgument, "{} is {} and needs {} bytes, but the memory has {}", name(),
              to_string(tensor_.shape), tensor_.bytes(), all.size());
}

Result<std::span<uint8_t>> FlexiblePort::input_memory() const {
  TG_TRY(check_shaped());
  if (bound_ || has_value_ || tensor_.elements() == 0) return memory();
  return fail(Cause::kWrongOrder, "{} has no values at this shape; write or bind it first", name());
}

Result<std::span<uint8_t>> FlexiblePort::output_memory(const Tensor& like) {
  std::tie(tensor_.type, tensor_.shape, tensor_.scale, tensor_.zero_point) =
      std::tie(like.type, like.shape, like.scale, like.zero_point);
  if (!bound_) grow(own_, tensor_.bytes(), charge_);
  return memory();
}

}  // namespace tegula
