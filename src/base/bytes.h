#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace tegula {

static_assert(std::endian::native == std::endian::little, "every file format is little-endian");

using ByteSpan = std::span<const uint8_t>;

/// Immutable bytes with shared ownership, so that weights can stay inside the file that holds them.
class Bytes {
 public:
  Bytes() = default;

  template <typename T>
  explicit Bytes(std::vector<T> values) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    view_ = {reinterpret_cast<const uint8_t*>(owner->data()), owner->size() * sizeof(T)};
    owner_ = std::move(owner);
  }

  /// Bytes that last as long as `owner`, or that the caller keeps alive if that is null.
  Bytes(std::shared_ptr<const void> owner, ByteSpan view) : owner_(std::move(owner)), view_(view) {}

  /// `part` must lie inside these bytes. It is copied only if it is not on a multiple of
  /// `alignment`.
  Bytes share(ByteSpan part, size_t alignment = 1) const;

  const uint8_t* data() const { return view_.data(); }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  ByteSpan span() const { return view_; }

  template <typename T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data()), size() / sizeof(T)};
  }

 private:
  std::shared_ptr<const void> owner_;
  ByteSpan view_;
};

/// Writable bytes that start zeroed, on a cache line. Pages that are never touched cost nothing.
class ZeroedBytes {
 public:
  static constexpr int64_t kAlignment = 64;

  ZeroedBytes() = default;
  explicit ZeroedBytes(int64_t size);

  uint8_t* data() const { return data_; }
  int64_t size() const { return size_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<void, Free> owner_;
  uint8_t* data_ = nullptr;
  int64_t size_ = 0;
};

template <typename T>
T load_unaligned(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void append_bytes(std::vector<uint8_t>& to, const T& value) {
  to.resize(to.size() + sizeof value);
  std::memcpy(to.data() + to.size() - sizeof value, &value, sizeof value);
}

/// XXH3, 64 bits.
uint64_t hash_bytes(ByteSpan bytes);

}  // namespace tegula
