#pragma once

#include <cstdio>

#include "base/file.h"

namespace tegula {

/// A file that is read in parts, so that it need not fit in memory. Copies share the open file.
class RandomAccessFile {
 public:
  explicit RandomAccessFile(Bytes content = {}) : held_(std::move(content)), size_(held_.size()) {}
  /// A pipe is read whole at once.
  static Result<RandomAccessFile> open(const std::string& path);

  int64_t size() const { return size_; }
  /// Gives the number of bytes read, which is short at the end of the file or after an error.
  int64_t read(int64_t offset, void* to, int64_t count) const;
  /// The first bytes, up to `count` of them.
  std::string start(int64_t count) const;
  Result<Bytes> whole() const;

 private:
  Bytes held_;
  int64_t size_ = 0;
  std::string path_;
  std::shared_ptr<FILE> file_;
};

/// A position in a file, for the callbacks through which libraries read.
struct FileCursor {
  RandomAccessFile file;
  int64_t position = 0;

  static FileCursor& at(void* pointer) { return *static_cast<FileCursor*>(pointer); }
  int64_t read(void* to, int64_t count);
  /// As `lseek`.
  int64_t seek(int64_t offset, int whence);
};

}  // namespace tegula
