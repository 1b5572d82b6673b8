#include "import/fourier.h"

#include <complex>

namespace tegula::importing {
namespace {

// The matrix of a complex transform then has 256 MiB.
constexpr int64_t kLongestTransform = 4096;

}  // namespace

Value Transform::matrix(const Value& like, int64_t count, int64_t parts) const {
  if (length < 1 || length > kLongestTransform)
    refuse("its length is {}, but must be from 1 to {}", length, kLongestTransform);
  if (!like.is_float() || (parts != 1 && parts != 2))
    refuse("its input must be floats, with 1 or 2 along the last axis");
  std::vector<std::complex<double>> roots;
  for (int64_t i = 0; i < length; ++i) {
    const auto root = std::polar(
        1.0, (is_inverse ? kTurn : -kTurn) * static_cast<double>(i) / static_cast<double>(length));
    // At a quarter turn one part is exactly 0.
    roots.push_back(4 * i % length != 0
                        ? root
                        : std::complex(std::round(root.real()), std::round(root.imag())));
  }
  return constant(like, {outputs() * output_parts(), count, parts}, [&](int64_t i) {
    const int64_t input = i / parts % count;
    const int64_t row = i / parts / count;
    std::complex<double> factor = roots[input * (row / output_parts()) % length];
    if (i % parts == 1) factor = {-factor.imag(), factor.real()};
    if (is_inverse) {
      const bool stands_for_two = is_one_sided && input > 0 && 2 * input < length;
      factor *= (stands_for_two ? 2 : 1) / static_cast<double>(length);
    }
    return row % output_parts() == 0 ? factor.real() : factor.imag();
  });
}

}  // namespace tegula::importing
