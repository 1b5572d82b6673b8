#include "cli/commands.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/session.h"
#include "cli/stopwatch.h"
#include "io/labels.h"
#include "io/npy.h"
#include "package/format.h"
#include "report/report.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula::cli {
namespace {

// Without --runs, a benchmark lasts about this long, within these counts.
constexpr double kBenchMilliseconds = 1000;
constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 10'000;
constexpr double kWarmUpMilliseconds = 50;

constexpr int64_t kMaxLabelFileBytes = 64 << 20;

report::Format format_of(const Options& options) {
  return options.json ? report::Format::kJson : report::Format::kText;
}

Result<std::vector<std::string>> read_labels(const std::string& path, const Graph& graph) {
  TG_ASSIGN(const Bytes file, read_file(path, kMaxLabelFileBytes));
  std::vector<std::string> labels = parse_labels(file.span());
  const auto has_output_of = [&](int64_t count) {
    return std::ranges::any_of(graph.outputs,
                               [&](TensorId id) { return graph.tensors[id].elements() == count; });
  };
  if (has_output_of(std::ssize(labels))) return labels;
  if (has_output_of(std::ssize(labels) - 1) && labels[0].ends_with("background")) {
    note(path + ": the model has one class fewer, so the background label is left out");
    labels.erase(labels.begin());
    return labels;
  }
  return fail("{}: it has {} labels, but output 0 has {} values; give one label per line and class",
              path, labels.size(), graph.tensors[graph.outputs[0]].elements());
}

Status write_outputs(std::span<const Tensor> results, const std::string& folder) {
  TG_TRY(make_folder(folder));
  for (size_t i = 0; i < results.size(); ++i) {
    TG_TRY(write_file(fmt::format("{}/output_{}.npy", folder, i),
                      to_npy(results[i].type, results[i].shape, results[i].data.span())));
  }
  return {};
}

}  // namespace

Result<std::string> compile_command(const Options& options) {
  if (std::error_code ignored;
      std::filesystem::equivalent(options.model, *options.output, ignored) &&
      !is_package(read_file(options.model).value_or(Bytes()).span())) {
    return fail("{}: the package would overwrite its source model; give -o another name",
                *options.output);
  }
  TG_ASSIGN(const Package package, open_package(options));
  note_fallbacks(package);
  TG_ASSIGN(const std::vector<uint8_t> file, about(options.model, write_package(package)));
  TG_TRY(write_file(*options.output, file));
  if (options.json) return report::inspection(package, false, report::Format::kJson);
  return fmt::format("wrote {}: {} layers, {} bytes\n", *options.output,
                     package.groups[0].graph.layers.size(), with_commas(file.size()));
}

Result<std::string> run_command(const Options& options) {
  TG_ASSIGN(const Session session, open_session(options));
  std::vector<std::string> labels;
  if (options.labels) {
    TG_ASSIGN(labels, read_labels(*options.labels, session.graph()));
  }
  TG_TRY(about(options.model, session.run()));
  TG_ASSIGN(const std::vector<Tensor> results, session.results());
  if (options.output) TG_TRY(write_outputs(results, *options.output));
  return report::outputs(results, labels, format_of(options));
}

Result<std::string> inspect_command(const Options& options) {
  TG_ASSIGN(const Package package, open_package(options));
  return about(options.model, report::inspection(package, options.disassemble, format_of(options)));
}

Result<std::string> profile_command(const Options& options) {
  Options own = options;
  own.prefers_npu = options.device != 0;
  TG_ASSIGN(Session session, open_session(own));
  Context& context = *session.context;
  if (!options.backends && own.prefers_npu && !context.model().package().lists(Backend::kNpu)) {
    note("the package was not compiled for the NPU; add --backends npu,cpu for its cycles");
  }
  session.request.is_profiled = true;
  session.request.warms_up = true;
  TG_TRY(about(options.model, session.run()));
  TG_ASSIGN(
      const Profile profile,
      about(options.model, context.profile(options.by == "layer" ? ProfileRows::kLayers
                                                                 : ProfileRows::kInstructions)));
  for (const std::string& text : profile.notes) note(text);
  return report::profile(profile, format_of(options));
}

Result<std::string> bench_command(const Options& options) {
  TG_ASSIGN(const Session session, open_session(options));
  report::Latency latency{options.threads,
                          session.load_milliseconds,
                          {},
                          session.context->model().package().uses(Backend::kNpu)};
  for (const Stopwatch warming; warming.milliseconds() < kWarmUpMilliseconds;)
    TG_TRY(about(options.model, session.run()));

  std::vector<double>& times = latency.run_milliseconds;
  const size_t most = options.runs.value_or(kMostRuns);
  times.reserve(most);
  for (const Stopwatch all; times.size() < most && (options.runs || times.size() < kFewestRuns ||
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

Result<std::string> ops_command(const Options& options) {
  TG_ASSIGN(const Target target, find_target(options.target.value_or(std::string(kDefaultTarget))));
  TG_ASSIGN(const std::vector<OperatorSupport> table, operator_support(target));
  return report::operators(table, format_of(options));
}

Result<std::string> targets_command(const Options& options) {
  if (!options.target) return report::target_list(format_of(options));
  TG_ASSIGN(const Target target, find_target(*options.target));
  return report::target_details(target, format_of(options));
}

}  // namespace tegula::cli
