#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula {

/// What FlatBuffers and Protocol Buffers can address, and so the largest source model. Files of
/// weights and packages may be as large as the machine's memory.
inline constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 1;

int64_t machine_memory_bytes();

/// A copy, never a mapping, which would change or vanish when someone writes to the file.
Result<Bytes> read_file(const std::string& path, int64_t limit = kMaxFileBytes);

/// The file appears whole or not at all, and a failure leaves an earlier file as it was.
Status write_file(const std::string& path, ByteSpan content);

Status make_folder(const std::string& path);

}  // namespace tegula
