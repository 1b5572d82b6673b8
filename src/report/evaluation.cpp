#include "report/evaluation.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/text.h"

namespace tegula::report {
namespace {

constexpr size_t kMostClassesShown = 20;

std::string as_percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

// The worst of each figure.
scores::Agreement::Output over_all_outputs(const scores::Agreement& agreement) {
  scores::Agreement::Output all{.agreement = 1, .cosine = 1};
  for (const scores::Agreement::Output& output : agreement.outputs) {
    all.agreement = std::min(all.agreement, output.agreement);
    all.error = std::max(all.error, output.error);
    if (!(output.cosine >= all.cosine) && !std::isnan(all.cosine)) all.cosine = output.cosine;
  }
  return all;
}

Json nearness_json(const scores::Agreement::Output& output) {
  return {{"agreement", output.agreement}, {"error", output.error}, {"cosine", output.cosine}};
}

Json accuracy_json(const scores::Accuracy& accuracy) {
  return {{"top1", accuracy.top1}, {"top5", accuracy.top5}};
}

Json evaluation_json(const Evaluation& result) {
  Json json = {{"samples", result.samples}};
  if (result.accuracy) json.update(accuracy_json(*result.accuracy));
  if (result.other_accuracy) json["against"] = accuracy_json(*result.other_accuracy);
  if (result.agreement) {
    json.update(nearness_json(over_all_outputs(*result.agreement)));
    for (const scores::Agreement::Output& output : result.agreement->outputs) {
      json["outputs"].emplace_back(Json{{"name", output.name}}).update(nearness_json(output));
    }
  }
  if (!result.accuracy) return json;
  for (const scores::Accuracy::Class& own : result.accuracy->classes) {
    json["classes"].push_back(
        {{"index", own.index}, {"label", own.label}, {"samples", own.samples}, {"top1", own.top1}});
  }
  return json;
}

std::string class_table(std::vector<scores::Accuracy::Class> classes) {
  std::string title;
  if (classes.size() > kMostClassesShown) {
    title = fmt::format("The {} worst of {} classes:\n", kMostClassesShown,
                        with_commas(classes.size()));
    std::ranges::stable_sort(classes, {}, &scores::Accuracy::Class::top1);
    classes.resize(kMostClassesShown);
  }
  Table table({">class", "?label", ">samples", ">top-1"});
  for (const scores::Accuracy::Class& own : classes) {
    table.add({std::to_string(own.index), shortened(own.label), with_commas(own.samples),
               as_percent(own.top1)});
  }
  return title + table.render();
}

}  // namespace

std::string evaluation(const Evaluation& result, Format format) {
  if (format == Format::kJson) return to_text(evaluation_json(result));
  std::string tables;
  std::string lines = fmt::format("samples: {}\n", with_commas(result.samples));
  if (result.accuracy) {
    tables += class_table(result.accuracy->classes) + '\n';
    for (const auto& [name, share] :
         {std::pair{"top-1", &scores::Accuracy::top1}, {"top-5", &scores::Accuracy::top5}}) {
      lines += fmt::format(
          "{}: {}{}\n", name, as_percent(*result.accuracy.*share),
          result.other_accuracy ? ", against " + as_percent(*result.other_accuracy.*share) : "");
    }
  }
  if (result.agreement) {
    Table table({"output", ">agreement", ">error", ">cosine"});
    for (const auto& [name, agreement, error, cosine] : result.agreement->outputs) {
      table.add({shortened(name), as_percent(agreement), as_percent(error),
                 fmt::format("{:.5f}", cosine)});
    }
    if (result.agreement->outputs.size() > 1) tables += table.render() + '\n';
    const scores::Agreement::Output all = over_all_outputs(*result.agreement);
    lines += fmt::format("agreement: {}\nerror: {}\ncosine: {:.5f}\n", as_percent(all.agreement),
                         as_percent(all.error), all.cosine);
  }
  return tables + lines;
}

}  // namespace tegula::report
