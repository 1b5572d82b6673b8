#pragma once

#include <optional>
#include <string>

namespace tegula::tflite {

/// The name of a built-in operator, such as "CONV_2D".
std::string operator_name(int code);

/// Nothing for a custom operator.
std::optional<int> operator_code(std::string_view name);

}  // namespace tegula::tflite
