#include "verify/dump_reader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/elements.h"
#include "base/file.h"
#include "base/text.h"
#include "graph/quantization.h"
#include "io/npy.h"
#include "verify/difference.h"
#include "verify/dump_files.h"
#include "verify/source_form.h"

namespace tegula::verify {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndings = {".npy", ".bin", ".raw"};

// A name that was cut to fit a file system is still at least this long.
constexpr size_t kShortestCutName = 64;

// Relative to the folder, since a name with slashes may have been saved as a path.
Result<std::set<fs::path>> files_in(const std::string& folder) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::ranges::count(kEndings, entry->path().extension().string()) == 0) continue;
    if (std::error_code ignored; entry->is_directory(ignored)) continue;
    files.insert(entry->path().lexically_relative(folder));
  }
  if (error) return fail("cannot read the folder {}: {}", folder, error.message());
  return files;
}

// Which value a file's name stands for. The lower the rank, the surer the match.
class Names {
 public:
  struct Match {
    size_t value;
    int rank;
  };

  static constexpr int kRankOfCutName = 5;

  explicit Names(const Capture& values) {
    const std::vector<std::string> stems = file_stems(values);
    for (size_t i = 0; i < values.size(); ++i) {
      stems_[stems[i]] = i;
      names_.emplace(values[i].tensor.name, i);
      plain_names_.emplace(plain_name(values[i].tensor.name), i);
      if (values[i].output) outputs_[fmt::format("output_{}", *values[i].output)] = i;
    }
  }

  std::optional<Match> match(const std::string& stem) const {
    const std::string plain = plain_name(stem);
    const size_t digits = plain.find_first_not_of("0123456789");
    const bool is_numbered = digits != std::string::npos && digits > 0 && plain[digits] == '_';
    const std::string unnumbered = is_numbered ? plain.substr(digits + 1) : plain;
    int rank = 0;
    for (const std::optional<size_t> value :
         {only(stems_, stem), only(names_, stem), only(plain_names_, plain),
          only(plain_names_, unnumbered), only(outputs_, stem)}) {
      if (value) return Match{*value, rank};
      ++rank;
    }
    const std::optional<size_t> value = only_starting_with(unnumbered);
    return value ? std::optional(Match{*value, kRankOfCutName}) : std::nullopt;
  }

 private:
  template <typename Iterator>
  static std::optional<size_t> only_in(Iterator first, Iterator end) {
    if (first == end || std::next(first) != end) return std::nullopt;
    return first->second;
  }

  template <typename Map>
  static std::optional<size_t> only(const Map& map, const std::string& key) {
    const auto range = map.equal_range(key);
    return key.empty() ? std::nullopt : only_in(range.first, range.second);
  }

  std::optional<size_t> only_starting_with(const std::string& start) const {
    if (start.size() < kShortestCutName) return std::nullopt;
    return only_in(plain_names_.lower_bound(start), plain_names_.lower_bound(start + '~'));
  }

  std::map<std::string, size_t> stems_, outputs_;
  std::multimap<std::string, size_t> names_, plain_names_;
};

// The files whose names match one value best.
struct Candidates {
  int rank;
  std::vector<fs::path> files;
};

// The order of axes in which the array has the tensor: empty for the tensor's own.
Result<Shape> order_in(const NpyArray& array, const Tensor& like) {
  const Shape given = without_ones(array.shape());
  if (given == without_ones(like.shape) || given == Shape{like.elements()}) return Shape();
  if (like.shape.size() == 4) {
    for (const Shape& axes : {Shape{0, 3, 1, 2}, Shape{0, 2, 3, 1}}) {
      const Tensor bare{.shape = like.shape};
      if (given == without_ones(transposed(bare, axes).shape)) return axes;
    }
  }
  return fail("has shape {}, not {}", to_string(array.shape()), to_string(like.shape));
}

bool holds_real_values(const NpyArray& array, const Tensor& like) {
  return array.is_float() && like.type != DType::kFloat32 && like.scale > 0;
}

// As ONNX's QuantizeLinear, since a QDQ model's layers give floats that tegula holds quantized.
double quantized(double real, const Tensor& like) {
  const IntegerRange range = range_of(like.type);
  const double step = std::nearbyint(static_cast<float>(real) / like.scale);
  return std::clamp<double>(step + like.zero_point, range.low, range.high);
}

Result<Bytes> values_in(const NpyArray& array, const Tensor& like) {
  if (const std::optional<ByteSpan> same = array.bytes_if(like.type)) {
    return Bytes(std::vector<uint8_t>(same->begin(), same->end()));
  }
  const bool is_own_type = array.type_name() == name_of(like.type);
  const bool wants_floats = like.type == DType::kFloat32;
  if (!is_own_type && !array.is_float() &&
      (wants_floats || (array.width() == 1 && is_8_bit(like.type)))) {
    return fail("holds {}, not {}", array.type_name(), name_of(like.type));
  }
  const bool is_real = holds_real_values(array, like);
  std::vector<uint8_t> bytes(like.bytes());
  for (int64_t i = 0; i < like.elements(); ++i) {
    if (is_own_type) {
      const uint64_t bits = array.bits_at(i);
      std::memcpy(&bytes[i * array.width()], &bits, array.width());
      continue;
    }
    const double value = is_real ? quantized(array.at(i), like) : array.at(i);
    store_element(bytes.data(), like.type, i, value);
    if (!wants_floats && load_element<double>(bytes.data(), like.type, i) != value) {
      return fail("holds {} at element {}, which is outside the layer's {}", array.at(i), i,
                  name_of(like.type));
    }
  }
  return Bytes(std::move(bytes));
}

Result<Bytes> tensor_in(const NpyArray& array, const Tensor& like, std::set<std::string>& notes) {
  TG_ASSIGN(const Shape axes, order_in(array, like));
  TG_ASSIGN(const Bytes values, values_in(array, like));
  if (holds_real_values(array, like)) {
    notes.insert("floats for a quantized layer are taken as real values, and quantized");
  }
  if (axes.empty()) return values;
  notes.insert("arrays with their channels on the other side are transposed");
  return in_stored_form({.type = like.type, .shape = like.shape, .source_axes = axes}, values);
}

Result<Bytes> raw_tensor_in(const Bytes& file, const Tensor& like) {
  if (std::ssize(file) == like.bytes()) return file;
  return fail("has {} bytes, but {} {} needs {}", file.size(), to_string(like.shape),
              name_of(like.type), like.bytes());
}

// A file that cannot be read is an error. One that holds another tensor is a difference.
Result<LayerValue> read_value(const fs::path& path, LayerValue value,
                              std::set<std::string>& notes) {
  TG_ASSIGN(const Bytes file, read_file(path.string()));
  Result<Bytes> data = raw_tensor_in(file, value.tensor);
  if (path.extension() == ".npy") {
    TG_ASSIGN(const NpyArray array, about(printable(path.string()), NpyArray::parse(file)));
    data = tensor_in(array, value.tensor, notes);
  }
  value.backend = nullptr;
  value.tensor.data = data.value_or(Bytes());
  if (!data) value.problem = fmt::format("{} {}", path.filename().string(), data.error().message);
  return value;
}

void note_other_inputs(const std::string& folder, std::span<const Tensor> inputs,
                       std::set<std::string>& notes) {
  const std::vector<std::string> paths = dumped_inputs(folder);
  for (size_t i = 0; i < std::min(paths.size(), inputs.size()); ++i) {
    std::set<std::string> conversions;
    const Result<LayerValue> saved = read_value(paths[i], {.tensor = inputs[i]}, conversions);
    if (!saved || !saved->problem.empty()) continue;
    if (const int64_t count = difference_between(inputs[i], saved->tensor, 0).count; count > 0) {
      notes.insert(fmt::format("its input {} differs from that of " TG_OPTION(
                                   "input") " in {} values, so compare the preprocessing first",
                               i, with_commas(count)));
    }
  }
}

}  // namespace

std::vector<std::string> dumped_inputs(const std::string& folder) {
  std::vector<std::string> paths;
  for (size_t i = 0; paths.size() == i; ++i) {
    for (const char* place : {"inputs/", ""}) {
      for (const char* ending : kEndings) {
        const std::string path = fmt::format("{}/{}input_{}{}", folder, place, i, ending);
        if (std::error_code ignored; paths.size() == i && fs::exists(path, ignored)) {
          paths.push_back(path);
        }
      }
    }
  }
  return paths;
}

Result<Dump> read_dump(const std::string& folder, const Capture& expected,
                       std::span<const Tensor> inputs) {
  TG_ASSIGN(std::set<fs::path> files, files_in(folder));
  for (const std::string& input : dumped_inputs(folder)) {
    files.erase(fs::path(input).lexically_relative(folder));
  }
  const Names names(expected);
  std::map<size_t, Candidates> candidates;
  for (const fs::path& file : files) {
    const auto match = names.match(fs::path(file).replace_extension().string());
    if (!match) continue;
    Candidates& own = candidates.try_emplace(match->value, Candidates{match->rank}).first->second;
    if (match->rank < own.rank) own = {match->rank};
    if (match->rank == own.rank) own.files.push_back(file);
  }

  Dump dump;
  std::set<std::string> notes;
  for (const auto& [index, own] : candidates) {
    const LayerValue& like = expected[index];
    // Converters name a bias much as the layer's output, so the one that fits is meant.
    const auto fits = std::ranges::find_if(own.files, [&](const fs::path& file) {
      const Result<LayerValue> value = read_value(folder / file, like, notes);
      return value && value->problem.empty();
    });
    if (fits == own.files.end() && own.rank == Names::kRankOfCutName) continue;
    const fs::path& file = fits != own.files.end() ? *fits : own.files[0];
    TG_ASSIGN(dump.values.emplace_back(), read_value(folder / file, like, notes));
    files.erase(file);
  }
  if (dump.values.empty()) {
    return fail(
        "{}: no .npy, .bin or .raw file there is named after a layer's output or output_<i>; "
        "`tegula inspect` lists the names",
        folder);
  }
  note_other_inputs(folder, inputs, notes);
  dump.notes.assign(notes.begin(), notes.end());
  if (dump.values.size() < expected.size()) {
    dump.notes.push_back(fmt::format(
        "it has {} of the {} layer outputs, so a difference may start in one that it lacks",
        dump.values.size(), expected.size()));
  }
  if (!files.empty()) {
    dump.notes.push_back(printable(fmt::format("files that are not compared: {}, such as {}",
                                               files.size(), files.begin()->string())));
  }
  return dump;
}

}  // namespace tegula::verify
