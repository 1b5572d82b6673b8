#include "toolchain/input_files.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace tegula::toolchain {
namespace {

using Groups = std::vector<data::FileGroup>;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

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
    return fail("the model has {} input{} ({}), but " TG_OPTION(
                    "input") " gives {}; give one file for each",
                paths.size(), paths.size() == 1 ? "" : "s", listed, arguments.size());
  }
  for (const std::string& path : unnamed) *std::ranges::find(paths, "") = path;
  return paths;
}

Result<Groups> groups_in_memory(const data::ModelPorts& ports, std::span<const InputData> given) {
  std::vector<std::vector<data::SampleFile>> by_input(ports.count());
  for (const InputData& data : given) {
    TG_ASSIGN(const size_t input, input_of(data, ports.graph));
    by_input[input].push_back({"the array", data.content});
  }
  return data::in_groups(by_input, ports);
}

// Whether each argument has files for all the inputs, and not for one of them.
bool each_has_all_inputs(const data::ModelPorts& ports, std::span<const std::string> arguments) {
  if (ports.count() <= 1) return ports.count() == 1;
  return std::ranges::all_of(arguments, [&](const std::string& path) {
    return is_folder(path) ? arguments.size() != ports.count()
                           : data::has_array_for_each_input(path, ports);
  });
}

Result<Groups> groups_at(const std::string& path, const data::ModelPorts& ports,
                         const Listener& listener) {
  if (is_folder(path)) return data::groups_in(path, ports, listener.note);
  return Groups{data::FileGroup(ports.count(), {path})};
}

}  // namespace

Result<Groups> input_groups(const data::ModelPorts& ports, const Options& options) {
  if (!options.input_data.empty()) return groups_in_memory(ports, options.input_data);
  Groups groups;
  if (options.inputs.empty()) return groups;
  if (each_has_all_inputs(ports, options.inputs)) {
    for (const std::string& argument : options.inputs) {
      std::string path = argument;
      if (ports.count() == 1) {
        TG_ASSIGN(const auto paths, paths_by_input(ports.graph, {&argument, 1}));
        path = paths[0];
      }
      TG_ASSIGN(const Groups own, groups_at(path, ports, options.listener));
      groups.insert(groups.end(), own.begin(), own.end());
    }
    return groups;
  }
  TG_ASSIGN(const std::vector<std::string> paths, paths_by_input(ports.graph, options.inputs));
  std::vector<std::vector<data::SampleFile>> by_input(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    TG_ASSIGN(const Groups own, groups_at(paths[i], ports.only(i), options.listener));
    for (const data::FileGroup& group : own) by_input[i].push_back(group[0]);
  }
  return data::in_groups(by_input, ports);
}

Result<data::Frame> only_frame(const data::ModelPorts& ports, const Options& options) {
  TG_ASSIGN(const Groups groups, input_groups(ports, options));
  if (groups.empty()) return data::Frame();
  if (groups.size() > 1) {
    return fail(Cause::kBadArgument, "an input is given {} files, but this takes one for each",
                groups.size());
  }
  TG_ASSIGN(auto frames, data::FrameReader::open(groups[0], ports, options.input_options,
                                                 data::Purpose::kRunning));
  return frames.whole();
}

bool names_a_folder(const Options& options) {
  return std::ranges::any_of(options.inputs, [](const std::string& argument) {
    for (size_t sign = 0; (sign = argument.find('=', sign)) != std::string::npos;) {
      if (is_folder(argument.substr(++sign))) return true;
    }
    return is_folder(argument);
  });
}

}  // namespace tegula::toolchain
