#pragma once

#include "graph/graph.h"

// Importers reorder axes and make uint8 signed. Users see tensors as their own framework has them.
namespace tegula::verify {

/// With its values as data, if it has any.
Tensor in_source_form(const Tensor& stored);

/// The reverse: the bytes that `stored` would have for those values.
Bytes in_stored_form(const Tensor& stored, const Bytes& source);

/// Axis i of the result is axis `axes[i]` of the tensor.
Tensor transposed(Tensor tensor, const Shape& axes);

}  // namespace tegula::verify
