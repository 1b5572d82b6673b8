#include "weights/constant_pool.h"

#include <algorithm>
#include <numeric>

#include "base/pages.h"

namespace tegula {

// Owns a part of an adopted file.
struct ConstantPool::Pages {
  explicit Pages(Bytes bytes) : part(std::move(bytes)) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() {
    if (!is_overlapped) discard_pages(part.span());
  }

  Bytes part;
  std::atomic<bool> is_overlapped = false;
};

ConstantPool::ConstantPool() {
  static constinit std::atomic<uint64_t> last_id = 0;
  id_ = ++last_id;
}

void ConstantPool::adopt(const Bytes& file) {
  const std::lock_guard lock(mutex_);
  files_.push_back(file);
}

bool ConstantPool::is_adopted(const Bytes& part) const {
  return std::ranges::any_of(files_, [&](const Bytes& file) {
    return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(file.data()) <
           file.size();
  });
}

Result<Constant> ConstantPool::stored(const Bytes& part, size_t alignment) {
  if (part.empty()) return Constant();
  std::unique_lock lock(mutex_);
  const uint8_t* begin = part.data();
  const uint8_t* end = begin + part.size();
  auto other = parts_.upper_bound(begin);
  if (other != parts_.begin() && std::prev(other)->second.end > begin) --other;
  if (other == parts_.end() || other->first >= end) {
    const bool may_discard =
        part.size() >= kLeastReleasedBytes && !keeps_files_ && is_adopted(part);
    const auto pages = may_discard ? std::make_shared<Pages>(part) : nullptr;
    const Constant constant(may_discard ? Bytes(pages, part.span()) : part, alignment);
    constant.set_pool(id_);
    parts_.emplace(begin, Part{end, constant, alignment, may_discard, pages});
    return constant;
  }
  if (const Part& same = other->second;
      other->first == begin && same.end == end && !same.constant.empty()) {
    const Constant known = same.constant;
    const bool is_aligned = alignment <= same.alignment;
    lock.unlock();
    return is_aligned ? known : Constant(known.decoded(), alignment);
  }
  // Parts that overlap become one, which is never discarded.
  for (auto next = other; next != parts_.end() && next->first < end; ++next) {
    const std::shared_ptr<Pages> pages = next->second.pages.lock();
    if (pages) pages->is_overlapped = true;
    if (!pages && next->second.may_discard) return fail("its bytes overlap another tensor's");
  }
  for (; other != parts_.end() && other->first < end; other = parts_.erase(other)) {
    begin = std::min(begin, other->first);
    end = std::max(end, other->second.end);
  }
  parts_.emplace(begin, Part{end});
  return Constant(part, alignment);
}

Constant ConstantPool::shared(const Constant& constant) {
  if (constant.empty() || constant.pool() == id_) return constant;
  // A slice of plain weights is copied, since it would otherwise keep all of them in memory.
  const bool keeps_recipe = constant.is_encoded() || &constant.unordered() != &constant;
  if (!keeps_recipe) return with_equal_bytes(constant);
  std::vector<Constant> sources;
  for (const Constant& source : constant.sources()) sources.push_back(shared(source));
  return *Constant::derive(*constant.recipe(), std::move(sources));
}

Constant ConstantPool::with_equal_bytes(const Constant& constant) {
  const Bytes bytes = constant.decoded();
  const uint64_t hash = hash_bytes(bytes.span());
  Constant known;
  {
    const std::lock_guard lock(mutex_);
    known.state_ = by_hash_[hash].lock();
  }
  // One type's bytes may be another's too, so what is shared has the widest alignment that it can
  // need.
  const size_t alignment = std::gcd(bytes.size(), sizeof(int64_t));
  if (!known.empty() && std::ranges::equal(known.decoded().span(), bytes.span())) return known;
  Constant fresh(bytes, alignment);
  fresh.set_pool(id_);
  const std::lock_guard lock(mutex_);
  if (by_hash_.size() >= hashes_before_sweep_) {
    std::erase_if(by_hash_, [](const auto& entry) { return entry.second.expired(); });
    hashes_before_sweep_ += by_hash_.size();
  }
  by_hash_[hash] = fresh.state_;
  return fresh;
}

void ConstantPool::release_stored() {
  const std::lock_guard lock(mutex_);
  for (auto& [begin, part] : parts_) part.constant = {};
}

}  // namespace tegula
