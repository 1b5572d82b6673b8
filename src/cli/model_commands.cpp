#include "base/file.h"
#include "base/text.h"
#include "cli/output_names.h"
#include "cli/parser.h"
#include "cli/session.h"
#include "cli/stopwatch.h"
#include "package/format.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula::cli {
namespace {

// Without --runs, a benchmark lasts about this long, within these counts.
constexpr double kBenchMilliseconds = 1000;
constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 10'000;
constexpr double kWarmUpMilliseconds = 50;

constexpr int kMostRunsAskedFor = 100'000'000;

struct OwnOptions {
  std::string output;
  bool disassemble = false;
  std::optional<int> runs;
  std::optional<std::string> target;
};

Result<std::string> compile_command(const Options& options, const OwnOptions& own) {
  TG_TRY(check_output_file("-o", own.output, OutputKind::kPackage, options));
  LayerErrors errors;
  TG_ASSIGN(const Package package, package_to_store(options, errors));
  note_fallbacks(package);
  TG_ASSIGN(const std::vector<uint8_t> file, about(options.model, write_package(package)));
  TG_TRY(write_file(own.output, file));
  if (options.json) {
    TG_ASSIGN(const std::string document,
              report::inspection(package, false, report::Format::kJson));
    return options.calibration ? with_errors(document, errors) : document;
  }
  return fmt::format("{}wrote {}: {} layers, {} bytes\n",
                     options.calibration ? error_table(errors) : "", own.output,
                     package.groups[0].graph.layers.size(), with_commas(file.size()));
}

Result<std::string> inspect_command(const Options& options, const OwnOptions& own) {
  TG_ASSIGN(const Package package, open_package(options));
  return about(options.model, report::inspection(package, own.disassemble, format_of(options)));
}

Result<std::string> bench_command(const Options& options, const OwnOptions& own) {
  TG_ASSIGN(const Session session, open_session(options));
  report::Latency latency{options.threads,
                          session.load_milliseconds,
                          {},
                          session.context->model().package().uses(Backend::kNpu)};
  for (const Stopwatch warming; warming.milliseconds() < kWarmUpMilliseconds;)
    TG_TRY(about(options.model, session.run()));

  std::vector<double>& times = latency.run_milliseconds;
  const size_t most = own.runs.value_or(kMostRuns);
  times.reserve(most);
  for (const Stopwatch all; times.size() < most && (own.runs || times.size() < kFewestRuns ||
                                                    all.milliseconds() < kBenchMilliseconds);) {
    const Stopwatch one;
    const Status status = session.run();
    times.push_back(one.milliseconds());
    TG_TRY(about(options.model, status));
  }
  return report::latency(std::move(latency), format_of(options));
}

Result<std::string> devices_command(const Options& options) {
  return report::device_list(format_of(options));
}

Result<std::string> ops_command(const Options& options, const OwnOptions& own) {
  TG_ASSIGN(const Target target, find_target(own.target.value_or(std::string(kDefaultTarget))));
  TG_ASSIGN(const std::vector<OperatorSupport> table, operator_support(target));
  return report::operators(table, format_of(options));
}

Result<std::string> targets_command(const Options& options, const OwnOptions& own) {
  if (!own.target) return report::target_list(format_of(options));
  TG_ASSIGN(const Target target, find_target(*own.target));
  return report::target_details(target, format_of(options));
}

}  // namespace

void add_model_commands(Parser& parser) {
  const auto own = std::make_shared<OwnOptions>();
  const auto with_own = [own](auto command) -> Command {
    return [=](const Options& options) { return command(options, *own); };
  };
  parser.add_for_model("compile", "Write a package", with_own(compile_command))
      ->add_option("-o,--output", own->output, "The package to write")
      ->required()
      ->type_name("FILE.tgl");

  parser
      .add_for_model("inspect", "Show inputs, outputs, memory and where each layer runs",
                     with_own(inspect_command))
      ->add_flag("--disassemble", own->disassemble, "List the NPU's program");

  parser.add_with_inputs("bench", "Time the run call, after warm-up", with_own(bench_command))
      ->add_option("--runs", own->runs, "Default: as many as fit a second")
      ->check(CLI::Range(1, kMostRunsAskedFor));

  parser.add("targets", "List the NPU targets, or show one", with_own(targets_command))
      ->add_option("NAME", own->target, "A target's name, or a target file");

  parser.add("ops", "List the operators, and the backends that run each", with_own(ops_command))
      ->add_option("--target", own->target, "The NPU to ask. Default: npu1")
      ->type_name("NAME|FILE.json");

  parser.add("devices", "List what models can run on", devices_command);
}

}  // namespace tegula::cli
