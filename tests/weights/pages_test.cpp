#include "base/pages.h"

#include <algorithm>

#include <gtest/gtest.h>

namespace tegula {
namespace {

constexpr int64_t kBlockBytes = 4 * kLargeBytes;

int64_t count_of(const uint8_t* bytes, int64_t size, uint8_t value) {
  return std::count(bytes, bytes + size, value);
}

TEST(Pages, RecycledOnesAreZerosOfAnySizeNearby) {
  PageRecycler recycler;
  for (const int64_t size : {kBlockBytes, kBlockBytes, kBlockBytes + 70001, kBlockBytes - 9999}) {
    const std::shared_ptr<uint8_t> block = zeros_to_fill(size);
    EXPECT_EQ(count_of(block.get(), size, 0), size);
    std::fill_n(block.get(), size, 7);
  }
}

TEST(Pages, ADiscardedPartLeavesItsNeighboursAndSharesNothingWithTheNextBlock) {
  constexpr int64_t kMargin = 100'001;
  const std::shared_ptr<uint8_t> file = zeros_to_fill(kBlockBytes + 2 * kMargin);
  uint8_t* const part = file.get() + kMargin;
  std::fill_n(file.get(), kBlockBytes + 2 * kMargin, 7);
  PageRecycler recycler;
  discard_pages({part, kBlockBytes});
  const std::shared_ptr<uint8_t> next = zeros_to_fill(kBlockBytes);
  EXPECT_EQ(count_of(next.get(), kBlockBytes, 0), kBlockBytes);
  std::fill_n(next.get(), kBlockBytes, 9);
  EXPECT_EQ(count_of(file.get(), kMargin, 7), kMargin);
  EXPECT_EQ(count_of(part + kBlockBytes, kMargin, 7), kMargin);
  EXPECT_EQ(part[kBlockBytes / 2], 0);
}

}  // namespace
}  // namespace tegula
