#include "split/mem_format.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"

namespace tegula::aot {
namespace {

constexpr size_t kWord = sizeof(uint32_t);
constexpr size_t kWordsPerLine = 32;

}  // namespace

std::string to_mem(ByteSpan bytes) {
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kWord) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(kWord, bytes.size() - at));
    if (at > 0) text += at % (kWord * kWordsPerLine) == 0 ? ",\n" : ",";
    text += "0x";
    for (int shift = 28; shift >= 0; shift -= 4) text += "0123456789abcdef"[word >> shift & 15];
  }
  return text;
}

void add_blob(Files& files, const std::string& name, ByteSpan bytes) {
  files[name + ".bin"] = as_text(bytes);
  files[name + ".mem"] = to_mem(bytes);
}

int64_t append_aligned(std::vector<uint8_t>& blob, ByteSpan part, int64_t alignment) {
  const int64_t offset = round_up(std::ssize(blob), alignment);
  blob.resize(offset + part.size());
  std::ranges::copy(part, blob.begin() + offset);
  return offset;
}

std::vector<uint8_t> in_whole_words(std::span<const Bytes> parts) {
  std::vector<uint8_t> blob;
  for (const Bytes& part : parts) append_aligned(blob, part.span(), kWord);
  append_aligned(blob, {}, kWord);
  return blob;
}

}  // namespace tegula::aot
