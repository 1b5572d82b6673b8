#pragma once

// A model whose sizes or branches depend on its data runs in stages. A stage is a run of source
// operators that can be compiled for the tensors at hand. An operator that cannot start one is
// lowered alone, on constants, which computes it. If it calls a graph, that runs in stages too.

#include "import/assembler.h"

namespace tegula::importing {

/// A tensor of the source between stages, or a sequence of them.
struct Held {
  Value value;
  Shape traits;  ///< Whatever else its importer knows of it.
  bool is_sequence = false;
  std::vector<Held> items;
};

/// The calls that lead to a graph. They settle all that it depends on but the tensors that it
/// reads.
using Site = std::vector<const void*>;

class Draft;

/// One call of one graph in a run, as its importer keeps it.
class Block {
 public:
  virtual const Site& site() const = 0;
  virtual size_t size() const = 0;
  virtual Layer layer(size_t index) const = 0;
  /// Whether an operator from that one on reads the tensor, or it is a result of the graph.
  virtual bool is_needed_from(size_t index, const std::string& name) const = 0;

  virtual Held get(const std::string& name) = 0;
  virtual void set(const std::string& name, const Held& held) = 0;
  virtual void drop(const std::string& name) = 0;

  /// Calls the draft's `lower_each`, and then its `write` for each result of those operators.
  virtual void lower(Draft& draft) = 0;
  /// On its inputs' values. Its results are data.
  virtual void run_alone(size_t index) = 0;

 protected:
  ~Block() = default;
};

/// For the argument of a call in a run. A small constant becomes data, since it may be a loop's
/// counter, and a stage is compiled for the value of each constant.
Value as_argument(Value value);

}  // namespace tegula::importing
