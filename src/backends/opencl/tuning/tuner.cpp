#include "backends/opencl/tuning/tuner.h"

#include <algorithm>
#include <set>

#include "backends/opencl/cache_folder.h"
#include "backends/opencl/choices/chooser.h"
#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/loaded_program.h"
#include "backends/opencl/tuning/peak.h"
#include "base/file.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

using Trial = TunedLayer::Trial;
using Clock = std::chrono::steady_clock;

// A trial runs at least twice, and until it has taken this long, or has run that often.
constexpr double kTrialMilliseconds = 10;
constexpr int kMostTrialRuns = 24;
// What is this much slower than the best so far is not timed again.
constexpr double kHopeless = 2;
// A smaller gain may be noise, and is not worth another kernel.
constexpr double kLeastGain = 1.03;
// The rest of the time is for fixing the sizes of the winners.
constexpr double kShareForTilings = 0.75;

// The layers that have one key, by the first of them.
struct Subject {
  Unit unit;
  Border border;
  uint64_t key = 0;
  Problem problem;
  Choice best;
  TunedLayer result;

  double best_milliseconds() const {
    return result.chosen ? result.trials[*result.chosen].milliseconds : INFINITY;
  }
};

// Tilings for a processor would take minutes on a GPU, and the other way round.
bool is_worth_trying(const Tiling& tiling, const Problem& problem, const Limits& limits) {
  if (tiling.family != problem.family || !tiling.fits(limits)) return false;
  const bool has_long_vectors =
      tiling.columns > 4 && (tiling.across == 1 || tiling.family == Family::kDepthwise);
  if (tiling.family == Family::kRows) return !limits.is_processor() || tiling.across == 1;
  return has_long_vectors == limits.is_processor();
}

class Tuner {
 public:
  Tuner(const TuningRequest& request, const OpenDevice& device)
      : request_(request),
        device_(device),
        limits_(device.info->limits),
        graph_(request.partitions[0].graph),
        multiplication_(best_multiplication(device)) {}

  Result<Tuning> run() {
    Tuning tuning{.device = device_.info->name,
                  .driver = device_.info->driver,
                  .multiplication = std::string(name_of(multiplication_)),
                  .file = choices_file(*device_.info)};
    if (tuning.file.empty())
      return fail(Cause::kBadArgument,
                  "there is no cache to keep the choices in; set TEGULA_CACHE_DIR to a folder");
    TG_TRY(make_folder(cache_folder(*device_.info)));
    for (const PartitionView& view : request_.partitions) TG_TRY(add_subjects(view));
    TG_TRY(fetch_values());
    TG_ASSIGN(tuning.float_peak, measure_peak(device_, std::nullopt));
    TG_ASSIGN(tuning.int8_peak, measure_peak(device_, multiplication_));

    start_ = Clock::now();
    const std::span tilings = all_tilings();
    const int64_t rounds = std::ssize(tilings) + 3;
    try_on_all([](const Subject& subject) { return subject.best; }, INFINITY);
    // An earlier run's choice is always tried, so that a shorter run loses nothing.
    const StoredChoices earlier = read_choices(*device_.info);
    try_on_all(
        [&](const Subject& subject) -> std::optional<Choice> {
          Choice choice = subject.best;
          const auto kept = earlier.find(subject.key);
          if (kept == earlier.end() || !choice.adopt(kept->second, limits_)) return std::nullopt;
          return choice;
        },
        INFINITY);
    std::ranges::stable_sort(subjects_, std::greater(), [](const Subject& subject) {
      return subject.best_milliseconds() * static_cast<double>(subject.result.count);
    });
    for (int64_t i = 0; i < std::ssize(tilings); ++i) {
      show_progress(i + 1, rounds);
      try_on_all(
          [&](const Subject& subject) -> std::optional<Choice> {
            if (!is_worth_trying(tilings[i], subject.problem, limits_)) return std::nullopt;
            return Choice{tilings[i], multiplication_};
          },
          kShareForTilings);
    }
    try_on_all(
        [&](const Subject& subject) {
          return Choice{subject.best.tiling, plain_multiplication(limits_)};
        },
        kShareForTilings);
    // Each of these is a program of its own, so that the time can end between them.
    for (Subject& subject : subjects_) {
      show_progress(rounds - 1, rounds);
      const Choice fixed{subject.best.tiling, subject.best.multiplication, true};
      if (!was_tried(subject, fixed) && has_time(1)) try_one(subject, fixed);
    }
    show_progress(rounds, rounds);

    TG_TRY(store(tuning.file));
    std::ranges::sort(subjects_, {},
                      [](const Subject& subject) { return subject.unit.nodes.begin; });
    for (Subject& subject : subjects_) tuning.layers.push_back(std::move(subject.result));
    tuning.is_complete = is_complete_;
    return tuning;
  }

 private:
  Status add_subjects(const PartitionView& view) {
    for (const Unit& unit : units_of(view, limits_)) {
      const Chooser recording = [&](const Problem& problem, uint64_t key) {
        const Choice usual{default_tiling(problem, limits_), multiplication_};
        if (const auto known = std::ranges::find(subjects_, key, &Subject::key);
            known != subjects_.end()) {
          ++known->result.count;
          return usual;
        }
        const int64_t products =
            problem.family == Family::kRows
                ? 0
                : problem.repeats * problem.rows * problem.columns * problem.depth;
        subjects_.push_back({unit,
                             border_of(graph_, unit.nodes, *view.last_uses),
                             key,
                             problem,
                             usual,
                             {.layer = graph_.nodes[unit.nodes.begin].layer,
                              .macs = products,
                              .is_float = problem.is_float}});
        return usual;
      };
      TG_TRY(work_for(graph_, unit, limits_, recording));
    }
    return {};
  }

  Status fetch_values() {
    std::set<TensorId> wanted;
    for (const Subject& subject : subjects_) {
      wanted.insert(subject.border.inputs.begin(), subject.border.inputs.end());
      wanted.insert(subject.border.outputs.begin(), subject.border.outputs.end());
    }
    if (wanted.empty()) return {};
    const std::vector ids(wanted.begin(), wanted.end());
    TG_ASSIGN(const std::vector<Tensor> values, request_.values_of(ids));
    for (size_t i = 0; i < ids.size(); ++i) values_[ids[i]] = values[i];
    return {};
  }

  double share_spent() const {
    return std::chrono::duration<double>(Clock::now() - start_).count() /
           std::max(request_.seconds, 1e-9);
  }

  bool has_time(double share) {
    if (share == INFINITY || share_spent() < share) return true;
    return is_complete_ = false;
  }

  // It ends with the last round or with the time, whichever comes first.
  void show_progress(int64_t round, int64_t rounds) {
    const auto percent =
        std::max(100 * round / rounds, static_cast<int64_t>(100 * std::min(0.99, share_spent())));
    while (shown_percent_ < percent) request_.on_progress(++shown_percent_, 100);
  }

  Result<Program> program_with(const Subject& subject, const Choice& choice) const {
    return program_for(graph_, {&subject.unit, 1}, subject.border, limits_,
                       [&](const Problem& /*problem*/, uint64_t /*key*/) { return choice; });
  }

  static bool was_tried(const Subject& subject, const Choice& choice) {
    return std::ranges::count(subject.result.trials, choice.name(subject.problem), &Trial::kernel) >
           0;
  }

  // The kernels are built together first. If that fails, each trial finds its own error.
  void try_on_all(const std::function<std::optional<Choice>(const Subject&)>& choice_for,
                  double until_share) {
    std::vector<std::pair<Subject*, Choice>> trials;
    std::map<std::string, Kernel> by_name;
    for (Subject& subject : subjects_) {
      const std::optional<Choice> choice = choice_for(subject);
      if (!choice || was_tried(subject, *choice)) continue;
      trials.emplace_back(&subject, *choice);
      const Program program = program_with(subject, *choice).value_or(Program());
      for (const Kernel& kernel : program.kernels) by_name.emplace(kernel.name(), kernel);
    }
    if (trials.empty() || !has_time(until_share)) return;
    std::vector<Kernel> kernels;
    for (const auto& [name, kernel] : by_name) kernels.push_back(kernel);
    const auto held = build(device_, kernels);
    for (const auto& [subject, choice] : trials) {
      if (has_time(until_share)) try_one(*subject, choice);
    }
  }

  void try_one(Subject& subject, const Choice& choice) const {
    Trial& trial = subject.result.trials.emplace_back(Trial{choice.name(subject.problem)});
    if (const Status measured = measure(subject, choice, trial); !measured) {
      trial.outcome = Trial::Outcome::kFailed;
      trial.error = measured.error().message;
    }
    if (trial.outcome != Trial::Outcome::kRight ||
        trial.milliseconds * kLeastGain >= subject.best_milliseconds())
      return;
    subject.result.chosen = subject.result.trials.size() - 1;
    subject.best = choice;
  }

  Status measure(const Subject& subject, const Choice& choice, Trial& trial) const {
    TG_ASSIGN(const Program program, program_with(subject, choice));
    TG_ASSIGN(const auto loaded, LoadedProgram::load(device_, program));
    TG_ASSIGN(const auto lane, loaded->make_lane());
    // What was queued before a failure may still use the host's memory.
    const auto waited = [&](const Status& queued) {
      const Status finished = lane->wait();
      return queued ? finished : queued;
    };
    const auto run_once = [&](double* milliseconds) -> Status {
      for (size_t i = 0; i < program.launches.size(); ++i) TG_TRY(lane->launch(i, milliseconds));
      return {};
    };
    for (const TensorId id : subject.border.inputs) {
      const Tensor& input = values_.at(id);
      TG_TRY(waited(lane->send(program.places.at(id), input.bytes(), input.data.data())));
    }
    for (const TensorId id : subject.border.outputs) {
      // A new buffer may still hold the right values of the trial before.
      const Tensor& expected = values_.at(id);
      std::vector<uint8_t> bytes(expected.data.span().begin(), expected.data.span().end());
      for (uint8_t& byte : bytes) byte = ~byte;
      TG_TRY(waited(lane->send(program.places.at(id), expected.bytes(), bytes.data())));
      TG_TRY(waited(run_once(nullptr)));
      TG_TRY(waited(lane->fetch(program.places.at(id), expected.bytes(), bytes.data())));
      Tensor actual = expected;
      actual.data = Bytes(std::move(bytes));
      if (!request_.is_right(expected, actual)) trial.outcome = Trial::Outcome::kWrong;
    }
    trial.milliseconds = INFINITY;
    double spent = 0;
    for (int run = 0; run < kMostTrialRuns && spent < kTrialMilliseconds; run += 2) {
      std::array<double, 2> times{};
      TG_TRY(waited(run_once(&times[0]).and_then([&] { return run_once(&times[1]); })));
      spent += times[0] + times[1];
      trial.milliseconds = std::min({trial.milliseconds, times[0], times[1]});
      if (trial.milliseconds > kHopeless * subject.best_milliseconds()) break;
    }
    return {};
  }

  // Other models' choices stay.
  Status store(const std::string& path) const {
    StoredChoices choices = read_choices(*device_.info);
    for (const Subject& subject : subjects_) {
      if (subject.result.chosen) {
        choices[subject.key] = subject.best.name(subject.problem);
      } else {
        choices.erase(subject.key);
      }
    }
    std::string text;
    for (const auto& [key, name] : choices) text += fmt::format("{:016x} {}\n", key, name);
    return write_file(path, as_bytes(text));
  }

  const TuningRequest& request_;
  const OpenDevice& device_;
  const Limits& limits_;
  const Graph& graph_;
  Multiplication multiplication_;
  std::vector<Subject> subjects_;
  std::map<TensorId, Tensor> values_;
  Clock::time_point start_;
  int64_t shown_percent_ = 0;
  bool is_complete_ = true;
};

}  // namespace

Result<Tuning> tune(const TuningRequest& request) {
  TG_TRY(chosen_device());
  if (!open_device()) return tl::unexpected(open_device().error());
  return Tuner(request, *open_device()).run();
}

}  // namespace tegula::opencl
