#include "report/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/registry/defaults.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"

namespace tegula::report {
namespace {

constexpr const char* kCycles = "running_cycles";
constexpr const char* kTime = "milliseconds";
constexpr size_t kMostLayersShown = 20;
constexpr double kLargestFigure = 1e19;

// Unlike `Json`, it copies nothing as it grows, so no depth of nesting can overflow the stack.
using Document = nlohmann::json;

struct Cost {
  double value = 0;
  std::string backend;
};

struct Change {
  std::string name;
  std::optional<Cost> older, newer;

  static double value_of(const std::optional<Cost>& cost) { return cost ? cost->value : 0; }
  double growth() const { return value_of(newer) - value_of(older); }
  bool has_moved() const { return older && newer && older->backend != newer->backend; }
  bool has_left_the_npu() const {
    return has_moved() && older->backend == defaults::npu_family().name();
  }

  /// Nothing where it grew from 0.
  std::optional<double> percent() const {
    if (growth() == 0) return 0;
    return value_of(older) > 0 ? std::optional(100 * growth() / value_of(older)) : std::nullopt;
  }
};

bool has_figures(const Document& row) {
  return std::ranges::all_of(comparable_metrics(), [&](const std::string& key) {
    return row.contains(key) && row[key].is_number() && row[key] >= 0 && row[key] < kLargestFigure;
  });
}

bool is_row(const Document& row) {
  const auto has_text = [&](const char* key) { return row.contains(key) && row[key].is_string(); };
  return has_figures(row) && has_text("name") && has_text("backend");
}

const char* rows_key(const Document& profile) {
  return profile.contains("layers") ? "layers" : "instructions";
}

Result<Document> parse(const SavedProfile& saved) {
  Document json = Document::parse(saved.text, nullptr, /*allow_exceptions=*/false);
  const char* rows = rows_key(json);
  if (json.contains("total") && has_figures(json["total"]) && json[rows].is_array() &&
      std::all_of(json[rows].begin(), json[rows].end(), is_row)) {
    return json;
  }
  return fail("{}: it is not {}; save one with `tegula profile MODEL --json > FILE`", saved.path,
              json.is_discarded() ? "JSON, so not a profile" : "a profile");
}

// Rows go by name, and those of one name in order. The instructions of a layer are summed.
std::vector<Change> changes_between(const Document& older, const Document& newer,
                                    const std::string& key) {
  const bool sums_names = !older.contains("layers") || !newer.contains("layers");
  std::vector<Change> changes;
  std::map<std::pair<std::string, int>, size_t> places;
  for (const Document* profile : {&older, &newer}) {
    std::map<std::string, int> repeats;
    for (const Document& row : (*profile)[rows_key(*profile)]) {
      const std::string name = row["name"];
      const auto [place, is_new] =
          places.try_emplace({name, sums_names ? 0 : repeats[name]++}, changes.size());
      if (is_new) changes.push_back({name});
      Change& change = changes[place->second];
      std::optional<Cost>& cost = profile == &older ? change.older : change.newer;
      cost = Cost{Change::value_of(cost) + row[key].get<double>(), row["backend"]};
    }
  }
  std::erase_if(changes, [](const Change& c) { return c.growth() == 0 && !c.has_moved(); });
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return std::pair{change.has_moved(), std::abs(change.growth())};
  });
  return changes;
}

std::string figure(double value, const std::string& key) {
  if (key == kTime) return fmt::format("{:.4f}", value);
  return (value < 0 ? "-" : "") + with_commas(static_cast<uint64_t>(std::abs(value)));
}

std::string percent_text(const Change& change) {
  const std::optional<double> percent = change.percent();
  return percent ? fmt::format("{:+.2f}%", *percent) : "from nothing";
}

std::string regression_in(const Change& total, std::span<const Change> changes,
                          const std::string& key, double threshold) {
  if (total.percent().value_or(INFINITY) > threshold) {
    return fmt::format("{} grew from {} to {} ({}), past the threshold of {}%", key,
                       figure(total.older->value, key), figure(total.newer->value, key),
                       percent_text(total), threshold);
  }
  const auto fallen = std::ranges::find_if(changes, &Change::has_left_the_npu);
  if (fallen == changes.end() || key == kTime || key == "macs") return "";
  return printable(fmt::format(
      "layer '{}' moved from {} to {}, where {} does not count it; compare with --metric {}",
      fallen->name, fallen->older->backend, fallen->newer->backend, key, kTime));
}

Json to_json(const Change& change, const std::string& key) {
  const auto value = [&](const std::optional<Cost>& cost) {
    if (!cost) return Json();
    return key == kTime ? Json(cost->value) : Json(static_cast<uint64_t>(cost->value));
  };
  const std::optional<double> percent = change.percent();
  Json json = {{"name", change.name},
               {"old", value(change.older)},
               {"new", value(change.newer)},
               {"change_percent", percent ? Json(*percent) : Json()}};
  if (change.has_moved()) {
    json.update({{"old_backend", change.older->backend}, {"new_backend", change.newer->backend}});
  }
  return json;
}

std::string to_table(const Change& total, std::span<const Change> changes, const std::string& key) {
  Table table({"layer", ">old", ">new", ">change", ">", "note"});
  const auto add = [&](const Change& c) {
    table.add({shortened(c.name), c.older ? figure(c.older->value, key) : "",
               c.newer ? figure(c.newer->value, key) : "",
               (c.growth() > 0 ? "+" : "") + figure(c.growth(), key),
               c.older && c.newer ? percent_text(c) : "",
               !c.older        ? "added"
               : !c.newer      ? "removed"
               : c.has_moved() ? fmt::format("from {} to {}", c.older->backend, c.newer->backend)
                               : ""});
  };
  std::ranges::for_each(changes.first(std::min(changes.size(), kMostLayersShown)), add);
  if (changes.size() > kMostLayersShown) {
    table.add({fmt::format("({} smaller changes)", changes.size() - kMostLayersShown)});
  }
  add(total);
  return fmt::format("{}\nThe figures are {}.\n", table.render(), key);
}

}  // namespace

std::vector<std::string> comparable_metrics() {
  return {
      kCycles,           kTime, "macs", "dram_read_bytes", "dram_write_bytes", "sram_read_bytes",
      "sram_write_bytes"};
}

Result<Comparison> compare_profiles(const SavedProfile& older, const SavedProfile& newer,
                                    const ComparisonRules& rules, Format format) {
  TG_ASSIGN(const Document before, parse(older));
  TG_ASSIGN(const Document after, parse(newer));
  const bool have_cycles = before["total"][kCycles] > 0 && after["total"][kCycles] > 0;
  const std::string key = rules.metric.value_or(have_cycles ? kCycles : kTime);
  const Change total{"total", Cost{before["total"][key]}, Cost{after["total"][key]}};
  const std::vector<Change> changes = changes_between(before, after, key);

  Comparison comparison;
  if (rules.threshold_percent) {
    comparison.regression = regression_in(total, changes, key, *rules.threshold_percent);
  }
  if (format == Format::kText) {
    comparison.report = to_table(total, changes, key);
    return comparison;
  }
  Json layers = Json::array();
  for (const Change& change : changes) layers.push_back(to_json(change, key));
  comparison.report = to_text({{"metric", key},
                               {"passed", comparison.regression.empty()},
                               {"total", to_json(total, key)},
                               {"layers", layers}});
  return comparison;
}

}  // namespace tegula::report
