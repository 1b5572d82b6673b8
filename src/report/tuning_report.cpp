#include "base/json.h"
#include "base/text.h"
#include "report/report.h"

namespace tegula::report {
namespace {

using Trial = TunedLayer::Trial;

Json json_of(const Trial& trial) {
  constexpr std::array kOutcomes = {"right", "wrong", "failed"};
  Json json = {{"kernel", trial.kernel},
               {"outcome", kOutcomes[static_cast<size_t>(trial.outcome)]}};
  if (trial.outcome == Trial::Outcome::kFailed) {
    json["error"] = trial.error;
  } else {
    json["milliseconds"] = trial.milliseconds;
  }
  return json;
}

}  // namespace

std::string tuning(const Tuning& tuning, const Graph& graph, Format format) {
  Table table(
      {"layer", "op", ">alike", ">tried", ">default ms", ">tuned ms", ">of peak", "kernel"});
  Json layers = Json::array();
  std::string rejected;
  double default_total = 0;
  double tuned_total = 0;
  for (const TunedLayer& own : tuning.layers) {
    const Layer& layer = graph.layers[own.layer];
    Json row = {{"name", layer.name},
                {"op", layer.op},
                {"count", own.count},
                {"macs", own.macs},
                {"peak_macs_per_second", own.is_float ? tuning.float_peak : tuning.int8_peak}};
    for (const Trial& trial : own.trials) {
      row["trials"].push_back(json_of(trial));
      if (trial.outcome == Trial::Outcome::kRight) continue;
      rejected += fmt::format("{} is not used for {}: {}\n", trial.kernel, describe(layer),
                              trial.error.empty() ? "its result is wrong" : printable(trial.error));
    }
    if (own.chosen) {
      const Trial& chosen = own.trials[*own.chosen];
      const double share = static_cast<double>(own.macs) / chosen.milliseconds * 1e3 /
                           row["peak_macs_per_second"].get<double>();
      row["kernel"] = chosen.kernel;
      row["milliseconds"] = chosen.milliseconds;
      default_total += own.trials[0].milliseconds * static_cast<double>(own.count);
      tuned_total += chosen.milliseconds * static_cast<double>(own.count);
      table.add({shortened(layer.name), layer.op, std::to_string(own.count),
                 std::to_string(own.trials.size()),
                 fmt::format("{:.4f}", own.trials[0].milliseconds),
                 fmt::format("{:.4f}", chosen.milliseconds),
                 own.macs > 0 ? fmt::format("{:.0f}%", 100 * share) : "", chosen.kernel});
    }
    layers.push_back(std::move(row));
  }
  if (format == Format::kJson) {
    return to_text(Json{{"device", tuning.device},
                        {"driver", tuning.driver},
                        {"multiplication", tuning.multiplication},
                        {"float32_macs_per_second", tuning.float_peak},
                        {"int8_macs_per_second", tuning.int8_peak},
                        {"default_milliseconds", default_total},
                        {"milliseconds", tuned_total},
                        {"complete", tuning.is_complete},
                        {"file", tuning.file},
                        {"layers", layers}});
  }
  return fmt::format(
      "{} ({})\nMeasured peak: {:.1f} GMAC/s in float32, and {:.1f} in int8 with {}.\n\n{}\n{}"
      "These layers take {:.3f} ms, against {:.3f} with the default kernels.\nThe choices are in "
      "{}\n",
      tuning.device, tuning.driver, tuning.float_peak / 1e9, tuning.int8_peak / 1e9,
      tuning.multiplication, table.render(), rejected, tuned_total, default_total, tuning.file);
}

}  // namespace tegula::report
