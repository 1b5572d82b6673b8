#include "cli/calibration.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/session.h"
#include "io/npy.h"
#include "io/picture.h"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostSamples = 1000;
constexpr int64_t kMostBytes = int64_t{1} << 30;

// Relative to the folder, in order. Hidden files are what file managers leave behind.
Result<std::vector<fs::path>> files_in(const std::string& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code ignored;
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored)) {
      paths.push_back(entry->path().lexically_relative(folder));
    }
  }
  if (error) return fail("cannot read the folder: {}", error.message());
  std::ranges::sort(paths);
  return paths;
}

bool belongs_to(const fs::path& path, const Graph& graph, size_t input) {
  const Tensor& tensor = graph.tensors[graph.inputs[input]];
  const std::string stem = path.stem();
  if (graph.inputs.size() == 1) return !stem.starts_with("output_");
  return std::ranges::any_of(std::array{tensor.name, tensor.alias, fmt::format("input_{}", input)},
                             [&](const std::string& name) {
                               return !name.empty() && (stem == name || *path.begin() == name);
                             });
}

// The shape that the file's samples have together.
Shape whole_shape(const Bytes& file, const Shape& one) {
  const Result<NpyArray> array = NpyArray::parse(file);
  if (!array || array->shape().empty()) return one;
  const Shape& shape = array->shape();
  if (Shape(shape.begin() + 1, shape.end()) == one) return shape;
  const int64_t count = element_count(shape) / element_count(one);
  return count > 1 && shape[0] % count == 0 ? with_batch(one, count) : one;
}

struct SampleFile {
  std::string path;
  int64_t count = 1;
};

// At most `most`, evenly spread over all that the files hold.
Result<std::vector<Bytes>> read_spread(const std::vector<SampleFile>& files, const Tensor& input,
                                       int64_t most, const InputOptions& options) {
  int64_t all = 0;
  for (const SampleFile& file : files) all += file.count;
  const int64_t wanted = std::min(all, most);
  std::vector<Bytes> samples;
  const auto next = [&] { return std::ssize(samples) * all / wanted; };
  int64_t first = 0;
  bool has_warned = false;
  for (auto file = files.begin(); file != files.end(); first += file->count, ++file) {
    if (next() >= first + file->count) continue;
    TG_ASSIGN(const Bytes content, map_file(file->path));
    InputSpec spec = spec_of(input, 1);
    spec.shape = whole_shape(content, input.shape);
    TG_ASSIGN(const Input read, about(file->path, read_input(content, spec, options, file->path)));
    for (size_t at = 0; input.type == DType::kFloat32 && at < read.bytes.size();
         at += sizeof(float)) {
      if (!std::isfinite(load_unaligned<float>(&read.bytes[at])))
        return fail("{}: it holds NaN or an infinity", file->path);
    }
    if (!read.warnings.empty() && !std::exchange(has_warned, true))
      note(fmt::format("{}: {}", file->path, read.warnings[0]));
    while (next() < first + file->count) {
      const auto begin = read.bytes.begin() + (next() - first) * input.bytes();
      samples.emplace_back(std::vector(begin, begin + input.bytes()));
    }
  }
  return samples;
}

}  // namespace

Result<std::vector<quantize::Sample>> read_samples(const std::string& folder, const Graph& graph,
                                                   const InputOptions& options) {
  TG_ASSIGN(const std::vector<fs::path> paths, about(folder, files_in(folder)));
  int64_t bytes = 1;
  for (const TensorId id : graph.inputs) bytes += graph.tensors[id].bytes();
  std::vector<quantize::Sample> samples;
  int64_t first_count = 0;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Tensor& input = graph.tensors[graph.inputs[i]];
    std::vector<SampleFile> files;
    int64_t count = 0;
    for (const fs::path& path : paths) {
      if (!belongs_to(path, graph, i)) continue;
      const std::string whole = folder / path;
      TG_ASSIGN(const Bytes content, map_file(whole));
      if (NpyArray::is_npy(content.span()) || is_picture(content.span()) ||
          path.extension() == ".bin" || path.extension() == ".raw") {
        count +=
            files
                .emplace_back(SampleFile{
                    whole, element_count(whole_shape(content, input.shape)) / input.elements()})
                .count;
      } else {
        note(fmt::format("{}: left out, since it is not a picture or a .npy array",
                         printable(whole)));
      }
    }
    if (count == 0) {
      return fail(
          "{}: it has no picture or .npy array for input '{}'{}", folder, printable(input.name),
          graph.inputs.size() == 1
              ? ""
              : fmt::format(
                    "; put them in a folder of that name, or call each sample's input_{}.npy", i));
    }
    if (i == 0) first_count = count;
    if (count != first_count) {
      return fail("{}: it has {} samples for the first input, but {} for input '{}'", folder,
                  first_count, count, printable(input.name));
    }
    TG_ASSIGN(const std::vector<Bytes> own,
              read_spread(files, input, std::clamp<int64_t>(kMostBytes / bytes, 1, kMostSamples),
                          options));
    samples.resize(own.size());
    for (size_t s = 0; s < own.size(); ++s) samples[s].push_back(own[s]);
  }
  if (std::ssize(samples) < first_count) {
    note(fmt::format("{}: {} of its {} samples are used, evenly spread", folder, samples.size(),
                     first_count));
  }
  return samples;
}

}  // namespace tegula::cli
