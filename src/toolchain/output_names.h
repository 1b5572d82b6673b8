#pragma once

#include <filesystem>

#include "toolchain/options.h"

// Checks on where a command is told to write, made before it does any work.
namespace tegula::toolchain {

enum class OutputKind : uint8_t { kPackage, kPage, kTrace, kTable, kModel };

/// Refuses a name that claims another format, a file that the command reads, and an existing file
/// of another kind, which may be the model's weights.
Status check_output_file(std::string_view option, const std::string& path, OutputKind kind,
                         const Options& options);

/// Refuses to make a folder under the name of a file, such as `result.npy`.
Status check_output_folder(std::string_view option, const std::string& path);

/// For each input file, a relative folder of its own for its outputs, with a slash at the end: its
/// path from the folder that has them all, without the extension where that leaves them different.
std::vector<std::string> folders_named_after(std::span<const std::string> files);

/// In upper or lower case. The extensions have their dots, and spaces between them.
bool ends_in_one_of(const std::filesystem::path& path, std::string_view extensions);

/// Absolute, and with the links followed that lead to something.
std::filesystem::path resolved_path(const std::string& path);

}  // namespace tegula::toolchain
