#include "base/file_set.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace tegula {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

tl::unexpected<Error> cannot_write(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return fail(Cause::kCannotWrite, "cannot write {}: {}", path, cause);
}

rlim_t limit_on(decltype(RLIMIT_FSIZE) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool write_all(int descriptor, ByteSpan content) {
  while (!content.empty()) {
    const ssize_t count = write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content = content.subspan(count);
  }
  return true;
}

bool write_in_place(const std::string& path, ByteSpan content) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool is_written = write_all(descriptor, content);
  return close(descriptor) == 0 && is_written;
}

// Also to a file that does not exist yet.
fs::path with_links_followed(fs::path path) {
  for (int i = 0; i < kMostLinks; ++i) {
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

bool is_missing(const fs::path& folder) {
  return folder.has_relative_path() && access(folder.c_str(), F_OK) != 0;
}

// Not made from the file's own name, which may be as long as a name can be. `create` gives false
// and sets errno where it fails, and so does this.
template <typename Create>
bool with_free_name(const std::string& folder, std::string& name, const Create& create) {
  static std::atomic<uint64_t> count = 0;
  while (true) {
    std::string next = fmt::format("{}/.tegula-{}-{}.part", folder, getpid(), count++);
    if (create(next)) {
      name = std::move(next);
      return true;
    }
    if (errno != EEXIST) return false;
  }
}

bool link_to(int descriptor, const std::string& path) {
  const std::string open_file = fmt::format("/proc/self/fd/{}", descriptor);
  return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool swap_files(const std::string& one, const std::string& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

// As far as the file system and the user's rights allow.
void copy_permissions(const struct stat& from, int descriptor) {
  [[maybe_unused]] const bool has_group = fchown(descriptor, from.st_uid, from.st_gid) == 0 ||
                                          fchown(descriptor, geteuid(), from.st_gid) == 0;
  fchmod(descriptor, from.st_mode & ACCESSPERMS);
}

}  // namespace

// It allocates nothing, since it may run for lack of memory.
FileSet::~FileSet() {
  for (; !drafts_.empty(); drafts_.pop_back()) {
    const Draft& draft = drafts_.back();
    const Undo undo = is_published_ ? Undo::kNothing : draft.undo;
    if (draft.descriptor >= 0) close(draft.descriptor);
    if (undo == Undo::kRemove) unlink(draft.destination.c_str());
    if (undo == Undo::kExchange && !swap_files(draft.name, draft.destination)) continue;
    if (!draft.name.empty()) unlink(draft.name.c_str());
  }
  for (; !is_published_ && !made_folders_.empty(); made_folders_.pop_back()) {
    rmdir(made_folders_.back().c_str());
  }
  if (earlier_mask_) pthread_sigmask(SIG_SETMASK, &*earlier_mask_, nullptr);
}

Status FileSet::add(const std::string& path, ByteSpan content) {
  return stage(path, content, false) ? Status() : cannot_write(path);
}

Status FileSet::add_in(const std::string& folder, const std::string& name, ByteSpan content) {
  if (folder.empty())
    return fail(Cause::kCannotWrite, "cannot write {}: the name of its folder is empty", name);
  const std::string path = fs::path(folder) / name;
  return stage(path, content, true) ? Status() : cannot_write(path);
}

Status FileSet::publish() {
  hold_signals();
  // Whatever needs room comes before the first replacement, which not every system can undo.
  for (Draft& draft : drafts_) {
    const bool is_ready =
        draft.replaces
            ? give_name(draft)
            : make_folders(fs::path(draft.destination).parent_path()) && put_in_place(draft);
    if (!is_ready) return cannot_write(draft.path);
  }
  for (Draft& draft : drafts_) {
    if (draft.replaces && !put_in_place(draft)) return cannot_write(draft.path);
  }
  is_published_ = true;
  for (const std::string& path : obsolete_) unlink(path.c_str());
  return {};
}

bool FileSet::stage(const std::string& path, ByteSpan content, bool makes_folders) {
  struct stat earlier {};
  const bool replaces = stat(path.c_str(), &earlier) == 0;
  if (!replaces && (errno != ENOENT || path.empty())) return false;
  if (replaces && !S_ISREG(earlier.st_mode)) return write_in_place(path, content);
  // Writing past the limit would raise a signal, which is not a library's to catch.
  if (content.size() > limit_on(RLIMIT_FSIZE)) {
    errno = EFBIG;
    return false;
  }
  const fs::path destination = with_links_followed(path);
  fs::path home = destination.parent_path();
  while (makes_folders && is_missing(home)) home = home.parent_path();
  Draft& draft = drafts_.emplace_back(Draft{.path = path,
                                            .destination = destination,
                                            .home = home.empty() ? "." : home.string(),
                                            .replaces = replaces});
  if (!open_draft(draft, replaces ? earlier.st_mode & ACCESSPERMS : DEFFILEMODE)) return false;
  if (replaces) copy_permissions(earlier, draft.descriptor);
  if (!write_all(draft.descriptor, content) || fsync(draft.descriptor) != 0) return false;
  // A draft with no name must stay open, and the rest of the process needs descriptors too.
  if (draft.name.empty() && static_cast<rlim_t>(draft.descriptor) < limit_on(RLIMIT_NOFILE) / 2) {
    return true;
  }
  return give_name(draft) && close(std::exchange(draft.descriptor, -1)) == 0;
}

bool FileSet::open_draft(Draft& draft, unsigned mode) {
  if (access("/proc/self/fd", X_OK) == 0) {
    draft.descriptor = open(draft.home.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (draft.descriptor >= 0) return true;
  }
  hold_signals();
  return with_free_name(draft.home, draft.name, [&](const std::string& name) {
    draft.descriptor = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return draft.descriptor >= 0;
  });
}

bool FileSet::give_name(Draft& draft) {
  hold_signals();
  const auto create = [&](const std::string& name) { return link_to(draft.descriptor, name); };
  return !draft.name.empty() || with_free_name(draft.home, draft.name, create);
}

bool FileSet::make_folders(const std::string& folder) {
  if (!is_missing(folder)) return true;
  if (!make_folders(fs::path(folder).parent_path())) return false;
  if (mkdir(made_folders_.emplace_back(folder).c_str(), ACCESSPERMS) == 0) return true;
  made_folders_.pop_back();
  return errno == EEXIST;
}

bool FileSet::put_in_place(Draft& draft) {
  if (draft.name.empty() && link_to(draft.descriptor, draft.destination)) {
    draft.undo = Undo::kRemove;
    return true;
  }
  if (!give_name(draft)) return false;
  if (draft.replaces && swap_files(draft.name, draft.destination)) {
    draft.undo = Undo::kExchange;
    return true;
  }
  if (std::rename(draft.name.c_str(), draft.destination.c_str()) != 0) return false;
  draft.name.clear();
  if (!draft.replaces) draft.undo = Undo::kRemove;
  return true;
}

void FileSet::hold_signals() {
  if (earlier_mask_) return;
  sigset_t ending;
  sigemptyset(&ending);
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) sigaddset(&ending, number);
  pthread_sigmask(SIG_BLOCK, &ending, &earlier_mask_.emplace());
}

}  // namespace tegula
