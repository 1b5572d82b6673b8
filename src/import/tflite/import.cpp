#include "import/tflite/import.h"

#include <algorithm>

#include "import/tflite/metadata.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/selection.h"

namespace tegula::tflite {
namespace {

// A free dimension keeps its stored size, unless that is only the converter's placeholder of 1.
void settle_shape(Value& input, const std::vector<int32_t>& signature) {
  Shape open = input.shape;
  for (size_t axis = 0; axis < std::min(signature.size(), open.size()); ++axis) {
    if (signature[axis] < 0 && open[axis] <= 1) open[axis] = axis == 0 ? 1 : -1;
  }
  if (std::ranges::count(open, -1) > 0) throw Refusal{ask_for_shape(input.name, open)};
  input.shape = open;
}

// Gives whether any has a free batch.
bool add_inputs(Scope& scope, const std::vector<int32_t>& indices, const ShapeSet& asked) {
  const ModelFile& model = scope.translation.model;
  std::vector<Tensor> inputs;
  for (const int32_t index : indices) {
    inputs.push_back(model.declared(scope.graph, index));
    inputs.back().alias = first_name(model.signature().inputs, index);
  }
  const auto shapes = must(shapes_by_input(inputs, asked));
  bool has_free_batch = false;
  for (size_t i = 0; i < indices.size(); ++i) {
    const file::Tensor& source = ModelFile::tensor(scope.graph, indices[i]);
    const std::vector<int32_t> signature = copy_of(source.shape_signature());
    has_free_batch = has_free_batch || (!signature.empty() && signature[0] < 0);
    Value input{inputs[i]};
    ModelFile::expect_native_type(source);
    if (shapes[i]) {
      input.shape = *shapes[i];
    } else {
      settle_shape(input, signature);
    }
    input = scope.translation.assembler.input(input);
    scope.set(indices[i], input);
    if (scope.exports.contains(indices[i])) scope.exports[indices[i]] = input;
  }
  return has_free_batch;
}

// A signature may list one tensor twice, or as an input too, each time under another name.
Value under_next_name(const Value& output, int32_t index, Signature::Names& unused,
                      Assembler& assembler) {
  const auto [next, end] = unused.equal_range(index);
  if (next == end) return output;
  Value declared = output;
  declared.alias = std::move(unused.extract(next).mapped());
  if (declared.alias == output.alias) return output;
  declared.name = declared.alias;
  assembler.begin_layer(declared.name, "IDENTITY");
  return assembler.computed(output, declared);
}

Graph translate(const ModelFile& model, const ImportOptions& options) {
  const Selection selection = select_operators(model, options.outputs);
  Translation translation(model, options.numerics);
  translation.size_trace = options.size_trace;
  Scope scope(translation, model.main_graph());
  for (const int32_t index : selection.outputs) {
    ModelFile::expect_native_type(ModelFile::tensor(scope.graph, index));
    scope.exports[index];
  }
  const bool has_free_batch = add_inputs(scope, selection.inputs, options.shapes);

  for (size_t i = 0; i < selection.operators.size(); ++i) {
    const file::Operator& op = *selection.operators[i];
    Layer layer{.op = model.name_of(op)};
    layer.name = flatbuffers::VectorLength(op.outputs()) > 0
                     ? ModelFile::tensor_name(scope.graph, op.outputs()->Get(0))
                     : fmt::format("{}_{}", layer.op, i);
    translation.assembler.begin_layer(layer.name, layer.op);
    concerning(describe(layer), [&] { scope.run(op); });
  }

  std::vector<Value> outputs;
  Signature::Names unused_names = model.signature().outputs;
  for (const int32_t index : selection.outputs) {
    std::optional<Value>& output = scope.exports[index];
    if (!output) {  // No operator makes it, so it is a constant or a variable tensor.
      translation.assembler.begin_layer(ModelFile::tensor_name(scope.graph, index), "CONSTANT");
      scope.define(index, scope.value(index));
    }
    spend_on_copy(*output);
    outputs.push_back(under_next_name(*output, index, unused_names, translation.assembler));
  }
  Graph graph = std::move(translation.assembler).build(outputs);
  add_pixel_conventions(model, scope.graph, selection.inputs, graph);
  graph.has_free_batch = has_free_batch;
  graph.numerics = options.numerics;
  graph.signature = model.signature().key;
  graph.signatures = model.signature().all_keys;
  return graph;
}

}  // namespace

bool is_tflite(ByteSpan file) {
  return file.size() >= 8 && (flatbuffers::BufferHasIdentifier(file.data(), "TFL3") ||
                              flatbuffers::BufferHasIdentifier(file.data(), "CIR0"));
}

Result<Graph> import(const Bytes& file, const ImportOptions& options) {
  if (!is_tflite(file.span())) return fail("it is not a TFLite or Circle model");
  const Budget budget(std::ssize(file));
  return catching([&] {
    return translate(ModelFile(file, options.signature, options.memory->constants), options);
  });
}

}  // namespace tegula::tflite
