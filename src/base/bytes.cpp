#include "base/bytes.h"

#include <xxhash.h>

namespace tegula {

Bytes Bytes::share(ByteSpan part, size_t alignment) const {
  if (reinterpret_cast<uintptr_t>(part.data()) % alignment != 0) {
    return Bytes(std::vector<uint8_t>(part.begin(), part.end()));
  }
  Bytes shared = *this;
  shared.view_ = part;
  return shared;
}

ZeroedBytes::ZeroedBytes(int64_t size) : owner_(std::calloc(size + kAlignment, 1)), size_(size) {
  if (!owner_) throw std::bad_alloc();
  data_ = static_cast<uint8_t*>(owner_.get());
  data_ += -reinterpret_cast<uintptr_t>(data_) % kAlignment;
}

uint64_t hash_bytes(ByteSpan bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace tegula
