#include "import/onnx/tensors.h"

#include <algorithm>

#include "base/elements.h"
#include "import/folding.h"

namespace tegula::onnx {
namespace {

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
    {"float64", 64, kInt64},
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

std::optional<Widened::From> encoding_of(int32_t code) {
  if (code == kHalfCode) return Widened::From::kFloat16;
  if (code == kBrainFloatCode) return Widened::From::kBfloat16;
  if (code == kInt4Code) return Widened::From::kInt4;
  return code == kUInt4Code ? std::optional(Widened::From::kUInt4) : std::nullopt;
}

// Of the types that no encoding covers.
double widened(int32_t code, const uint8_t* bytes, int64_t i) {
  if (code == kUInt32Code) return load_unaligned<uint32_t>(bytes + 4 * i);
  return code == kBoolCode ? bytes[i] : load_unaligned<uint16_t>(bytes + 2 * i);
}

void check_fits_int64(const Value& value) {
  if (value.assembler != nullptr)
    refuse("it computes in uint64, which is not supported; export the model with int64");
  if (std::ranges::any_of(exact_integers_of(value), [](int64_t x) { return x < 0; }))
    refuse("it has a uint64 of 2^63 or more, which is not supported");
}

Operand wrapped(const Operand& x, int32_t code) {
  if (code == kUInt64Code) check_fits_int64(x.stored());
  if (code != kUInt16Code && code != kUInt32Code) return x;
  return x.with(binary(Binary::Kind::kFloorModulo, x.stored(),
                       number(x.stored(), std::ldexp(1, supported(code).bits))));
}

Operand rounded(const Operand& x, int32_t code) {
  if ((code != kHalfCode && code != kBrainFloatCode) || x.stored().is_empty()) return x;
  const Operand plain = x.plain();
  return plain.with(
      unary(code == kHalfCode ? Unary::Kind::kRoundToFloat16 : Unary::Kind::kRoundToBfloat16,
            plain.stored()));
}

}  // namespace

std::string type_name(int32_t code) {
  if (code < 0 || code >= std::ssize(kTypes)) return fmt::format("element type {}", code);
  return std::string(kTypes[code].name);
}

Value wide_kind(int32_t code) {
  return code == kDoubleCode ? float64_kind() : kind(supported(code).wide);
}

int32_t plain_code(const Operand& operand) {
  const Value& stored = operand.stored();
  if (operand.is_real()) return kFloatCode;
  if (stored.is_float64) return kDoubleCode;
  const std::string_view name = name_of(stored.is_unsigned ? kUInt8 : stored.type);
  return static_cast<int32_t>(std::ranges::find(kTypes, name, &ElementType::name) - kTypes);
}

DType exact_type(int32_t code) {
  const ElementType& type = supported(code);
  if (type.name != name_of(type.wide)) {
    refuse("{} is not supported here; export the model with {}", type.name,
           code == kDoubleCode ? "float32" : name_of(type.wide));
  }
  return type.wide;
}

Operand cast_to(const Operand& x, int32_t code) {
  if (supported(code).bits < 8) exact_type(code);
  const Operand source = x.is_rounded() ? x : rounded(x, x.source_type());
  if (code == x.source_type()) return source.typed(code, true);
  const bool is_held_alike = plain_code(source) == plain_code(wide_kind(code));
  const Operand wide =
      is_held_alike ? source : source.plain().with(cast(source.plain().stored(), wide_kind(code)));
  return rounded(wrapped(wide, code), code).typed(code, true);
}

Operand inheriting(const Operand& result, const std::optional<Operand>& like) {
  if (result.source_type() != 0) return result;
  const int32_t own = plain_code(result);
  if (!like || like->source_type() == 0 || plain_code(*like) != own) return result.typed(own);
  return wrapped(result, like->source_type()).typed(like->source_type());
}

int64_t packed_bytes(int32_t code, const Shape& shape) {
  check_possibly_empty(shape);
  return (element_count(shape) * supported(code).bits + 7) / 8;
}

Value decode(int32_t code, const Shape& shape, const Constant& bytes) {
  if (const int64_t needed = packed_bytes(code, shape); std::ssize(bytes) != needed) {
    refuse("it holds {} bytes, but shape {} needs {}", bytes.size(), to_string(shape), needed);
  }
  Value value = empty(wide_kind(code), shape);
  // Any number of tensors can name the same part of a file, and each may need a copy.
  Budget::spend(value.bytes());
  if (value.is_empty()) return value;
  if (const std::optional<Widened::From> encoding = encoding_of(code)) {
    value.data = encoded(Widened{*encoding, value.elements()}, {bytes});
    return value;
  }
  if (value.bytes() == std::ssize(bytes) && code != kBoolCode) {
    value.data = bytes;
    if (code == kUInt64Code) check_fits_int64(value);
    return value;
  }
  std::vector<uint8_t> wide(value.bytes());
  for (int64_t i = 0, count = value.elements(); i < count; ++i) {
    store_element(wide.data(), value.type, i, widened(code, bytes.data(), i));
  }
  value.data = Bytes(std::move(wide));
  return value;
}

}  // namespace tegula::onnx
