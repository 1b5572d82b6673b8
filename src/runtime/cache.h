#pragma once

#include "runtime/flexible_model.h"

namespace tegula {

/// A context's state that grows with each token: the keys and values of a decoder.
///
/// *In place*, it is memory for the limit, of which the system provides what is written. One
/// program serves every length. Where a model does not allow that, the cache is *copied*: it has
/// the model's own tensors, which each run reads and writes whole. Either way only a success
/// changes the length.
class Cache {
 public:
  explicit Cache(const FlexibleModel& model);

  int64_t length() const { return length_; }
  /// Why it is copied. Empty if it grows in place, or has yet to be used.
  const std::string& why_copied() const { return why_copied_; }

  Status truncate(int64_t length);
  Status copy_from(const Cache& other);

  /// Checks a run on inputs of those shapes, and gives its program.
  Result<FlexibleModel::Program> begin(std::span<const Shape> inputs);
  /// The memory of that input of the program. `given` is the caller's, for an input that it has.
  std::span<uint8_t> input(size_t index, std::span<uint8_t> given);
  /// For a copied cache: its tensors with their values, and the memory for the next ones.
  std::vector<Tensor> tensors() const;
  std::span<uint8_t> output(size_t index, const Tensor& like);
  /// After a run that has succeeded.
  void advance();

 private:
  struct Part {
    Tensor tensor, next;
    ZeroedBytes memory, next_memory;
  };
  // An input that is as long as the cache and the new tokens together.
  struct Mask {
    size_t input;
    int64_t axis;
    int64_t columns = 0;  // In this run.
    ZeroedBytes padded;
  };

  Result<FlexibleModel::Program> in_place(std::span<const Shape> inputs);
  Result<FlexibleModel::Program> copied(std::span<const Shape> inputs);
  Status hold_pages(const Graph& graph);
  int64_t bytes_in_use(const Part& part) const;

  const FlexibleModel& model_;
  const DeclaredCache& declared_;
  std::optional<size_t> tokens_;  // The input that has them.
  std::vector<Mask> masks_;
  std::vector<Part> parts_;
  std::vector<Shape> shapes_;  // That the program is for.
  int64_t length_ = 0;
  int64_t added_ = 0;  // By this run.
  int64_t charged_ = 0;
  std::string why_copied_;
  HostCharge charge_;
};

}  // namespace tegula
