#pragma once

#include "graph/graph.h"
#include "kernels/decoder.h"

// What `StoreKeys` writes and `Attend` reads.
namespace tegula::plain {

/// A page has, for each head, the keys as [key size][kPanel] and then the values as
/// [kPanel][value step]. So what a cache holds is the start of its bytes, whatever its capacity.
struct CacheLayout {
  CacheLayout(const Tensor& cache, int64_t its_key_size)
      : is_half(cache.type == DType::kInt16),
        width(size_of(cache.type)),
        capacity(cache.shape[0] * kernels::kPanel),
        heads(cache.shape[1]),
        key_size(its_key_size),
        value_step(cache.shape[2] / kernels::kPanel - key_size) {}

  /// In bytes: the first element of a key, whose others lie `kPanel` elements apart.
  int64_t key(int64_t head, int64_t position) const {
    return page(head, position) + position % kernels::kPanel * width;
  }
  int64_t value(int64_t head, int64_t position) const {
    return page(head, position) +
           (key_size * kernels::kPanel + position % kernels::kPanel * value_step) * width;
  }

  bool is_half;
  int64_t width, capacity, heads, key_size, value_step;

 private:
  int64_t page(int64_t head, int64_t position) const {
    return (position / kernels::kPanel * heads + head) * kernels::kPanel * (key_size + value_step) *
           width;
  }
};

/// Where a row of a view of [batch, heads, length, size] starts.
inline int64_t row_in(const Rearranged& view, int64_t batch, int64_t head, int64_t position) {
  return view.start + batch * view.steps[0] + head * view.steps[1] + position * view.steps[2];
}

/// What one query of an `Attend` looks at.
struct Sight {
  Interval keys;
  const float* bias = nullptr;  ///< By key.
};
Sight sight_of(const Attend& op, const Graph& graph, const Node& node,
               std::span<uint8_t* const> tensors, std::array<int64_t, 3> query);

}  // namespace tegula::plain
