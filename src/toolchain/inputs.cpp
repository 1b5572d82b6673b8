#include "toolchain/inputs.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/file_set.h"
#include "base/text.h"
#include "graph/port_name.h"
#include "io/npy.h"
#include "toolchain/output_names.h"

namespace tegula::toolchain {
namespace {

// How many tensors of shape `own` an array is along its first axis; 0 if that is not what it is.
int64_t repeats(const Shape& array, const Shape& own) {
  if (array == own || with_leading_one(array) == own) return 1;
  if (own.empty() || array.size() != own.size()) return 0;
  return with_batch(own, array[0] / own[0]) == array ? array[0] / own[0] : 0;
}

int64_t repeats(const Shape& array, const Shape& own, std::optional<Layout> layout) {
  const int64_t as_saved = repeats(array, own);
  const Shape full = array.size() == 3 ? with_leading_one(array) : array;
  if (as_saved > 0 || !layout || full.size() != 4) return as_saved;
  return repeats(in_other_layout(full, *layout), own);
}

Result<Input> read_and_report(const InputFile& file, const std::string& name, const InputSpec& spec,
                              const Options& options) {
  TG_ASSIGN(Input input, about(fmt::format("{}, for input '{}'", file.path, printable(name)),
                               read_input(file.content, spec, options.input_options, file.path)));
  input.notes.insert(input.notes.begin(), file.notes.begin(), file.notes.end());
  if (!input.notes.empty())
    options.listener.note(fmt::format("{}: {}", file.path, join(input.notes, "; ")));
  for (const std::string& text : input.warnings) {
    options.listener.warning(file.path + ": " + text);
  }
  return input;
}

Status save_inputs(std::span<const Input> inputs, std::span<const InputSpec> specs,
                   std::span<const InputFile> sources, const std::string& place) {
  const bool is_file = place.ends_with(".npy");
  if (!is_file) TG_TRY(check_output_folder(TG_OPTION("save-input"), place));
  if (is_file && inputs.size() != 1) {
    return fail("{}: the model has {} inputs; give " TG_OPTION("save-input") " a folder", place,
                inputs.size());
  }
  FileSet files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<uint8_t> array = to_npy(specs[i].type, specs[i].shape, inputs[i].bytes);
    const std::string name = fmt::format("input_{}.npy", i);
    const std::filesystem::path path = is_file ? place : fmt::format("{}/{}", place, name);
    for (const InputFile& source : sources) {
      if (std::error_code ignored;
          std::filesystem::equivalent(path, data::file_named_by(source.path), ignored) &&
          !std::ranges::equal(array, source.content.span())) {
        return fail(
            "{}: that would overwrite an input; give " TG_OPTION("save-input") " another name",
            source.path);
      }
    }
    TG_TRY(is_file ? files.add(place, array) : files.add_in(place, name, array));
  }
  return files.publish();
}

// By tensor: whether it goes into the indices of an axis of size 1, where 1 is out of range.
std::vector<bool> feeds_single_choice(const Graph& graph) {
  std::vector<bool> feeds(graph.tensors.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const auto* gather = std::get_if<Gather>(&node.op);
    if (gather != nullptr && graph.tensors[node.inputs[0]].shape[gather->axis] == 1) {
      feeds[node.inputs[1]] = true;
    }
    if (std::ranges::none_of(node.outputs, [&](TensorId id) -> bool { return feeds[id]; }))
      continue;
    for (const TensorId id : node.inputs) feeds[id] = true;
  }
  return feeds;
}

}  // namespace

std::optional<ShapeSet> shapes_from_arrays(const Graph& declared, std::span<const InputFile> files,
                                           std::optional<Layout> layout) {
  if (files.empty()) return std::nullopt;
  ShapeSet shapes;
  for (size_t i = 0; i < files.size(); ++i) {
    const Shape& open = declared.tensors[declared.inputs[i]].shape;
    Shape& shape = shapes.emplace_back(NamedShape{"", open}).shape;
    if (const Result<NpyArray> array = NpyArray::parse(files[i].content)) {
      Shape given = array->shape();
      if (open == kAnyShape) {
        shape = given;
        continue;
      }
      if (given.size() + 1 == open.size()) given = with_leading_one(given);
      const auto fits = [](int64_t own, int64_t size) { return own < 0 || own == size; };
      if (layout && given.size() == 4 && !std::ranges::equal(open, given, fits))
        given = in_other_layout(given, *layout);
      for (size_t axis = 0; axis < open.size() && given.size() == open.size(); ++axis) {
        if (open[axis] < 0) shape[axis] = given[axis];
      }
    }
    if (!shape.empty() && shape[0] == -1) shape[0] = 1;
    if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) return std::nullopt;
  }
  return shapes;
}

Shape with_batch(Shape shape, int64_t batch) {
  if (!shape.empty()) shape[0] *= batch;
  return shape;
}

InputSpec spec_of(const Graph& graph, size_t input, int64_t batch) {
  const Tensor& tensor = graph.tensors[graph.inputs[input]];
  const bool is_wide_integer = tensor.type == DType::kInt32 || tensor.type == DType::kInt64;
  return {
      tensor.type,       with_batch(tensor.shape, batch),      tensor.scale,
      tensor.zero_point, is_wide_integer && tensor.scale == 0, pixel_convention_of(graph, input)};
}

Fit fit_of(const Package& package, std::span<const InputFile> files, std::optional<Layout> layout) {
  std::optional<Fit> best;
  for (int64_t group = 0; group < std::ssize(package.groups); ++group) {
    const Graph& graph = package.groups[group].graph;
    std::optional<int64_t> batch;
    for (size_t i = 0; i < files.size(); ++i) {
      const Result<NpyArray> array = NpyArray::parse(files[i].content);
      if (!array) continue;
      const int64_t own = repeats(array->shape(), graph.tensors[graph.inputs[i]].shape, layout);
      batch = batch.value_or(own) == own ? own : 0;
    }
    if (batch > 0 && (!best || *batch < best->batch)) best = {group, *batch};
  }
  return best.value_or(Fit{});
}

Result<std::vector<Input>> read_inputs(const Graph& graph, int64_t batch,
                                       std::span<const InputFile> files, const Options& options) {
  const InputOptions& how = options.input_options;

  const std::vector<bool> must_be_zero = feeds_single_choice(graph);
  std::vector<InputSpec> specs;
  std::vector<Input> inputs(graph.inputs.size());
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    const Tensor& tensor = graph.tensors[graph.inputs[i]];
    specs.push_back(spec_of(graph, i, batch));
    if (files.empty()) {
      inputs[i].bytes = random_input(specs[i], i);
      if (specs[i].holds_indices && must_be_zero[graph.inputs[i]]) {
        std::ranges::fill(inputs[i].bytes, 0);
      }
    } else {
      TG_ASSIGN(inputs[i], read_and_report(files[i], port_name(tensor), specs[i], options));
    }
  }
  if ((how.normalizes() || how.bgr == true) && !options.quantizes() &&
      std::ranges::none_of(inputs, &Input::is_from_pixels)) {
    return fail(TG_OPTION("pixels") ", " TG_OPTION("mean") ", " TG_OPTION("std") " and " TG_OPTION(
        "bgr") " apply to pixels, but no input has any; pass a picture, "
               "or an array with " TG_OPTION("input-as pixels"));
  }
  if (options.save_input) TG_TRY(save_inputs(inputs, specs, files, *options.save_input));
  return inputs;
}

}  // namespace tegula::toolchain
