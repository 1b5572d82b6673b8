#include "export/losses.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "import/refusal.h"

namespace tegula::exporting {

bool Losses::attempt(LayerId layer, const std::function<void()>& write) {
  layer_ = layer;
  try {
    write();
    return true;
  } catch (const importing::Refusal& refusal) {
    refused_[refusal.error.message].insert(layer);
    return false;
  }
}

Status Losses::check(std::string_view format) const {
  if (refused_.empty()) return {};
  return fail(
      "these layers cannot be written as {}:\n  {}\nTo export the part before those layers, name "
      "its results with " TG_OPTION("outputs"),
      format, join(lines_of(refused_), "\n  "));
}

std::vector<std::string> Losses::lines_of(const ByReason& reasons) const {
  std::vector<std::string> lines;
  for (const auto& [reason, layers] : reasons) {
    const size_t more = layers.size() - 1;
    lines.push_back(fmt::format("{}{}: {}", describe(graph_.layers[*layers.begin()]),
                                more > 0 ? fmt::format(" and {} more", more) : "", reason));
  }
  return lines;
}

std::string_view why_inexpressible(const Primitive& op) {
  return std::visit(
      Overloaded{[](const Detection&) -> std::string_view {
                   return "it decodes and thins out boxes, which only a custom operator does";
                 },
                 [](const Float64&) -> std::string_view { return "it computes in float64"; },
                 [](const RowQuantize&) -> std::string_view {
                   return "it quantizes rows at run time, for no product with constant weights";
                 },
                 []<typename Op>(const Op&) -> std::string_view {
                   if constexpr (OnlyOnHost<Op>) return Op::kWhyOnHost;
                   return "no operator does its work";
                 }},
      op);
}

}  // namespace tegula::exporting
