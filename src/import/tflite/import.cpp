#include "import/tflite/import.h"

#include <algorithm>

#include "import/cut.h"
#include "import/problems.h"
#include "import/tflite/metadata.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/selection.h"
#include "import/tflite/stages.h"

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

// With the shapes that the file stores.
std::vector<Tensor> declared_inputs(const ModelFile& model, const Selection& selection) {
  std::vector<Tensor> inputs;
  for (const int32_t index : selection.inputs) {
    ModelFile::expect_native_type(ModelFile::tensor(model.main_graph(), index));
    inputs.push_back(model.declared(model.main_graph(), index));
    inputs.back().alias = first_name(model.signature().inputs, index);
  }
  return inputs;
}

DeclaredPorts declared_ports(const ModelFile& model, const Selection& selection,
                             const ShapeSet& shapes) {
  DeclaredPorts ports{.has_state = model.has_variables()};
  const auto declared = [&](int32_t index, std::string alias) {
    Tensor tensor = model.declared(model.main_graph(), index);
    tensor.shape = open_shape(tensor.shape, ModelFile::tensor(model.main_graph(), index));
    tensor.alias = std::move(alias);
    return tensor;
  };
  const std::vector<Tensor> inputs = declared_inputs(model, selection);
  const auto given = must(shapes_by_input(inputs, shapes));
  for (size_t i = 0; i < given.size(); ++i) {
    const int32_t index = selection.inputs[i];
    Tensor input = declared(index, inputs[i].alias);
    input.shape = given[i].value_or(input.shape);
    ports.add(ports.graph.inputs, input);
    ports.default_shapes.push_back(given[i].value_or(
        settled_shape(inputs[i].shape, ModelFile::tensor(model.main_graph(), index))));
  }

  Signature::Names unused = model.signature().outputs;
  for (const int32_t index : selection.outputs) {
    const auto [next, end] = unused.equal_range(index);
    ports.add(ports.graph.outputs,
              declared(index, next != end ? unused.extract(next).mapped() : ""));
  }
  ports.graph.signature = model.signature().key;
  ports.graph.signatures = model.signature().all_keys;
  add_pixel_conventions(model, model.main_graph(), selection.inputs, ports.graph);
  return ports;
}

void add_inputs(Scope& scope, const Selection& selection, const ShapeSet& shapes) {
  const std::vector<Tensor> inputs = declared_inputs(scope.translation.model, selection);
  const auto given = must(shapes_by_input(inputs, shapes));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int32_t index = selection.inputs[i];
    Value input{inputs[i]};
    input.shape =
        given[i].value_or(settled_shape(input.shape, ModelFile::tensor(scope.graph, index)));
    if (std::ranges::count(input.shape, -1) > 0)
      throw Refusal{ask_for_shape(input.name, input.shape)};
    input = scope.translation.assembler.input(input);
    scope.set(index, input);
    if (scope.exports.contains(index)) scope.exports[index] = input;
  }
}

// Lowers the main graph's operators. It goes on after a refusal, to find the model's other
// problems.
class OperatorPass {
 public:
  OperatorPass(Scope& scope, const Selection& selection) : scope_(scope), selection_(selection) {
    for (const auto& [op, names] : selection.unsupported) {
      problems_.unsupported.insert(names.begin(), names.end());
      refused_.insert(op);
    }
  }

  void run() {
    for (size_t i = 0; i < selection_.operators.size() && problems_.has_room(); ++i)
      add(*selection_.operators[i], i);
    refuse_any_problems();
  }

  void refuse_any_problems() const {
    if (problems_.empty()) return;
    const auto names = [&](const std::vector<int32_t>& indices) {
      std::vector<std::string> all;
      for (const int32_t index : indices) {
        if (index >= 0) all.push_back(ModelFile::tensor_name(scope_.graph, index));
      }
      return all;
    };
    const Result<std::vector<std::string>> cut = catching([&] {
      std::vector<Step> steps;
      for (const file::Operator* op : selection_.operators) {
        steps.push_back({scope_.translation.model.name_of(*op), names(copy_of(op->inputs())),
                         names(copy_of(op->outputs())), refused_.contains(op)});
      }
      return cut_before_refused(steps, names(selection_.inputs), names(selection_.outputs));
    });
    throw Refusal{problems_.error(cut.value_or(std::vector<std::string>()))};
  }

 private:
  void add(const file::Operator& op, size_t position) {
    const auto is_missing = [&](int32_t index) { return missing_.contains(index); };
    if (refused_.contains(&op) ||
        (!missing_.empty() && std::ranges::any_of(copy_of(op.inputs()), is_missing)))
      return skip(op);
    Assembler& assembler = scope_.translation.assembler;
    const Layer layer = layer_of(scope_.translation.model, scope_.graph, op, position);
    assembler.begin_layer(layer);
    try {
      scope_.run(op);
    } catch (Refusal& refusal) {
      const bool may_stage =
          refusal.error.cause == Cause::kNeedsValues && assembler.freedom.may_run_in_stages;
      if (may_stage && scope_.translation.model.has_variables()) {
        refusal.error =
            fail("{}, which is not supported in a model with state", refusal.error.message).value();
      } else if (may_stage) {
        if (problems_.empty())
          throw Refusal{about(describe(layer), Status(tl::unexpected(refusal.error))).error()};
        return skip(op);
      }
      if (refusal.error.cause != Cause::kNeedsValues) refused_.insert(&op);
      problems_.add(layer, std::move(refusal.error));
      skip(op);
      refused_.insert(&op);
    }
  }

  // Where the file fixes the results' shapes, the operators after it can still be tried.
  void skip(const file::Operator& op) {
    for (const int32_t index : copy_of(op.outputs())) {
      const Result<bool> stands_in = catching([&] {
        const Value like = scope_.result_kind(index);
        if (!refused_.contains(&op) || like.shape.empty() ||
            like.shape != settled_shape(like.shape, ModelFile::tensor(scope_.graph, index)))
          return false;
        scope_.set(index, scope_.translation.assembler.input(like));
        return true;
      });
      if (!stands_in.value_or(false)) missing_.insert(index);
    }
  }

  Scope& scope_;
  const Selection& selection_;
  Problems problems_;
  std::set<const file::Operator*> refused_;
  std::set<int32_t> missing_;
};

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

Graph translate(const ModelFile& model, const Selection& selection, Numerics numerics,
                const ImportOptions& options) {
  Assembler assembler(options.freedom);
  Translation translation(model, numerics, assembler);

  translation.size_trace = options.size_trace;
  Scope scope(translation, model.main_graph());
  OperatorPass pass(scope, selection);
  try {
    for (const int32_t index : selection.outputs) {
      ModelFile::expect_native_type(ModelFile::tensor(scope.graph, index));
      scope.exports[index];
    }
    add_inputs(scope, selection, options.shapes);
  } catch (const Refusal&) {
    pass.refuse_any_problems();
    throw;
  }
  pass.run();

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
  for (const int32_t index : selection.inputs) {
    const std::vector<int32_t> sizes =
        copy_of(ModelFile::tensor(scope.graph, index).shape_signature());
    graph.has_free_batch = graph.has_free_batch || (!sizes.empty() && sizes[0] < 0);
    graph.has_free_sizes = graph.has_free_sizes || std::ranges::count(sizes, -1) > 0;
  }
  graph.numerics = numerics;
  graph.signature = model.signature().key;
  graph.signatures = model.signature().all_keys;
  return graph;
}

class TfliteSource final : public SourceModel {
 public:
  TfliteSource(const Bytes& file, const ImportOptions& options)
      : memory_(options.memory),
        model_(file, options.signature, memory_->constants),
        selection_(select_operators(model_, options.outputs)),
        numerics_(options.numerics) {}

  int64_t file_bytes() const override { return std::ssize(model_.bytes()); }

  DeclaredPorts ports(const ShapeSet& shapes) const override {
    DeclaredPorts ports = declared_ports(model_, selection_, shapes);
    ports.graph.numerics = numerics_;
    return ports;
  }

  Graph graph(const ImportOptions& options) const override {
    return translate(model_, selection_, numerics_, options);
  }

  std::vector<Tensor> run(std::vector<Tensor> inputs, Driver& driver) const override {
    if (model_.has_variables())
      refuse("a model with state cannot have empty inputs, or sizes that depend on the data");
    Assembler unused;
    Translation translation(model_, numerics_, unused);
    translation.driver = &driver;
    Scope scope(translation, model_.main_graph());
    for (size_t i = 0; i < inputs.size(); ++i) {
      Value input{std::move(inputs[i])};
      input.is_data = true;
      scope.set(selection_.inputs[i], to_signed(input));
    }
    ScopeBlock block(scope, selection_.operators, selection_.outputs);
    driver.run(block);
    std::vector<Tensor> outputs;
    for (const int32_t index : selection_.outputs)
      outputs.push_back(to_unsigned(scope.value(index)));
    return outputs;
  }

 private:
  std::shared_ptr<SourceMemory> memory_;
  ModelFile model_;
  Selection selection_;
  Numerics numerics_;
};

}  // namespace

bool is_tflite(ByteSpan file) {
  return file.size() >= 8 && (flatbuffers::BufferHasIdentifier(file.data(), "TFL3") ||
                              flatbuffers::BufferHasIdentifier(file.data(), "CIR0"));
}

OpenedSource open(const Bytes& file, const ImportOptions& options) {
  if (!is_tflite(file.span())) return fail("it is not a TFLite or Circle model");
  const Budget budget(std::ssize(file));
  return catching([&]() -> std::shared_ptr<const SourceModel> {
    return std::make_shared<TfliteSource>(file, options);
  });
}

Result<Graph> import(const Bytes& file, const ImportOptions& options) {
  TG_ASSIGN(const auto source, open(file, options));
  return graph_of(*source, options);
}

}  // namespace tegula::tflite
