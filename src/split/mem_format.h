#pragma once

#include <string>

#include "base/bytes.h"
#include "split/files.h"

namespace tegula::aot {

/// The body of a C initialiser of 32-bit words, 32 to a line. The last word is padded with zeros.
std::string to_mem(ByteSpan bytes);

/// Adds `name`.bin and `name`.mem.
void add_blob(Files& files, const std::string& name, ByteSpan bytes);

/// Pads `blob` with zeros to a multiple of `alignment`, appends `part`, and gives its offset.
int64_t append_aligned(std::vector<uint8_t>& blob, ByteSpan part, int64_t alignment);

/// The parts in order, each padded with zeros to a whole word.
std::vector<uint8_t> in_whole_words(std::span<const Bytes> parts);

}  // namespace tegula::aot
