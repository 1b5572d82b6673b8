#pragma once

#include <map>

#include "backends/opencl/work.h"

namespace tegula::opencl {

/// By a layer's key: the name of the choice that `tegula tune` made for it.
using StoredChoices = std::map<uint64_t, std::string>;

/// Empty where there is no cache.
std::string choices_file(const DeviceInfo& device);

/// A line that cannot be read counts as absent.
StoredChoices read_choices(const DeviceInfo& device);

/// Gives the design's defaults.
Chooser default_chooser(const Limits& limits, Multiplication multiplication);

/// Gives what TEGULA_OPENCL_KERNELS names, or else what was stored, or else the default. The device
/// must outlive it.
Result<Chooser> chooser_for(const DeviceInfo& device, Multiplication multiplication);

}  // namespace tegula::opencl
