#include <filesystem>

#include "backends/registry/compile_halves.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "package_file/format.h"
#include "split/project.h"
#include "toolchain/commands.h"
#include "toolchain/output_names.h"
#include "toolchain/session.h"

namespace tegula::toolchain {
namespace {

namespace fs = std::filesystem;

bool runs_without_runtime(BackendSpan backends) {
  return std::ranges::all_of(
      backends, [](const Backend* backend) { return backend->traits().runs_without_runtime; });
}

// A package keeps its own backends if they can be split.
Result<Options> with_backends(const Options& given) {
  TG_ASSIGN(Options options, with_model_read(given));
  options.is_for_split = true;
  for (const Pin& pin : options.pins) {
    if (!runs_without_runtime({&pin.backend, 1}))
      return fail(Cause::kBadArgument,
                  "only npu and mcu run without the runtime; place layers on those");
  }
  if (options.backends && !runs_without_runtime(*options.backends)) {
    return fail(Cause::kBadArgument, "only npu and mcu run without the runtime; give " TG_OPTION(
                                         "backends npu,mcu") ", npu or mcu");
  }
  if (const Result<Package> package = read_package(*options.model_bytes)) {
    if (runs_without_runtime(package->backends)) return options;
    // In a split, the host is the microcontroller.
    for (const Pin& pin : package->pins) {
      if (pin.backend->as_npu() == nullptr)
        options.pins.insert(options.pins.begin(), {pin.name, defaults::for_split().back()});
    }
  }
  if (!options.backends) options.backends = defaults::for_split();
  return options;
}

Result<std::vector<Bytes>> contents(Context& context, PortKind kind, size_t group) {
  TG_ASSIGN(const std::span<TensorPort> ports, context.ports(kind));
  std::vector<Bytes> all;
  for (size_t i = 0; i < ports.size(); ++i) {
    std::vector<uint8_t> bytes(context.model().tensor(kind, i, group).bytes());
    TG_TRY(ports[i].read(bytes));
    all.emplace_back(std::move(bytes));
  }
  return all;
}

// From backends that the split does not use, so that the example checks one against another.
Result<std::vector<Bytes>> expected_outputs(const Session& session, std::span<const Bytes> inputs) {
  TG_ASSIGN(const NpuTarget target, session.context->model().target());
  TG_ASSIGN(Package package, compile({session.graph()}, defaults::complete_list(), target));
  TG_ASSIGN(auto model, Model::load(std::move(package)));
  TG_ASSIGN(const auto context, Context::create(std::move(model)));
  TG_ASSIGN(const std::span<TensorPort> ports, context->ports(PortKind::kInput));
  for (size_t i = 0; i < ports.size(); ++i) TG_TRY(ports[i].write(inputs[i].span()));
  TG_TRY(context->run());
  return contents(*context, PortKind::kOutput, 0);
}

// The first of the backends that is no NPU writes the project, or else the usual one.
Result<aot::Project> make_project(const Package& package, const aot::ProjectOptions& options) {
  const auto host = std::ranges::find(package.backends, nullptr, &Backend::as_npu);
  return compiler_of(host != package.backends.end() ? *host : defaults::for_split().back())
      .make_project(package, options, [&](const aot::NpuFirmwareRequest& request) {
        return compiler_of(package.target.family).firmware(request);
      });
}

// Programs and libraries lie side by side in a wheel, and otherwise in the folders of a prefix or
// of the build.
void find_installation(const std::string& installed_file, aot::ProjectOptions& options) {
  std::error_code ignored;
  const fs::path here = fs::weakly_canonical(installed_file, ignored).parent_path();
  const auto folder_with = [&](const char* file, const char* in_prefix, const char* in_build) {
    for (const fs::path& folder : {here, (here / in_prefix).lexically_normal()}) {
      if (fs::exists(folder / file, ignored)) return folder;
    }
    return here.parent_path() / in_build;
  };
  options.program_folder = folder_with("tegula-emulator", TEGULA_LIB_TO_BIN, "bin");
  options.library_folder = folder_with("libtegula_emulator.so", TEGULA_BIN_TO_LIB, "lib");
}

std::string summary(const aot::Project& project, const std::string& folder) {
  std::string text =
      fmt::format("wrote {} files to {}\narena: {} bytes\nconstants for the processor: {} bytes\n",
                  project.files.size(), folder, with_commas(project.arena_bytes),
                  with_commas(project.constant_bytes));
  if (project.fast_bytes > 0)
    text += fmt::format("in fast RAM: {} bytes\n", with_commas(project.fast_bytes));
  if (project.npu_jobs > 0) {
    text += fmt::format("on the NPU: {} job{} in {} bytes of {}\n", project.npu_jobs,
                        project.npu_jobs == 1 ? "" : "s", with_commas(project.npu_bytes),
                        project.npu_shares_ram ? "RAM" : "its DRAM");
  }
  return text + "`make run` there builds the example and checks it\n";
}

}  // namespace

Result<Answer> split_model(const Options& given, const SplitOptions& own, Format format) {
  aot::ProjectOptions wanted{.arena_limit = given.arena_limit,
                             .fast_ram = own.fast_ram,
                             .has_replaceable_weights = own.has_replaceable_weights};
  TG_ASSIGN(wanted.name, about(TG_OPTION("name"), aot::checked_name(own.name)));
  TG_TRY(check_output_folder(TG_OPTION("folder"), own.folder));
  TG_ASSIGN(const Options options, with_backends(given));
  TG_ASSIGN(const Session session, open_session(options));
  const Package& package = session.context->model().package();
  if (session.request.batch > 1) {
    return fail(Cause::kBadArgument,
                "{}: the inputs hold a batch of {} runs, and a split holds one; give " TG_OPTION(
                    "input") " one sample",
                options.subject(), session.request.batch);
  }
  const size_t group = wanted.group = session.request.group;
  if (package.groups.size() > 1) {
    options.listener.note(
        fmt::format("a split has one set of shapes: this is group {} of {}; choose with " TG_OPTION(
                        "shape") " or " TG_OPTION("input"),
                    group + 1, package.groups.size()));
  }
  TG_ASSIGN(wanted.inputs, contents(*session.context, PortKind::kInput, group));
  TG_ASSIGN(wanted.outputs, about(options.subject(), expected_outputs(session, wanted.inputs)));
  find_installation(own.installed_file, wanted);
  TG_ASSIGN(aot::Project project, about(options.subject(), make_project(package, wanted)));
  // The NPU has been compiled to take all of a limit that the arena shares with it.
  if (const int64_t rest = wanted.arena_limit.value_or(INT64_MAX) - project.arena_bytes;
      project.npu_shares_ram && project.npu_bytes > rest) {
    Options narrower = options;
    narrower.arena_limit = std::max<int64_t>(rest, 1);
    TG_ASSIGN(
        const Session again,
        about(fmt::format("the processor takes {} bytes of the limit, and the NPU has the rest",
                          project.arena_bytes),
              open_session(narrower)));
    TG_ASSIGN(project,
              about(options.subject(), make_project(again.context->model().package(), wanted)));
    if (project.npu_bytes > rest)
      return fail(Cause::kOutOfMemory,
                  "{}: its programs need {} bytes beside the arena's {}; raise " TG_OPTION(
                      "arena-limit") ", or give the model that they were compiled from",
                  options.subject(), project.npu_bytes, project.arena_bytes);
  }
  if (project.striped_layers > 0)
    options.listener.note(
        fmt::format("to fit the limit, {} layers run in stripes", project.striped_layers));
  if (project.lean_nodes > 0) {
    options.listener.note(
        fmt::format("to fit the limit, {} of the convolutions use a slower kernel with no scratch",
                    project.lean_nodes));
  }
  TG_ASSIGN(const std::string manifest, aot::write_files(project.files, own.folder));
  return Answer{format == Format::kJson ? manifest : summary(project, own.folder)};
}

}  // namespace tegula::toolchain
