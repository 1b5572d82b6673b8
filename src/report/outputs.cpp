#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/elements.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/port_name.h"
#include "report/report.h"

namespace tegula::report {
namespace {

constexpr size_t kTopClasses = 5;

struct Summary {
  double low = INFINITY;
  double high = -INFINITY;
  double mean = 0;
  std::vector<std::pair<double, size_t>> top;  // Score and class.
};

// In real numbers, where the tensor is quantized.
Summary summarise(const Tensor& tensor, ByteSpan bytes, bool ranks) {
  Summary summary;
  const size_t count = tensor.elements();
  for (size_t i = 0; i < count; ++i) {
    auto value = load_number(bytes.data(), tensor.type, static_cast<int64_t>(i));
    if (tensor.scale > 0 && tensor.type != DType::kFloat32)
      value = (value - tensor.zero_point) * tensor.scale;
    summary.low = std::min(summary.low, value);
    summary.high = std::max(summary.high, value);
    summary.mean += value / static_cast<double>(count);
    if (ranks && !std::isnan(value)) summary.top.emplace_back(value, i);
  }
  std::ranges::stable_sort(summary.top, std::greater(), &std::pair<double, size_t>::first);
  summary.top.resize(std::min(summary.top.size(), kTopClasses));
  return summary;
}

}  // namespace

std::string outputs(std::span<const Tensor> results, std::span<const std::string> labels,
                    Format format) {
  Json list = Json::array();
  std::string text;
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& tensor = results[i];
    const Summary summary =
        summarise(tensor, tensor.data.span(), tensor.elements() == std::ssize(labels));
    Json json = {{"name", port_name(tensor)},     {"shape", tensor.shape},
                 {"dtype", name_of(tensor.type)}, {"min", summary.low},
                 {"max", summary.high},           {"mean", summary.mean}};
    text += fmt::format("output {} '{}': {} {}, {}\n", i, printable(port_name(tensor)),
                        to_string(tensor.shape), name_of(tensor.type),
                        tensor.elements() == 0
                            ? "empty"
                            : fmt::format("real values from {:.4g} to {:.4g}, mean {:.4g}",
                                          summary.low, summary.high, summary.mean));
    Table classes({">class", ">score", "label"});
    for (const auto& [score, index] : summary.top) {
      json["top"].push_back({{"index", index}, {"label", labels[index]}, {"score", score}});
      classes.add({std::to_string(index), fmt::format("{:.4f}", score), labels[index]});
    }
    if (!summary.top.empty()) text += classes.render();
    list.push_back(std::move(json));
  }
  return format == Format::kJson ? to_text({{"outputs", list}}) : text;
}

}  // namespace tegula::report
