#pragma once

#include "io/input.h"

namespace tegula {

/// Builds an input's bytes from numbers, element by element, and counts those that it clips.
class InputWriter {
 public:
  explicit InputWriter(InputSpec spec);

  bool is_float() const { return is_floating(spec_.type); }
  bool is_bool() const { return spec_.type == DType::kBool; }
  bool is_quantized() const { return !is_float() && size_of(spec_.type) <= 2 && spec_.scale > 0; }

  /// The limits of an integer type. For int64, the range that a double holds exactly.
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }

  /// Whether the type can represent this value; a float type may round it.
  bool holds(double value) const;

  /// An element as it is stored, which the type must hold.
  void put_stored(double value);
  void put_bits(uint64_t bits);
  /// A real number that is not NaN: quantized or rounded, and clipped.
  void put_real(double value);

  /// As in "quantized with scale 0.5 and zero point 1".
  std::string quantization() const;

  /// Fails with `advice` if clipping changed the values by more than rounding and outliers do.
  Status check_clipping(std::string_view advice) const;

  /// With a note if any value was clipped.
  Input build(std::vector<std::string> notes) &&;

 private:
  double real_of(double stored) const;
  std::string clipping() const;

  InputSpec spec_;
  double lowest_ = 0;
  double highest_ = 0;
  int64_t clipped_ = 0;
  double squared_values_ = 0;
  double squared_excess_ = 0;
  std::vector<uint8_t> bytes_;
};

}  // namespace tegula
