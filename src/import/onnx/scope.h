#pragma once

#include <unordered_map>
#include <unordered_set>

#include "import/assembler.h"
#include "import/onnx/growth.h"
#include "import/onnx/input_scales.h"
#include "import/onnx/ops/table.h"
#include "import/size_trace.h"
#include "import/stages/driver.h"

namespace tegula::onnx {

/// What every call of a graph needs to know of it.
struct NeededNodes {
  NeededNodes(const Subgraph& graph, const std::vector<std::string>& outputs);

  /// With a null for an output.
  std::span<const SourceNode* const> readers_of(const std::string& name) const;

  std::vector<const SourceNode*> nodes;  ///< Those that are needed, in order.
  std::unordered_map<std::string, std::vector<const SourceNode*>> readers;
  std::unordered_set<std::string> written;
  std::unordered_map<const SourceNode*, size_t> positions;  ///< Among `nodes`.
};

/// A model, with what all of its imports and runs need to know of the graphs that they call.
class Program {
 public:
  Program(Model its_model, const Lowerings& table)
      : model(std::move(its_model)), lowerings(table) {}

  const NeededNodes& needed_in(const Subgraph& graph) const;

  const Model model;
  const Lowerings& lowerings;

 private:
  mutable ForkSafeMutex mutex_;
  mutable std::map<const Subgraph*, NeededNodes> needed_;
};

/// What the scopes of one import, one stage or one run share.
struct Translation {
  const Program& program;
  Assembler* assembler = nullptr;  ///< Null in a run, whose operands are all constants.
  SizeTrace* size_trace = nullptr;
  Driver* driver = nullptr;      ///< Of a run.
  Draft* draft = nullptr;        ///< Of a stage.
  std::optional<Growth> growth;  ///< For a cache in place.

  /// So that each call of a graph shares its constants.
  std::unordered_map<const Initializer*, Operand> constants;
  std::vector<ScaledRead> scaled_reads;
};

/// The tensors of one graph, or of one call of a subgraph or function, by name.
class Scope {
 public:
  Scope(Translation& translation, const Subgraph& graph, const NeededNodes& needed)
      : translation_(translation),
        graph_(graph),
        needed_(needed),
        opset_(translation.program.model.opset) {}

  Operand operand(const std::string& name);
  void set(const std::string& name, const Operand& value);
  void run(const SourceNode& node);
  /// As a layer of its own. `after` may add to that.
  void run_layer(const SourceNode& node, const std::function<void()>& after);

  Assembler* assembler() const { return translation_.assembler; }
  /// Null unless this is the main graph, imported for a cache in place.
  Growth* growth() const {
    return translation_.growth && depth_ == 0 ? &*translation_.growth : nullptr;
  }
  bool keeps_float_products() const {
    return assembler() != nullptr && assembler()->freedom.keeps_float_products;
  }
  /// Whether the graph reads a computed tensor from around it.
  bool feeds_data_to(const Attribute& graph);

  /// Its operators can read the tensors around it, and join the current layer.
  std::vector<Operand> call(const Attribute& graph, const Inputs& arguments);

  void note(const ScaledRead& read) { translation_.scaled_reads.push_back(read); }

 private:
  friend class ScopeBlock;

  // A function has no `outer` scope: it reads only its arguments.
  std::vector<Operand> call(const Subgraph& graph, const Inputs& arguments, Attributes settings,
                            Scope* outer);
  Results lower(const SourceNode& node, const Operator& op);
  std::optional<Results> lower_on_empty(const Lowering& lowering, const Operator& op);
  bool is_initializer(const std::string& name) const;
  std::optional<Operand> find(const std::string& name);
  bool is_known(const std::string& name) const;
  Operator operator_for(const SourceNode& node);
  std::optional<Value> target_of(const std::string& name, int depth = 0);

  Translation& translation_;
  const Subgraph& graph_;
  const NeededNodes& needed_;
  int64_t opset_;
  Scope* outer_ = nullptr;
  int depth_ = 0;
  bool names_results_ = true;
  Scope* before_ = nullptr;  // Of a stage: the scope in the run that it is a part of.
  Site site_;                // In a run.
  const SourceNode* running_ = nullptr;
  Attributes settings_;  // Of the function that is being called.
  // Nothing for an argument that is left out.
  std::unordered_map<std::string, std::optional<Operand>> values_;
};

}  // namespace tegula::onnx
