#include "import/onnx/translate.h"

#include <algorithm>

#include "base/text.h"
#include "import/cut.h"
#include "import/onnx/last_position.h"
#include "import/onnx/ports.h"
#include "import/onnx/selection.h"
#include "import/onnx/stages.h"
#include "import/onnx/tensors.h"
#include "import/problems.h"

namespace tegula::onnx {
namespace {

// The part of a model that its outputs need.
struct Selected {
  Selected(Model model, const Lowerings& table, const std::vector<std::string>& cut)
      : program(std::move(model), table),
        outputs(cut.empty() ? graph().outputs : cut),
        needed(graph(), outputs),
        inputs(cut.empty() ? graph().inputs : inputs_for(graph(), needed.nodes, outputs)) {
    std::map<const Subgraph*, std::set<std::string>> known;
    for (const SourceNode* node : needed.nodes) {
      std::set<std::string> own = unsupported_in(program.model, table, *node, known);
      if (!own.empty()) unsupported_nodes.insert(node);
      unsupported.merge(own);
    }
  }

  const Subgraph& graph() const { return program.model.graph; }

  Program program;
  std::vector<std::string> outputs;
  NeededNodes needed;
  std::vector<Port> inputs;
  std::set<std::string> unsupported;
  std::set<const SourceNode*> unsupported_nodes;
};

// One import. It goes on after a refusal, to find the model's other problems.
class Importer {
 public:
  Importer(const Selected& selected, const ImportOptions& options)
      : selected_(selected),
        assembler_(options.freedom),
        translation_{selected.program, &assembler_, options.size_trace},
        scope_(translation_, selected.graph(), selected.needed),
        wanted_(selected.outputs.begin(), selected.outputs.end()),
        refused_(selected.unsupported_nodes) {
    // OpenVINO's layers have the names of ONNX's operators, but other rules.
    if (options.in_place && &selected.program.lowerings == &lowerings()) {
      in_place_ = &*options.in_place;
      for (const InPlace::Axis& axis : in_place_->axes) wanted_.erase(axis.output);
    }
    problems_.unsupported = selected.unsupported;
  }

  Graph graph(const ShapeSet& shapes) && {
    try {
      add_inputs(shapes);
    } catch (const Refusal&) {
      refuse_any_problems();
      throw;
    }
    for (const SourceNode* node : selected_.needed.nodes) {
      if (problems_.has_room()) add(*node);
    }
    refuse_any_problems();
    if (translation_.growth) translation_.growth->check_outputs(selected_.outputs);
    std::vector<Value> results;
    for (const std::string& name : selected_.outputs) {
      if (!wanted_.contains(name)) continue;
      if (!exports_.contains(name)) {
        assembler_.begin_layer(name, "Identity");
        add_export(name);
      }
      results.push_back(exports_.at(name));
    }
    Graph graph = std::move(assembler_).build(results);
    set_input_scales(graph, translation_.scaled_reads);
    graph.metadata = selected_.program.model.metadata;
    for (const Port& port : selected_.inputs) {
      const Shape& shape = port.shape ? *port.shape : kAnyShape;
      graph.has_free_batch = graph.has_free_batch || (!shape.empty() && shape[0] < 0);
      graph.has_free_sizes =
          graph.has_free_sizes || std::ranges::any_of(shape, [](int64_t size) { return size < 0; });
    }
    return graph;
  }

 private:
  bool is_past(const std::string& name) const {
    return in_place_ != nullptr &&
           std::ranges::any_of(in_place_->axes, [&](const InPlace::Axis& own) {
             return own.input == name && !own.output.empty();
           });
  }

  void add_inputs(const ShapeSet& shapes) {
    const std::vector<Tensor> inputs = settled(selected_.inputs, shapes);
    for (const std::string& name : selected_.outputs) output_code(selected_.graph(), name);
    for (const Tensor& input : inputs) {
      if (std::ranges::any_of(input.shape, [](int64_t size) { return size < 0; }))
        throw Refusal{ask_for_shape(input.name, input.shape)};
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      assembler_.begin_layer(inputs[i].name, "Cast");
      const int32_t code = selected_.inputs[i].type;
      Value input{inputs[i]};
      // Nothing will read a past that is kept in place, so it needs no conversion.
      if (is_past(input.name) && wide_kind(code).type == DType::kFloat32) {
        input.type = DType::kFloat32;
        scope_.set(input.name, Operand(assembler_.input(input)).typed(code, true));
      } else {
        scope_.set(input.name, from_port(assembler_.input(input), code));
      }
      assembler_.forget_idle_layer();
    }
    if (in_place_ == nullptr) return;
    assembler_.begin_layer("(cache length)", "Sub");
    Growth& growth = translation_.growth.emplace(
        *in_place_, assembler_.input({{"(cache length)", DType::kInt64}}));
    for (const Tensor& input : inputs) growth.declare(input.name, std::ssize(input.shape));
  }

  void add_export(const std::string& name) {
    const int32_t code = output_code(selected_.graph(), name);
    Operand x = scope_.operand(name);
    // Only the last step may have a port's type, so a constant is copied before that.
    if (is_port_only(exact_type(code)) && !x.is_computed()) {
      Value held = x.value();
      held.name = name;
      x = Operand(assembler_.computed(held, held)).typed(x.source_type());
    }
    const Value value = to_port(x, code);
    Value declared = empty(value, {});
    declared.name = name;
    const bool is_ready = value.assembler != nullptr && value.name == name &&
                          !assembler_.is_new(value) && value.source_axes.empty();
    exports_[name] = is_ready ? value : assembler_.computed(value, declared);
  }

  void add(const SourceNode& node) {
    const auto is_missing = [&](const std::string& name) { return missing_.contains(name); };
    if (refused_.contains(&node) ||
        (!missing_.empty() && std::ranges::any_of(names_read_by(node), is_missing)))
      return skip(node);
    try {
      scope_.run_layer(node, [&] {
        for (const std::string& name : node.outputs) {
          if (wanted_.contains(name)) add_export(name);
        }
      });
    } catch (Refusal& refusal) {
      if (refusal.error.cause == Cause::kNeedsValues && assembler_.freedom.may_run_in_stages) {
        if (problems_.empty())
          throw Refusal{
              about(describe(layer_of(node)), Status(tl::unexpected(refusal.error))).error()};
      } else {
        problems_.add(layer_of(node), std::move(refusal.error));
        refused_.insert(&node);
      }
      missing_.insert(node.outputs.begin(), node.outputs.end());
      missing_.erase("");
    }
  }

  // Where the file gives the results' shapes, the operators after it can still be tried.
  void skip(const SourceNode& node) {
    const ByName<Port>& typed = selected_.graph().typed_results;
    for (const std::string& name : node.outputs) {
      const auto port = typed.find(name);
      const bool stands_in =
          refused_.contains(&node) && port != typed.end() && port->second.shape && catching([&] {
            scope_.set(
                name,
                Operand(assembler_.input(empty(wide_kind(port->second.type), *port->second.shape)))
                    .typed(port->second.type));
            return true;
          });
      if (!stands_in && !name.empty()) missing_.insert(name);
    }
  }

  void refuse_any_problems() const {
    if (problems_.empty()) return;
    std::vector<Step> steps;
    for (const SourceNode* node : selected_.needed.nodes)
      steps.push_back({node->op, names_read_by(*node), node->outputs, refused_.contains(node)});
    std::vector<std::string> inputs;
    for (const Port& port : selected_.inputs) inputs.push_back(port.name);
    throw Refusal{problems_.error(cut_before_refused(steps, inputs, selected_.outputs))};
  }

  const Selected& selected_;
  Assembler assembler_;
  Translation translation_;
  Scope scope_;
  std::set<std::string> wanted_, missing_;
  std::set<const SourceNode*> refused_;
  Problems problems_;
  ByName<Value> exports_;
  const InPlace* in_place_ = nullptr;
};

class OnnxSource final : public SourceModel {
 public:
  OnnxSource(Model model, const Lowerings& table, const ImportOptions& options)
      : selected_(std::move(model), table, options.outputs) {}

  int64_t file_bytes() const override { return selected_.program.model.file_bytes; }

  DeclaredPorts ports(const ShapeSet& shapes) const override {
    DeclaredPorts ports =
        declared_ports(selected_.graph(), selected_.inputs, selected_.outputs, shapes);
    ports.graph.metadata = selected_.program.model.metadata;
    return ports;
  }

  Graph graph(const ImportOptions& options) const override {
    return Importer(selected_, options).graph(options.shapes);
  }

  std::vector<Tensor> run(std::vector<Tensor> inputs, Driver& driver) const override {
    Translation translation{.program = selected_.program, .driver = &driver};
    Scope scope(translation, selected_.graph(), selected_.needed);
    for (size_t i = 0; i < inputs.size(); ++i) {
      Value input{std::move(inputs[i])};
      input.is_data = true;
      scope.set(selected_.inputs[i].name, from_port(input, selected_.inputs[i].type));
    }
    ScopeBlock(scope).run();
    std::vector<Tensor> outputs;
    for (const std::string& name : selected_.outputs) {
      outputs.push_back(concerning(fmt::format("output '{}'", printable(name)), [&] {
        return to_port(scope.operand(name), output_code(selected_.graph(), name));
      }));
    }
    return outputs;
  }

 private:
  Selected selected_;
};

}  // namespace

std::shared_ptr<const SourceModel> source_model(Model model, const Lowerings& table,
                                                const ImportOptions& options) {
  if (options.keeps_last_position) {
    if (&table != &lowerings()) throw Refusal{no_last_position()};
    keep_last_position(
        model.graph, options.outputs.empty() ? std::vector(model.graph.outputs) : options.outputs);
  }
  return std::make_shared<OnnxSource>(std::move(model), table, options);
}

}  // namespace tegula::onnx
