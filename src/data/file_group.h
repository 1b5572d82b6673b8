#pragma once

#include "data/folder.h"
#include "data/input_source.h"

namespace tegula::data {

/// A file for each of a model's inputs, in their order.
using FileGroup = std::vector<SampleFile>;

using Note = std::function<void(std::string_view)>;

/// Groups each input's first files, then the second ones, and so on. An input with only one file
/// has it in every group.
Result<std::vector<FileGroup>> in_groups(const std::vector<std::vector<SampleFile>>& by_input,
                                         const ModelPorts& ports);

/// The same for those files of a folder, which `belongs_to` gives to the inputs.
Result<std::vector<FileGroup>> groups_in(const std::string& folder, const Paths& files,
                                         const ModelPorts& ports);

/// The same for all that hold samples. The others are noted.
Result<std::vector<FileGroup>> groups_in(const std::string& folder, const ModelPorts& ports,
                                         const Note& note);

void note_left_out(const std::string& folder, const Paths& files, const Note& note);

}  // namespace tegula::data
