#pragma once

#include "backends/npu/compile/lowering.h"

// Each overload lowers one primitive to operations of the scheduler. It returns the data of the
// node's output, or the reason why the NPU cannot run the node.
namespace tegula::npu {

Result<DataId> lower(const Binary& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const BlockProduct& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Convolution& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Lookup& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const MatMul& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Pool& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Reduce& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Resize& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const Softmax& op, const Node& node, Lowering& lowering);
Result<DataId> lower(const StridedCopy& op, const Node& node, Lowering& lowering);

inline Result<DataId> lower(const Reshape& /*op*/, const Node& node, Lowering& lowering) {
  return lowering.data_of(node.inputs[0]);
}

// The parts that several primitives are made of.

struct Shaped {
  DataId data = 0;
  Shape shape;
};

Shaped add_copy(Lowering& lowering, const StridedCopy& op, const std::vector<Shaped>& inputs,
                int64_t element_bytes = 1);

/// Adds nothing where only axes of size 1 move.
Shaped add_transposition(Lowering& lowering, const Shaped& input, const Shape& source_axes,
                         int64_t element_bytes = 1);

/// Lowers a node that treats each row alike. If a transposition only reordered its rows, it goes
/// before that, so that a later one can undo it.
Result<DataId> before_transposition(const Node& node, Lowering& lowering,
                                    const std::function<Result<DataId>()>& lower_rows);

DataId add_broadcast(Lowering& lowering, TensorId id, const Shape& to);

Shaped add_concatenation(Lowering& lowering, const std::vector<Shaped>& inputs, int64_t axis,
                         int64_t element_bytes = 1);

DataId add_lookup(Lowering& lowering, DataId input, int64_t bytes, const ByteTable& table);

/// Sets the input and output maps from NHWC shapes. The rows of a map are what is divided among the
/// columns of cores, so a map that can be treated as one-dimensional is reshaped to a width of 1.
WindowOp with_maps(WindowOp op, const Shape& in, const Shape& out);

DataId add_window(Lowering& lowering, const WindowOp& op, DataId input,
                  std::optional<DataId> parameters = {});

/// Fails if a sum of 8-bit products could overflow the cores' 32 bits, unless the rule is
/// `Rounding::kTwice`, which is defined to wrap.
Status check_sums(Rounding rounding, double largest_sum);
/// The same for a reduction or an average, whose sum must not overflow under any rule.
Status check_totals(double largest_sum);

}  // namespace tegula::npu
