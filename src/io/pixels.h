#pragma once

#include "io/input.h"

namespace tegula {

/// Turns pixels that are already in the input's shape and layout into its values, in the channel
/// order and with the normalization that the options ask for. Adds to `notes`.
Result<Input> input_from_pixels(ByteSpan pixels, const InputSpec& spec, const InputOptions& options,
                                std::vector<std::string> notes);

/// Decodes a picture, and fits it to the input's channels, size and layout first.
Result<Input> input_from_picture(ByteSpan file, const InputSpec& spec, const InputOptions& options);

}  // namespace tegula
