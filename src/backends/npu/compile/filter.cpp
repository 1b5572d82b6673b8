#include "backends/npu/compile/filter.h"

#include "base/arithmetic.h"
#include "base/text.h"

namespace tegula::npu {
namespace {

constexpr int64_t kAlignment = 32;

}  // namespace

int64_t Filter::add(ByteSpan piece) {
  const uint64_t hash = hash_bytes(piece);
  for (auto [known, end] = offsets_.equal_range(hash); known != end; ++known) {
    if (as_text(bytes_).substr(known->second).starts_with(as_text(piece))) {
      return static_cast<int64_t>(known->second);
    }
  }
  const int64_t offset = std::ssize(bytes_);
  offsets_.emplace(hash, offset);
  bytes_.insert(bytes_.end(), piece.begin(), piece.end());
  bytes_.resize(round_up(std::ssize(bytes_), kAlignment));
  return offset;
}

Bytes Filter::build() && {
  bytes_.resize(std::max(std::ssize(bytes_), reach_));
  return Bytes(std::move(bytes_));
}

}  // namespace tegula::npu
