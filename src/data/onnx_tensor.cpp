#include <map>

#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "data/formats.h"

namespace tegula::data {
namespace {

using Wire = protozero::pbf_wire_type;

// Of TensorProto in onnx.proto.
enum TensorField : uint32_t {
  kSizesField = 1,
  kTypeField = 2,
  kFloatsField = 4,
  kInt32sField = 5,
  kInt64sField = 7,
  kRawField = 9,
  kDoublesField = 10,
  kUInt64sField = 11,
};

struct TensorFields {
  Shape shape;
  int64_t type = 0;
  std::vector<uint8_t> bytes;
  Shape integers;  // Each holds one element, or the bits of a narrow float.
};

std::optional<DType> type_of_onnx_code(int64_t code) {
  static const std::map<int64_t, DType> types = {
      {1, DType::kFloat32},  {2, DType::kUInt8},    {3, DType::kInt8},    {4, DType::kUInt16},
      {5, DType::kInt16},    {6, DType::kInt32},    {7, DType::kInt64},   {9, DType::kBool},
      {10, DType::kFloat16}, {11, DType::kFloat64}, {12, DType::kUInt32}, {13, DType::kUInt64},
      {16, DType::kBfloat16}};
  const auto found = types.find(code);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// Repeated numbers come packed or one by one. Gives false for a field of the wrong kind.
bool read_integers(protozero::pbf_reader& message, Shape& list) {
  if (message.wire_type() == Wire::varint) {
    list.push_back(message.get_int64());
    return true;
  }
  if (message.wire_type() != Wire::length_delimited) return false;
  for (const int64_t value : message.get_packed_int64()) list.push_back(value);
  return true;
}

bool read_fixed(protozero::pbf_reader& message, std::vector<uint8_t>& bytes) {
  switch (message.wire_type()) {
    case Wire::fixed32:
      append_bytes(bytes, message.get_fixed32());
      return true;
    case Wire::fixed64:
      append_bytes(bytes, message.get_fixed64());
      return true;
    case Wire::length_delimited: {
      const protozero::data_view view = message.get_view();
      bytes.insert(bytes.end(), view.data(), view.data() + view.size());
      return true;
    }
    default:
      return false;
  }
}

bool read_tensor_field(protozero::pbf_reader& message, TensorFields& tensor) {
  switch (message.tag()) {
    case kSizesField:
      return read_integers(message, tensor.shape);
    case kTypeField:
      if (message.wire_type() != Wire::varint) return false;
      tensor.type = message.get_int64();
      return true;
    case kInt32sField:
    case kInt64sField:
    case kUInt64sField:
      return read_integers(message, tensor.integers);
    case kFloatsField:
    case kRawField:
    case kDoublesField:
      return read_fixed(message, tensor.bytes);
    default:
      message.skip();
      return true;
  }
}

std::optional<TensorFields> tensor_fields(ByteSpan file) {
  TensorFields tensor;
  try {
    for (protozero::pbf_reader message(as_text(file).data(), file.size()); message.next();) {
      if (!read_tensor_field(message, tensor)) return std::nullopt;
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  return tensor;
}

}  // namespace

Result<InputSource> read_onnx_tensor(const RandomAccessFile& file) {
  TG_ASSIGN(const Bytes content, file.whole());
  std::optional<TensorFields> tensor = tensor_fields(content.span());
  if (!tensor || tensor->type == 0) return fail("it is not an ONNX tensor, or is truncated");
  const std::optional<DType> type = type_of_onnx_code(tensor->type);
  if (!type) return fail("its elements, of ONNX's type {}, are not plain numbers", tensor->type);
  TG_TRY(check_possibly_empty_shape(tensor->shape));
  for (const int64_t value : tensor->integers) {
    for (int64_t byte = 0; byte < size_of(*type); ++byte)
      tensor->bytes.push_back(value >> 8 * byte);
  }
  const int64_t expected = element_count(tensor->shape) * size_of(*type);
  if (std::ssize(tensor->bytes) != expected) {
    return fail("it holds {} bytes of data, but {} {} needs {}", tensor->bytes.size(),
                to_string(tensor->shape), name_of(*type), expected);
  }
  // By way of a .npy file, which widens bfloat16.
  const Bytes npy(to_npy(*type, tensor->shape, tensor->bytes));
  TG_ASSIGN(const NpyHeader header, NpyHeader::parse(npy.span()));
  return InputSource{.array =
                         StoredArray::held(header, npy.share(npy.span().subspan(header.bytes)))};
}

}  // namespace tegula::data
