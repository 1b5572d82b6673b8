#include "import/tflite/import.h"

#include <map>
#include <set>

#include "base/text.h"
#include "import/tflite/lower.h"
#include "import/tflite/operator_names.h"

namespace tegula::tflite {
namespace {

using Lowering = Status (*)(const SourceOperator&);

const std::map<std::string_view, Lowering>& lowerings() {
  static const std::map<std::string_view, Lowering> table = {
      {"ADD", lower_add},
      {"AVERAGE_POOL_2D", lower_average_pool_2d},
      {"CONCATENATION", lower_concatenation},
      {"CONV_2D", lower_conv_2d},
      {"DEPTHWISE_CONV_2D", lower_depthwise_conv_2d},
      {"DEQUANTIZE", lower_dequantize},
      {"FULLY_CONNECTED", lower_fully_connected},
      {"MAX_POOL_2D", lower_max_pool_2d},
      {"MEAN", lower_mean},
      {"PAD", lower_pad},
      {"PADV2", lower_pad},
      {"QUANTIZE", lower_quantize},
      {"RESHAPE", lower_reshape},
      {"SOFTMAX", lower_softmax},
      {"SPLIT", lower_split},
      {"SPLIT_V", lower_split_v},
      {"TRANSPOSE", lower_transpose},
  };
  return table;
}

Result<std::string> name_of_code(const file::OperatorCode& code) {
  const std::string name = operator_name(std::max<int>(code.short_code(), code.code()));
  if (name != "CUSTOM") return name;
  const std::string custom = printable(flatbuffers::GetString(code.custom_name()));
  if (custom == "edgetpu-custom-op" || custom == "ethos-u") {
    return fail("it is already compiled for another accelerator ({}); pass the original model",
                custom);
  }
  return "custom operator " + custom;
}

// Each operator's name, or one refusal that lists all that are not supported.
Result<std::vector<std::string>> operator_names(const file::Model& model) {
  const auto* operators = model.subgraphs()->Get(0)->operators();
  std::vector<std::string> names;
  std::set<std::string> unsupported;
  for (size_t i = 0; i < flatbuffers::VectorLength(operators); ++i) {
    const uint32_t index = operators->Get(i)->code_index();
    if (index >= flatbuffers::VectorLength(model.operator_codes())) {
      return fail("operator {} has no operator code", i);
    }
    TG_ASSIGN(std::string name, name_of_code(*model.operator_codes()->Get(index)));
    if (!lowerings().contains(name)) unsupported.insert(name);
    names.push_back(std::move(name));
  }
  if (!unsupported.empty()) {
    return fail("these operators are not supported: {}; export the model without them",
                join({unsupported.begin(), unsupported.end()}, ", "));
  }
  return names;
}

}  // namespace

bool is_tflite(ByteSpan file) {
  return file.size() >= 8 && file::ModelBufferHasIdentifier(file.data());
}

Result<Graph> import(const Bytes& file, const ImportOptions& options) {
  if (!is_tflite(file.span())) return fail("it is not a TFLite model");
  flatbuffers::Verifier verifier(file.data(), file.size(), 64, 1 << 24);
  if (!file::VerifyModelBuffer(verifier)) {
    return fail("the TFLite file is truncated or damaged; download or export it again");
  }
  const file::Model& model = *file::GetModel(file.data());
  if (flatbuffers::VectorLength(model.subgraphs()) == 0) return fail("the model has no graph");
  const file::Subgraph& main = *model.subgraphs()->Get(0);
  TG_ASSIGN(const std::vector<std::string> names, operator_names(model));

  GraphBuilder builder;
  SourceTensors tensors(file, model, builder);
  const std::vector<int32_t> input_indices = values_of(main.inputs());
  std::vector<Tensor> inputs;
  bool has_free_batch = false;
  for (const int32_t index : input_indices) {
    TG_ASSIGN(inputs.emplace_back(), tensors.declared(index));
    const auto signature = values_of(main.tensors()->Get(index)->shape_signature());
    has_free_batch = has_free_batch || (!signature.empty() && signature[0] < 0);
  }
  TG_ASSIGN(const auto shapes, shapes_by_input(inputs, options.shapes));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (shapes[i]) inputs[i].shape = *shapes[i];
    TG_ASSIGN(const TensorId id, builder.add_input(std::move(inputs[i])));
    TG_TRY(tensors.define(input_indices[i], id));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const file::Operator& op = *main.operators()->Get(i);
    if (flatbuffers::VectorLength(op.outputs()) == 0) return fail("operator {} has no output", i);
    const Layer layer{tensors.name(op.outputs()->Get(0)), names[i]};
    builder.begin_layer(layer.name, layer.op);
    TG_TRY(about(describe(layer), lowerings().at(layer.op)({op, tensors, builder})));
  }
  std::vector<TensorId> outputs;
  for (const int32_t index : values_of(main.outputs())) {
    TG_ASSIGN(const TensorId id, tensors.value(index));
    outputs.push_back(id);
  }
  TG_ASSIGN(Graph graph, std::move(builder).finish(std::move(outputs)));
  graph.has_free_batch = has_free_batch;
  return graph;
}

}  // namespace tegula::tflite
