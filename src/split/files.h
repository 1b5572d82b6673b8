#pragma once

#include <map>
#include <string>

#include "base/result.h"

namespace tegula::aot {

/// Contents by relative path.
using Files = std::map<std::string, std::string, std::less<>>;

inline constexpr std::string_view kManifestName = "manifest.json";

/// Replaces or removes only what an earlier split wrote and nobody has changed. If anything else is
/// in the way, nothing is written. Gives the manifest as written, with the hashes that the next
/// split will go by.
Result<std::string> write_files(const Files& files, const std::string& folder);

}  // namespace tegula::aot
