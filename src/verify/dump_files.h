#pragma once

#include "base/file_set.h"
#include "verify/capture.h"

// A folder with a file for each layer's output.
namespace tegula::verify {

/// Longer names are cut to this in the names of files.
inline constexpr size_t kLongestFileName = 100;

/// Only the letters and digits of a name, with `_` for each run of anything else.
std::string plain_name(std::string_view name);

/// For each value, its file's name without the ending, as in "007_block_1_relu". No two are alike.
std::vector<std::string> file_stems(const Capture& capture);

/// Also adds `inputs/input_<i>.npy`, and `layers.json`, which lists the files.
Status add_dump(const std::string& folder, const Capture& capture, std::span<const Tensor> inputs,
                FileSet& files);

}  // namespace tegula::verify
