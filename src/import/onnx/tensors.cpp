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

// An int64 holds the bits of a uint64, whose upper half a cast must move.
Value cast_with_uint64(const Value& x, const Value& like) {
  using enum Binary::Kind;
  if (like.is_float()) {
    const Value real = cast(x, float64_kind());
    return cast(select(binary(kLess, x, number(x, 0)), real + number(real, 0x1p64), real), like);
  }
  const Value is_high = binary(kLessEqual, number(x, 0x1p63), x);
  return cast(select(is_high, x - number(x, 0x1p64), x), like);
}

Operand wrapped(const Operand& x, int32_t code) {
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
  if (type.name == name_of(type.wide)) return type.wide;
  for (const DType own : {kFloat16, kBfloat16, kFloat64, kUInt16, kUInt32, kUInt64}) {
    if (type.name == name_of(own)) return own;
  }
  refuse("{} is not supported here; export the model with {}", type.name, name_of(type.wide));
}

Operand from_port(const Value& value, int32_t code) {
  const Recode op{size_of(value.type) == 8 ? Recode::Kind::kBits : Recode::Kind::kValue};
  return Operand(is_port_only(value.type) ? apply(op, {value}, wide_kind(code)) : value)
      .typed(code, true);
}

Value to_port(const Operand& x, int32_t code) {
  const DType type = exact_type(code);
  const Recode op{size_of(type) == 8 ? Recode::Kind::kBits : Recode::Kind::kValue};
  if (is_port_only(type))
    return apply(op, {(x.source_type() == code ? x : cast_to(x, code)).value()}, kind(type));
  const Value own = x.value();
  return own.is_float64 ? cast(own, kind(kFloat32)) : own;
}

Operand below_sign_bit(const Operand& x) {
  return x.with(apply(Recode{Recode::Kind::kSmallUInt64}, {x.stored()}, x.stored()))
      .typed(kUInt64Code);
}

Operand cast_to(const Operand& x, int32_t code) {
  if (supported(code).bits < 8) exact_type(code);
  if (code == x.source_type()) return x;
  const Operand source = x.is_rounded() ? x : rounded(x, x.source_type());
  const bool is_held_alike = plain_code(source) == plain_code(wide_kind(code));
  if (is_held_alike) return rounded(wrapped(source, code), code).typed(code, true);
  const Value own = source.plain().stored();
  const Value like = wide_kind(code);
  const bool has_uint64 = (x.source_type() == kUInt64Code && like.is_float()) ||
                          (code == kUInt64Code && own.is_float());
  const Operand wide =
      source.plain().with(has_uint64 ? cast_with_uint64(own, like) : cast(own, like));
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
