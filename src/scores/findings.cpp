#include "scores/findings.h"

#include "graph/port_name.h"
#include "io/npy.h"

namespace tegula::scores {
namespace {

OutputSummary summary_of(const Tensor& output, int64_t classes) {
  OutputSummary summary{port_name(output), output.type, output.shape};
  const RealValues values(output);
  const int64_t count = values.size();
  for (int64_t i = 0; i < count; ++i) {
    const double value = values[i];
    if (value > summary.high) summary.argmax = i;
    summary.low = std::min(summary.low, value);
    summary.high = std::max(summary.high, value);
    summary.mean += value / static_cast<double>(count);
  }
  if (count == classes) {
    summary.top = highest_of(values.all(), kTopClasses);
  } else if (classes > 0 && classes_in(output) == classes) {
    for (int64_t first = 0; first < count; first += classes) {
      const std::vector<Ranked> best = highest_of(values.part(first, classes), 1);
      summary.best_by_row.push_back(best.empty() ? Ranked{0, NAN} : best[0]);
    }
  }
  return summary;
}

}  // namespace

Findings findings_in(std::span<const Tensor> outputs, int64_t classes) {
  Findings findings;
  if (classes > 0) findings.detections = detections_in(outputs, classes);
  for (const Tensor& output : outputs)
    findings.outputs.push_back(summary_of(output, findings.detections ? 0 : classes));
  return findings;
}

std::optional<int64_t> classes_in(const Tensor& output) {
  const Shape sizes = without_ones(output.shape);
  if (sizes.size() > 2 || output.elements() == 0) return std::nullopt;
  return sizes.empty() ? 1 : sizes.back();
}

}  // namespace tegula::scores
