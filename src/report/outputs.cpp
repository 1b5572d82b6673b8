#include "report/outputs.h"

#include "base/json.h"
#include "base/text.h"

namespace tegula::report {
namespace {

using LabelList = std::span<const std::string>;

constexpr size_t kMostDetectionsShown = 10;

// A detector may give a class that its labels lack.
std::string label_at(LabelList labels, int64_t index) {
  return index < std::ssize(labels) ? labels[index] : "";
}

Json class_json(int64_t index, double score, LabelList labels) {
  return {{"index", index}, {"label", label_at(labels, index)}, {"score", score}};
}

// After `first`, under the headings "class", "score" and "label".
std::vector<std::string> class_cells(std::vector<std::string> first, int64_t index, double score,
                                     LabelList labels) {
  first.insert(first.end(),
               {std::to_string(index), fmt::format("{:.4f}", score), label_at(labels, index)});
  return first;
}

Json findings_json(const scores::Findings& findings, LabelList labels) {
  Json json = {{"outputs", Json::array()}};
  for (const scores::OutputSummary& output : findings.outputs) {
    Json& own = json["outputs"].emplace_back(Json{{"name", output.name},
                                                  {"shape", output.shape},
                                                  {"dtype", name_of(output.type)},
                                                  {"min", output.low},
                                                  {"max", output.high},
                                                  {"mean", output.mean}});
    if (output.low <= output.high) own["argmax"] = output.argmax;
    for (const auto& [index, score] : output.top)
      own["top"].push_back(class_json(index, score, labels));
    for (const auto& [index, score] : output.best_by_row)
      own["rows"].push_back(class_json(index, score, labels));
  }
  if (!findings.detections) return json;
  Json& list = json["detections"] = Json::array();
  for (const scores::Found& found : *findings.detections) {
    list.emplace_back(class_json(found.index, found.score, labels))["box"] = found.box;
  }
  return json;
}

std::string detection_table(std::span<const scores::Found> detections, LabelList labels) {
  if (detections.empty()) return "Nothing is detected.\n";
  Table table({">class", ">score", "label", "box"});
  const size_t shown = std::min(detections.size(), kMostDetectionsShown);
  for (const auto& [index, score, box] : detections.first(shown)) {
    std::vector<std::string> cells = class_cells({}, index, score, labels);
    cells.push_back(fmt::format("{:.4g} {:.4g} {:.4g} {:.4g}", box[0], box[1], box[2], box[3]));
    table.add(std::move(cells));
  }
  return table.render() + (shown < detections.size()
                               ? fmt::format("--json lists {} more.\n", detections.size() - shown)
                               : "");
}

// A run's best classes, or else a summary of each output.
void add_run_rows(Table& table, const RunRow& row, LabelList labels, bool has_classes) {
  const std::vector<std::string> place = {row.file, row.frame ? std::to_string(*row.frame) : ""};
  const scores::Findings& findings = row.findings;
  if (findings.detections) {
    const std::vector<scores::Found>& found = *findings.detections;
    return table.add(found.empty() ? place
                                   : class_cells(place, found[0].index, found[0].score, labels));
  }
  for (const scores::OutputSummary& output : findings.outputs) {
    if (has_classes) {
      if (!output.top.empty())
        table.add(class_cells(place, output.top[0].index, output.top[0].score, labels));
      for (const auto& [index, score] : output.best_by_row)
        table.add(class_cells(place, index, score, labels));
      continue;
    }
    std::vector<std::string> cells = place;
    cells.insert(cells.end(), {findings.outputs.size() > 1 ? shortened(output.name) : "",
                               to_string(output.shape)});
    if (output.low <= output.high) {
      cells.insert(cells.end(),
                   {fmt::format("{:.4g}", output.low), fmt::format("{:.4g}", output.high),
                    fmt::format("{:.4g}", output.mean), std::to_string(output.argmax)});
    }
    table.add(std::move(cells));
  }
}

}  // namespace

std::string outputs(const scores::Findings& findings, LabelList labels, Format format) {
  if (format == Format::kJson) return to_text(findings_json(findings, labels));
  std::string text;
  for (size_t i = 0; i < findings.outputs.size(); ++i) {
    const scores::OutputSummary& output = findings.outputs[i];
    text += fmt::format("output {} '{}': {} {}, {}\n", i, printable(output.name),
                        to_string(output.shape), name_of(output.type),
                        element_count(output.shape) == 0
                            ? "empty"
                            : fmt::format("real values from {:.4g} to {:.4g}, mean {:.4g}",
                                          output.low, output.high, output.mean));
    Table classes({"?row", ">class", ">score", "label"});
    for (const auto& [index, score] : output.top)
      classes.add(class_cells({""}, index, score, labels));
    for (int64_t row = 0; const auto& [index, score] : output.best_by_row) {
      classes.add(class_cells({std::to_string(row++)}, index, score, labels));
    }
    if (!output.top.empty() || !output.best_by_row.empty()) text += classes.render();
  }
  return findings.detections ? text + detection_table(*findings.detections, labels) : text;
}

std::string result_table(std::span<const RunRow> rows,
                         const std::optional<scores::Findings>& joined, LabelList labels,
                         Format format) {
  if (format == Format::kJson) {
    Json json = joined ? findings_json(*joined, labels) : Json::object();
    Json& list = json["results"] = Json::array();
    for (const RunRow& row : rows) {
      Json& own = list.emplace_back(Json{{"file", row.file}});
      if (row.frame) own["frame"] = *row.frame;
      own.update(findings_json(row.findings, labels));
    }
    return to_text(json);
  }
  Table table =
      labels.empty()
          ? Table({"file", "?frame", "?output", "shape", ">min", ">max", ">mean", ">argmax"})
          : Table({"file", "?frame", ">class", ">score", "label"});
  for (const RunRow& row : rows) add_run_rows(table, row, labels, !labels.empty());
  return table.render();
}

}  // namespace tegula::report
