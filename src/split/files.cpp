#include "split/files.h"

#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/file_set.h"
#include "base/text.h"

namespace tegula::aot {
namespace {

namespace fs = std::filesystem;

// As the folder's manifest lists them.
std::set<std::string> written_earlier(const fs::path& folder) {
  const Bytes file = read_file(folder / kManifestName).value_or(Bytes());
  const auto manifest = nlohmann::json::parse(decode_text(file.span()), nullptr, false);
  std::set<std::string> names;
  if (!manifest.contains("build_version") || !manifest.contains("files")) return names;
  for (const nlohmann::json& name : manifest["files"]) {
    if (name.is_string()) names.insert(name.get<std::string>());
  }
  return names;
}

// The manifest is only a file, so what it lists is removed only if a split could have written it.
bool is_source_name(const std::string& name) {
  return (name.ends_with(".c") || name.ends_with(".h")) && !name.starts_with('/') &&
         name.find("..") == std::string::npos;
}

bool has_content(const fs::path& path, std::string_view content) {
  const Result<Bytes> file = read_file(path, std::ssize(content));
  return file && as_text(file->span()) == content;
}

}  // namespace

Status write_files(const Files& files, const std::string& folder) {
  const std::set<std::string> own = written_earlier(folder);
  std::error_code ignored;
  for (const auto& [name, content] : files) {
    const fs::path path = fs::path(folder) / name;
    if (name.ends_with(".mem") || name.ends_with(".bin") || own.contains(name) ||
        !fs::exists(path, ignored) || has_content(path, content)) {
      continue;
    }
    return fail("{} exists, and no earlier split wrote it; move it, or split into another folder",
                path.string());
  }
  FileSet set;
  // An earlier model's source would otherwise build with this model's blobs.
  for (const std::string& name : own) {
    if (!files.contains(name) && is_source_name(name)) set.remove(fs::path(folder) / name);
  }
  set.remove(fs::path(folder) / "actual_output.mem");
  for (const auto& [name, content] : files) TG_TRY(set.add_in(folder, name, as_bytes(content)));
  return set.publish();
}

}  // namespace tegula::aot
