#pragma once

#include <map>
#include <unordered_map>

#include "base/fork.h"
#include "weights/constant.h"

namespace tegula {

/// The constants of one model. However often the model is imported, and for whichever shapes, the
/// same weights become the same `Constant`, and so are packed once. Safe from any thread.
class ConstantPool {
 public:
  ConstantPool();

  /// For a file's content in private memory. The pages of a large constant in it are given back
  /// once that constant no longer needs them, so from then on only `stored` may read the weights
  /// there.
  void adopt(const Bytes& file);
  /// Before any constant is taken: no page is to be given back, since the files will be read whole.
  void keep_files() { keeps_files_ = true; }

  /// The constant whose bytes are that part of a file, which must outlive the pool. It fails only
  /// for a part of an adopted file that overlaps another, whose pages are gone.
  Result<Constant> stored(const Bytes& part, size_t alignment);

  /// An equal constant: the one that an earlier call gave, if that is still in use.
  Constant shared(const Constant& constant);

  /// Says that the model will not be imported again, so the pool need keep no constant alive.
  void release_stored();

 private:
  struct Pages;
  struct Part {
    const uint8_t* end = nullptr;
    Constant constant;  // Until `release_stored`.
    size_t alignment = 1;
    bool may_discard = false;
    std::weak_ptr<Pages> pages;
  };

  bool is_adopted(const Bytes& part) const;
  Constant with_equal_bytes(const Constant& constant);

  uint64_t id_;
  ForkSafeMutex mutex_;
  std::vector<Bytes> files_;
  bool keeps_files_ = false;
  std::map<const uint8_t*, Part> parts_;  // By their starts. None overlaps another.
  std::unordered_map<uint64_t, std::weak_ptr<Constant::State>> by_hash_;
  size_t hashes_before_sweep_ = 1024;
};

}  // namespace tegula
