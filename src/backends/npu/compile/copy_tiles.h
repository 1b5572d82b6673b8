#pragma once

#include "backends/npu/compile/operation.h"
#include "graph/primitives.h"
#include "kernels/copy.h"

namespace tegula::npu {

/// The stride in bytes of each axis of a value whose pixels are padded to whole words.
Shape padded_steps(const Shape& shape, int64_t element_bytes);

/// Appends the `isa::Copy` operations for those loops. One is enough unless there are more loops
/// than an `isa::Copy` has.
void append_copies(uint32_t source, uint32_t target, std::span<const kernels::CopyAxis> axes,
                   std::vector<isa::VectorOp>& work);

/// A copy of any size, of rank 1 or more. Each tile is a box of the output.
TiledOp tiled_copy(StridedCopy copy, std::vector<Shape> input_shapes, int64_t element_bytes);

}  // namespace tegula::npu
