#pragma once

#include "graph/picture_axes.h"

namespace tegula {

/// One value per axis of a rank-4 tensor in layout `from`, put in the other layout's order.
Shape in_other_layout(const Shape& values, Layout from);

}  // namespace tegula
