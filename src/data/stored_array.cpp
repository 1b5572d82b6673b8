#include "data/stored_array.h"

namespace tegula::data {
namespace {

Result<Bytes> read_as_npy(const NpyHeader& header, const ByteReader& reader) {
  if (header.data_bytes() > kMaxFileBytes) {
    return fail("its array of {} is past the limit of {} bytes", to_string(header.shape),
                kMaxFileBytes);
  }
  std::vector<uint8_t> file = header.written();
  const size_t start = file.size();
  file.resize(start + header.data_bytes());
  TG_TRY(reader(std::span(file).subspan(start)));
  return Bytes(std::move(file));
}

}  // namespace

ByteReader reader_of(RandomAccessFile file, int64_t offset) {
  const auto cursor = std::make_shared<FileCursor>(FileCursor{std::move(file), offset});
  return [cursor](std::span<uint8_t> to) -> Status {
    if (cursor->read(to.data(), std::ssize(to)) == std::ssize(to)) return {};
    return fail("it cannot be read to its end");
  };
}

StoredArray StoredArray::held(NpyHeader header, Bytes elements) {
  return {std::move(header),
          [file = RandomAccessFile(std::move(elements))] { return reader_of(file, 0); }};
}

Result<Bytes> StoredArray::whole() const {
  TG_ASSIGN(const ByteReader reader, open());
  return read_as_npy(header, reader);
}

Result<ByteReader> StoredArray::open_by_rows() const {
  if (!header.is_fortran) return open();
  TG_ASSIGN(const NpyArray array, whole().and_then(NpyArray::parse));
  const Bytes file = array.to_file();
  return reader_of(RandomAccessFile(file), std::ssize(file) - header.data_bytes());
}

Result<Bytes> StoredArray::read_part(const ByteReader& reader, const Shape& part) const {
  // Putting the elements in rows has made them little-endian too.
  return read_as_npy({part, header.kind, header.width, header.is_big_endian && !header.is_fortran},
                     reader);
}

}  // namespace tegula::data
