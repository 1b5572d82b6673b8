#pragma once

#include "package/package.h"

// The .tgl file.
namespace tegula {

/// What a package stores as the reason of a layer that is pinned away from the first backend.
inline constexpr std::string_view kPinnedReason = "it is pinned there";

inline constexpr uint32_t kPackageFormatVersion = 1;

struct PackageHeader {
  std::array<char, 8> magic = {'t', 'e', 'g', 'u', 'l', 'a', '\r', '\n'};
  uint32_t version = kPackageFormatVersion;
  uint32_t reserved = 0;
  uint64_t payload_bytes = 0;
  uint64_t checksum = 0;  ///< Of the payload.
};

bool is_package(ByteSpan file);

/// The same package always gives the same bytes.
Result<std::vector<uint8_t>> write_package(const Package& package);

/// The package shares its weights and programs with `file`.
Result<Package> read_package(const Bytes& file);

}  // namespace tegula
