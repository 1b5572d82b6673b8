#include "base/file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

#include "base/file_set.h"
#include "base/pages.h"

namespace tegula {
namespace {

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

int64_t machine_memory_bytes() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

Result<Bytes> read_file(const std::string& path, int64_t limit) {
  const File file(std::fopen(path.c_str(), "rbe"));
  struct stat info {};
  if (!file || fstat(fileno(file.get()), &info) != 0) {
    return fail("cannot read {}: {}", path, last_error());
  }
  if (S_ISDIR(info.st_mode)) return fail("cannot read {}: it is a folder, not a file", path);

  // A pipe has no size, so read until the end in any case.
  std::shared_ptr<uint8_t> content;
  int64_t size = 0;
  for (int64_t expected = info.st_size; expected <= limit;
       expected = std::max(size, std::min(limit, 2 * size + 4096))) {
    std::shared_ptr<uint8_t> larger = zeros_to_fill(expected + 1);
    std::copy_n(content.get(), size, larger.get());
    content = std::move(larger);
    size +=
        static_cast<int64_t>(std::fread(content.get() + size, 1, expected + 1 - size, file.get()));
    if (std::ferror(file.get()) != 0) return fail("cannot read {}: {}", path, last_error());
    if (size <= expected) return Bytes(content, {content.get(), static_cast<size_t>(size)});
  }
  return fail("cannot read {}: it is larger than the limit of {} bytes", path, limit);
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
