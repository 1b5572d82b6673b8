#include "runtime/tensor_port.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "graph/port_name.h"

namespace tegula {
namespace {

const PortPlan& plan_of(const Model& model, PortKind kind, size_t index, size_t group) {
  const MemoryPlan& plan = model.group(group).plan;
  return (kind == PortKind::kInput ? plan.inputs : plan.outputs)[index];
}

// As NCHW and NHWC are. Axes of size 1 move no element.
bool is_in_other_order(Shape one, Shape other) {
  std::erase(one, 1);
  std::erase(other, 1);
  return one != other && std::ranges::is_permutation(one, other);
}

}  // namespace

// Whether each stored value means the same number in both, to within half a step. Integers with no
// scale say nothing of what they mean.
bool mean_the_same(const Tensor& one, const Tensor& other) {
  if (one.scale == 0 || other.scale == 0 || one.type == DType::kFloat32) return true;
  const double steps = std::exp2(8.0 * static_cast<double>(size_of(one.type)));
  return one.zero_point == other.zero_point &&
         std::abs(double{one.scale} / other.scale - 1) * steps < 0.5;
}

Footprint TensorPort::footprint(const Model& model, PortKind kind, size_t index,
                                int64_t max_batch) {
  int64_t bytes = 0;
  bool is_on_npu = true;
  for (size_t group = 0; group < model.group_count(); ++group) {
    bytes = std::max(bytes, model.tensor(kind, index, group).bytes() * max_batch);
    is_on_npu = is_on_npu && plan_of(model, kind, index, group).is_npu_only;
  }
  return is_on_npu ? Footprint{0, model.package().target.family->block_bytes(bytes)}
                   : Footprint{bytes, 0};
}

Result<TensorPort> TensorPort::create(const Model& model, PortKind kind, size_t index,
                                      int64_t max_batch, bool has_memory) {
  TensorPort port(model, kind, index, max_batch);
  for (size_t group = 0; group < model.group_count(); ++group) {
    port.sample_bytes_.push_back(port.tensor(group).bytes());
  }
  if (!has_memory) return port;
  const Footprint own = footprint(model, kind, index, max_batch);
  TG_ASSIGN(port.own_, Buffer::create(own.device > 0 ? model.device() : Device::host(),
                                      own.host + own.device, Buffer::Caching::kUncached));
  port.unbind();
  return port;
}

const PortPlan& TensorPort::plan(size_t group) const {
  return plan_of(*model_, kind_, index_, group);
}

int64_t TensorPort::least_bytes() const { return std::ranges::min(sample_bytes_); }

bool TensorPort::holds(int64_t count) const {
  return std::ranges::any_of(sample_bytes_, [&](int64_t sample) {
    return count >= sample && count % sample == 0 && count / sample <= max_batch_;
  });
}

std::string TensorPort::name() const {
  return fmt::format("{} {} ('{}')", name_of(kind_), index_, printable(port_name(tensor())));
}

Status TensorPort::check_size(int64_t count) const {
  if (holds(count)) return {};
  std::vector<std::string> sizes;
  for (const int64_t sample : sample_bytes_) sizes.push_back(std::to_string(sample));
  return fail(Cause::kBadArgument, "{} takes {} bytes{}, not {}", name(), join(sizes, " or "),
              max_batch_ > 1 ? fmt::format(" times a batch of up to {}", max_batch_) : "",
              static_cast<uint64_t>(count));
}

Status TensorPort::write(ByteSpan bytes) {
  TG_TRY(check_size(std::ssize(bytes)));
  if (followed_ || slot_->buffer != own_) unbind();
  slot_->filled.store(std::ssize(bytes), std::memory_order_relaxed);
  if (NpuDevice* npu = slot_->npu()) return npu->upload(own_->device_address(), bytes);
  std::memcpy(own_->pointer(), bytes.data(), bytes.size());
  return {};
}

Status TensorPort::check_read(int64_t count) const {
  const int64_t filled = slot_->filled;
  if (filled == 0) {
    return fail(Cause::kWrongOrder, "{} has no result; read it after a run has succeeded", name());
  }
  if (count == filled) return {};
  return fail(Cause::kBadArgument, "{} has {} bytes, not {}", name(), filled,
              static_cast<uint64_t>(count));
}

Status TensorPort::read(std::span<uint8_t> bytes) const {
  TG_TRY(check_read(std::ssize(bytes)));
  if (NpuDevice* npu = slot_->npu()) return npu->download(slot_->buffer->device_address(), bytes);
  std::memmove(bytes.data(), slot_->memory.data(), bytes.size());
  return {};
}

void TensorPort::place(std::shared_ptr<Buffer> buffer, std::span<uint8_t> memory) {
  followed_.reset();
  slot_->buffer = std::move(buffer);
  slot_->memory = memory;
  slot_->filled.store(0, std::memory_order_relaxed);
}

Status TensorPort::check_binding(std::span<uint8_t> memory) const {
  if (std::ssize(memory) < least_bytes()) {
    return fail(Cause::kBadArgument, "{} needs {} bytes, but the memory has {}", name(),
                least_bytes(), memory.size());
  }
  if (const int64_t width = size_of(tensor().type);
      reinterpret_cast<uintptr_t>(memory.data()) % width != 0) {
    return fail(Cause::kBadArgument, "{} needs memory that starts on a multiple of {} bytes",
                name(), width);
  }
  return {};
}

Status TensorPort::bind(std::span<uint8_t> memory) {
  TG_TRY(check_binding(memory));
  place(nullptr, memory);
  return {};
}

Status TensorPort::bind(std::shared_ptr<Buffer> buffer) {
  const std::span memory(buffer->pointer(), buffer->size());
  TG_TRY(check_binding(memory));
  place(std::move(buffer), memory);
  return {};
}

void TensorPort::unbind() { place(own_, {own_->pointer(), static_cast<size_t>(own_->size())}); }

Status TensorPort::check_same_meaning(const TensorPort& output, size_t its_group,
                                      size_t own_group) const {
  const Tensor& given = output.tensor(its_group);
  const Tensor& taken = tensor(own_group);
  if (!mean_the_same(given, taken)) {
    return fail(Cause::kBadArgument,
                "{} has scale {} and zero point {}, but {} has scale {} and zero point {}; a chain "
                "converts nothing, so read the output, requantize it and write it",
                output.name(), given.scale, given.zero_point, name(), taken.scale,
                taken.zero_point);
  }
  // With several groups, one pair's sizes may be another's in reverse.
  if (sample_bytes_.size() + output.sample_bytes_.size() > 2 ||
      !is_in_other_order(given.shape, taken.shape))
    return {};
  return fail(Cause::kBadArgument,
              "{} is {}, but {} is {}; a chain converts nothing, so read the output, transpose or "
              "reshape it and write it",
              output.name(), to_string(given.shape), name(), to_string(taken.shape));
}

FollowedOutput TensorPort::as_followed(std::shared_ptr<const Model> model) const {
  return [model = std::move(model), slot = slot_,
          index = index_](Shape& shape) -> Result<Followed> {
    const int64_t bytes = slot->filled;
    if (bytes == 0) return fail(Cause::kWrongOrder, "that has no result; run it first");
    if (slot->npu() != nullptr) {
      return fail(Cause::kBadArgument,
                  "its result lies on an NPU, and a flexible context's inputs on the host; bind "
                  "that output to the host's memory");
    }
    const Tensor& tensor = model->tensor(PortKind::kOutput, index, slot->group);
    shape = tensor.shape;
    if (!shape.empty()) shape[0] *= bytes / tensor.bytes();
    return Followed{&tensor, slot->memory.first(bytes)};
  };
}

Status TensorPort::follow(const TensorPort& output) {
  const auto fits = [](const TensorPort& small, const TensorPort& large) {
    return std::ranges::any_of(small.sample_bytes_, [&](int64_t n) { return large.holds(n); });
  };
  if (output.tensor().type != tensor().type || !(fits(output, *this) || fits(*this, output))) {
    return fail(Cause::kBadArgument, "{} is {} {} ({} bytes), but {} is {} {} ({} bytes)",
                output.name(), to_string(output.tensor().shape), name_of(output.tensor().type),
                output.bytes(0), name(), to_string(tensor().shape), name_of(tensor().type),
                bytes(0));
  }
  for (size_t from = 0; from < output.sample_bytes_.size(); ++from) {
    for (size_t to = 0; to < sample_bytes_.size(); ++to) {
      if (!holds(output.bytes(from)) && !output.holds(bytes(to))) continue;
      TG_TRY(check_same_meaning(output, from, to));
    }
  }
  unbind();
  followed_ = output.slot_;
  return {};
}

Status TensorPort::check_ready(size_t group, int64_t batch) const {
  const Slot& slot = followed_ ? *followed_ : *slot_;
  const int64_t needed = batch * bytes(group);
  const int64_t filled = kind_ == PortKind::kInput ? slot.filled.load() : 0;
  if (followed_ && filled == 0) {
    return fail(Cause::kWrongOrder,
                "{} follows an output that has no result; run that context first", name());
  }
  if ((filled != 0 && filled != needed) || std::ssize(slot.memory) < needed) {
    return fail(Cause::kBadArgument,
                "{} has {} bytes, but shape group {} with a batch of {} needs {}", name(),
                filled != 0 ? filled : std::ssize(slot.memory), group, batch, needed);
  }
  if (slot.npu() == nullptr) return {};
  return about(name(), slot.buffer->check_flushed(needed));
}

Status TensorPort::check_apart_from(const TensorPort& other, size_t group, int64_t batch) const {
  const auto range = [&](const TensorPort& port) {
    const auto start =
        reinterpret_cast<intptr_t>((port.followed_ ? *port.followed_ : *port.slot_).memory.data());
    return Interval{start, start + batch * port.bytes(group)};
  };
  if (!range(*this).overlaps(range(other))) return {};
  return fail(Cause::kBadArgument, "{} and {} share memory; give each its own", other.name(),
              name());
}

Status TensorPort::begin_sample(size_t group, int64_t sample, std::span<uint8_t*> tensors,
                                std::span<uint32_t> device_addresses) {
  const Slot& slot = followed_ ? *followed_ : *slot_;
  const int64_t offset = sample * bytes(group);
  uint8_t* on_host = slot.memory.data() + offset;
  uint32_t on_npu = 0;
  if (NpuDevice* npu = slot.npu()) {
    const uint32_t address = slot.buffer->device_address() + offset;
    if (npu == model_->device().npu() && plan(group).is_npu_only &&
        offset % NpuDevice::kTensorAlignment == 0) {
      on_npu = address;
    } else {
      if (staging_.size() < bytes(group)) staging_ = ZeroedBytes(bytes(group));
      on_host = staging_.data();
      if (kind_ == PortKind::kInput) {
        TG_TRY(npu->download(address, {on_host, on_host + bytes(group)}));
      }
    }
  }
  for (const TensorId id : plan(group).tensors) {
    tensors[id] = on_host;
    device_addresses[id] = on_npu;
  }
  return {};
}

Status TensorPort::end_sample(size_t group, int64_t sample, std::span<uint8_t* const> tensors,
                              std::span<const uint32_t> device_addresses) {
  const TensorId id = model_->graph(group).outputs[index_];
  if (device_addresses[id] != 0) return {};
  const ByteSpan made(tensors[id], bytes(group));
  const int64_t offset = sample * bytes(group);
  if (NpuDevice* npu = slot_->npu()) {
    return npu->upload(slot_->buffer->device_address() + offset, made);
  }
  if (uint8_t* to = slot_->memory.data() + offset; to != made.data()) {
    std::memcpy(to, made.data(), made.size());
  }
  return {};
}

}  // namespace tegula
