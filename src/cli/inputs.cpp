#include "cli/inputs.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/session.h"
#include "io/input.h"
#include "io/npy.h"

namespace tegula::cli {
namespace {

// A name may itself hold `=`, so each one is tried.
std::optional<std::pair<size_t, std::string>> named_input(const Graph& graph,
                                                          const std::string& argument) {
  for (size_t sign = 0; (sign = argument.find('=', sign)) != std::string::npos; ++sign) {
    if (const auto index = find_named(graph, graph.inputs, argument.substr(0, sign))) {
      return std::pair{*index, argument.substr(sign + 1)};
    }
  }
  return std::nullopt;
}

Result<std::vector<std::string>> paths_by_input(const Graph& graph,
                                                std::span<const std::string> arguments) {
  const std::string listed = quoted_names(graph, graph.inputs);
  std::vector<std::string> paths(graph.inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const auto named = named_input(graph, argument)) {
      if (std::exchange(paths[named->first], named->second).empty()) continue;
      return fail("input {} is given twice", quoted_names(graph, {&graph.inputs[named->first], 1}));
    }
    std::error_code ignored;
    if (const size_t sign = argument.find('=');
        sign != std::string::npos && !std::filesystem::exists(argument, ignored)) {
      return fail("the model has no input named '{}'; its inputs are {}", argument.substr(0, sign),
                  listed);
    }
    unnamed.push_back(argument);
  }
  if (arguments.size() != paths.size()) {
    return fail("the model has {} input{} ({}), but -i gives {}; give one file for each",
                paths.size(), paths.size() == 1 ? "" : "s", listed, arguments.size());
  }
  for (const std::string& path : unnamed) *std::ranges::find(paths, "") = path;
  return paths;
}

// How many tensors of shape `own` an array is along its first axis; 0 if that is not what it is.
int64_t repeats(const Shape& array, const Shape& own) {
  if (array == own || with_leading_one(array) == own) return 1;
  if (own.empty() || array.size() != own.size()) return 0;
  return with_batch(own, array[0] / own[0]) == array ? array[0] / own[0] : 0;
}

}  // namespace

Result<std::vector<InputFile>> read_input_files(const Graph& graph,
                                                std::span<const std::string> arguments) {
  std::vector<InputFile> files;
  if (arguments.empty()) return files;
  TG_ASSIGN(const std::vector<std::string> paths, paths_by_input(graph, arguments));
  for (const std::string& path : paths) {
    TG_ASSIGN(Bytes content, read_file(path));
    files.push_back({path, std::move(content)});
  }
  return files;
}

Shape with_batch(Shape shape, int64_t batch) {
  if (!shape.empty()) shape[0] *= batch;
  return shape;
}

Fit fit_of(const Package& package, std::span<const InputFile> files) {
  std::optional<Fit> best;
  for (int64_t group = 0; group < std::ssize(package.groups); ++group) {
    const Graph& graph = package.groups[group].graph;
    std::optional<int64_t> batch;
    for (size_t i = 0; i < files.size(); ++i) {
      const Result<NpyArray> array = NpyArray::parse(files[i].content);
      if (!array) continue;
      const int64_t own = repeats(array->shape(), graph.tensors[graph.inputs[i]].shape);
      batch = batch.value_or(own) == own ? own : 0;
    }
    if (batch > 0 && (!best || *batch < best->batch)) best = {group, *batch};
  }
  return best.value_or(Fit{});
}

Status write_inputs(Context& context, Fit fit, std::span<const InputFile> files) {
  TG_ASSIGN(const std::span<TensorPort> ports, context.ports(PortKind::kInput));
  for (uint32_t i = 0; i < ports.size(); ++i) {
    const Tensor& tensor = context.model().tensor(PortKind::kInput, i, fit.group);
    const InputSpec spec{tensor.type, with_batch(tensor.shape, fit.batch), tensor.scale,
                         tensor.zero_point};
    if (files.empty()) {
      TG_TRY(ports[i].write(random_input(spec, i)));
      continue;
    }
    TG_ASSIGN(const Input input,
              about(fmt::format("{}, for input '{}'", files[i].path, printable(tensor.name)),
                    read_input(files[i].content, spec)));
    if (!input.notes.empty()) note(fmt::format("{}: {}", files[i].path, join(input.notes, "; ")));
    TG_TRY(ports[i].write(input.bytes));
  }
  return {};
}

}  // namespace tegula::cli
