#pragma once

#include <atomic>

#include "import/stages/block.h"
#include "weights/constant_pool.h"

namespace tegula::importing {

/// Some operators of a block, compiled. It is the same for every run that it fits.
struct Stage {
  /// What a tensor must be like. It has data unless the stage takes any value.
  struct Read {
    std::string name;
    Held like;
  };
  /// A computed value has no data. Its id counts the program's inputs, and then its outputs.
  struct Write {
    std::string name;
    Held held;
  };

  /// If it does, `inputs` get the program's.
  bool fits(Block& block, std::vector<Bytes>& inputs) const;
  /// `values` are the program's inputs and outputs.
  void leave_results(Block& block, std::span<const Bytes> values) const;

  size_t end = 0;  ///< Of its operators. One with none stands for an operator that runs alone.
  std::vector<Read> reads;
  std::vector<Write> writes;
  std::vector<std::string> spent;       ///< The tensors that nothing needs after it.
  std::shared_ptr<const void> program;  ///< Null if there is nothing to compute.
  mutable std::atomic<uint64_t> last_use = 0;
};

/// A stage while it is lowered.
class Draft {
 public:
  Draft(Block& block, size_t first, Freedom freedom, ConstantPool& constants);

  Assembler& assembler() { return assembler_; }
  size_t first() const { return first_; }
  size_t end() const { return stage_->end; }

  /// Once for each tensor from before the stage: gives it as the operators are to see it.
  Held read(const std::string& name);
  /// Goes on until an operator needs a value that the stage computes. Each call begins one layer.
  void lower_each(const std::function<void(size_t)>& lower);
  void write(const std::string& name, const Held& held);

  /// The graph is there unless the stage computes nothing.
  std::pair<std::shared_ptr<Stage>, std::optional<Graph>> finish() &&;

 private:
  struct Input {
    TensorId id;
    size_t read;
    Constant data;
  };

  Constant reveal(TensorId id);
  Held detached(Held held);

  Block& block_;
  size_t first_;
  ConstantPool& constants_;
  Assembler assembler_;
  std::shared_ptr<Stage> stage_ = std::make_shared<Stage>();
  std::vector<Input> inputs_;
  std::vector<size_t> revealed_;  // Among the inputs.
  std::vector<Value> outputs_;
};

}  // namespace tegula::importing
