#pragma once

#include <map>
#include <unordered_map>

#include "import/assembler.h"
#include "import/size_trace.h"
#include "import/stages/driver.h"
#include "import/tflite/model_file.h"

namespace tegula::tflite {

/// What all of a model's subgraphs share in one import, one stage or one run.
class Translation {
 public:
  Translation(const ModelFile& source, Numerics rounding, Assembler& its_assembler)
      : model(source), numerics(rounding), assembler(its_assembler) {}

  /// A variable that nothing has initialised starts as the zeros of `declared`.
  Value read(const std::string& variable, const Value& declared);
  void assign(const std::string& variable, const Value& value);

  const ModelFile& model;
  const Numerics numerics;
  Assembler& assembler;      ///< A run adds nothing to it, since its values are all constants.
  Driver* driver = nullptr;  ///< Of a run.
  Draft* draft = nullptr;    ///< Of a stage.
  SizeTrace* size_trace = nullptr;
  bool is_initialising = false;
  /// Constants, by subgraph and index, so that each call of a subgraph shares them.
  std::map<std::pair<const file::Subgraph*, int32_t>, Value> constants;

 private:
  // A resource variable or a variable tensor, as the operators so far have left it.
  struct Variable {
    std::optional<Value> initial;
    std::optional<Value> current;
    std::optional<size_t> state;  // Set once it has been read before any assignment.
  };

  std::map<std::string, Variable> variables_;
};

/// The tensors of one call of a subgraph. Calls are inlined into the layer that makes them.
class Scope {
 public:
  Scope(Translation& shared, const file::Subgraph& source, int depth = 0)
      : translation(shared), graph(source), depth_(depth) {}

  /// uint8 comes as the int8 that stands for it, and a resource as its variable's name.
  Value value(int32_t index);
  /// As `value`, except that a uint8 input stays so.
  Value unconverted(int32_t index) {
    return values_.contains(index) ? values_.at(index) : value(index);
  }
  void set(int32_t index, const Value& value);

  /// The declared name, type and quantization of a tensor that is to be computed.
  Value result_kind(int32_t index) const;
  void define(int32_t index, const Value& value);

  /// The name of the variable that a variable tensor is.
  std::string variable_at(int32_t index) const;

  void run(const file::Operator& op);
  std::vector<Value> call(int64_t subgraph, const std::vector<Value>& arguments);

  Translation& translation;
  const file::Subgraph& graph;
  /// The tensors that leave the model, in their declared types, once they are defined.
  std::map<int32_t, std::optional<Value>> exports;

 private:
  friend class ScopeBlock;

  Value find(int32_t index);
  void check_complex(const file::Operator& op, std::string_view name) const;
  bool run_on_empty(const file::Operator& op);
  void trace_results(const file::Operator& op);

  int depth_;
  Scope* before_ = nullptr;  // Of a stage: the scope in the run that it is a part of.
  std::unordered_map<int32_t, Value> values_;
};

}  // namespace tegula::tflite
