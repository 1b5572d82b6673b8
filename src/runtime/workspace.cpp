#include "runtime/workspace.h"

#include "base/pages.h"

namespace tegula {

void grow(ZeroedBytes& memory, int64_t bytes, HostCharge& charge) {
  const int64_t before = memory.size();
  if (bytes <= before && memory.data() != nullptr) return;
  memory = ZeroedBytes(std::max(bytes, before + before / 2));
  charge.add(memory.size() - before);
}

void Workspace::reserve(int64_t bytes) {
  const uint8_t* const before = arena();
  grow(arena_, bytes, charge_);
  if (arena() != before) prefer_huge_pages(arena_);
}

}  // namespace tegula
