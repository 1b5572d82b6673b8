#include "import/recognize.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "base/option_names.h"
#include "base/text.h"

namespace tegula {
namespace {

using namespace std::string_view_literals;
using Explanation = std::optional<std::string>;

// Enough for a licence comment before a C array, or for the directory at the end of a model's zip.
constexpr size_t kWindowBytes = 16 << 10;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string to_export(std::string_view kind, std::string_view how) {
  return fmt::format("this is {}, which tegula does not read; export the model as {}", kind, how);
}

std::string pytorch(std::string_view kind) {
  return to_export(kind, "ONNX, with torch.onnx.export");
}
std::string keras(std::string_view kind) {
  return to_export(kind, "TFLite, with tf.lite.TFLiteConverter");
}

std::string checkpoint(std::string_view kind) {
  return to_export(fmt::format("{} of weights with no graph", kind),
                   "ONNX from its original checkpoint, with `optimum-cli export onnx` or "
                   "torch.onnx.export");
}

std::string compiled_for(std::string_view device) {
  return fmt::format("it is already compiled for {}; pass the original model", device);
}

std::string archive(std::string_view kind) {
  return fmt::format("this is {} archive; unpack it and pass the model inside", kind);
}

std::string input(std::string_view kind) {
  return fmt::format(
      "this is {}, not a model; name the model first, and pass inputs with " TG_OPTION("input"),
      kind);
}

std::string lfs_pointer(std::string_view text) {
  constexpr std::string_view kKey = "\nsize ";
  uint64_t bytes = 0;
  if (const size_t at = text.find(kKey); at != std::string_view::npos) {
    std::from_chars(text.data() + at + kKey.size(), text.data() + text.size(), bytes);
  }
  if (bytes == 0) return "this is a Git LFS pointer, not the model; run git lfs pull";
  std::string size = fmt::format("{} byte", bytes);
  auto scaled = static_cast<double>(bytes);
  for (const char* unit : {"kB", "MB", "GB"}) {
    if (scaled < 999.95) break;
    scaled /= 1000;
    size = fmt::format("{:.1f} {}", scaled, unit);
  }
  return fmt::format("this is a Git LFS pointer to a {} file; run git lfs pull", size);
}

// Several frameworks save zip files, which the names of their members tell apart.
std::string zip(std::string_view file) {
  constexpr size_t kNameLengthAt = 26;
  constexpr size_t kNameAt = 30;
  const std::string_view first =
      file.size() < kNameAt
          ? ""
          : file.substr(kNameAt, load_unaligned<uint16_t>(as_bytes(file).data() + kNameLengthAt));
  const std::string_view end = file.substr(file.size() - std::min(file.size(), kWindowBytes));
  if (first.ends_with("/data.pkl") || contains(end, "/data.pkl")) return pytorch("a PyTorch file");
  if (first == "metadata.json" && contains(end, "model.weights.h5")) return keras("a Keras model");
  return first.ends_with(".npy") ? input("a NumPy .npz archive") : archive("a zip");
}

Explanation by_signature(std::string_view file) {
  const auto at = [&](size_t offset, std::string_view magic) {
    return file.size() >= offset && file.substr(offset).starts_with(magic);
  };
  // First, since a tar file starts with its first member's name, which may be anything.
  if (at(257, "ustar")) return archive("a tar");
  if (at(0, "PK\3\4") || at(0, "PK\5\6")) return zip(file);
  if (at(0, "\x1F\x8B")) return archive("a gzip");
  if (at(0, "7z\xBC\xAF\x27\x1C")) return archive("a 7z");
  if (at(0, "\xFD") && at(1, "7zXZ")) return archive("an xz");
  if (at(0, "BZh")) return archive("a bzip2");
  if (at(0, "\x89HDF\r\n\x1A\n")) return keras("an HDF5 file such as a Keras .h5 model");
  if (at(0, "\x80\2") || at(0, "\x80\3") || at(0, "\x80\4") || at(0, "\x80\5")) {
    return pytorch("a Python pickle such as a PyTorch .pt file");
  }
  if (at(0, "GGUF")) return checkpoint("a GGUF file");
  // The length of a JSON header, in 8 bytes, and then that header.
  if (at(4, "\0\0\0\0{\""sv)) return checkpoint("a safetensors file");
  if (at(0, "RKNN")) return compiled_for("a Rockchip NPU (.rknn)");
  if (at(0, "\1HEF")) return compiled_for("a Hailo NPU (.hef)");
  if (at(0, "\x93NUMPY")) return input("a NumPy array");
  if (at(0, "\x89PNG") || at(0, "\xFF\xD8\xFF") || (at(0, "BM") && at(6, "\0\0\0\0"sv)) ||
      ((at(0, "P5") || at(0, "P6")) && (at(2, " ") || at(2, "\n")))) {
    return input("a picture");
  }
  return std::nullopt;
}

bool is_c_array(std::string_view text) {
  constexpr int kFewestBytes = 8;
  int run = 0;
  for (const std::string& item : split(text, ',')) {
    const size_t prefix = item.rfind("0x");
    run = prefix != std::string::npos && item.size() - prefix <= 4 ? run + 1 : 0;
    if (run == kFewestBytes) return true;
  }
  return false;
}

Explanation as_text_file(ByteSpan file) {
  std::string text = decode_text(file.first(std::min(file.size(), kWindowBytes)));
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  if (text.starts_with("version https://git-lfs")) return lfs_pointer(text);
  if (text.starts_with('<') && (contains(text, "<!doctype html") || contains(text, "<html"))) {
    return "this is an HTML page, not a model; download the file from its raw or download link";
  }
  if (!is_c_array(text)) return std::nullopt;
  return "this is a C array; pass the file that it was made from, or get that back with: "
         "grep -o '0x[0-9a-fA-F][0-9a-fA-F]' FILE | cut -c3- | xxd -r -p > model.tflite";
}

}  // namespace

std::string explain_unreadable_model(ByteSpan file) {
  if (file.empty()) return "the file is empty; download or export the model again";
  Explanation found = by_signature(as_text(file));
  if (!found) found = as_text_file(file);
  return found.value_or(
      "it is not a TFLite, Circle, ONNX or OpenVINO IR (.xml) model, or a tegula package; export "
      "the model as one of them");
}

}  // namespace tegula
