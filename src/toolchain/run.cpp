#include <set>

#include "io/npy.h"
#include "report/outputs.h"
#include "toolchain/class_labels.h"
#include "toolchain/commands.h"
#include "toolchain/input_files.h"
#include "toolchain/model_layers.h"
#include "toolchain/output_names.h"
#include "toolchain/runner.h"
#include "verify/dump_files.h"

namespace tegula::toolchain {
namespace {

Status add_outputs(std::span<const Tensor> results, const std::string& folder,
                   const std::string& within, FileSet& files) {
  for (size_t i = 0; i < results.size(); ++i) {
    TG_TRY(files.add_in(folder, fmt::format("{}output_{}.npy", within, i),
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

// For what shows the inside of a single run.
Result<Answer> run_one_sample(const Options& options, const RunOptions& own,
                              const ClassLabels& names, Format format) {
  TG_ASSIGN(const Session session, open_session(options));
  TG_TRY(about(options.subject(), session.run()));
  TG_ASSIGN(const std::vector<Tensor> results, session.results());
  TG_ASSIGN(const auto labels, names.for_outputs(results, session, options.listener));
  Answer answer{report::outputs(scores::findings_in(results, std::ssize(labels)), labels, format)};
  FileSet files;
  // The dump runs the model again, so it comes before any draft is waiting.
  if (own.dump) TG_TRY(add_layers(options, session, *own.dump, files));
  if (own.output) TG_TRY(add_outputs(results, *own.output, "", files));
  TG_TRY(files.publish());
  return answer;
}

// The outputs of a file's frames, joined as its inputs were: along a new axis, or their first.
class JoinedOutputs {
 public:
  explicit JoinedOutputs(bool has_own_axis) : has_own_axis_(has_own_axis) {}

  void add(const std::vector<Tensor>& outputs) {
    if (frames_++ == 0) first_ = outputs;
    bytes_.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      are_alike_ = are_alike_ && outputs[i].shape == first_[i].shape;
      const ByteSpan own = outputs[i].data.span();
      bytes_[i].insert(bytes_[i].end(), own.begin(), own.end());
    }
  }

  // Nothing if the frames' outputs differ in shape.
  std::optional<std::vector<Tensor>> build() && {
    if (!are_alike_) return std::nullopt;
    for (size_t i = 0; i < first_.size(); ++i) {
      Shape& shape = first_[i].shape;
      if (has_own_axis_ || shape.empty()) shape = with_leading_one(shape);
      shape[0] *= frames_;
      first_[i].data = Bytes(std::move(bytes_[i]));
    }
    return std::move(first_);
  }

 private:
  bool has_own_axis_;
  bool are_alike_ = true;
  int64_t frames_ = 0;
  std::vector<Tensor> first_;
  std::vector<std::vector<uint8_t>> bytes_;
};

// Every frame of every file, in turn.
class ManyRuns {
 public:
  ManyRuns(const Options& options, const RunOptions& own, const ClassLabels& names)
      : options_(options), own_(own), names_(names), runner_(options) {}

  Result<Answer> run(Format format) {
    const auto first_frame = [&](const data::ModelPorts& ports) -> Result<data::Frame> {
      ports_ = ports;
      TG_ASSIGN(groups_, input_groups(ports, options_));
      TG_TRY(open_group(0));
      return frame_;
    };
    TG_TRY(runner_.open(first_frame));
    if (groups_.size() > 1 && ports_.has_state) {
      options_.listener.note(
          "state starts afresh for each file; to carry it, stack the frames in one array");
    }
    for (size_t i = 0; i < groups_.size(); ++i) {
      if (i > 0) TG_TRY(open_group(i));
      TG_TRY(run_frames());
    }
    Answer answer{text(format)};
    TG_TRY(write_outputs());
    return answer;
  }

 private:
  Status open_group(size_t index) {
    TG_ASSIGN(frames_, data::FrameReader::open(groups_[index], ports_, options_.input_options,
                                               data::Purpose::kRunning));
    TG_ASSIGN(frame_, frames_.next());
    // An input that has one file for all the groups does not tell them apart.
    size_t input = 0;
    while (input + 1 < ports_.count() && groups_.front()[input].path == groups_.back()[input].path)
      ++input;
    paths_.push_back(groups_.size() > 1 ? groups_[index][input].path : frames_.source().name);
    return {};
  }

  Status run_frames() {
    const int64_t count = frames_.count();
    // Outputs that are not written are needed only for the summary of a single file.
    const bool keeps_outputs = own_.output || groups_.size() == 1;
    JoinedOutputs joined(frames_.cut().has_own_axis);
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0) {
        TG_ASSIGN(frame_, frames_.next());
      }
      TG_ASSIGN(std::vector<Tensor> outputs, runner_.run(frame_, i > 0));
      if (rows_.empty()) {
        TG_ASSIGN(labels_, names_.for_outputs(outputs, runner_.session(), options_.listener));
      }
      rows_.push_back({paths_.back(), count > 1 ? std::optional(i) : std::nullopt,
                       scores::findings_in(outputs, std::ssize(labels_))});
      if (keeps_outputs && count > 1) joined.add(outputs);
      if (keeps_outputs && count == 1) outputs_.push_back(std::move(outputs));
    }
    if (!keeps_outputs || count == 1) return {};
    std::optional<std::vector<Tensor>> outputs = std::move(joined).build();
    if (outputs) outputs_.push_back(std::move(*outputs));
    if (outputs || !own_.output) return {};
    return fail(
        "{}: the outputs of its frames differ in shape, so no array can hold them; give each frame "
        "a file",
        paths_.back());
  }

  std::string text(Format format) const {
    if (rows_.size() == 1 && !is_table_expected())
      return report::outputs(rows_[0].findings, labels_, format);
    std::optional<scores::Findings> joined;
    if (groups_.size() == 1 && !outputs_.empty())
      joined = rows_.size() == 1 ? rows_[0].findings : scores::findings_in(outputs_[0], 0);
    return report::result_table(rows_, joined, labels_, format);
  }

  // A script that passes a folder gets the same form of answer, however many files that has.
  bool is_table_expected() const { return groups_.size() > 1 || names_a_folder(options_); }

  Status write_outputs() const {
    if (!own_.output) return {};
    const std::vector<std::string> folders =
        is_table_expected() ? folders_named_after(paths_) : std::vector<std::string>(1);
    FileSet files;
    for (size_t i = 0; i < outputs_.size(); ++i)
      TG_TRY(add_outputs(outputs_[i], *own_.output, folders[i], files));
    return files.publish();
  }

  const Options& options_;
  const RunOptions& own_;
  const ClassLabels& names_;
  Runner runner_;
  data::ModelPorts ports_;
  std::vector<data::FileGroup> groups_;
  data::FrameReader frames_;  // Of the last group that was opened,
  data::Frame frame_;         // and the last that it gave.
  std::vector<std::string> labels_;
  std::vector<report::RunRow> rows_;
  std::vector<std::string> paths_;            // By group.
  std::vector<std::vector<Tensor>> outputs_;  // The same.
};

}  // namespace

Result<Answer> run_model(const Options& options, const RunOptions& own, Format format) {
  if (own.output) TG_TRY(check_output_folder(TG_OPTION("folder"), *own.output));
  if (own.dump) TG_TRY(check_output_folder(TG_OPTION("dump"), *own.dump));
  TG_ASSIGN(const ClassLabels names, ClassLabels::read(own.labels));
  Options opening = options;
  opening.may_import_again = own.dump || options.inputs.size() > 1 || names_a_folder(options);
  opening.may_run_in_stages = !own.dump;
  if (own.dump || options.save_input || !options.has_inputs())
    return run_one_sample(opening, own, names, format);
  return ManyRuns(opening, own, names).run(format);
}

}  // namespace tegula::toolchain
