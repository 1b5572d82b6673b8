#include "toolchain/class_labels.h"

#include "scores/findings.h"

namespace tegula::toolchain {
namespace {

// Only TFLite's post-processing says how many classes it has.
std::optional<int64_t> classes_of_detector(const Session& session) {
  if (session.staged) return std::nullopt;
  for (const Node& node : session.graph().nodes) {
    if (const auto* detection = std::get_if<Detection>(&node.op)) return detection->classes;
  }
  return std::nullopt;
}

}  // namespace

Result<ClassLabels> ClassLabels::read(const std::optional<std::string>& path) {
  ClassLabels labels;
  labels.path_ = path;
  if (path) {
    TG_ASSIGN(labels.lines_, data::read_label_file(*path));
  }
  return labels;
}

Result<std::vector<std::string>> ClassLabels::fitted(const Counts& counts_for,
                                                     const Session& session,
                                                     const Listener& listener) const {
  if (path_) {
    TG_ASSIGN(Labels labels, about(*path_, fit_labels(lines_, counts_for(lines_))));
    if (!labels.note.empty()) listener.note(*path_ + ": " + labels.note);
    return std::move(labels.by_class);
  }
  for (const data::LabelLines& lines :
       data::packed_labels(session.source_file, session.ports.graph.metadata)) {
    if (Result<Labels> labels = fit_labels(lines, counts_for(lines)))
      return std::move(labels->by_class);
  }
  return {};
}

Result<std::vector<std::string>> ClassLabels::for_counts(std::span<const int64_t> class_counts,
                                                         const Session& session,
                                                         const Listener& listener) const {
  return fitted(
      [&](const data::LabelLines& /*lines*/) {
        return std::vector(class_counts.begin(), class_counts.end());
      },
      session, listener);
}

Result<std::vector<std::string>> ClassLabels::for_outputs(std::span<const Tensor> outputs,
                                                          const Session& session,
                                                          const Listener& listener) const {
  const auto counts_for = [&](const data::LabelLines& lines) -> std::vector<int64_t> {
    const int64_t listed = listed_classes(lines);
    if (listed > 0 && scores::detections_in(outputs, listed))
      return {classes_of_detector(session).value_or(listed)};
    std::vector<int64_t> counts;
    for (const Tensor& output : outputs) {
      counts.push_back(scores::classes_in(output).value_or(output.elements()));
      if (session.request.batch == 1) counts.push_back(output.elements());
    }
    return counts;
  };
  return fitted(counts_for, session, listener);
}

}  // namespace tegula::toolchain
