#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace tegula::aot {

/// Contents by relative path.
using Files = std::map<std::string, std::string, std::less<>>;

inline constexpr std::string_view kManifestName = "manifest.json";

/// Blobs replace any files of their names. The others replace only what an earlier split wrote:
/// if something else is in the way, nothing is written. What is left of that split is removed.
Status write_files(const Files& files, const std::string& folder);

}  // namespace tegula::aot
