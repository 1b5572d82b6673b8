#pragma once

#include "package/package.h"
#include "weights/constant_pool.h"

// The .tgl file.
namespace tegula {

inline constexpr uint32_t kPackageFormatVersion = 2;

struct PackageHeader {
  std::array<char, 8> magic = {'t', 'e', 'g', 'u', 'l', 'a', '\r', '\n'};
  uint32_t version = kPackageFormatVersion;
  uint32_t reserved = 0;
  uint64_t payload_bytes = 0;
  uint64_t checksum = 0;  ///< Of the payload.
};

/// The payload starts with the size of the weights section. The section itself starts here in the
/// file, each of its parts on a multiple of this, and the tables follow it.
inline constexpr size_t kWeightsAlignment = 64;

bool is_package(ByteSpan file);

/// The same package always gives the same bytes.
Result<std::vector<uint8_t>> write_package(const Package& package);

/// The package shares its weights and programs with `file`. With a pool that has adopted the file,
/// weights leave it as they are packed, so that it cannot be read again.
Result<Package> read_package(const Bytes& file, ConstantPool* pool = nullptr);

/// A source model or a package, each within its own limit.
Result<Bytes> read_model_file(const std::string& path);

}  // namespace tegula
