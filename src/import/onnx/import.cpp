#include "import/onnx/import.h"

#include "import/onnx/read.h"
#include "import/onnx/translate.h"

namespace tegula::onnx {

// ONNX has no signature. It starts with field 1, a small version number, and then one of 2 to 8.
bool is_onnx(ByteSpan file) {
  return file.size() >= 3 && file[0] == 8 && file[1] <= 32 &&
         std::string_view("\x12\x1A\x22\x28\x32\x3A\x42").find(static_cast<char>(file[2])) !=
             std::string_view::npos;
}

OpenedSource open(const Bytes& file, const ImportOptions& options) {
  const Budget budget(std::ssize(file));
  return catching([&] { return source_model(read_model(file, options), lowerings(), options); });
}

}  // namespace tegula::onnx
