#include "import/openvino/import.h"

#include "base/text.h"
#include "import/onnx/translate.h"
#include "import/openvino/model.h"

namespace tegula::openvino {

bool is_ir(ByteSpan file) {
  const std::string start = decode_text(file.first(std::min<size_t>(file.size(), 4096)));
  const size_t first = start.find_first_not_of(" \t\r\n");
  return first != std::string::npos && start[first] == '<' &&
         start.find("<net ") != std::string::npos;
}

OpenedSource open(const Bytes& file, const ImportOptions& options) {
  const Budget budget(std::ssize(file));
  return catching(
      [&] { return source_model(read_model(file.span(), options), lowerings(), options); });
}

}  // namespace tegula::openvino
