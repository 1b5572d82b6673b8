#include "backends/cpu/convolution/float_weights.h"

#include "kernels/pack.h"

namespace tegula::cpu {

std::span<const float> packed_floats(const Constant& weights, Matrices shape, WeightStore& store) {
  const auto pack = [&](float* to) {
    // [depth, channels] is nearly the packed order already.
    if (shape.groups == 1 && is_transposed_matrix(weights, shape.channels, shape.depth)) {
      const Bytes columns = weights.sources()[0].unaligned();
      return kernels::pack_float_columns(columns.data(), shape.channels, shape.depth, to);
    }
    const Bytes rows = weights.decoded();
    for (int64_t group = 0; group < shape.groups; ++group) {
      kernels::pack_floats(rows.as<float>().data() + group * shape.size(), shape.channels,
                           shape.depth, to + group * shape.packed_size());
    }
  };
  const auto unpack = [shape](const float* packed, float* rows) {
    for (int64_t group = 0; group < shape.groups; ++group) {
      kernels::unpack_floats(packed + group * shape.packed_size(), shape.channels, shape.depth,
                             rows + group * shape.size());
    }
  };
  return store.in_place_of<float>(weights,
                                  {"float blocks", {shape.groups, shape.channels, shape.depth}},
                                  shape.groups * shape.packed_size(), pack, unpack);
}

}  // namespace tegula::cpu
