#include "io/input_writer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/elements.h"
#include "embedded/rounding.h"

namespace tegula {
namespace {

// The largest clipping error allowed, relative to the values' root mean square.
constexpr double kMostClipping = 0.05;
constexpr double kLargestHalf = 65504;

uint64_t bits_in(DType type, double value) {
  if (type == DType::kFloat64) return std::bit_cast<uint64_t>(value);
  if (type == DType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == DType::kFloat16) return to_half(static_cast<float>(value));
  if (type == DType::kBfloat16) return to_bfloat16(static_cast<float>(value));
  return static_cast<uint64_t>(static_cast<int64_t>(value));
}

}  // namespace

InputWriter::InputWriter(InputSpec spec) : spec_(std::move(spec)) {
  if (is_float()) {
    highest_ = spec_.type == DType::kFloat16   ? kLargestHalf
               : spec_.type == DType::kFloat64 ? std::numeric_limits<double>::max()
                                               : std::numeric_limits<float>::max();
    lowest_ = -highest_;
  } else if (is_bool() || spec_.type == DType::kUInt8 || is_port_only(spec_.type)) {
    highest_ =
        is_bool() ? 1 : std::ldexp(1, std::min(static_cast<int>(8 * size_of(spec_.type)), 52)) - 1;
  } else {
    lowest_ = -std::ldexp(1, std::min(static_cast<int>(8 * size_of(spec_.type) - 1), 52));
    highest_ = -lowest_ - 1;
  }
  bytes_.reserve(element_count(spec_.shape) * size_of(spec_.type));
}

bool InputWriter::holds(double value) const {
  const bool is_within = value >= lowest_ && value <= highest_;
  return is_float() ? is_within || !std::isfinite(value) : is_within && value == std::floor(value);
}

void InputWriter::put_stored(double value) { put_bits(bits_in(spec_.type, value)); }

void InputWriter::put_bits(uint64_t bits) {
  for (int64_t left = size_of(spec_.type); left > 0; --left, bits >>= 8) {
    bytes_.push_back(static_cast<uint8_t>(bits));
  }
}

void InputWriter::put_real(double value) {
  const double excess = value - std::clamp(value, real_of(lowest_), real_of(highest_));
  squared_values_ += value * value;
  squared_excess_ += excess * excess;
  if (is_quantized()) {
    // Clamps one step beyond each limit, so that the code below still detects clipping.
    value = tg_quantize(static_cast<float>(value), spec_.scale, spec_.zero_point,
                        static_cast<int32_t>(lowest_) - 1, static_cast<int32_t>(highest_) + 1);
  } else if (!is_float()) {
    value = std::round(value);
  }
  if (value < lowest_ || value > highest_) ++clipped_;
  put_stored(std::clamp(value, lowest_, highest_));
}

std::string InputWriter::quantization() const {
  return fmt::format("quantized with scale {} and zero point {}", spec_.scale, spec_.zero_point);
}

double InputWriter::real_of(double stored) const {
  return is_quantized() ? (stored - spec_.zero_point) * spec_.scale : stored;
}

std::string InputWriter::clipping() const {
  const double percent =
      100 * static_cast<double>(clipped_) / static_cast<double>(element_count(spec_.shape));
  return fmt::format("{}% of its values are outside the input's range, {:.5g} to {:.5g}",
                     percent < 1 ? "under 1" : std::to_string(std::lround(percent)),
                     real_of(lowest_), real_of(highest_));
}

Status InputWriter::check_clipping(std::string_view advice) const {
  // An infinite value makes the share NaN, which fails too.
  if (clipped_ == 0 || std::sqrt(squared_excess_ / squared_values_) <= kMostClipping) return {};
  return fail("{}; {}, or pass " TG_OPTION("clip") " to cut them off", clipping(), advice);
}

Input InputWriter::build(std::vector<std::string> notes) && {
  if (clipped_ > 0) notes.push_back(clipping() + ", and are cut off there");
  return {std::move(bytes_), std::move(notes)};
}

}  // namespace tegula
