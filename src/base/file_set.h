#pragma once

#include <csignal>
#include <deque>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/result.h"

namespace tegula {

/// Files that appear together and whole, or not at all. Until `publish` succeeds, a failure, an
/// exception or a signal leaves every folder as it was. A replaced file keeps its permissions.
///
/// Drafts have no names where the system allows, so even SIGKILL leaves none. While any has one,
/// the thread holds back the signals that would end the process: so add the files in one go.
class FileSet {
 public:
  FileSet() = default;
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;
  ~FileSet();

  /// Its folder must exist. A device or a pipe is written at once, since it cannot be replaced.
  Status add(const std::string& path, ByteSpan content);
  /// The folder, and any in `name`, are made on publishing.
  Status add_in(const std::string& folder, const std::string& name, ByteSpan content);
  /// That file, if there is one, goes once the others are in place.
  void remove(std::string path) { obsolete_.push_back(std::move(path)); }

  /// Call it once.
  Status publish();

 private:
  enum class Undo : uint8_t { kNothing, kRemove, kExchange };
  struct Draft {
    std::string path;         // As the caller spelt it.
    std::string destination;  // With links followed.
    std::string home;         // The nearest folder of the destination that exists.
    std::string name;         // Empty while it has none. After an exchange, the earlier file.
    int descriptor = -1;
    bool replaces = false;
    Undo undo = Undo::kNothing;
  };

  // Each sets errno where it gives false.
  bool stage(const std::string& path, ByteSpan content, bool makes_folders);
  bool open_draft(Draft& draft, unsigned mode);
  bool give_name(Draft& draft);
  bool make_folders(const std::string& folder);
  bool put_in_place(Draft& draft);
  void hold_signals();

  std::deque<Draft> drafts_;
  std::vector<std::string> made_folders_;
  std::vector<std::string> obsolete_;
  std::optional<sigset_t> earlier_mask_;
  bool is_published_ = false;
};

}  // namespace tegula
