#pragma once

#include "data/stored_array.h"

namespace tegula::data {

/// A file inside a zip archive.
struct ZipEntry {
  std::string name;
  int64_t size = 0;  ///< Once unpacked.
  /// The reader fails at the last byte if the checksum is wrong.
  std::function<Result<ByteReader>()> open;

  /// Up to `count` bytes.
  Result<Bytes> start(int64_t count) const;
};

bool starts_as_zip(std::string_view start);

/// The archive may follow other data, as the one in a TFLite model does.
Result<std::vector<ZipEntry>> zip_entries(const RandomAccessFile& file);

}  // namespace tegula::data
