#include "import/onnx/side_files.h"

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

namespace fs = std::filesystem;

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

SideFiles::SideFiles(const ImportOptions& options)
    : model_path_(options.path), memory_(options.memory) {}

// A download cache links the model and its weights into one folder from another, so a link may also
// lead to where the model itself really is.
std::string SideFiles::real_path(const std::string& location) const {
  const std::string shown = printable(location);
  if (model_path_.empty()) {
    refuse("its weights are in the file '{}'; load the model by its path", shown);
  }
  std::error_code error;
  const fs::path model = fs::absolute(model_path_, error);
  const fs::path folder = fs::canonical(model.parent_path(), error);
  const fs::path path = (folder / location).lexically_normal();
  const fs::path real = fs::weakly_canonical(path, error);
  if (location.find('\0') != std::string::npos || fs::path(location).is_absolute() ||
      !lies_within(path, folder) ||
      !(lies_within(real, folder) ||
        (fs::is_symlink(model, error) &&
         real.parent_path() == fs::canonical(model, error).parent_path()))) {
    refuse("its weights are in '{}', which is outside the model's folder", shown);
  }
  if (!fs::is_regular_file(real, error)) {
    refuse("its weights file '{}' is missing; put it beside the model", shown);
  }
  return real;
}

// A file has many spellings, and must be read and add to the budget only once.
Bytes SideFiles::open(const std::string& location) {
  Bytes file = memory_->side_file(location, [&] {
    const std::string path = real_path(location);
    if (!by_real_path_.contains(path))
      by_real_path_.emplace(path, must(read_file(path, machine_memory_bytes())));
    return by_real_path_.at(path);
  });
  if (in_budget_.insert(file.data()).second) {
    Budget::add_file(std::ssize(file));
    bytes_ += std::ssize(file);
  }
  return file;
}

void SideFiles::read_ahead(const std::string& location) {
  if (!by_location_.contains(location))
    by_location_.emplace(location, catching([&] { return open(location); }));
}

Bytes SideFiles::part(const std::string& location, uint64_t offset, uint64_t length) const {
  const Bytes file = must(by_location_.at(location));
  if (as_text(file.span()).starts_with("version https://git-lfs")) {
    refuse("its weights file '{}' is a Git LFS pointer; run git lfs pull", printable(location));
  }
  if (offset > file.size() || length > file.size() - offset) {
    refuse(
        "its weights file '{}' is too short: it has {} bytes, and {} are needed at offset {}; "
        "copy or download it again",
        printable(location), with_commas(file.size()), with_commas(length), with_commas(offset));
  }
  return file.share(file.span().subspan(offset, length));
}

Constant SideFiles::constant(const Bytes& part, int32_t type) const {
  return must(memory_->constants.stored(part, packed_bytes(type, {})));
}

}  // namespace tegula::onnx
