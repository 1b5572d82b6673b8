#include "base/file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace tegula {
namespace {

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

std::string last_error() { return std::generic_category().message(errno); }

bool write_all(FILE* file, ByteSpan content) {
  return (content.empty() || std::fwrite(content.data(), content.size(), 1, file) == 1) &&
         std::fflush(file) == 0;
}

Result<Bytes> read_open_file(const File& file, const std::string& path, int64_t limit) {
  struct stat info {};
  if (!file || fstat(fileno(file.get()), &info) != 0) {
    return fail("cannot read {}: {}", path, last_error());
  }
  if (S_ISDIR(info.st_mode)) return fail("cannot read {}: it is a folder, not a file", path);

  // A pipe has no size, so read until the end in any case.
  std::vector<uint8_t> content;
  int64_t size = 0;
  for (int64_t expected = info.st_size; expected <= limit;
       expected = std::max(size, std::min(limit, 2 * size + 4096))) {
    content.resize(expected + 1);
    size += static_cast<int64_t>(std::fread(&content[size], 1, content.size() - size, file.get()));
    if (std::ferror(file.get()) != 0) return fail("cannot read {}: {}", path, last_error());
    if (size <= expected) {
      content.resize(size);
      return Bytes(std::move(content));
    }
  }
  return fail("cannot read {}: it is larger than the limit of {} bytes", path, limit);
}

}  // namespace

Result<Bytes> read_file(const std::string& path, int64_t limit) {
  return read_open_file(File(std::fopen(path.c_str(), "rb")), path, limit);
}

Result<Bytes> map_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (struct stat info{}; file && fstat(fileno(file.get()), &info) == 0 && S_ISREG(info.st_mode) &&
                          info.st_size <= kMaxFileBytes) {
    const auto size = static_cast<size_t>(info.st_size);
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fileno(file.get()), 0);
    if (start != MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
      return Bytes(std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); }),
                   {static_cast<const uint8_t*>(start), size});
    }
  }
  return read_open_file(file, path, kMaxFileBytes);
}

Status write_file(const std::string& path, ByteSpan content) {
  // Renaming over a device or a pipe would replace it.
  if (struct stat info{}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    const File file(std::fopen(path.c_str(), "wb"));
    if (file && write_all(file.get(), content)) return {};
    return fail("cannot write {}: {}", path, last_error());
  }
  std::error_code unresolved;
  const std::string resolved = std::filesystem::canonical(path, unresolved).string();
  const std::string& destination = unresolved ? path : resolved;

  const std::string draft = fmt::format("{}.{}.part", destination, getpid());
  const File file(std::fopen(draft.c_str(), "wb"));
  if (file && write_all(file.get(), content) && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), destination.c_str()) == 0) {
    return {};
  }
  const std::string cause = last_error();
  std::remove(draft.c_str());
  return fail("cannot write {}: {}", path, cause);
}

Status make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail("cannot create the folder {}: {}", path, error.message());
  return {};
}

}  // namespace tegula
