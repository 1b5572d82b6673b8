#pragma once

#include "import/assembler.h"
#include "import/onnx/ops/table.h"

namespace tegula::onnx {

/// What the scopes of one import share.
struct Translation {
  const Model& model;
  const Lowerings& lowerings;
  Assembler assembler;
  int64_t steps = 0;
};

/// The tensors of one graph, or of one call of a subgraph or function, by name.
class Scope {
 public:
  Scope(Translation& translation, const Subgraph& graph, std::vector<std::string> outputs);

  Operand operand(const std::string& name);
  void set(const std::string& name, const Operand& value);
  void run(const SourceNode& node);

  /// Its operators can read this scope's tensors, and join the current layer.
  std::vector<Operand> call(const Subgraph& graph, const Inputs& arguments, Attributes settings);
  std::vector<Operand> call(const Attribute& graph, const Inputs& arguments);

 private:
  std::optional<Operand> find(const std::string& name);
  int32_t type_of(const std::string& name) const;
  Operator operator_for(const SourceNode& node);
  std::optional<Value> target_of(const std::string& name, int depth = 0);

  Translation& translation_;
  const Subgraph& graph_;
  Scope* caller_ = nullptr;
  int depth_ = 0;
  Attributes settings_;                             // Of the function that is being called.
  ByName<std::optional<Operand>> values_;           // Nothing for an argument that is left out.
  ByName<std::vector<const SourceNode*>> readers_;  // With a null for an output.
};

}  // namespace tegula::onnx
