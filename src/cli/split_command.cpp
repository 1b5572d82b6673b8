#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/output_names.h"
#include "cli/parser.h"
#include "cli/session.h"
#include "compiler/compiler.h"
#include "package/format.h"
#include "split/project.h"

namespace tegula::cli {
namespace {

namespace fs = std::filesystem;

struct SplitOptions {
  std::string folder = ".";
  aot::ProjectOptions project;
};

bool runs_without_runtime(std::span<const Backend> backends) {
  return std::ranges::all_of(backends, [](Backend backend) {
    return backend == Backend::kNpu || backend == Backend::kMcu;
  });
}

// A package keeps its own backends if they can be split.
Result<Options> with_backends(Options options) {
  for (const Pin& pin : options.pins) {
    if (!runs_without_runtime({&pin.backend, 1}))
      return fail(Cause::kBadArgument,
                  "only npu and mcu run without the runtime; place layers on those");
  }
  if (options.backends && !runs_without_runtime(*options.backends)) {
    return fail(Cause::kBadArgument,
                "only npu and mcu run without the runtime; give --backends npu,mcu, npu or mcu");
  }
  // A pipe could not be read a second time.
  if (std::error_code ignored; fs::is_regular_file(options.model, ignored)) {
    if (const Result<Package> package = read_file(options.model).and_then(read_package)) {
      if (runs_without_runtime(package->backends)) return options;
      // In a split, the host is the microcontroller.
      for (const Pin& pin : package->pins) {
        if (pin.backend != Backend::kNpu)
          options.pins.insert(options.pins.begin(), {pin.name, Backend::kMcu});
      }
    }
  }
  if (!options.backends) options.backends = {Backend::kNpu, Backend::kMcu};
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
  TG_ASSIGN(const Target target, session.context->model().target());
  TG_ASSIGN(Package package,
            compile({session.graph()}, {Backend::kCpu, Backend::kReference}, target));
  TG_ASSIGN(auto model, Model::load(std::move(package)));
  TG_ASSIGN(const auto context, Context::create(std::move(model)));
  TG_ASSIGN(const std::span<TensorPort> ports, context->ports(PortKind::kInput));
  for (size_t i = 0; i < ports.size(); ++i) TG_TRY(ports[i].write(inputs[i].span()));
  TG_TRY(context->run());
  return contents(*context, PortKind::kOutput, 0);
}

// The library lies beside the program in a wheel, and otherwise in the prefix's folder for them.
void find_installation(aot::ProjectOptions& options) {
  std::error_code ignored;
  const fs::path programs = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  options.program_folder = programs;
  options.library_folder = programs.parent_path() / "lib";
  for (const fs::path& folder : {(programs / TEGULA_BIN_TO_LIB).lexically_normal(), programs}) {
    if (fs::exists(folder / "libtegula_emulator.so", ignored)) options.library_folder = folder;
  }
}

std::string summary(const aot::Project& project, const std::string& folder) {
  std::string text =
      fmt::format("wrote {} files to {}\narena: {} bytes\nconstants for the processor: {} bytes\n",
                  project.files.size(), folder, with_commas(project.arena_bytes),
                  with_commas(project.constant_bytes));
  if (project.npu_jobs > 0) {
    text += fmt::format("on the NPU: {} job{} in {} bytes of its DRAM\n", project.npu_jobs,
                        project.npu_jobs == 1 ? "" : "s", with_commas(project.npu_bytes));
  }
  return text + "`make run` there builds the example and checks it\n";
}

Result<std::string> split_command(const Options& given, SplitOptions own) {
  TG_TRY(check_output_folder("-o", own.folder));
  TG_ASSIGN(const Options options, with_backends(given));
  TG_ASSIGN(const Session session, open_session(options));
  const Package& package = session.context->model().package();
  if (session.request.batch > 1) {
    return fail(Cause::kBadArgument,
                "{}: the inputs hold a batch of {} runs, and a split holds one; give -i one sample",
                options.model, session.request.batch);
  }
  const size_t group = own.project.group = session.request.group;
  if (package.groups.size() > 1) {
    note(fmt::format(
        "a split has one set of shapes: this is group {} of {}; choose with --shape or -i",
        group + 1, package.groups.size()));
  }
  TG_ASSIGN(own.project.inputs, contents(*session.context, PortKind::kInput, group));
  TG_ASSIGN(own.project.outputs,
            about(options.model, expected_outputs(session, own.project.inputs)));
  find_installation(own.project);
  TG_ASSIGN(aot::Project project, about(options.model, aot::make_project(package, own.project)));
  if (project.lean_nodes > 0) {
    note(fmt::format("to fit the limit, {} of the convolutions use a slower kernel with no scratch",
                     project.lean_nodes));
  }
  TG_ASSIGN(const std::string manifest, aot::write_files(project.files, own.folder));
  return options.json ? manifest : summary(project, own.folder);
}

}  // namespace

void add_split_command(Parser& parser) {
  const auto own = std::make_shared<SplitOptions>();
  CLI::App* command = parser.add_with_inputs(
      "split", "Write blobs and C source that run with no framework, and an example project",
      [own](const Options& options) { return split_command(options, *own); });
  command->get_option("--backends")->description("npu,mcu (the default), npu or mcu");
  command->add_option("-o,--output", own->folder, "Default: the current folder")->type_name("DIR");
  command
      ->add_option_function<std::string>(
          "--name",
          [own](const std::string& name) {
            own->project.name = usable("--name", aot::checked_name(name));
          },
          "The prefix of the model's symbols and source files. Default: model")
      ->type_name("PREFIX");
  command
      ->add_option_function<uint32_t>(
          "--arena-limit", [own](uint32_t bytes) { own->project.arena_limit = bytes; },
          "Fail unless the arena fits, as in 49152 or 48K")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("BYTES");
}

}  // namespace tegula::cli
