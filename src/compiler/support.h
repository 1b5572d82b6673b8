#pragma once

#include "package/package.h"

namespace tegula {

/// The mixes of types that support is stated for.
inline constexpr std::array<std::string_view, 6> kTypeMixes = {"int8",    "uint8",  "16x8",
                                                               "float32", "hybrid", "bool"};

struct OperatorSupport {
  std::string op;
  std::string remark;  ///< Set for an operator that leaves no work to a backend.
  std::array<BackendList, kTypeMixes.size()> backends;
};

/// Found by importing a small model of each operator, and putting it to each backend's check.
Result<std::vector<OperatorSupport>> operator_support(const NpuTarget& target);

}  // namespace tegula
