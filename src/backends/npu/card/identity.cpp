#include "backends/npu/card/identity.h"

#include "base/version.h"
#include "embedded/npu_registers.h"
#include "target/target_file.h"

namespace tegula::aot {
namespace {

constexpr size_t kNameBytes = 32;

void append_padded(std::vector<uint8_t>& blob, std::string_view text, size_t width) {
  const size_t end = blob.size() + width;
  for (const char letter : text.substr(0, width - 1)) blob.push_back(letter);
  blob.resize(end);
}

}  // namespace

std::vector<uint8_t> arch_build_of(const Target& target) {
  static_assert(TG_NPU_REG_ARCHITECTURE == 0 && int{TG_NPU_REG_BUILD} == TG_NPU_HASH_BYTES);
  std::vector<uint8_t> blob;
  append_bytes(blob, architecture_hash(target));
  blob.resize(TG_NPU_HASH_BYTES);
  append_padded(blob, build_version(), TG_NPU_BUILD_BYTES);
  append_padded(blob, target.name, kNameBytes);
  return blob;
}

}  // namespace tegula::aot
