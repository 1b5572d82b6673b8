#include "runtime/buffer.h"

#include <algorithm>

namespace tegula {
namespace {

constexpr int64_t kLineBytes = 64;
constexpr int64_t kMaxBytes = int64_t{1} << 40;

}  // namespace

Result<std::shared_ptr<Buffer>> Buffer::create(Device& device, int64_t bytes, Caching caching) {
  if (bytes < 1 || bytes > kMaxBytes) {
    return fail(Cause::kBadArgument, "a buffer must have from 1 to {} bytes", kMaxBytes);
  }
  auto buffer = std::make_shared<Buffer>(device, bytes);
  if (device.npu() != nullptr) {
    TG_ASSIGN(buffer->block_, device.npu()->allocate(bytes));
    buffer->pointer_ = buffer->block_.mapped();
    std::memset(buffer->pointer_, 0, bytes);
    if (caching == Caching::kUncached) return buffer;
    buffer->clean_ = ZeroedBytes(bytes);
  }
  buffer->host_ = ZeroedBytes(bytes);
  buffer->pointer_ = buffer->host_.data();
  buffer->charge_.add(buffer->host_.size() + buffer->clean_.size());
  return buffer;
}

Result<Interval> Buffer::cached_lines(int64_t offset, int64_t bytes) const {
  if (offset < 0 || bytes < 0 || offset > size_ || bytes > size_ - offset) {
    return fail(Cause::kBadArgument, "{} bytes from offset {} leave a buffer of {} bytes",
                static_cast<uint64_t>(bytes), static_cast<uint64_t>(offset), size_);
  }
  if (bytes == 0) return Interval{};
  return Interval{round_down(offset, kLineBytes), round_up(offset + bytes, kLineBytes)}.within(
      {0, clean_.size()});
}

Status Buffer::flush(int64_t offset, int64_t bytes) {
  TG_ASSIGN(const Interval lines, cached_lines(offset, bytes));
  if (lines.empty()) return {};
  std::memcpy(clean_.data() + lines.begin, pointer_ + lines.begin, lines.size());
  return device_.npu()->upload(device_address() + lines.begin,
                               {pointer_ + lines.begin, pointer_ + lines.end});
}

Status Buffer::invalidate(int64_t offset, int64_t bytes) {
  TG_ASSIGN(const Interval lines, cached_lines(offset, bytes));
  if (lines.empty()) return {};
  TG_TRY(device_.npu()->download(device_address() + lines.begin,
                                 {pointer_ + lines.begin, pointer_ + lines.end}));
  std::memcpy(clean_.data() + lines.begin, pointer_ + lines.begin, lines.size());
  return {};
}

Status Buffer::check_flushed(int64_t bytes) const {
  uint8_t* const end = pointer_ + std::min(bytes, clean_.size());
  const uint8_t* dirty = std::mismatch(pointer_, end, clean_.data()).first;
  if (dirty == end) return {};
  return fail(Cause::kWrongOrder,
              "byte {} of its cached buffer was written and not flushed; flush the buffer before "
              "the run",
              dirty - pointer_);
}

}  // namespace tegula
