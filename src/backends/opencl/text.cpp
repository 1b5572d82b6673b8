#include "backends/opencl/text.h"

#include <algorithm>
#include <array>

#include "backends/plain/arithmetic.h"

namespace tegula::opencl {

std::string filled(std::string_view pattern, const Fields& fields) {
  std::string text;
  for (size_t sign = 0; (sign = pattern.find('$')) != std::string_view::npos;) {
    const size_t end = std::min(pattern.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", sign + 1),
                                pattern.size());
    const auto field =
        std::ranges::find(fields, pattern.substr(sign + 1, end - sign - 1), &Field::name);
    text += pattern.substr(0, field == fields.end() ? end : sign);
    if (field != fields.end()) text += filled(field->text, fields);
    pattern.remove_prefix(end);
  }
  return text += pattern;
}

Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string type_name(DType type, int lanes) {
  const auto scalar = [&]() -> std::string {
    switch (type) {
      case DType::kInt8:
        return "char";
      case DType::kUInt8:
      case DType::kBool:
        return "uchar";
      case DType::kInt16:
        return "short";
      case DType::kInt32:
        return "int";
      case DType::kInt64:
        return "long";
      case DType::kFloat32:
        return "float";
      case DType::kFloat16:
      case DType::kBfloat16:
      case DType::kFloat64:
      case DType::kUInt16:
      case DType::kUInt32:
      case DType::kUInt64:
        break;
    }
    return {};
  };
  return scalar() + (lanes == 1 ? "" : std::to_string(lanes));
}

std::string literal(float value) {
  return fmt::format("as_float({:#x}u)", std::bit_cast<uint32_t>(value));
}

std::string long_literal(int64_t value) {
  return fmt::format("as_long({:#x}UL)", static_cast<uint64_t>(value));
}

int lanes_in(int64_t count, int most) {
  return static_cast<int>(std::min<int64_t>(count & -count, most));
}

Fields vector_fields(int lanes) {
  return {{"LANES", lanes},
          {"FLOATS", type_name(DType::kFloat32, lanes)},
          {"INTS", type_name(DType::kInt32, lanes)},
          {"UINTS", "u$INTS"},
          {"LONGS", type_name(DType::kInt64, lanes)},
          {"LOAD", "LOAD$LANES"},
          {"STORE", "STORE$LANES"}};
}

Fields window_fields(const Window& window, const Shape& input, const Shape& output) {
  return {{"H", input[1]},          {"W", input[2]},           {"C", input[3]},
          {"OH", output[1]},        {"OW", output[2]},         {"OC", output[3]},
          {"KH", window.y.size},    {"KW", window.x.size},     {"SY", window.y.stride},
          {"SX", window.x.stride},  {"DY", window.y.dilation}, {"DX", window.x.dilation},
          {"TOP", window.y.before}, {"LEFT", window.x.before}};
}

std::string clamped(std::string value, Clamp clamp, DType type, int lanes) {
  const auto limit = [&](float real) {
    const int64_t whole = with_element_type(type, [&]<typename T>(T /*zero*/) -> int64_t {
      if constexpr (std::is_integral_v<T>) return plain::limit_in<T>(real);
      return 0;
    });
    return fmt::format("({})({})", type_name(type, lanes),
                       type == DType::kFloat32 ? literal(real) : long_literal(whole));
  };
  if (std::isfinite(clamp.low))
    value = fmt::format("({0} < {1} ? {1} : {0})", value, limit(clamp.low));
  if (std::isfinite(clamp.high))
    value = fmt::format("({0} > {1} ? {1} : {0})", value, limit(clamp.high));
  return value;
}

std::string offset_at(std::string_view index, const Shape& sizes, const Shape& steps) {
  std::string text = "0";
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1 || steps[axis] == 0) continue;
    const std::string position =
        fmt::format("(int)((uint)({}) / {}u % {}u)", index,
                    element_count(sizes, axis + 1, sizes.size()), sizes[axis]);
    // Many GPUs multiply 24 bits faster. It also hides from LLVM a reversal of bits that Oclgrind
    // lacks.
    const bool is_short = std::max(sizes[axis], std::abs(steps[axis])) < 1 << 23;
    text += is_short ? fmt::format(" + mul24({}, {})", position, steps[axis])
                     : fmt::format(" + {} * ({})", position, steps[axis]);
  }
  return "(" + text + ")";
}

}  // namespace tegula::opencl
