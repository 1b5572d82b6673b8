#pragma once

#include "base/bytes.h"
#include "io/layout.h"

namespace tegula {

/// What the start of a .npy file says.
struct NpyHeader {
  /// Enough of a file to hold any header that is accepted.
  static constexpr int64_t kMostBytes = 12 + 65'535;

  Shape shape;
  char kind = 'i';  ///< NumPy's letter: b, f, i or u.
  int width = 1;
  bool is_big_endian = false;
  bool is_fortran = false;
  int64_t bytes = 0;  ///< Where the data starts.

  /// The shape may be past a tensor's limit on elements, as that of a whole data set is.
  static Result<NpyHeader> parse(ByteSpan start);
  static NpyHeader of(DType type, Shape shape);

  int64_t data_bytes() const { return element_count(shape) * width; }
  /// The start of a file, to which the data is appended.
  std::vector<uint8_t> written() const;
};

/// A NumPy array whose elements can be read as numbers, whatever its order, width and endianness.
class NpyArray {
 public:
  static bool is_npy(ByteSpan file);
  static Result<NpyArray> parse(const Bytes& file);

  /// Over little-endian, row-major `data` of just the size that the type and shape need.
  NpyArray(Bytes data, DType type, Shape shape);

  const Shape& shape() const { return shape_; }
  int width() const { return width_; }
  bool is_float() const { return kind_ == 'f'; }
  std::string type_name() const;

  /// The elements in row-major order, if that is how the file has them and they have that type.
  std::optional<ByteSpan> bytes_if(DType type) const;

  /// A view of this array of rank 4, or of rank 3 with no batch axis, in the other layout.
  NpyArray in_other_layout(Layout from) const;

  /// A .npy file in row-major order.
  Bytes to_file() const;

  /// `index` is in row-major order.
  double at(int64_t index) const;
  uint64_t bits_at(int64_t index) const;

 private:
  NpyArray() = default;

  Bytes data_;
  Shape shape_;
  Shape strides_;  // In elements; empty for row-major order.
  char kind_ = 'i';
  int width_ = 1;
  bool big_endian_ = false;
};

/// For comparing shapes, since a saved array may have more or fewer axes of size 1.
Shape without_ones(Shape shape);

std::vector<uint8_t> to_npy(DType type, const Shape& shape, ByteSpan data);

}  // namespace tegula
