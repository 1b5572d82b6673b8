#include "data/label_file.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "data/label_formats.h"
#include "data/names.h"
#include "data/zip.h"
#include "io/input.h"

namespace tegula::data {
namespace {

constexpr int64_t kMaxLabelFileBytes = 64 << 20;
// Nobody has asked for these, so they must be quick to read. 21,000 classes need a tenth of it.
constexpr int64_t kMaxPackedLabelBytes = 8 << 20;
// In metadata, this comes before the name of a file from the archive.
constexpr std::string_view kArchiveKey = "file:";

Result<LabelLines> labels_by_format(ByteSpan file, std::string_view name) {
  const std::string text = decode_text(file);
  const std::string extension = extension_of(name);
  if (extension == ".json" || is_json_tree(text)) return json_labels(text);
  if (extension == ".yaml" || extension == ".yml") return yaml_labels(text);
  TG_ASSIGN(std::optional<LabelLines> table,
            table_labels(text, extension == ".csv" || extension == ".tsv"));
  return table ? std::move(*table) : label_lines(file);
}

// Beside labels, an archive may have a vocabulary, or a calibration with a line for each class.
bool may_name_classes(const std::string& name, size_t files) {
  const auto has = [words = folded(name)](const char* word) {
    return words.find(word) != std::string::npos;
  };
  if (has("vocab") || has("calibration")) return false;
  return std::ranges::any_of(std::array{"label", "class", "names", "dict", "meta"}, has) ||
         (files == 1 && extension_of(name) == ".txt");
}

Result<LabelLines> labels_in_metadata(std::string_view key, const std::string& text) {
  if (std::ssize(text) > kMaxPackedLabelBytes) return {};
  // Ultralytics writes Python's dictionaries, which are YAML too.
  if (key.starts_with(kArchiveKey)) {
    return labels_by_format(as_bytes(text), key.ends_with("temp_meta.txt") ? ".yaml" : key);
  }
  if (!is_key_of_labels(key)) return {};
  return labels_by_format(as_bytes(text),
                          text.starts_with('{') || text.starts_with('[') ? ".yaml" : ".csv");
}

}  // namespace

Result<LabelLines> read_label_file(const std::string& path) {
  TG_ASSIGN(const Bytes file, read_file(path, kMaxLabelFileBytes));
  return about(path, labels_by_format(file.span(), path));
}

std::vector<LabelLines> packed_labels(const Bytes& model_file,
                                      std::span<const std::string> metadata) {
  std::vector<std::string> texts = archived_label_files(model_file);
  texts.insert(texts.end(), metadata.begin(), metadata.end());
  std::vector<LabelLines> lists;
  for (size_t i = 0; i + 1 < texts.size(); i += 2) {
    Result<LabelLines> lines = labels_in_metadata(texts[i], texts[i + 1]);
    if (lines && !lines->empty()) lists.push_back(std::move(*lines));
  }
  return lists;
}

std::vector<std::string> archived_label_files(const Bytes& model_file) {
  std::vector<std::string> files;
  const Result<std::vector<ZipEntry>> entries = zip_entries(RandomAccessFile(model_file));
  if (!entries) return files;
  int64_t room = kMaxPackedLabelBytes;
  for (const ZipEntry& entry : *entries) {
    if (entry.size > room || !may_name_classes(entry.name, entries->size())) continue;
    room -= entry.size;
    if (const Result<Bytes> content = entry.start(entry.size)) {
      files.insert(files.end(),
                   {std::string(kArchiveKey) + entry.name, decode_text(content->span())});
    }
  }
  return files;
}

}  // namespace tegula::data
