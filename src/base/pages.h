#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"

namespace tegula {

inline constexpr int64_t kHugePageBytes = 2 << 20;

/// For memory that will all be used: streaming through small pages misses the TLB every 4 KiB.
/// Only huge pages that lie wholly inside are asked for, so it takes no more memory.
inline void prefer_huge_pages([[maybe_unused]] const ZeroedBytes& bytes) {
#ifdef MADV_HUGEPAGE
  const auto skipped =
      static_cast<int64_t>(-reinterpret_cast<uintptr_t>(bytes.data()) % kHugePageBytes);
  const int64_t pages = (bytes.size() - skipped) / kHugePageBytes;
  if (pages > 0) madvise(bytes.data() + skipped, pages * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

/// Gives the pages that lie wholly inside back to the system. They read as zeros afterwards.
inline void discard_pages(ByteSpan bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skipped = -reinterpret_cast<uintptr_t>(bytes.data()) % page;
  if (bytes.size() < skipped + page) return;
  madvise(const_cast<uint8_t*>(bytes.data()) + skipped, (bytes.size() - skipped) / page * page,
          MADV_DONTNEED);
}

}  // namespace tegula
