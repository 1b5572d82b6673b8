#include "io/random_access.h"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>

namespace tegula {

Result<RandomAccessFile> RandomAccessFile::open(const std::string& path) {
  struct stat info {};
  const bool is_regular = stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
  FILE* opened = is_regular ? std::fopen(path.c_str(), "rbe") : nullptr;
  if (opened == nullptr) {
    TG_ASSIGN(Bytes content, read_file(path));
    return RandomAccessFile(std::move(content));
  }
  RandomAccessFile file;
  file.file_ = {opened, [](FILE* own) { std::fclose(own); }};
  file.size_ = info.st_size;
  file.path_ = path;
  return file;
}

int64_t RandomAccessFile::read(int64_t offset, void* to, int64_t count) const {
  if (offset < 0 || offset >= size_ || count <= 0) return 0;
  count = std::min(count, size_ - offset);
  if (!file_) {
    std::memcpy(to, held_.data() + offset, count);
    return count;
  }
  int64_t done = 0;
  while (done < count) {
    const ssize_t part =
        pread(fileno(file_.get()), static_cast<uint8_t*>(to) + done, count - done, offset + done);
    if (part <= 0) break;
    done += part;
  }
  return done;
}

std::string RandomAccessFile::start(int64_t count) const {
  std::string text(std::min(count, size_), '\0');
  text.resize(read(0, text.data(), count));
  return text;
}

Result<Bytes> RandomAccessFile::whole() const { return file_ ? read_file(path_) : held_; }

int64_t FileCursor::read(void* to, int64_t count) {
  const int64_t done = file.read(position, to, count);
  position += done;
  return done;
}

int64_t FileCursor::seek(int64_t offset, int whence) {
  const int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position : file.size();
  int64_t target = 0;
  if (__builtin_add_overflow(from, offset, &target) || target < 0) return -1;
  return position = target;
}

}  // namespace tegula
