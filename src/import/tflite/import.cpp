#include "import/tflite/import.h"

#include <algorithm>

#include "import/tflite/metadata.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/selection.h"

namespace tegula::tflite {
namespace {

// With -1 for each size that the file leaves free.
Shape open_shape(Shape shape, const file::Tensor& source) {
  const std::vector<int32_t> signature = copy_of(source.shape_signature());
  for (size_t axis = 0; axis < std::min(signature.size(), shape.size()); ++axis) {
    if (signature[axis] < 0) shape[axis] = -1;
  }
  return shape;
}

// A free dimension keeps its stored size, unless that is only the converter's placeholder of 1.
Shape settled_shape(const Shape& stored, const file::Tensor& source) {
  Shape shape = open_shape(stored, source);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    if (axis == 0 || stored[axis] > 1) shape[axis] = std::max<int64_t>(stored[axis], 1);
  }
  return shape;
}

DeclaredPorts declared_ports(const ModelFile& model, const Selection& selection,
                             std::span<const std::optional<Shape>> given) {
  DeclaredPorts ports{.has_state = model.has_variables()};
  const auto declared = [&](int32_t index, std::string alias) {
    Tensor tensor = model.declared(model.main_graph(), index);
    tensor.shape = open_shape(tensor.shape, ModelFile::tensor(model.main_graph(), index));
    tensor.alias = std::move(alias);
    return tensor;
  };
  for (size_t i = 0; i < given.size(); ++i) {
    const int32_t index = selection.inputs[i];
    Tensor input = declared(index, first_name(model.signature().inputs, index));
    input.shape = given[i].value_or(input.shape);
    ports.add(ports.graph.inputs, input);
  }
  Signature::Names unused = model.signature().outputs;
  for (const int32_t index : selection.outputs) {
    const auto [next, end] = unused.equal_range(index);
    ports.add(ports.graph.outputs,
              declared(index, next != end ? unused.extract(next).mapped() : ""));
  }
  ports.graph.signature = model.signature().key;
  ports.graph.signatures = model.signature().all_keys;
  return ports;
}

// Gives whether any has a free batch.
bool add_inputs(Scope& scope, const Selection& selection, const ImportOptions& options) {
  const std::vector<int32_t>& indices = selection.inputs;
  const ModelFile& model = scope.translation.model;
  std::vector<Tensor> inputs;
  for (const int32_t index : indices) {
    inputs.push_back(model.declared(scope.graph, index));
    inputs.back().alias = first_name(model.signature().inputs, index);
  }
  const auto shapes = must(shapes_by_input(inputs, options.shapes));
  bool has_free_batch = false;
  for (size_t i = 0; i < indices.size(); ++i) {
    const file::Tensor& source = ModelFile::tensor(scope.graph, indices[i]);
    const std::vector<int32_t> signature = copy_of(source.shape_signature());
    has_free_batch = has_free_batch || (!signature.empty() && signature[0] < 0);
    Value input{inputs[i]};
    ModelFile::expect_native_type(source);
    input.shape = shapes[i].value_or(settled_shape(input.shape, source));
    if (std::ranges::count(input.shape, -1) > 0) {
      if (options.unsized != nullptr) *options.unsized = declared_ports(model, selection, shapes);
      throw Refusal{ask_for_shape(input.name, input.shape)};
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
  const bool has_free_batch = add_inputs(scope, selection, options);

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
