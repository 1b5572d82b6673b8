#pragma once

#include "io/input.h"
#include "io/npy.h"

namespace tegula {

Result<Input> input_from_array(const NpyArray& array, const InputSpec& spec,
                               const InputOptions& options);

/// A file with no header: the input's own bytes, or one byte per element if it has pixels.
Result<Input> input_from_raw(const Bytes& file, const InputSpec& spec, const InputOptions& options);

}  // namespace tegula
