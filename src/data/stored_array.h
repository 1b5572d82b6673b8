#pragma once

#include <functional>

#include "io/npy.h"
#include "io/random_access.h"

namespace tegula::data {

/// Fills its argument with the next bytes of a stream, or fails.
using ByteReader = std::function<Status(std::span<uint8_t>)>;
ByteReader reader_of(RandomAccessFile file, int64_t offset);

/// An array whose elements stay in their file until they are needed.
struct StoredArray {
  NpyHeader header;
  std::function<Result<ByteReader>()> open;  ///< From the first element.

  static StoredArray held(NpyHeader header, Bytes elements);

  const Shape& shape() const { return header.shape; }
  /// As a .npy file.
  Result<Bytes> whole() const;
  /// Reads in row-major order. An array that is stored otherwise is then held in memory.
  Result<ByteReader> open_by_rows() const;
  /// The next elements, as a .npy file of that shape.
  Result<Bytes> read_part(const ByteReader& reader, const Shape& part) const;
};

}  // namespace tegula::data
