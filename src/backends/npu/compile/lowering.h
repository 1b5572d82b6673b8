#pragma once

#include "backends/npu/compile/filter.h"
#include "backends/npu/compile/schedule.h"
#include "graph/graph.h"

namespace tegula::npu {

/// A partition as operations on values, before it is scheduled for a particular `ArrayLayout`.
struct LoweredPartition {
  std::vector<Value> values;
  std::vector<Operation> operations;
};

/// Identifies a tensor's contents, regardless of padding. Each way to pad its pixels is a separate
/// `Value`, made when first needed.
using DataId = size_t;

/// The pixel size for an elementwise operation, which accepts its data with any padding.
inline constexpr int64_t kAnyPixel = 0;

struct LoweredInput {
  DataId data = 0;
  int64_t pixel_bytes = kAnyPixel;
};

/// An operation whose inputs are `DataId`s, so that their padding is still to be arranged.
struct Lowered {
  AnyOp op;
  std::vector<LoweredInput> inputs;
  int64_t output_bytes = 0;
  /// With `kAnyPixel`, the operation must be a `RowOp` whose units are words, and `Lowering::add`
  /// sets their number.
  int64_t output_pixel_bytes = kAnyPixel;
  std::optional<DataId> parameters;
};

/// How some data comes from other data. No axis has size 1.
struct Transposed {
  DataId source = 0;
  Shape source_shape;
  Shape source_axes;
  LayerId layer = 0;
};

/// Collects operations, and adds the copies that change padding between them.
class Lowering {
 public:
  /// `filter` may be null when only checking support. Constants are then never computed.
  Lowering(const Graph& source, const ArrayLayout& smallest, Filter* filter)
      : graph(source), smallest_(smallest), filter_(filter) {}

  void set_layer(LayerId layer) { layer_ = layer; }
  LayerId layer() const { return layer_; }

  /// A tensor that is neither constant nor defined is taken to be dense in DRAM, at `home`.
  DataId data_of(TensorId id, DramPlace home = {});
  void define(TensorId id, DataId data) { tensors_[id] = data; }

  DataId constant(int64_t bytes, const std::function<std::vector<uint8_t>()>& make);
  DataId add(Lowered lowered);

  /// Makes the data an output, stored without padding at the start of that region.
  void send_out(DataId data, uint32_t region);

  template <typename Op>
  bool fits(const Op& op) const {
    return check(op, smallest_).has_value();
  }

  /// The furthest that a DRAM transfer can step, in bytes.
  int64_t longest_step() const { return smallest_.target->shim.max_step() * kWordBytes; }

  LoweredPartition build() && { return std::move(result_); }

  const Graph& graph;
  std::map<DataId, Transposed> transposed;

 private:
  struct Data {
    int64_t bytes = 0;
    bool is_constant = false;
    std::map<int64_t, ValueId> views;
  };

  ValueId add_value(int64_t bytes, int64_t view, std::optional<DramPlace> home = {});
  DataId add_dense(int64_t bytes, DramPlace home);
  ValueId view(DataId id, int64_t wanted);
  ValueId repack(ValueId source, int64_t bytes, int64_t pixel_bytes, bool adds_padding);

  const ArrayLayout& smallest_;
  Filter* filter_;
  std::vector<Data> data_;
  std::map<TensorId, DataId> tensors_;
  LayerId layer_ = 0;
  LoweredPartition result_;
};

}  // namespace tegula::npu
