#pragma once

#include <set>
#include <utility>

#include "base/arithmetic.h"
#include "weights/constant.h"

namespace tegula {

/// Gives memory to what a model's kernels pack at load, and counts it.
class WeightStore {
 public:
  /// `kCount` packs nothing, and gives empty spans. It tells what a load would need.
  enum class Mode : uint8_t { kPack, kCount };

  explicit WeightStore(Mode mode) : mode_(mode) {}

  /// For this model alone. `pack` fills `count` zeroed values.
  template <typename T, typename Pack>
  std::span<const T> own(int64_t count, const Pack& pack) {
    bytes_ += count * int64_t{sizeof(T)};
    if (mode_ == Mode::kCount) return {};
    return held_.emplace_back(packed<T>(count, pack)).template as<T>();
  }

  /// A form of a constant, which is packed once for all the shapes and models that have it.
  template <typename T, typename Pack>
  std::span<const T> shared(const Constant& source, const Constant::FormKey& key, int64_t count,
                            const Pack& pack) {
    return shared_form<T>(source, key, count, pack).template as<T>();
  }

  /// The same for a form that then stands in for the constant. `unpack(packed, elements)` gives
  /// those back; it is kept, and so must hold no references.
  template <typename T, typename Pack, typename Unpack>
  std::span<const T> in_place_of(const Constant& source, const Constant::FormKey& key,
                                 int64_t count, const Pack& pack, Unpack unpack,
                                 size_t least = kLargeBytes) {
    const Bytes form = shared_form<T>(source, key, count, pack);
    if (source.size() >= least && replaced_.insert(source.identity()).second)
      bytes_ -= std::ssize(source) - (keeps_its_sources(source, least) ? stored_bytes(source) : 0);
    if (mode_ == Mode::kPack) {
      source.rebuild_by(
          [form, unpack](uint8_t* to) { unpack(form.as<T>().data(), reinterpret_cast<T*>(to)); },
          least);
    }
    return form.as<T>();
  }

  /// What the packed forms take, less the constants that they stand in for.
  int64_t added_bytes() const { return bytes_; }

 private:
  static bool keeps_its_sources(const Constant& constant, size_t least) {
    return constant.is_encoded() && !(constant.widens_nibbles() && constant.size() >= 2 * least);
  }

  static int64_t stored_bytes(const Constant& constant) {
    int64_t bytes = constant.sources().empty() ? std::ssize(constant) : 0;
    for (const Constant& source : constant.sources()) bytes += stored_bytes(source);
    return bytes;
  }

  template <typename T, typename Pack>
  Bytes shared_form(const Constant& source, const Constant::FormKey& key, int64_t count,
                    const Pack& pack) {
    if (counted_.emplace(source.identity(), key).second) bytes_ += count * int64_t{sizeof(T)};
    if (mode_ == Mode::kCount) return {};
    return source.form(key, [&] { return packed<T>(count, pack); });
  }

  template <typename T, typename Pack>
  static Bytes packed(int64_t count, const Pack& pack) {
    return make_bytes(count * int64_t{sizeof(T)},
                      [&](uint8_t* to) { pack(reinterpret_cast<T*>(to)); });
  }

  Mode mode_;
  std::vector<Bytes> held_;
  std::set<std::pair<const void*, Constant::FormKey>> counted_;
  std::set<const void*> replaced_;
  int64_t bytes_ = 0;
};

}  // namespace tegula
