#include "import/onnx/tensors.h"

#include <algorithm>
#include <filesystem>

#include "base/elements.h"
#include "base/file.h"
#include "base/text.h"

namespace tegula::onnx {
namespace {

namespace fs = std::filesystem;
using enum DType;

struct ElementType {
  std::string_view name;
  int bits = 0;  // 0 where no type holds it.
  DType wide = kFloat32;
};

constexpr ElementType kTypes[] = {
    {"a sequence, a map or an optional value"},
    {"float32", 32},
    {"uint8", 8, kUInt8},
    {"int8", 8, kInt8},
    {"uint16", 16, kInt32},
    {"int16", 16, kInt16},
    {"int32", 32, kInt32},
    {"int64", 64, kInt64},
    {"string"},
    {"bool", 8, kBool},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32, kInt64},
    {"uint64", 64, kInt64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", 16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4", 4, kUInt8},
    {"int4", 4, kInt8},
};

const ElementType& supported(int32_t code) {
  if (code < 0 || code >= std::ssize(kTypes) || kTypes[code].bits == 0) {
    refuse("{} is not supported", type_name(code));
  }
  return kTypes[code];
}

double widened(int32_t code, const uint8_t* bytes, int64_t i) {
  if (code == kUInt4Code || code == kInt4Code) {
    const int nibble = bytes[i / 2] >> (i % 2 * 4) & 15;
    return code == kInt4Code && nibble >= 8 ? nibble - 16 : nibble;
  }
  if (code == kDoubleCode) return load_unaligned<double>(bytes + 8 * i);
  if (code == kUInt32Code) return load_unaligned<uint32_t>(bytes + 4 * i);
  if (code == kBoolCode) return bytes[i];
  const auto bits = load_unaligned<uint16_t>(bytes + 2 * i);
  if (code == kUInt16Code) return bits;
  return code == kHalfCode ? from_half(bits) : std::bit_cast<float>(uint32_t{bits} << 16);
}

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

std::string type_name(int32_t code) {
  if (code < 0 || code >= std::ssize(kTypes)) return fmt::format("element type {}", code);
  return std::string(kTypes[code].name);
}

DType wide_type(int32_t code) { return supported(code).wide; }

DType exact_type(int32_t code) {
  const ElementType& type = supported(code);
  if (type.name != name_of(type.wide)) {
    refuse("{} is not supported here; export the model with {}", type.name, name_of(type.wide));
  }
  return type.wide;
}

int64_t packed_bytes(int32_t code, const Shape& shape) {
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  must(check_shape(filled));
  return (element_count(shape) * supported(code).bits + 7) / 8;
}

Value decode(int32_t code, const Shape& shape, const Bytes& bytes) {
  if (const int64_t needed = packed_bytes(code, shape); std::ssize(bytes) != needed) {
    refuse("it holds {} bytes, but shape {} needs {}", bytes.size(), to_string(shape), needed);
  }
  Value value = empty(kind(wide_type(code)), shape);
  if (value.bytes() == std::ssize(bytes) && supported(code).bits >= 8 && code != kBoolCode) {
    value.data = bytes.share(bytes.span(), size_of(value.type));
    return value;
  }
  std::vector<uint8_t> wide(value.bytes());
  for (int64_t i = 0, count = value.elements(); i < count; ++i) {
    store_element(wide.data(), value.type, i, widened(code, bytes.data(), i));
  }
  value.data = Bytes(std::move(wide));
  return value;
}

// A download cache links the model and its weights into one folder from another, so a link may also
// lead to where the model itself really is.
Bytes SideFiles::open(const std::string& location) const {
  const std::string shown = printable(location);
  if (model_path_.empty()) {
    refuse("its weights are in the file '{}'; load the model by its path", shown);
  }
  std::error_code error;
  const fs::path model = fs::absolute(model_path_, error);
  const fs::path folder = fs::canonical(model.parent_path(), error);
  const fs::path path = (folder / location).lexically_normal();
  const fs::path real = fs::weakly_canonical(path, error);
  if (location.find('\0') != std::string::npos || fs::path(location).is_absolute() ||
      !lies_within(path, folder) ||
      !(lies_within(real, folder) ||
        (fs::is_symlink(model, error) &&
         real.parent_path() == fs::canonical(model, error).parent_path()))) {
    refuse("its weights are in '{}', which is outside the model's folder", shown);
  }
  if (!fs::is_regular_file(real, error)) {
    refuse("its weights file '{}' is missing; put it beside the model", shown);
  }
  return must(map_file(real));
}

Bytes SideFiles::part(const std::string& location, uint64_t offset,
                      std::optional<uint64_t> length) {
  if (!opened_.contains(location)) opened_.emplace(location, open(location));
  const Bytes& file = opened_.at(location);
  if (as_text(file.span()).starts_with("version https://git-lfs")) {
    refuse("its weights file '{}' is a Git LFS pointer; run git lfs pull", printable(location));
  }
  if (offset > file.size() || length.value_or(0) > file.size() - offset) {
    refuse(
        "its weights file '{}' is too short: it has {} bytes, and {} are needed at offset {}; "
        "copy or download it again",
        printable(location), with_commas(file.size()), with_commas(length.value_or(0)),
        with_commas(offset));
  }
  return file.share(file.span().subspan(offset, length.value_or(file.size() - offset)));
}

}  // namespace tegula::onnx
