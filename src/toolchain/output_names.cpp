#include "toolchain/output_names.h"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <set>

#include "base/text.h"
#include "package_file/format.h"

namespace tegula::toolchain {
namespace {

namespace fs = std::filesystem;

// Models and their weights, arrays, pictures, documents, sources and archives. `.bin` claims
// nothing.
constexpr std::string_view kFormatExtensions =
    ".tgl .onnx .ort .onnx_data .data .tflite .lite .circle .xml .pb .pt .pth .pte .ckpt .h5 "
    ".keras .safetensors .gguf .mlmodel .engine .aot .npy .npz .png .jpg .jpeg .bmp .pgm .ppm .gif "
    ".webp .tif .tiff .svg .wav .html .htm .json .jsonl .csv .xlsx .txt .md .yaml .yml .pdf .c .cc "
    ".cpp .h .hpp .mem .py .so .zip .tar .gz";

struct OutputFormat {
  std::string_view noun;
  std::string_view extensions;  // The usual one first.
};

OutputFormat output_format(OutputKind kind) {
  switch (kind) {
    case OutputKind::kPackage:
      return {"package", ".tgl"};
    case OutputKind::kPage:
      return {"page", ".html .htm"};
    case OutputKind::kTrace:
      return {"trace", ".json .txt"};
    case OutputKind::kModel:
      return {"model", ".tflite .onnx"};
    case OutputKind::kTable:
      return {"table", ".csv .txt"};
  }
  return {};
}

bool holds_kind(const fs::path& path, OutputKind kind) {
  std::string start(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (kind == OutputKind::kPackage) return start.empty() || is_package(as_bytes(start));
  return std::ranges::none_of(start, [](uint8_t c) { return c < ' ' && std::isspace(c) == 0; });
}

// An argument of -i may have a name and `=` before its path.
std::vector<std::string> other_files_read(const Options& options) {
  std::vector<std::string> paths = {options.target.value_or(""), options.calibration.value_or("")};
  for (const std::string& input : options.inputs) {
    paths.push_back(input);
    for (size_t sign = 0; (sign = input.find('=', sign)) != std::string::npos;) {
      paths.push_back(input.substr(++sign));
    }
  }
  return paths;
}

}  // namespace

bool ends_in_one_of(const fs::path& path, std::string_view extensions) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return std::ranges::count(split(extensions, ' '), extension) > 0;
}

fs::path resolved_path(const std::string& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : resolved;
}

Status check_output_file(std::string_view option, const std::string& path, OutputKind kind,
                         const Options& options) {
  const auto [noun, extensions] = output_format(kind);
  const std::string advice =
      fmt::format("give {} a name that ends in {}", option, split(extensions, ' ')[0]);
  std::error_code ignored;
  const bool replaces = fs::is_regular_file(path, ignored);
  const auto is_same_as = [&](const std::string& other) {
    return replaces && fs::equivalent(path, other, ignored);
  };
  // A package may be compiled again in place.
  if (is_same_as(options.model) && !(kind == OutputKind::kPackage && holds_kind(path, kind))) {
    return fail("{}: the {} would overwrite its source model; give {} another name", path, noun,
                option);
  }
  if (std::ranges::any_of(other_files_read(options), is_same_as)) {
    return fail("{}: the {} would overwrite a file that this command reads; give {} another name",
                path, noun, option);
  }
  if (ends_in_one_of(path, kFormatExtensions) && !ends_in_one_of(path, extensions)) {
    return fail("{}: that name is for another format, and {} writes a {}; {}", path, option, noun,
                advice);
  }
  if (replaces && !ends_in_one_of(resolved_path(path), extensions) && !holds_kind(path, kind)) {
    return fail("{}: the {} would overwrite a file of another kind, such as a model's weights; {}",
                path, noun, advice);
  }
  return {};
}

std::vector<std::string> folders_named_after(std::span<const std::string> files) {
  std::vector<fs::path> paths;
  std::error_code ignored;
  for (const std::string& file : files)
    paths.push_back(fs::absolute(file, ignored).lexically_normal());
  fs::path common = paths[0].parent_path();
  std::multiset<fs::path> stems;
  for (const fs::path& path : paths) {
    while (std::ranges::mismatch(common, path.parent_path()).in1 != common.end())
      common = common.parent_path();
    stems.insert(path.parent_path() / path.stem());
  }
  std::vector<std::string> folders;
  for (const fs::path& path : paths) {
    const fs::path stem = path.parent_path() / path.stem();
    // The stems of "..npy" and "...npy" would lead out of their folder.
    const bool keeps_extension = stems.count(stem) > 1 || path.stem().native().starts_with('.');
    folders.push_back((keeps_extension ? path : stem).lexically_relative(common).string() + '/');
  }
  return folders;
}

Status check_output_folder(std::string_view option, const std::string& path) {
  if (std::error_code ignored; fs::exists(path, ignored)) return {};
  if (!ends_in_one_of(path, kFormatExtensions)) return {};
  return fail(
      "{}: that is the name of a file, and {} makes a folder; give it a folder's name, or end it "
      "with /",
      path, option);
}

}  // namespace tegula::toolchain
