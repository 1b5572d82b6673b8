#pragma once

#include "graph/declared_ports.h"
#include "runtime/model.h"

namespace tegula {

/// What a run in stages needs of its context.
class StageHost {
 public:
  /// Gives the outputs of the model's first shape group.
  virtual Result<std::vector<Bytes>> run_stage(const std::shared_ptr<const Model>& stage,
                                               std::span<const Bytes> inputs) = 0;
  /// For a layer that was done between stages. It fails once the request is to stop.
  virtual Status count_layer(const Layer& layer, double milliseconds) = 0;
  virtual Status check_going() const = 0;

 protected:
  ~StageHost() = default;
};

/// A model that is compiled for the sizes that it meets. Only a library with the compiler has one.
/// It is safe from any thread.
class FlexibleModel {
 public:
  struct Program {
    std::shared_ptr<const Model> model;  ///< Null where the run must go in stages.
    size_t group = 0;
  };

  virtual ~FlexibleModel() = default;

  virtual const DeclaredPorts& ports() const = 0;
  virtual Device& device() const = 0;
  virtual const NpuTarget& target() const = 0;

  /// In positions, for a model whose ports have a cache.
  virtual int64_t cache_limit() const = 0;

  /// For shapes that it has kept a program for, this allocates nothing. With a cache, either it has
  /// `room` in place, or the shapes of its tensors follow the inputs'.
  virtual Result<Program> program_for(std::span<const Shape> inputs, int64_t room = 0) const = 0;
  /// The tensors have their values as data.
  virtual Result<std::vector<Tensor>> run_in_stages(std::vector<Tensor> inputs,
                                                    StageHost& host) const = 0;

  /// Shares weights with the programs, but is not kept among them.
  virtual Result<Package> compile_for(std::span<const Shape> inputs) const = 0;
  virtual Status prove_independent_rows(const Package& package) const = 0;
};

}  // namespace tegula
