#pragma once

#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula {

/// What FlatBuffers can address, and so the largest model or package.
inline constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 1;

/// A copy, never a mapping, which would change or vanish when someone writes to the file.
Result<Bytes> read_file(const std::string& path, int64_t limit = kMaxFileBytes);

/// The file appears whole or not at all, and a failure leaves an earlier file as it was.
Status write_file(const std::string& path, ByteSpan content);

Status make_folder(const std::string& path);

}  // namespace tegula
