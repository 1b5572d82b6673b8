#include <algorithm>

#include "backends/registry/compile_halves.h"
#include "compiler/compiler.h"
#include "report/report.h"
#include "toolchain/commands.h"
#include "toolchain/model_layers.h"
#include "verify/difference.h"
#include "verify/source_form.h"

namespace tegula::toolchain {
namespace {

// Of a float tensor's largest magnitude. Sums in another order differ by far less.
constexpr double kFloatTolerance = 1e-3;

// From one run on the host, whose integers are those of `reference`.
Result<std::vector<Tensor>> values_on_host(const ModelLayers& layers, const NpuTarget& target,
                                           int threads, const std::vector<TensorId>& ids) {
  Graph graph = layers.graph();
  graph.outputs = ids;
  verify::Feed feed{.threads = threads};
  for (const Bytes& batch : layers.feed().inputs)
    feed.inputs.push_back(batch.share(batch.span().first(batch.size() / layers.feed().batch)));
  TG_ASSIGN(Package package, compile({std::move(graph)}, defaults::complete_list(), target, {}));
  TG_ASSIGN(std::vector<Tensor> values, verify::run_package(std::move(package), feed));
  for (size_t i = 0; i < ids.size(); ++i) {
    const Bytes source = values[i].data.decoded();
    values[i] = layers.graph().tensors[ids[i]];
    values[i].data = verify::in_stored_form(values[i], source);
  }
  return values;
}

bool is_right(const Tensor& expected, const Tensor& actual) {
  return std::memcmp(expected.data.data(), actual.data.data(), expected.bytes()) == 0 ||
         verify::difference_between(expected, actual, kFloatTolerance).count == 0;
}

}  // namespace

Result<Answer> tune_model(const Options& given, const TuneOptions& own, Format format) {
  const Backend* const backend = defaults::for_tuning()[0];
  TG_TRY(backend->check_present());
  Options options = given;
  if (!options.backends) options.backends = defaults::for_tuning();
  TG_ASSIGN(const Session session, open_session(options));
  TG_ASSIGN(const ModelLayers layers, ModelLayers::of(options, session));
  TG_ASSIGN(const NpuTarget target, session.context->model().target());
  std::vector<PartitionView> partitions;
  for (const PartitionView& view :
       views_of(session.context->model().package().groups[session.request.group])) {
    if (view.partition.backend == backend) partitions.push_back(view);
  }
  if (partitions.empty()) {
    return fail(Cause::kBadArgument,
                "{}: no layer runs on {}, so there is nothing to tune; `tegula inspect` says why",
                options.subject(), backend->name());
  }
  const auto values_of = [&](const std::vector<TensorId>& ids) {
    return about(options.subject(), values_on_host(layers, target, options.threads, ids));
  };
  TG_ASSIGN(const Tuning tuning,
            compiler_of(backend).tune(
                {partitions, values_of, is_right, own.seconds, options.listener.tuning_progress}));
  if (!tuning.is_complete)
    options.listener.note(
        "the time ended before every kernel was tried; another run gets further, since built "
        "kernels are kept, or raise " TG_OPTION("seconds"));
  Answer answer{report::tuning(tuning, session.graph(), format)};
  const auto lost =
      std::ranges::find_if(tuning.layers, [](const TunedLayer& layer) { return !layer.chosen; });
  if (lost != tuning.layers.end()) {
    answer.failure = fmt::format(
        "no kernel gives the right result for {} on {}; move it with " TG_OPTION("place"),
        describe(session.graph().layers[lost->layer]), tuning.device);
  }
  return answer;
}

}  // namespace tegula::toolchain
