#include "base/elements.h"

#include <fp16.h>

namespace tegula {

float from_half(uint16_t bits) { return fp16_ieee_to_fp32_value(bits); }

uint16_t to_half(float value) { return fp16_ieee_from_fp32_value(value); }

float from_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

double load_number(const uint8_t* array, DType type, int64_t index) {
  if (!is_port_only(type)) return load_element<double>(array, type, index);
  uint64_t bits = 0;
  std::memcpy(&bits, array + index * size_of(type), size_of(type));
  if (type == DType::kFloat16) return from_half(bits);
  if (type == DType::kBfloat16) return from_bfloat16(bits);
  return type == DType::kFloat64 ? std::bit_cast<double>(bits) : static_cast<double>(bits);
}

}  // namespace tegula
