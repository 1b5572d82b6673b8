#include "backends/opencl/text.h"

#include <algorithm>
#include <array>
#include <bit>

namespace tegula::opencl {

const char* type_name(DType type) {
  using enum DType;
  switch (type) {
    case kInt8:
      return "char";
    case kUInt8:
    case kBool:
      return "uchar";
    case kInt16:
      return "short";
    case kInt32:
      return "int";
    case kInt64:
      return "long";
    case kFloat32:
      return "float";
    case kFloat16:
    case kBfloat16:
    case kUInt16:
      return "ushort";
    case kUInt32:
      return "uint";
    case kFloat64:
    case kUInt64:
      return "ulong";
  }
  return "";
}

const char* type_of_bytes(int64_t bytes) {
  constexpr std::array kTypes = {"uchar", "ushort", "uint", "ulong", "uint4"};
  return kTypes[std::countr_zero(static_cast<uint64_t>(bytes))];
}

std::string filled(std::string_view pattern, const Fields& fields) {
  std::string text;
  for (size_t sign = 0; (sign = pattern.find('$')) != std::string_view::npos;) {
    const size_t end = std::min(pattern.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", sign + 1),
                                pattern.size());
    const std::string_view name = pattern.substr(sign + 1, end - sign - 1);
    const auto field =
        std::ranges::find(fields, name == "N" ? "LANES" : name,
                          [](const Field& own) -> std::string_view { return own.name; });
    text += pattern.substr(0, field == fields.end() ? end : sign);
    pattern.remove_prefix(end);
    if (field == fields.end()) continue;
    if (const auto* number = std::get_if<int64_t>(&field->value); number == nullptr) {
      text += filled(std::get<const char*>(field->value), fields);
    } else if (name != "N" || *number != 1) {
      text += std::to_string(*number);
    }
  }
  return text += pattern;
}

int lanes_in(int64_t count, int most) {
  const int64_t lanes = std::min<int64_t>(count & -count, most);
  return lanes == 2 ? 1 : static_cast<int>(lanes);
}

}  // namespace tegula::opencl
