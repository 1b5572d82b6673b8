#pragma once

#include <algorithm>

#include "backends/mcu/program.h"
#include "split/project.h"

namespace tegula::aot {

/// One shape group, planned for a processor and perhaps an NPU.
struct SplitModel {
  std::string name;  ///< The prefix of its symbols and source files.
  const ShapeGroup& group;
  BackendList backends;
  mcu::Program program;
  std::unique_ptr<NpuFirmware> npu;
  bool has_fast_arena = false;
  bool takes_weights = false;  ///< Its functions get the constants as an argument.

  const Graph& graph() const { return group.graph; }
  bool uses_npu() const { return std::ranges::any_of(program.actions, &mcu::Action::npu); }

  /// The prefix of its macros.
  std::string capitals() const {
    std::string text = name;
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
  }
};

}  // namespace tegula::aot
