#pragma once

#include <map>
#include <utility>

#include "base/arithmetic.h"
#include "base/huge_pages.h"
#include "base/shape.h"

namespace tegula {

/// Owns what a model's kernels pack at load, so that shape groups can share it.
class WeightStore {
 public:
  /// `kCount` packs nothing, and gives empty spans. It tells what a load would need.
  enum class Mode : uint8_t { kPack, kCount };

  /// A constant, and every size that its packed form depends on.
  using Key = std::pair<const void*, Shape>;

  explicit WeightStore(Mode mode) : mode_(mode) {}

  /// `pack` fills `count` zeroed values.
  template <typename T, typename Pack>
  std::span<const T> own(int64_t count, const Pack& pack) {
    bytes_ += count * int64_t{sizeof(T)};
    if (mode_ == Mode::kCount) return {};
    auto* values = reinterpret_cast<T*>(allocate(count * int64_t{sizeof(T)}));
    pack(values);
    return {values, static_cast<size_t>(count)};
  }

  /// Packs only the first time that it sees the key.
  template <typename T, typename Pack>
  std::span<const T> shared(Key key, int64_t count, const Pack& pack) {
    const auto [entry, is_new] = known_.try_emplace({sizeof(T), std::move(key)});
    if (is_new) entry->second = own<T>(count, pack).data();
    return {static_cast<const T*>(entry->second),
            mode_ == Mode::kPack ? static_cast<size_t>(count) : 0};
  }

  int64_t bytes() const { return bytes_; }

 private:
  // A large model's layers share slabs, which can lie in huge pages. The end of a slab is never
  // touched, and a small model wastes none.
  uint8_t* allocate(int64_t bytes) {
    constexpr int64_t kSlabBytes = 16 * kHugePageBytes;
    if (bytes_ < 4 * kHugePageBytes) return blocks_.emplace_back(bytes).data();
    bytes = round_up(bytes, ZeroedBytes::kAlignment);
    if (bytes > std::ssize(slab_)) {
      const ZeroedBytes& slab = blocks_.emplace_back(std::max(bytes, kSlabBytes));
      prefer_huge_pages(slab);
      slab_ = {slab.data(), static_cast<size_t>(slab.size())};
    }
    return std::exchange(slab_, slab_.subspan(bytes)).data();
  }

  Mode mode_;
  std::span<uint8_t> slab_;  // What is left of it.
  std::vector<ZeroedBytes> blocks_;
  std::map<std::pair<size_t, Key>, const void*> known_;  // By the size of a value too.
  int64_t bytes_ = 0;
};

}  // namespace tegula
