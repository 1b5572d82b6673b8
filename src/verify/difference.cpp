#include "verify/difference.h"

#include "base/elements.h"

namespace tegula::verify {
namespace {

template <typename T>
double distance(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == std::isnan(b) ? 0 : INFINITY;
    return a == b ? 0 : std::abs(static_cast<double>(a) - b);
  } else {
    return static_cast<double>(static_cast<uint64_t>(std::max(a, b)) -
                               static_cast<uint64_t>(std::min(a, b)));
  }
}

template <typename T>
Difference compare(const Tensor& expected, const Tensor& actual, double tolerance) {
  const auto at = [](const Tensor& tensor, int64_t i) {
    return load_unaligned<T>(tensor.data.data() + i * sizeof(T));
  };
  const int64_t elements = expected.elements();
  double allowed = 0;
  if constexpr (std::is_floating_point_v<T>) {
    for (int64_t i = 0; i < elements; ++i) {
      const double magnitude = std::abs(at(expected, i));
      if (std::isfinite(magnitude)) allowed = std::max(allowed, tolerance * magnitude);
    }
  }
  Difference difference;
  int64_t worst = 0;
  for (int64_t i = 0; i < elements; ++i) {
    const double apart = distance(at(expected, i), at(actual, i));
    if (apart > allowed) ++difference.count;
    if (apart <= difference.largest) continue;
    difference.largest = apart;
    worst = i;
  }
  difference.index = index_of(worst, expected.shape);
  difference.expected = static_cast<double>(at(expected, worst));
  difference.actual = static_cast<double>(at(actual, worst));
  return difference;
}

Tensor in_float64(Tensor tensor) {
  std::vector<double> numbers(tensor.elements());
  for (int64_t i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = load_number(tensor.data.data(), tensor.type, i);
  tensor.type = DType::kFloat64;
  tensor.data = Bytes(std::move(numbers));
  return tensor;
}

}  // namespace

Shape index_of(int64_t offset, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    index[axis] = offset % shape[axis];
  }
  return index;
}

Difference difference_between(const Tensor& expected, const Tensor& actual, double tolerance) {
  if (std::memcmp(expected.data.data(), actual.data.data(), expected.data.size()) == 0) return {};
  if (is_port_only(expected.type)) {
    // Two roundings of nearly equal numbers may be a step of the type apart.
    const double step = expected.type == DType::kFloat16    ? 0x1p-10
                        : expected.type == DType::kBfloat16 ? 0x1p-7
                                                            : 0;
    return compare<double>(in_float64(expected), in_float64(actual),
                           is_floating(expected.type) ? tolerance + step : 0);
  }
  return with_element_type(expected.type, [&](auto zero) {
    return compare<decltype(zero)>(expected, actual, tolerance);
  });
}

}  // namespace tegula::verify
