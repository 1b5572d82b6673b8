#include <cmath>
#include <numeric>

#include "backends/plain/arithmetic.h"
#include "backends/plain/ops.h"
#include "base/elements.h"

namespace tegula::plain {
namespace {

// A strict order even with NaNs, unless the node only compares.
template <typename T>
bool ranks_before(const TopK& op, T a, T b) {
  if (op.takes_smallest) std::swap(a, b);
  return a > b || (std::isnan(a) && !std::isnan(b) && !op.only_compares);
}

template <typename T>
void rank(const TopK& op, const T* values, int64_t step, std::span<int32_t> order) {
  const auto before = [&](int32_t i, int32_t j) {
    const T a = values[i * step];
    const T b = values[j * step];
    return ranks_before(op, a, b) || (i < j && !ranks_before(op, b, a));
  };
  if (op.count > 1) {
    std::iota(order.begin(), order.end(), 0);
    return std::partial_sort(order.begin(), order.begin() + op.count, order.end(), before);
  }
  T best = values[0];
  int32_t at = 0;
  for (int32_t i = 1; i < std::ssize(order); ++i) {
    const bool wins = ranks_before(op, values[i * step], best);
    best = wins ? values[i * step] : best;
    at = wins ? i : at;
  }
  order[0] = at;
}

}  // namespace

HostKernel prepare(const TopK& op, const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  const int64_t length = input.shape[op.axis];
  const int64_t inner = element_count(input.shape, op.axis + 1);
  const int64_t lines = input.elements() / length;
  const DType index_type = graph.output(node).type;
  return with_element_type(input.type, [&](auto value) {
    using T = decltype(value);
    const auto run = [=, &op, &node](const Frame& frame, uint8_t* scratch, Interval share) {
      const std::span order(reinterpret_cast<int32_t*>(scratch), length);
      for (int64_t line = share.begin; line < share.end; ++line) {
        const int64_t outer = line / inner;
        const int64_t within = line % inner;
        rank(op, frame.input<T>(node) + outer * length * inner + within, inner, order);
        for (int64_t i = 0; i < op.count; ++i) {
          store_element(frame.output<uint8_t>(node), index_type,
                        (outer * op.count + i) * inner + within, order[i]);
        }
      }
    };
    return shared_kernel(lines, 2 * lines * length, run, length * 4);
  });
}

HostKernel prepare(const Scatter& op, const Graph& graph, const Node& node) {
  const Tensor& rows = graph.input(node);
  return with_element_type(rows.type, [&](auto zero) {
    using T = decltype(zero);
    return HostKernel{[&op, &node, length = rows.shape[0], width = rows.shape[1],
                       count = graph.input(node, 1).elements()](const Frame& frame) {
      std::copy_n(frame.input<T>(node), length * width, frame.output<T>(node));
      for (int64_t i = 0; i < count; ++i) {
        const int64_t index = frame.input<int64_t>(node, 1)[i];
        if (index < 0 || index >= length) {
          frame.fault = "an index is out of range";
          return;
        }
        const T* const update = frame.input<T>(node, 2) + i * width;
        T* const row = frame.output<T>(node) + index * width;
        if (!op.join) std::copy_n(update, width, row);
        for (int64_t k = 0; k < width && op.join; ++k)
          row[k] = binary_result(*op.join, row[k], update[k]);
      }
    }};
  });
}

HostKernel prepare(const Gather& op, const Graph& graph, const Node& node) {
  const Tensor& data = graph.input(node);
  const Tensor& indices = graph.input(node, 1);
  const int64_t blocks = element_count(data.shape, 0, op.axis);
  const int64_t blocks_per_batch = element_count(data.shape, op.batch_axes, op.axis);
  const int64_t length = data.shape[op.axis];
  const int64_t bytes = element_count(data.shape, op.axis + 1) * size_of(data.type);
  const int64_t count = element_count(indices.shape, op.batch_axes);
  return {[=, &node, index_type = indices.type](const Frame& frame) {
    auto* out = frame.output<uint8_t>(node);
    for (int64_t block = 0; block < blocks; ++block) {
      const int64_t first = block / blocks_per_batch * count;
      for (int64_t i = first; i < first + count; ++i, out += bytes) {
        const auto index = load_element<int64_t>(frame.input<uint8_t>(node, 1), index_type, i);
        if (index < 0 || index >= length) {
          frame.fault = "an index is out of range";
          return;
        }
        std::memcpy(out, frame.input<uint8_t>(node) + (block * length + index) * bytes, bytes);
      }
    }
  }};
}

}  // namespace tegula::plain
