#pragma once

#include <map>

#include "weights/constant_pool.h"

namespace tegula {

/// What all the imports of one model share, so that its files are read once and its weights are
/// held once. Safe from any thread.
class SourceMemory {
 public:
  ConstantPool constants;

  /// A file beside the model, by the name that the model gives it. `read` is called the first time.
  /// It gives memory of the caller's own, which the pool adopts.
  Bytes side_file(const std::string& name, const std::function<Bytes()>& read);
  /// All that have been read.
  std::vector<std::pair<std::string, Bytes>> side_files();

 private:
  ForkSafeMutex mutex_;
  std::map<std::string, Bytes> side_files_;
};

}  // namespace tegula
