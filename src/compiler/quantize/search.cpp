#include "compiler/quantize/search.h"

#include <numeric>

#include "compiler/quantize/rewrite.h"

namespace tegula::quantize {
namespace {

double worst_of(const AtOutputs& errors) { return errors.empty() ? 0 : std::ranges::max(errors); }

double square(double value) { return value * value; }

class Search {
 public:
  Search(const Graph& graph, Calibration& calibration, const Forced& forced,
         const Settings& settings, Progress& progress)
      : graph_(graph),
        calibration_(calibration),
        forced_(forced),
        settings_(settings),
        progress_(progress) {}

  Result<Measured> run() {
    TG_TRY(round_all_weights());
    TG_ASSIGN(Trial trial, best_trial());
    return Measured{std::move(trial.integers), std::move(trial.errors)};
  }

 private:
  struct Trial {
    Choices choices;
    IntegerGraph integers;
    AtOutputs errors;
  };

  Status round_all_weights() {
    TG_ASSIGN(const AllCorrelations correlations, calibration_.observe(0.3));
    const Choices all = choose(Clipping::kLeastSquares);
    std::map<const Correlations*, RoundedWeights> rounded;
    for (const Node& node : graph_.nodes) {
      const TensorId id = node.outputs[0];
      if (!correlations.contains(id) || !all.is_integer[id]) continue;
      const auto [known, is_new] = rounded.try_emplace(correlations.at(id).get());
      if (const float width = all.ranges[node.inputs[0]].width(); is_new) {
        known->second = round_weights(graph_.input(node, 1), graph_.input(node, 2).data.as<float>(),
                                      {.least_input_scale = width > 0 ? width / 255 : 1},
                                      known->first, std::get<Convolution>(node.op).groups);
      }
      parts_.weights[id] = known->second;
    }
    return {};
  }

  Choices choose(Clipping clipping, const std::set<LayerId>& left_float = {}) const {
    return choices_for(graph_, calibration_.statistics(), clipping, forced_, settings_, left_float);
  }

  // Each takes the bar a share of the way that is left, since their number is not known.
  Result<Trial> measure(Choices choices) {
    Trial trial{.integers = rewrite(graph_, choices, parts_)};
    trial.choices = std::move(choices);
    TG_ASSIGN(trial.errors, calibration_.errors_of(
                                trial.integers, progress_.done() + (0.9 - progress_.done()) / 8));
    return trial;
  }

  Result<Trial> measure_in_16_bits(const std::set<LayerId>& left_float = {}) {
    Choices choices = choose(Clipping::kNone, left_float);
    for (TensorId id = 0; id < graph_.tensors.size(); ++id)
      choices.widen(
          id, settings_.scheme == Scheme::kInt16 ? "asked for" : "no fewer layers meet the budget");
    return measure(std::move(choices));
  }

  Result<Trial> best_trial() {
    std::optional<Trial> narrow;
    if (settings_.scheme == Scheme::kInt8) {
      // Cutting off rare values helps most models and harms some, so the outputs decide.
      TG_ASSIGN(narrow, measure(choose(Clipping::kNone)));
      TG_ASSIGN(Trial clipped, measure(choose(Clipping::kLeastSquares)));
      if (worst_of(clipped.errors) < worst_of(narrow->errors)) narrow = std::move(clipped);
      // Each step of an unrolled loop would need its own tables, of 128 KiB each in 16 bits.
      constexpr size_t kMostRoundings = 1000;
      const bool is_long = narrow->integers.roundings.size() > kMostRoundings;
      if (worst_of(narrow->errors) <= (is_long ? settings_.limit : settings_.budget))
        return std::move(*narrow);
    }
    TG_ASSIGN(Trial wide, measure_in_16_bits());
    if (worst_of(wide.errors) > settings_.limit) return with_float_layers(std::move(wide));
    return narrow ? partly_widened(std::move(*narrow), std::move(wide)) : std::move(wide);
  }

  // Squared errors from different roundings add up, near enough. So each rounding is measured
  // alone, and the worst get 16 bits until the sum fits. A run then tells how far off the sum was.
  Result<Trial> partly_widened(Trial trial, Trial wide) {
    constexpr int kMostRounds = 6;
    // The weights' own error may leave the budget out of reach.
    constexpr double kNearBest = 1.2;
    AtOutputs targets;
    for (const double best : wide.errors)
      targets.push_back(std::min(std::max(settings_.budget, kNearBest * best), settings_.limit));

    std::vector<std::pair<TensorId, Tensor>> roundings;
    for (const auto& [id, steps] : trial.integers.roundings)
      roundings.emplace_back(id, trial.integers.graph.tensors[steps]);
    TG_ASSIGN(std::vector<AtOutputs> added, calibration_.errors_from(roundings, 0.75));
    std::vector<size_t> indices(added.size());
    std::iota(indices.begin(), indices.end(), 0);
    for (int round = 0; round <= kMostRounds; ++round) {
      bool fits = true;
      Choices choices = trial.choices;
      for (size_t output = 0; output < targets.size(); ++output) {
        if (trial.errors[output] <= targets[output]) continue;
        fits = false;
        const auto error_from = [&](size_t i) {
          return choices.has_16_bits[roundings[i].first] ? 0 : std::min(added[i][output], 1e3);
        };
        double sum = 0;
        for (size_t i = 0; i < added.size(); ++i)
          sum += trial.choices.has_16_bits[roundings[i].first]
                     ? 0
                     : square(std::min(added[i][output], 1e3));
        const double best = square(wide.errors[output]);
        // Each round aims lower, so that the search ends soon.
        const double share = (square(targets[output]) - best) /
                             (square(std::min(trial.errors[output], 1e3)) - best) *
                             std::pow(0.9, round + 1);
        const double wanted = share * sum;
        while (true) {
          double left = 0;
          for (const size_t i : indices) left += square(error_from(i));
          if (left <= wanted) break;
          const size_t worst = std::ranges::max(indices, {}, error_from);
          choices.widen(roundings[worst].first,
                        fmt::format("8 bits add {:.2f}% at an output", 100 * error_from(worst)));
        }
      }
      if (fits) return trial;
      if (round == kMostRounds) break;
      if (choices.has_16_bits == trial.choices.has_16_bits) continue;
      TG_ASSIGN(trial, measure(std::move(choices)));
    }
    return wide;
  }

  // Twice as many layers each time, the worst first. A model that needs most of them is ruined.
  Result<Trial> with_float_layers(Trial wide) {
    TG_ASSIGN(const auto rows, calibration_.layer_errors(wide.integers, 0.7));
    std::vector<LayerId> worst;
    for (LayerId layer = 0; layer < rows.size(); ++layer) {
      if (rows[layer] && rows[layer]->type != "float32") worst.push_back(layer);
    }
    std::ranges::stable_sort(worst, std::greater(),
                             [&](LayerId layer) { return rows[layer]->own; });
    // A small error can be the one that a later layer magnifies, so the first few are tried alone.
    constexpr size_t kMostTriedAlone = 16;
    const std::span first = std::span(worst).first(std::min(worst.size(), kMostTriedAlone));
    std::map<LayerId, double> errors_without;
    for (const LayerId layer : first) {
      TG_ASSIGN(const Trial trial, measure_in_16_bits({layer}));
      errors_without[layer] = worst_of(trial.errors);
    }
    std::ranges::stable_sort(first, {}, [&](LayerId layer) { return errors_without[layer]; });
    const auto integer_products = [&](const Trial& trial) {
      return std::ranges::count_if(graph_.nodes, [&](const Node& node) {
        return is_float_product(graph_, node) && trial.choices.is_integer[node.outputs[0]];
      });
    };
    for (int64_t count = 1; count <= std::ssize(worst); count *= 2) {
      TG_ASSIGN(Trial trial, measure_in_16_bits({worst.begin(), worst.begin() + count}));
      if (2 * integer_products(trial) < integer_products(wide)) break;
      if (worst_of(trial.errors) <= settings_.limit) return trial;
    }
    return wide;
  }

  const Graph& graph_;
  Calibration& calibration_;
  const Forced& forced_;
  const Settings& settings_;
  Progress& progress_;
  Parts parts_;
};

}  // namespace

Result<Measured> search_integers(const Graph& graph, Calibration& calibration, const Forced& forced,
                                 const Settings& settings, Progress& progress) {
  return Search(graph, calibration, forced, settings, progress).run();
}

}  // namespace tegula::quantize
