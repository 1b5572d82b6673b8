#pragma once

#include "split/device_image.h"
#include "target/target.h"

namespace tegula::aot {

/// One shape group, planned for a processor and perhaps an NPU.
struct SplitModel {
  std::string name;  ///< The prefix of its symbols and source files.
  const ShapeGroup& group;
  std::vector<Backend> backends;
  Target target;
  mcu::Program program;
  DeviceImage image;

  const Graph& graph() const { return group.graph; }
  bool uses_npu() const { return !image.jobs.empty(); }

  /// The prefix of its macros.
  std::string capitals() const {
    std::string text = name;
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
  }
};

}  // namespace tegula::aot
