#pragma once

#include "io/input.h"

namespace tegula {

/// The model's pixel convention, overridden by the options. The mean and deviation are overridden
/// together, and are empty if neither source gives them.
PixelConvention chosen_convention(const InputSpec& spec, const InputOptions& options);

/// Refuses a convention that is not known, or is for another number of channels.
Status check_convention(const PixelConvention& convention, int64_t channels);

/// Turns pixels that are already in the input's shape and layout into its values, in the channel
/// order and with the scaling of the chosen convention. Adds to `notes`.
Result<Input> input_from_pixels(ByteSpan pixels, const InputSpec& spec, const InputOptions& options,
                                std::vector<std::string> notes);

/// Decodes a picture, and fits it to the input's channels, size and layout first.
Result<Input> input_from_picture(ByteSpan file, const InputSpec& spec, const InputOptions& options);

}  // namespace tegula
