#pragma once

#include <filesystem>

#include "data/model_ports.h"

namespace tegula::data {

using Paths = std::vector<std::filesystem::path>;

/// The files in the folder and those below it, relative to it and sorted. Hidden files, which file
/// managers leave behind, are left out.
Result<Paths> files_in(const std::string& folder);

/// Whether that file of a folder is for the input. With several inputs, it must be called after the
/// input, lie in a folder that is, or be an archive.
bool belongs_to(const std::filesystem::path& file, const ModelPorts& ports, size_t input);

/// By its name.
bool is_table(const std::filesystem::path& file);

/// Moves to the result the files that hold no samples by their names, such as notes and labels.
/// The others are put in the order of the numbers in their names, so that 2 comes before 10.
Paths remove_other_files(Paths& files, const ModelPorts& ports);

}  // namespace tegula::data
