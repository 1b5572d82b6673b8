#pragma once

#include "package/package.h"
#include "weights/constant_pool.h"

namespace tegula {

namespace stored {
struct Package;
}

/// Tables may share their parts, so a small file can stand for a vast package. This counts what a
/// file unpacks to, before that is made.
class UnpackedSize {
 public:
  explicit UnpackedSize(size_t file_bytes) : limit_((size_t{1} << 29) + 8 * file_bytes) {}

  /// Of one record, and of the lists and texts in it, which may be null.
  template <typename... Parts>
  void add(size_t record, const Parts*... parts) {
    bytes_ += (record + ... + (parts != nullptr ? parts->size() * sizeof parts->Get(0) : 0));
  }

  Status check() const {
    if (bytes_ <= limit_) return {};
    return fail("it unpacks to {} bytes, past the limit of {} for its size", bytes_, limit_);
  }

 private:
  size_t limit_;
  size_t bytes_ = 0;
};

Result<const stored::Package*> verified_tables(ByteSpan tables);

/// The graphs are not validated yet. `file` holds the tables and the weights.
Result<Package> read_tables(const stored::Package& root, const NpuBackend* family,
                            const Bytes& file, ByteSpan weights, ConstantPool& pool);

}  // namespace tegula
