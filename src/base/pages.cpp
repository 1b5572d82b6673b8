#include "base/pages.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace tegula {
namespace {

// Blocks are given up by destructors, which have no other way to reach it.
thread_local PageRecycler* recycler = nullptr;

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

std::span<uint8_t> whole_pages_in(ByteSpan bytes, size_t page) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(bytes.data()) % page;
  if (bytes.size() < skipped + page) return {};
  return {const_cast<uint8_t*>(bytes.data()) + skipped, (bytes.size() - skipped) / page * page};
}

void unmap(std::span<uint8_t> pages) {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

}  // namespace

void prefer_huge_pages(const ZeroedBytes& bytes) {
  constexpr size_t kHugePageBytes = 2 << 20;
  const std::span pages =
      whole_pages_in({bytes.data(), static_cast<size_t>(bytes.size())}, kHugePageBytes);
  if (!pages.empty()) madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

std::shared_ptr<uint8_t> zeros_to_fill(int64_t size) {
  const auto count = static_cast<size_t>(size);
  if (count < kLargeBytes) {
    const auto small = std::make_shared<ZeroedBytes>(size);
    return {small, small->data()};
  }
  void* pages = recycler != nullptr ? recycler->take(count) : nullptr;
  if (pages == nullptr) {
    pages = mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                 -1, 0);
  }
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<uint8_t*>(pages), [count](uint8_t* own) {
            recycler != nullptr ? recycler->keep({own, count}) : unmap({own, count});
          }};
}

void discard_pages(ByteSpan bytes) {
  const std::span pages = whole_pages_in(bytes, page_bytes());
  if (pages.empty()) return;
  // Kernels before Linux 5.7 cannot move pages and leave their place mapped.
  void* const moved = recycler == nullptr || bytes.size() < kLargeBytes
                          ? MAP_FAILED
                          : mremap(pages.data(), pages.size(), pages.size(),
                                   MREMAP_MAYMOVE | MREMAP_DONTUNMAP, nullptr);
  if (moved != MAP_FAILED) return recycler->keep({static_cast<uint8_t*>(moved), pages.size()});
  madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

PageRecycler::PageRecycler() : outer_(std::exchange(recycler, this)) {}

PageRecycler::~PageRecycler() {
  recycler = outer_;
  std::ranges::for_each(blocks_, unmap);
}

void PageRecycler::keep(std::span<uint8_t> pages) {
  unmap(std::exchange(blocks_.back(), pages));
  std::rotate(blocks_.begin(), blocks_.end() - 1, blocks_.end());
}

uint8_t* PageRecycler::take(size_t size) {
  auto* const block = std::ranges::find_if(blocks_, [size](std::span<uint8_t> own) {
    return own.size() >= size - size / 4 && own.size() <= size + size / 4;
  });
  if (block == blocks_.end()) return nullptr;
  void* const pages = mremap(block->data(), block->size(), size, MREMAP_MAYMOVE);
  if (pages == MAP_FAILED) return nullptr;
  *block = {};
  std::rotate(block, block + 1, blocks_.end());
  return static_cast<uint8_t*>(std::memset(pages, 0, size));
}

}  // namespace tegula
