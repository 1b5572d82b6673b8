#include "split/project.h"

#include <algorithm>

#include "base/text.h"
#include "embedded/npu_registers.h"
#include "split/card/identity.h"
#include "split/manifest.h"
#include "split/mem_format.h"
#include "split/model_source.h"
#include "split/source_files.h"
#include "target/target_file.h"

namespace tegula::aot {
namespace {

constexpr size_t kLongestName = 40;

constexpr std::array kFilesOfEveryProject = {
    "example/boards/host.c", "example/boards/cortex_m.c", "example/boards/cortex_m.ld",
    "example/boards/mps2-an386.ld", "example/boards/mps3-an547.ld"};

constexpr std::array kFilesForAnNpu = {"embedded/npu_driver.c", "embedded/npu_card.c",
                                       "embedded/npu_mapped.c", "example/npu_emulator.c",
                                       "example/npu_mapped.c",  "example/npu_semihosted.c"};

// As the value of a variable of make. What make cannot hold is left for the user to set.
std::string make_value(const std::string& path) {
  if (printable(path) != path || path.find('\\') != std::string::npos) return "";
  return replaced(replaced(path, "$", "$$"), "#", "\\#");
}

std::string settings_of(const SplitModel& model, const ProjectOptions& options) {
  std::vector<std::string> backends;
  for (const Backend backend : model.backends) backends.emplace_back(name_of(backend));
  const bool lists_npu = std::ranges::count(model.backends, Backend::kNpu) > 0;
  return fmt::format(
      "# What the Makefile needs to know of this split.\n"
      "NAME := {}\nUSES_NPU := {}\nNPU_MEMORY ?= {}\nSPLIT_OPTIONS ?= --backends {}{}\n"
      "TEGULA_BIN ?= {}\nTEGULA_LIB ?= {}\n",
      model.name, model.uses_npu() ? 1 : 0, TG_NPU_FIRST_ADDRESS + model.image.bytes(),
      join(backends, ","), lists_npu ? " --target target.json" : "",
      make_value(options.program_folder), make_value(options.library_folder));
}

void add_blobs(const SplitModel& model, const ProjectOptions& options, Files& files) {
  const auto add_blob = [&](const std::string& name, const std::vector<uint8_t>& bytes) {
    files[name + ".bin"] = as_text(bytes);
    files[name + ".mem"] = to_mem(bytes);
  };
  const auto add_size = [&](const std::string& name, int64_t bytes) {
    files[name + "_size.mem"] = fmt::format("{:#010x}", bytes);
  };
  const std::vector<uint8_t> input = in_whole_words(options.inputs);
  const std::vector<uint8_t> output = in_whole_words(options.outputs);
  add_blob("arch_build", arch_build_of(model.target));
  add_blob("config", model.image.config_blob);
  add_blob("filter", model.image.filter_blob);
  add_blob("input", input);
  add_blob("expected_output", output);
  add_size("input", std::ssize(input));
  add_size("output", std::ssize(output));
  add_size("inter", model.uses_npu() ? model.image.inter.size() : model.program.arena_bytes);
}

void add_example(const SplitModel& model, const ProjectOptions& options, Files& files) {
  files["Makefile"] = source_file("example/Makefile");
  files["example/settings.mk"] = settings_of(model, options);
  files["example/main.c"] =
      replaced(replaced(std::string(source_file("example/main.c.in")), "@name@", model.name),
               "@NAME@", model.capitals());
  files["target.json"] = to_json(model.target, Sources::kOmit);
  for (const char* name : kFilesOfEveryProject) files[name] = source_file(name);
  if (!model.uses_npu()) return;
  for (const char* name : kFilesForAnNpu) files[name] = source_file(name);
}

}  // namespace

Result<std::string> checked_name(std::string name) {
  if (name.empty() || name.size() > kLongestName || name[0] < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return fail(Cause::kBadArgument,
                "'{}' must be a lower-case letter and then up to {} more, digits or underscores",
                printable(name), kLongestName - 1);
  }
  if (name == "tg" || name.starts_with("tg_")) {
    return fail(Cause::kBadArgument, "the prefix tg is taken by tegula's own symbols");
  }
  return name;
}

Result<Project> make_project(const Package& package, const ProjectOptions& options) {
  SplitModel model{.group = package.groups[options.group], .backends = package.backends};
  TG_ASSIGN(model.name, checked_name(options.name));
  TG_ASSIGN(model.target, about("the package's target", parse_target(package.target)));
  TG_ASSIGN(model.program, mcu::plan_program(model.group, options.arena_limit));
  TG_ASSIGN(model.image, lay_out(model.graph(), model.program, package.npu_filter.span()));
  ModelSource source = source_of(model);

  Project project{.arena_bytes = model.program.arena_bytes,
                  .constant_bytes = std::ssize(source.constants),
                  .npu_bytes = model.image.bytes(),
                  .npu_jobs = std::ssize(model.image.jobs),
                  .lean_nodes = model.program.lean_nodes};
  Files& files = project.files;
  files[model.name + ".h"] = std::move(source.header);
  files[model.name + ".c"] = std::move(source.code);
  files["constants.mem"] = to_mem(source.constants);
  add_blobs(model, options, files);
  add_example(model, options, files);
  add_included_files(files);
  std::string manifest = manifest_of(model, project.constant_bytes, files);
  files.emplace(kManifestName, std::move(manifest));
  return project;
}

}  // namespace tegula::aot
