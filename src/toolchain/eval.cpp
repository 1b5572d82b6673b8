#include <filesystem>

#include "base/text.h"
#include "data/data_set.h"
#include "graph/port_name.h"
#include "io/npy.h"
#include "io/picture.h"
#include "package_file/format.h"
#include "report/evaluation.h"
#include "toolchain/class_labels.h"
#include "toolchain/commands.h"
#include "toolchain/input_files.h"
#include "toolchain/inputs.h"
#include "toolchain/runner.h"

namespace tegula::toolchain {
namespace {

// The other model runs as it is, on the host. It shares only what says how to feed it.
Result<Options> options_of_other(const Options& first, const std::string& path) {
  TG_ASSIGN(Options other, with_model_read({.model = path,
                                            .may_run_in_stages = true,
                                            .signature = first.signature,
                                            .threads = first.threads,
                                            .input_options = first.input_options,
                                            .listener = first.listener}));
  if (!is_package(other.model_bytes->span()))
    std::tie(other.outputs, other.ties) = std::tie(first.outputs, first.ties);
  other.listener.note = [path, note = first.listener.note](std::string_view text) {
    note(fmt::format("{} (for {})", text, path));
  };
  return other;
}

Layout layout_of(const data::ModelPorts& ports) {
  for (size_t i = 0; i < ports.count(); ++i) {
    const auto axes = picture_axes(ports.tensor(i).shape);
    if (axes && ports.tensor(i).shape.size() == 4) return axes->layout;
  }
  return Layout::kNhwc;
}

// Data sets keep pictures as bytes. They are taken for pixels only where their values cannot be
// meant.
bool holds_pixels(const data::InputFile& file, const data::ModelPorts& ports,
                  InputOptions options) {
  const Result<NpyArray> array = NpyArray::parse(file.content);
  if (options.meaning != Meaning::kValues || !array || array->type_name() != "uint8") return false;
  const InputSpec spec = spec_of(ports.graph, 0, 1);
  if (spec.shape.size() != 4 || !picture_axes(spec.shape)) return false;
  if (options.normalizes()) return true;
  if (!check_shape(spec.shape) || read_input(file.content, spec, options)) return false;
  options.meaning = Meaning::kPixels;
  return read_input(file.content, spec, options).has_value();
}

// Two models must see a picture alike, and often only the quantized one's package says how.
void borrow_convention(InputOptions& options, const PixelConvention& own,
                       const PixelConvention& other) {
  if (!options.normalizes() && own.mean.empty()) {
    options.mean = other.mean;
    options.deviation = other.deviation;
  }
  if (!options.bgr && other.bgr) options.bgr = true;
  if (!options.resize && own.resize == Resizing::kStretch && other.resize != own.resize)
    options.resize = other.resize;
}

// A classifier's scores for one sample: the mean over a recording's windows, or with state those
// of the last frame.
class SampleScores {
 public:
  void add(const Tensor& output, bool replaces) {
    const std::vector<double> own = scores::RealValues(output).all();
    if (replaces || own.size() != sums_.size()) *this = SampleScores();
    sums_.resize(own.size());
    for (size_t i = 0; i < own.size(); ++i) sums_[i] += own[i];
    ++frames_;
  }

  std::vector<double> take() {
    for (double& sum : sums_) sum /= frames_;
    return std::exchange(*this, SampleScores()).sums_;
  }

 private:
  std::vector<double> sums_;
  double frames_ = 0;
};

struct Contestant {
  explicit Contestant(const Options& options) : runner(options) {}

  Runner runner;
  std::vector<Tensor> outputs;  // Of the last frame.
  size_t scored_output = 0;
  SampleScores sample;
  std::optional<scores::AccuracyCounter> accuracy;
};

class Evaluator {
 public:
  Evaluator(const Options& options, const EvalOptions& own, const ClassLabels& names)
      : options_(options),
        own_(own),
        names_(names),
        name_(own.data.value_or("the data")),
        first_(options) {}

  Result<report::Evaluation> run() {
    TG_TRY(open_models());
    for (const data::DataSet::Part& part : set_.parts) {
      TG_ASSIGN(data::FrameReader frames, frames_of(part));
      for (int64_t i = 0; i < frames.count(); ++i) {
        TG_ASSIGN(const data::Frame frame, frames.next());
        TG_TRY(run_frame(frame, i % part.frames_per_sample > 0));
        if ((i + 1) % part.frames_per_sample == 0) end_sample();
      }
    }
    return result();
  }

 private:
  Result<data::FrameReader> frames_of(const data::DataSet::Part& part) const {
    return data::FrameReader::open(part.files, ports_, options_.input_options,
                                   data::Purpose::kEvaluating);
  }

  Status find_data(const data::ModelPorts& ports) {
    ports_ = ports;
    if (ports.count() == 0) return fail("{}: it has no input to give data to", options_.subject());
    TG_ASSIGN(auto held, input_groups(ports, options_));
    TG_ASSIGN(set_, data::DataSet::find({own_.data, std::move(held), own_.truth, own_.true_classes},
                                        ports, options_.input_options, options_.listener.note));
    if (set_.truth) return {};
    Error why = set_.truth.error();
    if (!needs_accuracy()) return {};
    if (!own_.truth && own_.true_classes.empty())
      why.message += ". With no classes, " TG_OPTION("against") " compares two models";
    return tl::unexpected(why);
  }

  bool needs_accuracy() const {
    return !own_.against || own_.labels || own_.truth || !own_.true_classes.empty();
  }

  Status open_models() {
    data::Frame frame;
    const auto first_frame = [&](const data::ModelPorts& ports) -> Result<data::Frame> {
      TG_TRY(find_data(ports));
      TG_ASSIGN(data::FrameReader frames, frames_of(set_.parts[0]));
      TG_ASSIGN(frame, frames.next());
      return frame;
    };
    TG_TRY(first_.runner.open(first_frame));
    if (own_.against) TG_TRY(open_other(frame));
    if (frame.size() == 1) settle_pixels(frame[0]);
    return {};
  }

  Status open_other(const data::Frame& frame) {
    TG_ASSIGN(Options options, options_of_other(options_, *own_.against));
    // Arrays are in the first model's layout, which an exported model need not have.
    options.input_options.layout = options.input_options.layout.value_or(layout_of(ports_));
    // Pictures do not say what size a model with free sizes is to have.
    if (!options_.shapes.empty() && !is_package(options.model_bytes->span()))
      options.shapes = options_.shapes;
    return other_.emplace(options).runner.open(
        [&](const data::ModelPorts& ports) -> Result<data::Frame> {
          if (ports.count() != ports_.count()) {
            return fail("{}: it has {} inputs, but the first model has {}", *own_.against,
                        ports.count(), ports_.count());
          }
          inputs_of_other_ = scores::counterparts(ports.graph.tensors, ports_.graph.tensors);
          agreement_.emplace(layout_of(ports_), layout_of(ports));
          return for_other(frame);
        });
  }

  data::Frame for_other(const data::Frame& frame) const {
    data::Frame own;
    for (const size_t input : inputs_of_other_) own.push_back(frame[input]);
    return own;
  }

  void settle_pixels(const data::InputFile& file) {
    InputOptions& own = first_.runner.input_options();
    const data::ModelPorts* other_ports = other_ ? &other_->runner.session().ports : nullptr;
    if (holds_pixels(file, ports_, own) ||
        (other_ && holds_pixels(file, *other_ports, other_->runner.input_options()))) {
      options_.listener.note(file.path + ": its uint8 values are taken as pixels");
      own.meaning = Meaning::kPixels;
    }
    if (!other_) return;
    InputOptions& other = other_->runner.input_options();
    other.meaning = own.meaning;
    if (own.meaning != Meaning::kPixels && !is_picture(file.content.span())) return;
    borrow_convention(own, ports_.graph.pixel_conventions[0],
                      other_ports->graph.pixel_conventions[0]);
    borrow_convention(other, other_ports->graph.pixel_conventions[0],
                      ports_.graph.pixel_conventions[0]);
  }

  Status run_frame(const data::Frame& frame, bool continues) {
    const bool is_first = first_.outputs.empty();
    TG_ASSIGN(first_.outputs, first_.runner.run(frame, continues));
    if (other_) {
      TG_ASSIGN(other_->outputs,
                about("for " + *own_.against, other_->runner.run(for_other(frame), continues)));
      TG_TRY(about(*own_.against, agreement_->add(first_.outputs, other_->outputs)));
    }
    if (is_first && set_.truth) TG_TRY(or_without_accuracy(start_accuracy()));
    for (Contestant* model : scored_models()) {
      model->sample.add(model->outputs[model->scored_output], ports_.has_state);
    }
    return {};
  }

  // Two models can be compared on folders that are not classes.
  Status or_without_accuracy(Status outcome) const {
    if (outcome || needs_accuracy()) return outcome;
    options_.listener.note("accuracy is not measured: " + outcome.error().message);
    return {};
  }

  Status start_accuracy() {
    // By output. A plain integer is an index, not a score.
    std::vector<int64_t> classes;
    for (const Tensor& output : first_.outputs) {
      const bool has_scores =
          without_ones(output.shape).size() <= 1 && output.elements() > 0 &&
          (output.elements() > 1 || is_floating(output.type) || output.scale > 0);
      classes.push_back(has_scores ? std::max<int64_t>(output.elements(), 2) : 0);
    }
    std::vector<int64_t> counts = classes;
    std::erase(counts, 0);
    if (counts.empty()) {
      return fail(
          "{}: no output is one row of scores, as a classifier's is; {} can compare it with "
          "another model",
          options_.subject(), TG_OPTION("against"));
    }
    TG_ASSIGN(auto labels, names_.for_counts(counts, first_.runner.session(), options_.listener));
    if (labels.empty() && other_) {
      TG_ASSIGN(labels, names_.for_counts(counts, other_->runner.session(), options_.listener));
    }
    const int64_t count = labels.empty() ? counts[0] : std::ssize(labels);
    first_.scored_output = std::ranges::find(classes, count) - classes.begin();
    if (counts.size() > 1) {
      options_.listener.note(fmt::format(
          "the scores are those of output '{}'; " TG_OPTION("outputs") " chooses another",
          printable(port_name(first_.outputs[first_.scored_output]))));
    }
    TG_ASSIGN(first_.accuracy,
              about(name_, scores::AccuracyCounter::create(*set_.truth, std::move(labels), count,
                                                           !set_.is_truth_from_folders)));
    if (!other_) return {};
    other_->scored_output =
        scores::counterparts(first_.outputs, other_->outputs)[first_.scored_output];
    other_->accuracy = first_.accuracy;
    return {};
  }

  std::vector<Contestant*> scored_models() {
    if (!first_.accuracy) return {};
    return other_ ? std::vector{&first_, &*other_} : std::vector{&first_};
  }

  void end_sample() {
    for (Contestant* model : scored_models()) model->accuracy->add(model->sample.take());
    options_.listener.evaluation_progress(++samples_done_, set_.samples);
  }

  Status add_accuracy(report::Evaluation& result) {
    if (!first_.accuracy) return {};
    TG_ASSIGN(scores::Accuracy own, about(name_, std::move(*first_.accuracy).build()));
    if (other_) {
      TG_ASSIGN(result.other_accuracy, about(name_, std::move(*other_->accuracy).build()));
    }
    if (!own.note.empty()) options_.listener.note(name_ + ": " + own.note);
    result.accuracy = std::move(own);
    return {};
  }

  Result<report::Evaluation> result() {
    report::Evaluation result{set_.samples};
    if (agreement_) result.agreement = agreement_->build();
    TG_TRY(or_without_accuracy(add_accuracy(result)));
    return result;
  }

  const Options& options_;
  const EvalOptions& own_;
  const ClassLabels& names_;
  std::string name_;  // Of the data.
  data::ModelPorts ports_;
  data::DataSet set_;
  Contestant first_;
  std::optional<Contestant> other_;
  std::vector<size_t> inputs_of_other_;  // For each, its place among the first model's.
  std::optional<scores::AgreementCounter> agreement_;
  int64_t samples_done_ = 0;
};

}  // namespace

Result<Answer> evaluate_model(const Options& options, const EvalOptions& given, Format format) {
  EvalOptions own = given;
  // An array cannot name classes, so these are the labels of the samples.
  if (own.labels && !own.truth && extension_of(*own.labels) == ".npy")
    std::swap(own.labels, own.truth);
  if (own.data.has_value() == options.has_inputs()) {
    return fail(Cause::kBadArgument, "give either " TG_OPTION("data") " or samples in memory");
  }
  // Quantizing may take minutes, which a misspelt name should not cost.
  for (const auto& path : {own.data, own.truth, own.against}) {
    if (std::error_code ignored;
        path && !std::filesystem::exists(data::file_named_by(*path), ignored)) {
      return fail("{}: there is no such file or folder", *path);
    }
  }
  TG_ASSIGN(const ClassLabels names, ClassLabels::read(own.labels));
  Options opening = options;
  opening.may_run_in_stages = true;
  TG_ASSIGN(const report::Evaluation result, Evaluator(opening, own, names).run());
  return Answer{report::evaluation(result, format)};
}

}  // namespace tegula::toolchain
