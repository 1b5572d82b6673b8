#include <set>

#include "base/file.h"
#include "io/labels.h"
#include "io/npy.h"
#include "toolchain/commands.h"
#include "toolchain/model_layers.h"
#include "toolchain/output_names.h"
#include "verify/dump_files.h"

namespace tegula::toolchain {
namespace {

constexpr int64_t kMaxLabelFileBytes = 64 << 20;

Result<std::vector<std::string>> read_labels(const std::string& path,
                                             std::span<const Tensor> outputs, int64_t batch,
                                             const Listener& listener) {
  TG_ASSIGN(const Bytes file, read_file(path, kMaxLabelFileBytes));
  std::vector<int64_t> class_counts;
  for (const Tensor& output : outputs) class_counts.push_back(output.elements() / batch);
  TG_ASSIGN(Labels labels, about(path, parse_labels(file.span(), class_counts)));
  if (!labels.note.empty()) listener.note(path + ": " + labels.note);
  return std::move(labels.by_class);
}

Status add_outputs(std::span<const Tensor> results, const std::string& folder, FileSet& files) {
  for (size_t i = 0; i < results.size(); ++i) {
    TG_TRY(files.add_in(folder, fmt::format("output_{}.npy", i),
                        to_npy(results[i].type, results[i].shape, results[i].data.span())));
  }
  return {};
}

void note_layers_left_out(const ModelLayers& layers, const verify::Capture& capture,
                          const Listener& listener) {
  std::set<LayerId> saved;
  for (const verify::LayerValue& value : capture) saved.insert(value.layer);
  const std::vector<Layer>& all = layers.graph().layers;
  LayerId first = 0;
  while (saved.contains(first)) ++first;
  if (first == all.size()) return;
  listener.note(
      fmt::format("layers that leave no tensor to dump: {}, such as {}{}",
                  all.size() - saved.size(), describe(all[first]),
                  layers.has_source() ? "" : "; the source model has those that were fused"));
}

Status add_layers(const Options& options, const Session& session, const std::string& folder,
                  FileSet& files) {
  TG_ASSIGN(const ModelLayers layers, ModelLayers::of(options, session));
  TG_ASSIGN(verify::Capture capture, layers.capture(session.context->model().package().backends));
  layers.add_vanished(capture, defaults::complete_list());
  note_layers_left_out(layers, capture, options.listener);
  return verify::add_dump(folder, capture, layers.inputs(), files);
}

}  // namespace

Result<Answer> run_model(const Options& options, const RunOptions& own, Format format) {
  if (own.output) TG_TRY(check_output_folder(TG_OPTION("folder"), *own.output));
  if (own.dump) TG_TRY(check_output_folder(TG_OPTION("dump"), *own.dump));
  Options opening = options;
  opening.may_import_again = own.dump.has_value();
  opening.may_run_in_stages = !own.dump;
  TG_ASSIGN(const Session session, open_session(opening));
  TG_TRY(about(options.subject(), session.run()));
  TG_ASSIGN(const std::vector<Tensor> results, session.results());
  std::vector<std::string> labels;
  if (own.labels) {
    TG_ASSIGN(labels, read_labels(*own.labels, results, session.request.batch, options.listener));
  }

  Answer answer{report::outputs(results, labels, format)};
  FileSet files;
  // The dump runs the model again, so it comes before any draft is waiting.
  if (own.dump) TG_TRY(add_layers(options, session, *own.dump, files));
  if (own.output) TG_TRY(add_outputs(results, *own.output, files));
  TG_TRY(files.publish());
  return answer;
}

}  // namespace tegula::toolchain
