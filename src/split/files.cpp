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

using Manifest = nlohmann::ordered_json;

constexpr const char* kHashesKey = "hashes";
// The manifest's own are four levels deep. Copying or printing JSON recurses.
constexpr int kDeepestManifest = 16;

std::string hash_of(std::string_view content) {
  return fmt::format("{:016x}", hash_bytes(as_bytes(content)));
}

std::string text_of(const Manifest& manifest) { return manifest.dump(2) + "\n"; }

// The manifest is only a file, so the names in it are not trusted to stay in the folder.
bool stays_inside(const std::string& name) {
  return !name.empty() && !name.starts_with('/') && name.find("..") == std::string::npos;
}

// A folder, and what its manifest says that the last split left there.
class EarlierSplit {
 public:
  explicit EarlierSplit(fs::path folder) : folder_(std::move(folder)) {
    bool is_too_deep = false;
    const auto is_shallow = [&](int depth, Manifest::parse_event_t /*event*/, Manifest& /*value*/) {
      is_too_deep |= depth > kDeepestManifest;
      return !is_too_deep;
    };
    const Bytes file = bytes_of(std::string(kManifestName)).value_or(Bytes());
    Manifest manifest = Manifest::parse(decode_text(file.span()), is_shallow, false);
    if (is_too_deep || !manifest.contains("build_version") || !manifest.contains("files")) return;
    has_hashes_ = manifest.contains(kHashesKey);
    if (has_hashes_) {
      for (const Manifest& entry : manifest[kHashesKey]) remember(entry);
    } else {
      for (const Manifest& name : manifest["files"]) remember({{"file", name}, {"hash", ""}});
    }
    manifest.erase(kHashesKey);
    manifest_ = text_of(manifest);
  }

  // Each file that it wrote. Without hashes, nothing shows whether one has been changed since.
  const std::map<std::string, std::string>& hashes() const { return hashes_; }
  bool has_hashes() const { return has_hashes_; }

  // A pipe or a terminal holds nothing that could be lost. A broken link does.
  bool is_taken(const std::string& name) const {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(folder_ / name, ignored);
    return fs::exists(status) && !fs::is_fifo(status) && !fs::is_character_file(status);
  }

  bool holds(const std::string& name, std::string_view content) const {
    return content_of(name) == content;
  }

  // A split makes no links, so one is the user's, and so is the file behind it.
  bool is_unchanged(const std::string& name) const {
    std::error_code ignored;
    const auto recorded = hashes_.find(name);
    if (recorded == hashes_.end() || fs::is_symlink(folder_ / name, ignored)) return false;
    const std::optional<std::string> content = content_of(name);
    return content && hash_of(*content) == recorded->second;
  }

  std::string describe_conflict(const std::string& name) const {
    const char* why = !hashes_.contains(name) ? "no earlier split wrote it"
                      : has_hashes_           ? "it has been changed since it was written"
                                    : "the manifest has no hash to show that it is unchanged";
    return fmt::format("\n  {}: {}", printable((folder_ / name).string()), why);
  }

 private:
  void remember(const Manifest& entry) {
    if (!entry.contains("file") || !entry.contains("hash")) return;
    if (entry["file"].is_string() && entry["hash"].is_string() && stays_inside(entry["file"])) {
      hashes_.emplace(entry["file"], entry["hash"]);
    }
  }

  std::optional<Bytes> bytes_of(const std::string& name) const {
    std::error_code ignored;
    if (!fs::is_regular_file(folder_ / name, ignored)) return std::nullopt;
    const Result<Bytes> file = read_file(folder_ / name);
    return file ? std::optional(*file) : std::nullopt;
  }

  // The manifest cannot hold a hash of its own bytes, so it counts by its other keys.
  std::optional<std::string> content_of(const std::string& name) const {
    if (name == kManifestName) return manifest_;
    const std::optional<Bytes> file = bytes_of(name);
    return file ? std::optional(std::string(as_text(file->span()))) : std::nullopt;
  }

  fs::path folder_;
  std::map<std::string, std::string> hashes_;
  bool has_hashes_ = false;
  std::optional<std::string> manifest_;
};

}  // namespace

Result<std::string> write_files(const Files& files, const std::string& folder) {
  const EarlierSplit earlier(folder);
  std::string conflicts;
  // A user's file that already has the right content stays theirs, as an input.bin given to -i
  // does.
  std::set<std::string> left_alone;
  for (const auto& [name, content] : files) {
    if (!earlier.is_taken(name) || earlier.is_unchanged(name)) continue;
    if (!earlier.holds(name, content)) {
      conflicts += earlier.describe_conflict(name);
    } else if (name != kManifestName &&
               (earlier.has_hashes() || !earlier.hashes().contains(name))) {
      left_alone.insert(name);
    }
  }
  FileSet set;
  // An earlier model's source would otherwise build with this model's blobs.
  for (const auto& [name, hash] : earlier.hashes()) {
    if (files.contains(name) || !earlier.is_taken(name)) continue;
    if (!earlier.is_unchanged(name)) conflicts += earlier.describe_conflict(name);
    set.remove(fs::path(folder) / name);
  }
  if (!conflicts.empty()) {
    return fail(
        "nothing was written, since these files would be lost; move or delete them, or split into "
        "another folder:{}",
        conflicts);
  }

  Manifest manifest = Manifest::parse(files.find(kManifestName)->second);
  for (const auto& [name, content] : files) {
    if (left_alone.contains(name)) continue;
    manifest[kHashesKey].push_back({{"file", name}, {"hash", hash_of(content)}});
    if (name != kManifestName) TG_TRY(set.add_in(folder, name, as_bytes(content)));
  }
  std::string text = text_of(manifest);
  TG_TRY(set.add_in(folder, std::string(kManifestName), as_bytes(text)));
  TG_TRY(set.publish());
  return text;
}

}  // namespace tegula::aot
