#include "backends/mcu/firmware/project.h"

#include <algorithm>

#include "backends/backend.h"
#include "backends/mcu/firmware/library.h"
#include "backends/mcu/firmware/manifest.h"
#include "backends/mcu/firmware/model_source.h"
#include "base/text.h"
#include "split/mem_format.h"
#include "split/source_files.h"

namespace tegula::aot {
namespace {

constexpr std::array kFilesOfEveryProject = {
    "embedded/mcu_trace.h",         "example/boards/host.c",        "example/boards/semihosted.c",
    "example/boards/cortex_m.c",    "example/boards/riscv.c",       "example/boards/sections.ld",
    "example/boards/mps2-an385.ld", "example/boards/mps2-an386.ld", "example/boards/mps3-an547.ld",
    "example/boards/virt-rv32.ld"};

// As the value of a variable of make. What make cannot hold is left for the user to set.
std::string make_value(const std::string& path) {
  if (printable(path) != path || path.find('\\') != std::string::npos) return "";
  return replaced(replaced(path, "$", "$$"), "#", "\\#");
}

std::string settings_of(const SplitModel& model, const ProjectOptions& options) {
  const bool lists_npu = std::ranges::any_of(model.backends, &Backend::as_npu);
  return fmt::format(
      "# What the Makefile needs to know of this split.\n"
      "NAME := {}\nCAPITALS := {}\nUSES_NPU := {}\nNPU_MEMORY ?= {}\nSPLIT_OPTIONS ?= --backends "
      "{}{}\n"
      "TEGULA_BIN ?= {}\nTEGULA_LIB ?= {}\n",
      model.name, model.capitals(), model.uses_npu() ? 1 : 0, model.npu->memory_end(),
      list_of(model.backends),
      lists_npu ? fmt::format(" --target {}", model.npu->target_option()) : "",
      make_value(options.program_folder), make_value(options.library_folder));
}

void add_blobs(const SplitModel& model, const ProjectOptions& options, Files& files) {
  const auto add_size = [&](const std::string& name, int64_t bytes) {
    files[name + "_size.mem"] = fmt::format("{:#010x}", bytes);
  };
  const std::vector<uint8_t> input = in_whole_words(options.inputs);
  const std::vector<uint8_t> output = in_whole_words(options.outputs);
  add_blob(files, "input", input);
  add_blob(files, "expected_output", output);
  add_size("input", std::ssize(input));
  add_size("output", std::ssize(output));
  add_size("inter", model.uses_npu() ? model.npu->working_bytes() : model.program.arena_bytes);
}

void add_example(const SplitModel& model, const ProjectOptions& options, Files& files) {
  files["Makefile"] = source_file("example/Makefile");
  files["example/settings.mk"] = settings_of(model, options);
  files["example/main.c"] =
      replaced(replaced(std::string(source_file("example/main.c.in")), "@name@", model.name),
               "@NAME@", model.capitals());

  for (const char* name : kFilesOfEveryProject) files[name] = source_file(name);
}

}  // namespace

Result<Project> make_project(const Package& package, const ProjectOptions& options,
                             const MakeNpuFirmware& npu) {
  SplitModel model{.group = package.groups[options.group],
                   .backends = package.backends,
                   .has_fast_arena = options.fast_ram.has_value(),
                   .takes_weights = options.has_replaceable_weights};
  TG_ASSIGN(model.name, checked_name(options.name));
  TG_ASSIGN(model.program, mcu::plan_program(model.group, {options.arena_limit, options.fast_ram,
                                                           options.has_replaceable_weights}));
  NpuFirmwareRequest request{package, model.group, model.graph(), model.name, model.capitals()};
  for (const mcu::Action& action : model.program.actions) {
    if (action.npu != nullptr) request.jobs.push_back({action.npu, action.border});
  }
  TG_ASSIGN(model.npu, npu(request));
  ModelSource source = source_of(model);

  Project project{.arena_bytes = model.program.arena_bytes,
                  .constant_bytes = std::ssize(source.constants),
                  .npu_bytes = model.npu->memory_bytes(),
                  .npu_jobs = std::ssize(request.jobs),
                  .fast_bytes = model.program.fast_bytes,
                  .striped_layers = model.program.striped_layers,
                  .lean_nodes = model.program.lean_nodes,
                  .npu_shares_ram = model.npu->shares_ram()};
  Files& files = project.files;
  files[model.name + ".h"] = std::move(source.header);
  files[model.name + ".c"] = std::move(source.code);
  add_blob(files, "constants", source.constants);
  add_blobs(model, options, files);
  add_example(model, options, files);
  model.npu->add_files(files);
  add_included_files(files);
  add_licence_lines(files);
  add_library(model, files);
  std::string manifest = manifest_of(model, project.constant_bytes, files);
  files.emplace(kManifestName, std::move(manifest));
  return project;
}

}  // namespace tegula::aot
