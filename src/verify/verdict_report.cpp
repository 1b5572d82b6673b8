#include <cmath>

#include "backends/backend.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "verify/verdict.h"

namespace tegula::verify {
namespace {

constexpr size_t kMostFindingsShown = 10;

std::string index_text(const Shape& index) {
  std::vector<std::string> parts;
  for (const int64_t position : index) parts.push_back(std::to_string(position));
  return "[" + join(parts, ", ") + "]";
}

bool holds_floats(const Finding& finding) { return finding.value.tensor.type == DType::kFloat32; }

std::string number_text(double number, const Finding& finding) {
  return holds_floats(finding) ? fmt::format("{}", static_cast<float>(number))
                               : fmt::format("{:.0f}", number);
}

Json to_json(const Finding& finding) {
  const LayerValue& value = finding.value;
  const Difference& difference = finding.difference;
  const auto number = [&](double n) {
    return holds_floats(finding) || std::abs(n) >= 0x1p63 ? Json(n) : Json(static_cast<int64_t>(n));
  };
  Json json = {{"layer", value.layer}, {"name", value.tensor.name}, {"op", value.op}};
  if (value.backend != nullptr) json["backend"] = value.backend->name();
  if (!value.problem.empty()) json["problem"] = value.problem;
  if (difference.count > 0) {
    json.update({{"count", difference.count},
                 {"elements", value.tensor.elements()},
                 {"largest_difference", number(difference.largest)},
                 {"index", difference.index},
                 {"expected", number(difference.expected)},
                 {"actual", number(difference.actual)}});
  }
  if (finding.count_alone) json["count_alone"] = *finding.count_alone;
  return json;
}

Json to_json(const Verdict& verdict) {
  Json json = {{"subject", verdict.subject},
               {"layers_compared", verdict.layers},
               {"layers_tipped", verdict.tipped},
               {"differences", Json::array()},
               {"matching_numerics", Json::array()}};
  for (const Finding& finding : verdict.findings) json["differences"].push_back(to_json(finding));
  for (const Numerics other : verdict.matching_numerics) {
    json["matching_numerics"].push_back(name_of(other));
  }
  return json;
}

// Those that differ alone say most, so they are shown even where many before them only inherit.
std::string to_table(std::span<const Finding> findings) {
  Table table({">layer", "name", "op", ">differ", ">of", ">largest", "at", ">alone", ""});
  size_t inheriting = 0;
  size_t shown = 0;
  for (const Finding& finding : findings) {
    if (finding.count_alone == 0 && ++inheriting > kMostFindingsShown / 2) continue;
    const LayerValue& value = finding.value;
    const Difference& difference = finding.difference;
    std::vector<std::string> cells = {std::to_string(value.layer), shortened(value.tensor.name),
                                      value.op};
    if (difference.count > 0) {
      cells.insert(cells.end(),
                   {with_commas(difference.count), with_commas(value.tensor.elements()),
                    number_text(difference.largest, finding), index_text(difference.index),
                    finding.count_alone ? with_commas(*finding.count_alone) : ""});
    } else {
      cells.insert(cells.end(), {"", "", "", "", "", value.problem});
    }
    table.add(std::move(cells));
    if (++shown == kMostFindingsShown) break;
  }
  if (shown < findings.size()) table.add({"", fmt::format("({} more)", findings.size() - shown)});
  return fmt::format("\n{}\n'alone' counts what differs when both sides get the same inputs.\n",
                     table.render());
}

std::string to_text(const Verdict& verdict) {
  const std::string subject = printable(verdict.subject);
  if (verdict.findings.empty()) {
    std::string text = fmt::format("{}: the same as reference in {} layer{}\n", subject,
                                   verdict.layers, verdict.layers == 1 ? "" : "s");
    if (verdict.tipped == 0) return text;
    return text + fmt::format(
                      "  {} of them only when given the same inputs: the last bits of earlier "
                      "floats tip some values over\n",
                      verdict.tipped);
  }
  std::string text =
      fmt::format("{}: first difference: {}\n", subject, describe(verdict.findings[0]));
  if (verdict.findings.size() > 1) text += to_table(verdict.findings);
  for (const Numerics other : verdict.matching_numerics) {
    text += fmt::format("With --numerics {}, every layer matches.\n", name_of(other));
  }
  return text;
}

}  // namespace

std::string describe(const Finding& finding) {
  const LayerValue& value = finding.value;
  const Difference& difference = finding.difference;
  std::vector<std::string> parts;
  if (difference.count > 0) {
    parts.push_back(fmt::format(
        "{} of {} values differ{}, by up to {} at {}: {}, not {}", with_commas(difference.count),
        with_commas(value.tensor.elements()), difference.count == 1 ? "s" : "",
        number_text(difference.largest, finding), index_text(difference.index),
        number_text(difference.actual, finding), number_text(difference.expected, finding)));
  }
  if (!value.problem.empty()) parts.push_back(value.problem);
  return printable(
      fmt::format("layer {} '{}' ({}{}): {}", value.layer, value.tensor.name, value.op,
                  value.backend != nullptr ? fmt::format(" on {}", value.backend->name()) : "",
                  join(parts, "; ")));
}

std::string verdict_report(std::span<const Verdict> verdicts, Numerics numerics, int64_t steps,
                           Format format) {
  if (format == Format::kText) {
    std::string text;
    for (const Verdict& verdict : verdicts) text += to_text(verdict);
    if (steps == 1) return text;
    return text + fmt::format(
                      "The model has state, so {} steps were run. They lie one after another along "
                      "each first axis.\n",
                      steps);
  }
  Json json = {{"matches", true},
               {"numerics", name_of(numerics)},
               {"steps", steps},
               {"first_difference", nullptr}};
  for (const Verdict& verdict : verdicts) {
    json["comparisons"].push_back(to_json(verdict));
    if (verdict.findings.empty() || json["matches"] == false) continue;
    json.update({{"matches", false}, {"first_difference", to_json(verdict.findings[0])}});
  }
  return tegula::to_text(json);
}

}  // namespace tegula::verify
