#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "base/bytes.h"
#include "base/shape.h"

namespace tegula {

/// Calls `visit(T{})` with the C++ type of an element. A bool is a byte that holds 0 or 1.
template <typename Visit>
decltype(auto) with_element_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kUInt8:
    case DType::kBool:
      return visit(uint8_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kInt64:
      return visit(int64_t{});
    case DType::kFloat32:
      return visit(float{});
    case DType::kFloat16:
    case DType::kBfloat16:
    case DType::kFloat64:
    case DType::kUInt16:
    case DType::kUInt32:
    case DType::kUInt64:
      break;
  }
  std::abort();  // Inference lets no other type reach a kernel.
}

/// As a C++ cast, but defined for every value: a float saturates at int64, and NaN becomes 0.
template <typename To, typename From>
To cast_element(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr From kLimit = 0x1p62;
    if (std::isnan(value)) return 0;
    return static_cast<To>(static_cast<int64_t>(std::clamp(value, -kLimit, kLimit)));
  } else {
    return static_cast<To>(value);
  }
}

/// Element `index` of an array of that type, as a T.
template <typename T>
T load_element(const uint8_t* array, DType type, int64_t index) {
  return with_element_type(type, [&](auto zero) {
    return cast_element<T>(load_unaligned<decltype(zero)>(array + index * sizeof zero));
  });
}

template <typename T>
void store_element(uint8_t* array, DType type, int64_t index, T value) {
  with_element_type(type, [&](auto zero) {
    const auto element = cast_element<decltype(zero)>(type == DType::kBool ? T(value != 0) : value);
    std::memcpy(array + index * sizeof zero, &element, sizeof element);
  });
}

/// The value of an IEEE 754 half-precision number.
float from_half(uint16_t bits);
/// The nearest one, ties to even.
uint16_t to_half(float value);
float from_bfloat16(uint16_t bits);
uint16_t to_bfloat16(float value);

/// As `load_element`, for the types that only ports have too.
double load_number(const uint8_t* array, DType type, int64_t index);

}  // namespace tegula
