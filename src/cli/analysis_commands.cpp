#include <algorithm>

#include "base/file.h"
#include "cli/parser.h"
#include "cli/session.h"
#include "io/labels.h"
#include "io/npy.h"

namespace tegula::cli {
namespace {

constexpr int64_t kMaxLabelFileBytes = 64 << 20;

struct RunOptions {
  std::optional<std::string> output;
  std::optional<std::string> labels;
};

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

Result<std::string> run_command(const Options& options, const RunOptions& own) {
  TG_ASSIGN(const Session session, open_session(options));
  std::vector<std::string> labels;
  if (own.labels) {
    TG_ASSIGN(labels, read_labels(*own.labels, session.graph()));
  }
  TG_TRY(about(options.model, session.run()));
  TG_ASSIGN(const std::vector<Tensor> results, session.results());
  if (own.output) TG_TRY(write_outputs(results, *own.output));
  return report::outputs(results, labels, format_of(options));
}

Result<std::string> profile_command(const Options& options, const std::string& by) {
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
  TG_ASSIGN(const Profile profile,
            about(options.model, context.profile(by == "layer" ? ProfileRows::kLayers
                                                               : ProfileRows::kInstructions)));
  for (const std::string& text : profile.notes) note(text);
  return report::profile(profile, format_of(options));
}

}  // namespace

void add_analysis_commands(Parser& parser) {
  const auto own = std::make_shared<RunOptions>();
  CLI::App* run = parser.add_with_inputs(
      "run", "Run a model", [own](const Options& options) { return run_command(options, *own); });
  run->get_option("--input")->required();
  run->add_option("-o,--output", own->output, "Write output_<i>.npy files there")->type_name("DIR");
  run->add_option("--labels", own->labels, "Print the top classes; one label per line")
      ->type_name("FILE");

  const auto by = std::make_shared<std::string>("layer");
  parser
      .add_with_inputs("profile", "Show what each layer costs",
                       [by](const Options& options) { return profile_command(options, *by); })
      ->add_option("--by", *by, "What a row is")
      ->check(CLI::IsMember({"layer", "instruction"}));
}

}  // namespace tegula::cli
