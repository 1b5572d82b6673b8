#include "data/input_source.h"

#include <filesystem>

#include "base/text.h"
#include "data/formats.h"
#include "data/zip.h"
#include "io/picture.h"

namespace tegula::data {
namespace {

constexpr int64_t kMagicBytes = 16;

// A damaged array stays a plain file, and `read_input` says what is wrong with it.
InputSource npy_source(const RandomAccessFile& file) {
  InputSource source{.file = file};
  const Result<NpyHeader> header = NpyHeader::parse(as_bytes(file.start(NpyHeader::kMostBytes)));
  if (header && header->bytes + header->data_bytes() == file.size()) {
    source.array = {*header, [file, start = header->bytes] { return reader_of(file, start); }};
  }
  return source;
}

Result<InputSource> source_by_format(const RandomAccessFile& file, const std::string& name,
                                     std::string_view key, const Wanted& wanted) {
  const std::string start = file.start(kMagicBytes);
  if (NpyArray::is_npy(as_bytes(start))) return npy_source(file);
  if (is_named_raw(name)) return InputSource{.file = file};
  if (starts_as_zip(start)) return read_npz(file, key, wanted);
  if (starts_as_sound(start)) return read_sound(file, wanted);
  const std::string extension = extension_of(name);
  if (extension == ".csv" || extension == ".tsv") return read_number_table(file, wanted);
  if (extension == ".pb") return read_onnx_tensor(file);
  return InputSource{.file = file};
}

}  // namespace

std::string file_named_by(const std::string& path) {
  constexpr std::string_view kBeforeKey = ".npz:";
  const size_t mark = path.find(kBeforeKey);
  std::error_code ignored;
  if (mark == std::string::npos || std::filesystem::exists(path, ignored)) return path;
  return path.substr(0, mark + kBeforeKey.size() - 1);
}

Result<InputSource> SampleFile::open(const Wanted& wanted) const {
  const std::string name = held ? path : file_named_by(path);
  const std::string key = name == path ? "" : path.substr(name.size() + 1);
  TG_ASSIGN(const RandomAccessFile file,
            held ? RandomAccessFile(*held) : RandomAccessFile::open(name));
  TG_ASSIGN(InputSource source, about(name, source_by_format(file, name, key, wanted)));
  source.name.insert(0, name);
  return source;
}

bool has_array_for_each_input(const std::string& path, const ModelPorts& ports) {
  if (extension_of(path) != ".npz") return false;
  const auto entries = RandomAccessFile::open(path).and_then(zip_entries);
  return entries && entries->size() >= ports.count();
}

}  // namespace tegula::data
