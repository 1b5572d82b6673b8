#pragma once

#include "support/harness.h"

namespace tegula::testing {

/// One kind of file that users bring.
struct Reader {
  std::string_view name;
  bool is_text = false;
  /// Good files to start from.
  Buffers (*seeds)();
  /// Takes any bytes as far as the product does: read, compiled, and run if that is quick.
  Status (*read)(ByteSpan file);
};

std::span<const Reader> readers();

Reader tflite_reader();
Reader onnx_reader();
Reader ir_reader();
Reader package_reader();
Reader program_reader();
Reader target_reader();
Reader ethos_stream_reader();
Reader ethos_weight_reader();
Reader npy_reader();
Reader data_reader();

/// The files under a folder of the checkout whose names end so, in order of name.
std::vector<std::string> files_in(std::string_view folder, std::string_view ending);
Buffer content_of(const std::string& path);
Bytes copy_of(ByteSpan bytes);

/// Long enough for any seed under the sanitizers. The watchdog has tests of its own.
inline constexpr std::chrono::milliseconds kRunLimit(500);

}  // namespace tegula::testing
