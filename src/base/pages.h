#pragma once

#include <array>

#include "base/bytes.h"

// Large blocks of memory, handled as pages of the system's, since `free` may keep them.
namespace tegula {

/// From this size on, that is worth the calls.
inline constexpr size_t kLargeBytes = 256 << 10;
/// Weights that come in many small matrices give their pages back from this size on.
inline constexpr size_t kLeastReleasedBytes = 32 << 10;

/// For memory that every run streams through. Only huge pages that lie wholly inside are asked for,
/// so it takes no more memory.
void prefer_huge_pages(const ZeroedBytes& bytes);

/// Aligned as `ZeroedBytes` are. Large ones have pages of their own, all mapped in one call. Those
/// are not huge pages, which gain a run 2% at most, and make a load four times slower in a virtual
/// machine that hands its free memory back.
std::shared_ptr<uint8_t> zeros_to_fill(int64_t size);

/// Gives up the pages that lie wholly inside. They read as zeros afterwards.
void discard_pages(ByteSpan bytes);

/// While one lives, the last few blocks that this thread gave up serve its next `zeros_to_fill`.
/// A load replaces weights one after another, and new pages would cost more than packing them.
class PageRecycler {
 public:
  PageRecycler();
  PageRecycler(const PageRecycler&) = delete;
  PageRecycler& operator=(const PageRecycler&) = delete;
  ~PageRecycler();

  /// Takes over a whole mapping.
  void keep(std::span<uint8_t> pages);
  /// A mapping of zeros, or null if no block is near that size.
  uint8_t* take(size_t size);

 private:
  PageRecycler* outer_;
  std::array<std::span<uint8_t>, 8> blocks_;  // The newest first.
};

}  // namespace tegula
