#include "toolchain/free_samples.h"

#include <algorithm>

#include "base/text.h"
#include "io/npy.h"
#include "toolchain/calibration.h"
#include "toolchain/inputs.h"
#include "toolchain/token_inputs.h"

namespace tegula::toolchain {
namespace {

// More positions than this hardly change the moments, and each costs a run in float.
constexpr int64_t kMostPositions = 1 << 15;
constexpr int64_t kMostFreeSampleBytes = int64_t{1} << 30;

// The decoder's own, and not an encoder's that it attends to.
bool is_own_past(const Tensor& input) {
  return input.name.starts_with("past") && input.name.find("encoder") == std::string::npos &&
         input.name.find("cross") == std::string::npos && input.shape.size() > 2 &&
         std::count(input.shape.begin() + 1, input.shape.end(), -1) > 0;
}

bool has_usual_value(const Tensor& input) { return is_own_past(input) || usual_input(input, {}); }

Tensor usual_value(const Tensor& input, TokenRun run) {
  if (!is_own_past(input)) return *usual_input(input, run);
  const int64_t axis =
      std::find(input.shape.begin() + 1, input.shape.end(), -1) - input.shape.begin();
  Tensor past = input;
  past.shape = DeclaredCache{.tensors = {{input, axis}}}.shape_of(0, run.batch, 0);
  return past;
}

// The samples that a file has for one input.
Result<std::vector<Tensor>> rows_in(const data::SampleFile& file, const data::Wanted& wanted) {
  TG_ASSIGN(const data::InputSource source, file.open(wanted));
  TG_ASSIGN(const Bytes content, source.whole());
  TG_ASSIGN(const NpyArray array, about(file.path, NpyArray::parse(content)));
  Tensor row = wanted.ports.tensor(wanted.input);
  InputSpec spec = spec_of(wanted.ports.graph, wanted.input, 1);
  spec.shape = array.shape();
  Shape shape = array.shape();
  if (shape.size() + 1 == row.shape.size()) shape.insert(shape.begin(), 1);
  const auto fits = [](int64_t declared, int64_t size) { return declared < 0 || declared == size; };
  const int64_t each = row.shape.empty() ? 1 : std::max<int64_t>(row.shape[0], 1);
  const int64_t count = shape.empty() ? 1 : shape[0] / each;
  if (!shape.empty() && shape[0] % each == 0) shape[0] = each;
  if (element_count(array.shape()) == 0 || !std::ranges::equal(row.shape, shape, fits)) {
    return fail("{}: its array is {}, which does not fit input '{}'", file.path,
                to_string(array.shape()), printable(row.name));
  }
  TG_ASSIGN(const Input read,
            about(file.path, read_input(content, spec, wanted.options, file.path)));
  row.shape = shape;
  std::vector<Tensor> rows(count, row);
  for (int64_t i = 0; i < count; ++i) {
    const auto first = read.bytes.begin() + i * row.bytes();
    rows[i].data = Bytes(std::vector(first, first + row.bytes()));
  }
  return rows;
}

// By input. An input that has a usual value may have none.
Result<std::vector<std::vector<Tensor>>> rows_by_input(const Options& options, const Graph& graph) {
  const auto ports = data::ModelPorts::of(graph);
  TG_ASSIGN(const auto files, sample_files(options, ports));
  std::vector<std::vector<Tensor>> all(ports.count());
  int64_t bytes = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    const Tensor& input = ports.tensor(i);
    for (size_t k = 0; k < files[i].size() && !is_own_past(input); ++k) {
      // An archive is offered to every input, but has these only under their names.
      data::SampleFile file = files[i][k];
      const bool may_lack = has_usual_value(input) && file.path.ends_with(".npz");
      if (may_lack) file.path += ":" + input.name;
      Result<std::vector<Tensor>> rows =
          rows_in(file, {ports, i, options.input_options, data::Purpose::kCalibrating});
      if (!rows && may_lack) continue;
      TG_ASSIGN(std::vector<Tensor> own, std::move(rows));
      for (Tensor& row : own) bytes += all[i].emplace_back(std::move(row)).bytes();
      if (bytes > kMostFreeSampleBytes)
        return fail("the samples pass the limit of {} bytes", with_commas(kMostFreeSampleBytes));
    }
  }
  return all;
}

}  // namespace

Result<std::vector<FreeSample>> read_free_samples(const Options& options,
                                                  const DeclaredPorts& declared) {
  const Graph& graph = declared.graph;
  const std::string folder = options.calibration.value_or("the calibration");
  Graph needed = graph;
  std::erase_if(needed.inputs, [&](TensorId id) { return has_usual_value(graph.tensors[id]); });
  if (needed.inputs.empty()) needed = graph;
  const size_t main = std::ranges::find(graph.inputs, needed.inputs[0]) - graph.inputs.begin();
  TG_ASSIGN(std::vector<std::vector<Tensor>> rows, rows_by_input(options, graph));
  // Files with no input's name are for the one input that needs any.
  if (rows[main].empty() && needed.inputs.size() == 1) {
    TG_ASSIGN(const auto alone, rows_by_input(options, needed));
    rows[main] = alone[0];
  }
  const size_t count = rows[main].size();
  for (size_t i = 0; i < rows.size(); ++i) {
    const Tensor& input = graph.tensors[graph.inputs[i]];
    if ((count == 0 || rows[i].size() != count) && !(rows[i].empty() && has_usual_value(input))) {
      return fail("{}: it has {} samples for input '{}'{}", folder, rows[i].size(),
                  printable(input.name),
                  count > 0 ? fmt::format(", but {} for another", count) : "");
    }
  }
  const auto run_of = [](const Shape& shape) {
    return TokenRun{shape.empty() ? 1 : shape[0], 0, shape.size() > 1 ? shape[1] : 1};
  };
  int64_t positions = 0;
  for (const Tensor& row : rows[main])
    positions += row.shape.size() > 1 ? std::max(row.shape[1], row.channels()) : 1;
  std::vector<FreeSample> samples(std::clamp<size_t>(count * kMostPositions / positions, 1, count));
  for (size_t s = 0; s < samples.size(); ++s) {
    const size_t own = s * count / samples.size();
    for (size_t i = 0; i < rows.size(); ++i) {
      samples[s].push_back(rows[i].empty() ? usual_value(graph.tensors[graph.inputs[i]],
                                                         run_of(rows[main][own].shape))
                                           : rows[i][own]);
    }
  }
  if (samples.size() < count) {
    options.listener.note(fmt::format("{}: {} of its {} samples are used, evenly spread", folder,
                                      samples.size(), count));
  }
  return samples;
}

}  // namespace tegula::toolchain
