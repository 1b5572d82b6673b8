#include "toolchain/calibration.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "data/folder.h"
#include "data/input_source.h"
#include "io/npy.h"
#include "io/picture.h"
#include "io/pixels.h"
#include "toolchain/inputs.h"

namespace tegula::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostSamples = 1000;
constexpr int64_t kMostBytes = int64_t{1} << 30;

using data::SampleFile;

// The files of one input. A row is one step along its first axis, and a sample as many as it has.
class Rows {
 public:
  Rows(const Graph& graph, const data::ModelPorts& ports, size_t input, const Options& options)
      : input_(graph.tensors[graph.inputs[input]]),
        wanted_{ports, input, options.input_options, data::Purpose::kCalibrating},
        options_(options.input_options),
        note_(options.listener.note),
        // A caller who hands over arrays means every one, unless they are for several groups.
        takes_all_(!options.samples.empty() && options.shapes.size() <= 1),
        whole_(spec_of(graph, input, 1)),
        row_(whole_) {
    if (!row_.shape.empty()) per_sample_ = std::exchange(row_.shape[0], 1);
  }

  Status add(const SampleFile& file) {
    const std::string& path = file.path;
    const Result<data::InputSource> source = file.open(wanted_);
    if (!source) {
      unread_.push_back(source.error());
      return {};
    }
    if (!source->notes.empty() && !std::exchange(has_noted_, true)) {
      note_(fmt::format("{}: {}", printable(source->name), join(source->notes, "; ")));
    }
    TG_ASSIGN(const Bytes content, content_of(*source));
    const bool is_raw = is_named_raw(path);
    if (!is_raw && !NpyArray::is_npy(content.span()) && !is_picture(content.span())) {
      note_(fmt::format("{}: left out, since it is not a picture, an array, a recording or a table",
                        printable(path)));
    } else if (const std::optional<Shape> shape = shape_of(content, is_raw)) {
      count_ +=
          files_.emplace_back(File{file, *shape, element_count(*shape) / element_count(row_.shape)})
              .rows;
    } else {
      misfits_.push_back(file);
    }
    return {};
  }

  int64_t samples() const { return divide_up(count_, per_sample_); }

  // Of the samples that have been taken.
  bool had_pixels() const { return had_pixels_; }

  // Arrays of other shapes may be labels, or belong to another shape group.
  Status report_misfits() const {
    if (!unread_.empty() && (count_ == 0 || takes_all_)) return tl::unexpected(unread_[0]);
    for (const Error& why : unread_) note_(printable(why.message) + "; it is left out");
    if (misfits_.empty()) return {};
    TG_ASSIGN(const Bytes content, misfits_[0].open(wanted_).and_then(content_of));
    const Result<Input> read =
        about(misfits_[0].path, read_input(content, whole_, options_, misfits_[0].path));
    if (count_ == 0 || takes_all_) return read.map([](const Input& /*unused*/) {});
    note_(fmt::format("{}{}: left out, since input '{}' has another shape",
                      printable(misfits_[0].path),
                      misfits_.size() > 1 ? fmt::format(" and {} more", misfits_.size() - 1) : "",
                      printable(input_.name)));
    return {};
  }

  // A last sample that lacks rows takes the first ones again.
  Result<Bytes> sample(int64_t number) {
    const int64_t bytes = input_.bytes() / per_sample_;
    std::vector<uint8_t> result;
    for (int64_t i = 0; i < per_sample_; ++i) {
      int64_t row = (number * per_sample_ + i) % count_;
      const File* file = files_.data();
      for (; row >= file->rows; ++file) row -= file->rows;
      TG_TRY(open(*file));
      result.insert(result.end(), content_.begin() + row * bytes,
                    content_.begin() + (row + 1) * bytes);
    }
    return Bytes(std::move(result));
  }

 private:
  struct File : SampleFile {
    Shape shape;
    int64_t rows = 1;
  };

  static Result<Bytes> content_of(const data::InputSource& source) { return source.whole(); }

  // That which the file is read as, if it holds whole rows.
  std::optional<Shape> shape_of(const Bytes& content, bool is_raw) const {
    const bool has_pixels = options_.meaning == Meaning::kPixels;
    const Result<NpyArray> array = NpyArray::parse(content);
    if (!array && !is_raw) return row_.shape;
    const int64_t size = element_count(row_.shape) * (array || has_pixels ? 1 : size_of(row_.type));
    const int64_t whole = array ? element_count(array->shape()) : std::ssize(content);
    if (whole == 0 || whole % size != 0) return std::nullopt;
    if (!array || options_.layout) return with_batch(row_.shape, whole / size);
    const Shape have = without_ones(array->shape());
    const Shape want = without_ones(row_.shape);
    if (have.size() < want.size() || !std::equal(want.rbegin(), want.rend(), have.rbegin()))
      return std::nullopt;
    return has_pixels && want.size() > 2 ? with_batch(row_.shape, whole / size) : array->shape();
  }

  Status open(const File& file) {
    if (std::exchange(open_, &file) == &file) return {};
    TG_ASSIGN(const Bytes bytes, file.open(wanted_).and_then(content_of));
    InputSpec spec = row_;
    spec.shape = file.shape;
    // Grey pixels may lack their axis of channels, which `--mean` needs.
    if (options_.meaning == Meaning::kPixels && spec.shape.size() == 3 && row_.shape.size() == 4 &&
        file.rows > 1)
      spec.shape.push_back(1);
    TG_ASSIGN(Input read, about(file.path, read_input(bytes, spec, options_, file.path)));
    for (size_t at = 0; spec.type == DType::kFloat32 && at < read.bytes.size();
         at += sizeof(float)) {
      if (!std::isfinite(load_unaligned<float>(&read.bytes[at])))
        return fail("{}: it holds NaN or an infinity", file.path);
    }
    if (!read.warnings.empty() && !std::exchange(has_warned_, true))
      note_(fmt::format("{}: {}", file.path, read.warnings[0]));
    had_pixels_ = had_pixels_ || read.is_from_pixels;
    content_ = std::move(read.bytes);
    return {};
  }

  const Tensor& input_;
  data::Wanted wanted_;
  const InputOptions& options_;
  const Listener::Text& note_;
  bool takes_all_;
  InputSpec whole_;
  InputSpec row_;
  int64_t per_sample_ = 1;
  std::vector<File> files_;
  std::vector<SampleFile> misfits_;
  std::vector<Error> unread_;
  int64_t count_ = 0;
  const File* open_ = nullptr;
  std::vector<uint8_t> content_;
  bool has_noted_ = false;
  bool has_warned_ = false;
  bool had_pixels_ = false;
};

float largest_magnitude(std::span<const quantize::Sample> samples, size_t input) {
  float largest = 0;
  for (const quantize::Sample& sample : samples) {
    for (const float value : sample[input].as<float>())
      largest = std::max(largest, std::abs(value));
  }
  return largest;
}

// Where all samples are arrays of values, the options describe the pictures that those came from.
Status remember_conventions(Graph& graph, std::span<const quantize::Sample> samples,
                            const std::vector<bool>& had_pixels, const InputOptions& options) {
  const bool describes_arrays = std::ranges::count(had_pixels, true) == 0 &&
                                (options.normalizes() || options.bgr || options.resize);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const InputSpec spec = spec_of(graph, i, 1);
    const PixelConvention chosen = chosen_convention(spec, options);
    const std::optional<PictureAxes> axes = picture_axes(spec.shape);
    if (!had_pixels[i] && !(describes_arrays && axes && spec.type == DType::kFloat32)) continue;
    if (!had_pixels[i] && options.normalizes()) {
      if (!check_convention(chosen, axes->channels)) continue;
      const auto [low, high] = real_range(chosen);
      if (const float largest = largest_magnitude(samples, i); largest > 2 * std::max(-low, high)) {
        return fail(
            "its arrays are read by value and reach {:.4g}, but the options say that {}; "
            "pass " TG_OPTION("input-as pixels") " if they hold pixels",
            largest, describe_scaling(chosen));
      }
    }
    set_pixel_convention(graph, i, chosen);
  }
  return {};
}

}  // namespace

Result<std::vector<std::vector<SampleFile>>> sample_files(const Options& options,
                                                          const data::ModelPorts& ports) {
  std::vector<std::vector<SampleFile>> files(ports.count());
  for (const InputData& data : options.samples) {
    TG_ASSIGN(const size_t input, input_of(data, ports.graph));
    files[input].push_back({fmt::format("sample {}", files[input].size()), data.content});
  }
  if (!options.calibration) return files;
  const std::string& folder = *options.calibration;
  std::error_code ignored;
  const std::string whole_file = data::file_named_by(folder);
  const bool is_one_file = fs::is_regular_file(whole_file, ignored);
  TG_ASSIGN(const data::Paths paths,
            is_one_file ? data::Paths{whole_file} : about(folder, data::files_in(folder)));
  data::Paths with_samples = paths;
  const data::Paths others = data::remove_other_files(with_samples, ports);
  for (const fs::path& path : paths) {
    // Other formats show what they are in their content, but any table of numbers might fit.
    if (!is_one_file && data::is_table(path) && std::ranges::binary_search(others, path)) {
      options.listener.note(fmt::format("{}: left out, since it seems to describe the samples",
                                        printable((folder / path).native())));
      continue;
    }
    for (size_t i = 0; i < files.size(); ++i) {
      if (data::belongs_to(path, ports, i))
        files[i].push_back({is_one_file ? fs::path(folder) : folder / path});
    }
  }
  return files;
}

Result<std::vector<quantize::Sample>> read_samples(const Options& options, Graph& graph) {
  const std::string folder = options.calibration.value_or("the calibration");
  data::ModelPorts ports = data::ModelPorts::of(graph);
  for (std::vector<Shape>& shapes : ports.shapes) {
    // Single samples are joined to fill a batch, so a file may hold just one row.
    Shape row = shapes[0];
    if (row.size() > 1 && std::exchange(row[0], 1) > 1) shapes.push_back(row);
  }
  TG_ASSIGN(const auto files, sample_files(options, ports));
  int64_t bytes = 1;
  for (const TensorId id : graph.inputs) bytes += graph.tensors[id].bytes();
  std::vector<quantize::Sample> samples;
  std::vector<bool> had_pixels;
  int64_t count = 0;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Tensor& input = graph.tensors[graph.inputs[i]];
    Rows rows(graph, ports, i, options);
    for (const SampleFile& file : files[i]) TG_TRY(rows.add(file));
    TG_TRY(rows.report_misfits());
    if (rows.samples() == 0) {
      return fail(
          "{}: it has no picture, array, recording or table for input '{}'{}", folder,
          printable(input.name),
          graph.inputs.size() == 1 || !options.calibration
              ? ""
              : fmt::format(
                    "; put them in a folder of that name, or call each sample's input_{}.npy", i));
    }
    if (i > 0 && rows.samples() != count) {
      return fail("{}: it has {} samples for the first input, but {} for input '{}'", folder, count,
                  rows.samples(), printable(input.name));
    }
    count = rows.samples();
    samples.resize(std::min(count, std::clamp<int64_t>(kMostBytes / bytes, 1, kMostSamples)));
    for (int64_t s = 0; s < std::ssize(samples); ++s) {
      TG_ASSIGN(samples[s].emplace_back(), rows.sample(s * count / std::ssize(samples)));
    }
    had_pixels.push_back(rows.had_pixels());
  }
  TG_TRY(about(folder, remember_conventions(graph, samples, had_pixels, options.input_options)));
  if (std::ssize(samples) < count)
    options.listener.note(fmt::format("{}: {} of its {} samples are used, evenly spread", folder,
                                      samples.size(), count));
  return samples;
}

}  // namespace tegula::toolchain
