#include "io/layout.h"

namespace tegula {

Shape in_other_layout(const Shape& values, Layout from) {
  if (from == Layout::kNchw) return {values[0], values[2], values[3], values[1]};
  return {values[0], values[3], values[1], values[2]};
}

}  // namespace tegula
