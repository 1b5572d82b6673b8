#include "base/file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>

#include "base/file_set.h"

namespace tegula {
namespace {

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

std::string last_error() { return std::generic_category().message(errno); }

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
  return read_open_file(File(std::fopen(path.c_str(), "rbe")), path, limit);
}

Result<Bytes> map_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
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
  FileSet files;
  TG_TRY(files.add(path, content));
  return files.publish();
}

Status make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail("cannot create the folder {}: {}", path, error.message());
  return {};
}

}  // namespace tegula
