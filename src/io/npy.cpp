#include "io/npy.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/arithmetic.h"
#include "base/elements.h"
#include "base/text.h"

namespace tegula {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = NpyHeader::kMostBytes - 12;

// The widths in bytes, one digit each, that are allowed for a NumPy kind letter.
std::string_view widths_of(char kind) {
  if (kind == 'i' || kind == 'u') return "1248";
  if (kind == 'f') return "248";
  return kind == 'b' ? "1" : "";
}

// What follows `'key':` in the header's dictionary, up to the end.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  const size_t colon = header.find(':', at);
  const size_t value =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  return value == std::string_view::npos ? "" : header.substr(value);
}

// The format has no bfloat16.
Bytes as_float32(ByteSpan bfloat16s) {
  std::vector<float> values;
  for (size_t at = 0; at < bfloat16s.size(); at += 2)
    values.push_back(from_bfloat16(load_unaligned<uint16_t>(&bfloat16s[at])));
  return Bytes(std::move(values));
}

Result<Shape> parse_shape(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos)
    return fail("its header has no shape");
  Shape shape;
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < end;) {
    const auto [next, error] = std::from_chars(&text[at], &text[end], shape.emplace_back());
    if (error != std::errc()) return fail("its header has a malformed shape");
    at = next - text.data();
  }
  // Only the first axis, along which samples are stacked, may take it past the limit.
  const bool is_long = !shape.empty() && shape[0] > 1 && shape[0] <= kMaxElements;
  Shape one = shape;
  if (is_long) one[0] = 1;
  if (!check_possibly_empty_shape(one) || element_count(one) > kMaxElements / 8)
    TG_TRY(check_possibly_empty_shape(shape));
  return shape;
}

}  // namespace

NpyArray::NpyArray(Bytes data, DType type, Shape shape)
    : data_(std::move(data)), shape_(std::move(shape)) {
  if (type == DType::kBfloat16) {
    data_ = as_float32(data_.span());
    type = DType::kFloat32;
  }
  kind_ = name_of(type)[0];
  width_ = static_cast<int>(size_of(type));
}

Result<NpyHeader> NpyHeader::parse(ByteSpan start) {
  if (!NpyArray::is_npy(start) || start.size() < 12)
    return fail("it is not a .npy file, or is truncated");
  const int version = start[6];
  if (version < 1 || version > 3)
    return fail("its .npy format has version {}, not 1 to 3", version);
  const bool is_version_1 = version == 1;
  const size_t prefix = is_version_1 ? 10 : 12;
  const size_t length =
      is_version_1 ? load_unaligned<uint16_t>(&start[8]) : load_unaligned<uint32_t>(&start[8]);
  if (length > kMaxHeaderBytes) {
    return fail("its header is past the limit of {} bytes", kMaxHeaderBytes);
  }
  if (length > start.size() - prefix) return fail("it is truncated inside its header");
  const std::string_view text = as_text(start.subspan(prefix, length));

  const std::string_view type = after_key(text, "descr").substr(0, 5);
  if (type.find('O') == 2) {
    return fail("it is an array of Python objects, not plain numbers; save one array of numbers");
  }
  if (type.size() < 5 || type[4] != type[0] ||
      widths_of(type[2]).find(type[3]) == std::string_view::npos) {
    return fail("its elements are not plain numbers; save an array of integers or floats");
  }
  TG_ASSIGN(Shape shape, parse_shape(after_key(text, "shape")));
  return NpyHeader{.shape = std::move(shape),
                   .kind = type[2],
                   .width = type[3] - '0',
                   .is_big_endian = type[1] == '>',
                   .is_fortran = after_key(text, "fortran_order").starts_with("True"),
                   .bytes = static_cast<int64_t>(prefix + length)};
}

NpyHeader NpyHeader::of(DType type, Shape shape) {
  return {std::move(shape), name_of(type)[0], static_cast<int>(size_of(type))};
}

std::vector<uint8_t> NpyHeader::written() const {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{}, ", size);
  const char order = is_big_endian ? '>' : '<';
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}), }}",
                  width == 1 ? '|' : order, kind, width, is_fortran ? "True" : "False",
                  sizes.substr(0, sizes.size() - std::min<size_t>(shape.size(), 2)));
  constexpr int64_t kPrefixBytes = 10;
  text.resize(round_up(kPrefixBytes + std::ssize(text) + 1, 64) - kPrefixBytes, ' ');
  text.back() = '\n';

  std::vector<uint8_t> file(kMagic.begin(), kMagic.end());
  append_bytes(file, uint16_t{1});  // Version 1.0.
  append_bytes(file, static_cast<uint16_t>(text.size()));
  file.insert(file.end(), text.begin(), text.end());
  return file;
}

bool NpyArray::is_npy(ByteSpan file) { return as_text(file).starts_with(kMagic); }

Result<NpyArray> NpyArray::parse(const Bytes& file) {
  TG_ASSIGN(const NpyHeader header, NpyHeader::parse(file.span()));
  TG_TRY(check_possibly_empty_shape(header.shape));
  NpyArray array;
  array.shape_ = header.shape;
  array.kind_ = header.kind;
  array.width_ = header.width;
  array.big_endian_ = header.is_big_endian;
  for (size_t axis = 0; header.is_fortran && axis < array.shape_.size(); ++axis) {
    array.strides_.push_back(element_count(array.shape_, 0, axis));
  }
  array.data_ = file.share(file.span().subspan(header.bytes));
  if (static_cast<int64_t>(array.data_.size()) != header.data_bytes()) {
    return fail("it has {} bytes of data, but {} {} needs {}", array.data_.size(),
                to_string(array.shape_), array.type_name(), header.data_bytes());
  }
  return array;
}

Bytes NpyArray::to_file() const {
  std::vector<uint8_t> file = NpyHeader{shape_, kind_, width_}.written();
  const size_t start = file.size();
  const int64_t count = element_count(shape_);
  file.resize(start + count * width_);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = bits_at(i);
    std::memcpy(&file[start + i * width_], &bits, width_);
  }
  return Bytes(std::move(file));
}

std::string NpyArray::type_name() const {
  if (kind_ == 'b') return "bool";
  return fmt::format("{}{}{}", kind_ == 'u' ? "u" : "", is_float() ? "float" : "int", 8 * width_);
}

std::optional<ByteSpan> NpyArray::bytes_if(DType type) const {
  if (type_name() != name_of(type) || !strides_.empty() || big_endian_) return std::nullopt;
  return data_.span();
}

NpyArray NpyArray::in_other_layout(Layout from) const {
  NpyArray view = *this;
  if (strides_.empty()) view.strides_ = strides_of(shape_);
  for (Shape* axes : {&view.shape_, &view.strides_}) {
    *axes = tegula::in_other_layout(axes->size() == 3 ? with_leading_one(*axes) : *axes, from);
  }
  return view;
}

uint64_t NpyArray::bits_at(int64_t index) const {
  int64_t offset = strides_.empty() ? index : 0;
  for (size_t axis = strides_.size(); axis-- > 0; index /= shape_[axis]) {
    offset += index % shape_[axis] * strides_[axis];
  }
  std::array<uint8_t, 8> bytes{};
  std::copy_n(data_.data() + offset * width_, width_, bytes.begin());
  if (big_endian_) std::reverse(bytes.begin(), bytes.begin() + width_);
  return std::bit_cast<uint64_t>(bytes);
}

double NpyArray::at(int64_t index) const {
  const uint64_t bits = bits_at(index);
  if (is_float()) {
    if (width_ == 2) return from_half(bits);
    return width_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                       : std::bit_cast<double>(bits);
  }
  const int spare = 64 - 8 * width_;
  return kind_ == 'i' ? static_cast<double>(static_cast<int64_t>(bits << spare) >> spare)
                      : static_cast<double>(bits);
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

std::vector<uint8_t> to_npy(DType type, const Shape& shape, ByteSpan data) {
  if (type == DType::kBfloat16) return to_npy(DType::kFloat32, shape, as_float32(data).span());
  std::vector<uint8_t> file = NpyHeader::of(type, shape).written();
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

}  // namespace tegula
