#include "import/source_memory.h"

namespace tegula {

Bytes SourceMemory::side_file(const std::string& name, const std::function<Bytes()>& read) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = side_files_.find(name); known != side_files_.end()) return known->second;
  }
  const Bytes file = read();
  constants.adopt(file);
  const std::lock_guard lock(mutex_);
  return side_files_.emplace(name, file).first->second;
}

std::vector<std::pair<std::string, Bytes>> SourceMemory::side_files() {
  const std::lock_guard lock(mutex_);
  return {side_files_.begin(), side_files_.end()};
}

}  // namespace tegula
