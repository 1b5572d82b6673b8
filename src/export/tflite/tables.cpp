#include "export/tflite/table_forms.h"
#include "export/tflite/translation.h"
#include "graph/quantization.h"

namespace tegula::exporting::lite {

Id write(Translation& to, const Node& node, const Lookup& /*op*/) {
  Model& model = to.model;
  const Id input = to.input(node);
  const Tensor from = model[input];
  const Tensor result = to.result(node);
  const Tensor& source = to.graph.input(node);
  Tensor given = to.graph.input(node, 1);
  given.is_unsigned = to.graph.output(node).is_unsigned;
  const Tensor table = in_order_of_values(source, model[to.constant(given)]);
  const int32_t first = range_of(from.type).low;

  // Accelerators take no reshape that changes the scale, so a function comes before that.
  const bool keeps_values = is_proportional(table, first) && result.type != DType::kBool;
  if (keeps_values && (source.scale == 0 || to.graph.output(node).scale == 0))
    return model.cast(input, result.type);
  if (result.type == DType::kFloat32 && from.type != DType::kBool &&
      is_proportional(table, first - from.zero_point, from.scale))
    return to.dequantized(input);
  if (from.scale > 0 && result.scale > 0) {
    const Steps steps(from.type, table);
    const auto [known, is_new] = to.exact_forms.try_emplace(
        {given.data.identity(), from.scale, from.zero_point, result.scale, result.zero_point});
    if (is_new) known->second = exact_form(steps, from, result);
    std::optional<TableForm> form = known->second;
    if (!form && to.has_other_rounding && (form = near_form(steps, from, result)))
      to.losses.inexact(kOtherRounding);
    if (form) return form->write(model, input, result);
  }
  if (keeps_values) return model.cast(input, result.type);
  Id places = model.cast(input, DType::kInt32);
  if (first != 0) places = model.combine("ADD", places, model.number(model[places], -first));
  Tensor entries = Model::like(result, table.shape);
  entries.data = table.data;
  return model.apply("GATHER", {model.add({entries}), places}, result,
                     [](auto& builder) { return file::CreateGatherOptions(builder); });
}

}  // namespace tegula::exporting::lite
