#include "toolchain/quantizing.h"

#include <algorithm>

#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "toolchain/calibration.h"

namespace tegula::toolchain {
namespace {

std::string percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.2f}%", 100 * share) : "NaN or infinite";
}

// A layer that gives NaN from the quantized values before it may do well on the float model's.
std::string worst_layers(LayerErrors layers) {
  constexpr size_t kMostNamed = 5;
  std::string text;
  const auto is_finite = [](const quantize::LayerError& row) { return std::isfinite(row.total); };
  if (const auto first = std::ranges::find_if_not(layers, is_finite); first != layers.end()) {
    text = fmt::format("NaN or an infinity first comes from {}.\n", describe(first->layer));
  }
  std::erase_if(layers, [](const quantize::LayerError& row) { return !std::isfinite(row.own); });
  std::ranges::stable_sort(layers, std::greater(), &quantize::LayerError::own);
  layers.resize(std::min(layers.size(), kMostNamed));
  if (!layers.empty()) text += "The layers that add the most error:\n";
  for (const quantize::LayerError& row : layers) {
    text += fmt::format("  {:>8}  {}\n", percent(row.own), describe(row.layer));
  }
  return text;
}

Status check_outputs(const quantize::Errors& errors, const Options& options) {
  if (errors.outputs.empty()) return {};
  const quantize::OutputError& worst =
      *std::ranges::max_element(errors.outputs, {}, &quantize::OutputError::error);
  const double limit = options.max_error_percent.value_or(100 * quantize::kUsualErrorLimit);
  const std::string finding = fmt::format("the error of output '{}' in int8 is {}",
                                          printable(worst.name), percent(worst.error));
  if (100 * worst.error <= limit) {
    options.listener.note(finding + (errors.outputs.size() > 1 ? ", the most of any output" : ""));
    return {};
  }
  return fail(
      "quantizing ruins the model: {}, past the limit of {:g}%.\n{}Check that the samples are "
      "like real inputs and scaled as in training, or keep the model in float. To accept this "
      "error, pass " TG_OPTION("max-error {:.0f}"),
      finding, limit, worst_layers(errors.layers), std::ceil(100 * worst.error));
}

}  // namespace

Result<LayerErrors> quantize_graph(Graph& graph, const Options& options) {
  TG_ASSIGN(const auto samples, read_samples(options, graph));
  TG_ASSIGN(
      quantize::Errors errors,
      quantize::to_int8(graph, samples, {options.threads, options.listener.calibration_progress}));
  TG_TRY(check_outputs(errors, options));
  return std::move(errors.layers);
}

std::string error_table(const LayerErrors& errors) {
  if (errors.empty()) return "The samples gave only zeros, so no error can be stated.\n";
  const quantize::LayerError& worst =
      *std::ranges::max_element(errors, {}, &quantize::LayerError::own);
  Table table({"layer", "op", "type", ">own error", ">total error", ""});
  for (const quantize::LayerError& row : errors) {
    table.add({shortened(row.layer.name), row.layer.op, row.is_quantized ? "int8" : "float32",
               percent(row.own), percent(row.total), &row == &worst ? "<- worst" : ""});
  }
  return fmt::format(
      "{}\nErrors are relative to the float model. The worst is {}, which adds {}.\n",
      table.render(), describe(worst.layer), percent(worst.own));
}

std::string with_errors(const std::string& document, const LayerErrors& errors) {
  Json json = Json::parse(document);
  Json& rows = json["quantization"] = Json::array();
  for (const quantize::LayerError& row : errors) {
    rows.push_back({{"name", row.layer.name},
                    {"op", row.layer.op},
                    {"dtype", row.is_quantized ? "int8" : "float32"},
                    {"own_error", row.own},
                    {"total_error", row.total}});
  }
  return to_text(json);
}

}  // namespace tegula::toolchain
