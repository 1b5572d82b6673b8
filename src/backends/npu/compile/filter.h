#pragma once

#include <map>

#include "base/bytes.h"

namespace tegula::npu {

/// The filter region that all of a package's programs share. Equal pieces are stored once.
class Filter {
 public:
  /// Returns the piece's offset.
  int64_t add(ByteSpan piece);

  /// Makes the region at least `end` bytes long. A stream is padded to whole chunks by reading on
  /// past its last piece, and those reads must stay inside the region.
  void allow_reads_to(int64_t end) { reach_ = std::max(reach_, end); }

  Bytes build() &&;

 private:
  std::vector<uint8_t> bytes_;
  std::multimap<uint64_t, size_t> offsets_;  // By hash.
  int64_t reach_ = 0;
};

}  // namespace tegula::npu
