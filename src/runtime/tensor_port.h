#pragma once

#include "runtime/buffer.h"
#include "runtime/model.h"

namespace tegula {

/// What an output holds, for an input of a flexible context.
struct Followed {
  const Tensor* tensor;  ///< Has its type and scale.
  std::span<uint8_t> memory;
};
/// It also sets the shape.
using FollowedOutput = std::function<Result<Followed>(Shape&)>;

bool mean_the_same(const Tensor& one, const Tensor& other);

/// One input or output of a context: where its bytes lie, and how they reach the graph.
class TensorPort {
 public:
  /// Of its own memory, which lies on the card if only the NPU touches it.
  static Footprint footprint(const Model& model, PortKind kind, size_t index, int64_t max_batch);

  /// One with no memory of its own can only be bound.
  static Result<TensorPort> create(const Model& model, PortKind kind, size_t index,
                                   int64_t max_batch, bool has_memory);

  /// Copies into the input's own memory, and ends any binding.
  Status write(ByteSpan bytes);
  /// Copies what the last run left in the output.
  Status read(std::span<uint8_t> bytes) const;
  /// What `write` would say, and nothing more.
  Status check_size(int64_t count) const;
  Status check_read(int64_t count) const;
  Status check_binding(std::span<uint8_t> memory) const;

  Status bind(std::span<uint8_t> memory);
  Status bind(std::shared_ptr<Buffer> buffer);
  void unbind();

  /// From now on this input is whatever that output holds, wherever that is bound.
  Status follow(const TensorPort& output);

  /// For a flexible context's input to follow. `model` is the port's own.
  FollowedOutput as_followed(std::shared_ptr<const Model> model) const;

  // For a run.

  Status check_ready(size_t group, int64_t batch) const;
  Status check_apart_from(const TensorPort& other, size_t group, int64_t batch) const;

  /// Points the port's tensors at one sample, after fetching an input that lies out of reach.
  Status begin_sample(size_t group, int64_t sample, std::span<uint8_t*> tensors,
                      std::span<uint32_t> device_addresses);
  /// Sends an output to where it is bound, if it was not made there.
  Status end_sample(size_t group, int64_t sample, std::span<uint8_t* const> tensors,
                    std::span<const uint32_t> device_addresses);

  /// An output has no result from when a run starts until it succeeds.
  void set_result(size_t group, int64_t batch) {
    slot_->group = group;
    slot_->filled = batch * bytes(group);
  }

 private:
  struct Slot {
    std::shared_ptr<Buffer> buffer;   // Null for the application's own memory.
    std::span<uint8_t> memory;        // As the host sees it.
    std::atomic<int64_t> filled = 0;  // By a write or a run; 0 where that is not known.
    size_t group = 0;                 // Of that run.

    NpuDevice* npu() const { return buffer ? buffer->device().npu() : nullptr; }
  };

  TensorPort(const Model& model, PortKind kind, size_t index, int64_t max_batch)
      : model_(&model), kind_(kind), index_(index), max_batch_(max_batch) {}

  const Tensor& tensor(size_t group = 0) const { return model_->tensor(kind_, index_, group); }
  const PortPlan& plan(size_t group) const;
  int64_t bytes(size_t group) const { return sample_bytes_[group]; }
  int64_t least_bytes() const;
  bool holds(int64_t count) const;
  std::string name() const;
  Status check_same_meaning(const TensorPort& output, size_t its_group, size_t own_group) const;
  void place(std::shared_ptr<Buffer> buffer, std::span<uint8_t> memory);

  const Model* model_;
  PortKind kind_;
  size_t index_;
  int64_t max_batch_;
  std::vector<int64_t> sample_bytes_;  // By group.
  std::shared_ptr<Buffer> own_;
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
  std::shared_ptr<const Slot> followed_;
  ZeroedBytes staging_;  // For one sample that lies on a card and is needed on the host.
};

}  // namespace tegula
