#include "fuzz/readers.h"

#include <filesystem>

#include "base/file.h"

namespace tegula::testing {

std::span<const Reader> readers() {
  static const std::array all = {
      tflite_reader(), onnx_reader(), ir_reader(),   package_reader(),      program_reader(),
      target_reader(), npy_reader(),  data_reader(), ethos_stream_reader(), ethos_weight_reader()};
  return all;
}

std::vector<std::string> files_in(std::string_view folder, std::string_view ending) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (entry.path().string().ends_with(ending)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

Buffer content_of(const std::string& path) {
  const Bytes file = must(read_file(path));
  return {file.span().begin(), file.span().end()};
}

Bytes copy_of(ByteSpan bytes) { return Bytes(Buffer(bytes.begin(), bytes.end())); }

}  // namespace tegula::testing
