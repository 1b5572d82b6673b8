// Files of samples and of labels, in the formats that libraries decode.
#include "base/text.h"
#include "data/frame_reader.h"
#include "data/label_formats.h"
#include "fuzz/readers.h"

namespace tegula::testing {
namespace {

// A file's first byte chooses its ending, since only that tells some formats.
constexpr std::array kDataEndings = {".csv",  ".npz",  ".pb",   ".wav",
                                     ".tiff", ".webp", ".json", ".yaml"};

Buffers data_seeds() {
  Buffers seeds;
  for (size_t kind = 0; kind < kDataEndings.size(); ++kind) {
    for (const std::string& path : files_in("tests/files/cases", kDataEndings[kind])) {
      Buffer& seed = seeds.emplace_back(content_of(path));
      seed.insert(seed.begin(), kind);
    }
  }
  return seeds;
}

Status fit_twelve_classes(const data::LabelLines& lines) {
  return fit_labels(lines, Shape{12}).map([](const Labels& /*labels*/) {});
}

Status read_data(ByteSpan file) {
  if (file.empty()) return fail("it is empty");
  const std::string ending = kDataEndings[file[0] % kDataEndings.size()];
  file = file.subspan(1);
  if (ending == ".json") return data::json_labels(decode_text(file)).and_then(fit_twelve_classes);
  if (ending == ".yaml") return data::yaml_labels(decode_text(file)).and_then(fit_twelve_classes);
  if (ending == ".csv") TG_TRY(data::table_labels(decode_text(file), true));

  const bool is_picture = ending == ".tiff" || ending == ".webp";
  const InputSpec spec{DType::kFloat32, is_picture ? Shape{1, 4, 4, 3} : Shape{1, 16}};
  const InputOptions options{.deviation = {255}};
  const auto ports =
      data::ModelPorts::of({.tensors = {{"x", spec.type, spec.shape}}, .inputs = {0}});
  TG_ASSIGN(auto frames, data::FrameReader::open({{"file" + ending, copy_of(file)}}, ports, options,
                                                 data::Purpose::kEvaluating));
  TG_ASSIGN(const data::Frame frame, frames.next());
  return read_input(frame[0].content, spec, options).map([](const Input& /*input*/) {});
}

}  // namespace

Reader data_reader() { return {"data", false, data_seeds, read_data}; }

}  // namespace tegula::testing
