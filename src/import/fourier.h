#pragma once

// A Fourier transform is a product with its matrix, which every backend can run, and which is quick
// at the lengths that audio frames have.

#include <numbers>

#include "import/value.h"

namespace tegula::importing {

inline constexpr double kTurn = 2 * std::numbers::pi;

struct Transform {
  int64_t length = 1;
  bool is_inverse = false;
  bool is_one_sided = false;  ///< The spectrum lacks the half that mirrors the other.

  int64_t bins() const { return is_one_sided ? length / 2 + 1 : length; }
  int64_t inputs() const { return is_inverse ? bins() : length; }
  int64_t outputs() const { return is_inverse ? length : bins(); }
  int64_t output_parts() const { return is_inverse && is_one_sided ? 1 : 2; }

  /// [outputs * their parts, `count` inputs, their parts], where a number's parts are its real and
  /// perhaps its imaginary one.
  Value matrix(const Value& like, int64_t count, int64_t parts) const;
};

}  // namespace tegula::importing
