#include "cli/quantizing.h"

#include <algorithm>
#include <unistd.h>

#include "base/text.h"
#include "cli/calibration.h"
#include "report/json.h"
#include "report/table.h"

namespace tegula::cli {
namespace {

// A terminal's line is drawn over; a log gets a line for each quarter.
void show_progress(int64_t done, int64_t all) {
  constexpr int64_t kWidth = 32;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const int64_t stages = is_terminal ? 100 : 4;
  if (done * stages / all == (done - 1) * stages / all) return;
  fmt::print(stderr, "{}calibrating [{:<{}}] {:3}%{}", is_terminal ? "\r" : "",
             std::string(done * kWidth / all, '#'), kWidth, done * 100 / all,
             is_terminal && done < all ? "" : "\n");
}

}  // namespace

Result<LayerErrors> quantize_graph(Graph& graph, const Options& options) {
  TG_ASSIGN(const auto samples, read_samples(*options.calibration, graph, options.input_options));
  return quantize::to_int8(graph, samples, {options.threads, show_progress});
}

std::string error_table(const LayerErrors& errors) {
  if (errors.empty()) return "The samples gave only zeros, so no error can be stated.\n";
  const auto percent = [](double share) { return fmt::format("{:.2f}%", 100 * share); };
  const quantize::LayerError& worst =
      *std::ranges::max_element(errors, {}, &quantize::LayerError::own);
  report::Table table({"layer", "op", "type", ">own error", ">total error", ""});
  for (const quantize::LayerError& row : errors) {
    table.add({report::shortened(row.layer.name), row.layer.op,
               row.is_quantized ? "int8" : "float32", percent(row.own), percent(row.total),
               &row == &worst ? "<- worst" : ""});
  }
  return fmt::format(
      "{}\nErrors are relative to the float model. The worst is {}, which adds {}.\n",
      table.render(), describe(worst.layer), percent(worst.own));
}

std::string with_errors(const std::string& document, const LayerErrors& errors) {
  report::Json json = report::Json::parse(document);
  report::Json& rows = json["quantization"] = report::Json::array();
  for (const quantize::LayerError& row : errors) {
    rows.push_back({{"name", row.layer.name},
                    {"op", row.layer.op},
                    {"dtype", row.is_quantized ? "int8" : "float32"},
                    {"own_error", row.own},
                    {"total_error", row.total}});
  }
  return report::to_text(json);
}

}  // namespace tegula::cli
