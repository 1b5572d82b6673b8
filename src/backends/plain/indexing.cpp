#include <cmath>
#include <numeric>

#include "backends/kernel_constants.h"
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
    const auto end = order.begin() + op.count;
    // A heap is quicker only while most values do not enter it.
    if (op.count < std::ssize(order) / 32) {
      std::iota(order.begin(), end, 0);
      std::make_heap(order.begin(), end, before);
      T worst = values[order[0] * step];
      const TopK own = op;  // A store could otherwise change it.
      for (int64_t i = op.count; i < std::ssize(order); ++i) {
        if (!ranks_before(own, values[i * step], worst)) [[likely]]
          continue;
        std::pop_heap(order.begin(), end, before);
        end[-1] = static_cast<int32_t>(i);
        std::push_heap(order.begin(), end, before);
        worst = values[order[0] * step];
      }
      return std::sort_heap(order.begin(), end, before);
    }
    std::iota(order.begin(), order.end(), 0);
    std::nth_element(order.begin(), end, order.end(), before);
    return std::sort(order.begin(), end, before);
  }
  // Few values beat the best so far, and one comparison tells most of the others.
  const auto scan = [&, own = op](auto loses) {
    T best = values[0];
    order[0] = 0;
    for (int32_t i = 1; i < std::ssize(order); ++i) {
      if (loses(values[i * step], best) || !ranks_before(own, values[i * step], best)) [[likely]]
        continue;
      best = values[i * step];
      order[0] = i;
    }
  };
  op.takes_smallest ? scan(std::greater_equal<T>()) : scan(std::less_equal<T>());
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
          frame.fault = kIndexOutOfRange;
          return;
        }
        const T* const update = frame.input<T>(node, 2) + i * width;
        T* const row = frame.output<T>(node) + index * width;
        if (!op.join && width == 1) *row = *update;
        if (!op.join && width > 1) std::copy_n(update, width, row);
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
  // A width that is known here makes a short copy one instruction.
  const auto by = [&]<typename Index>(Index /*zero*/, auto width) {
    const auto check = [&node, length, all = indices.elements()](const Frame& frame) {
      const auto is_inside = [=](Index index) {
        return static_cast<uint64_t>(index) < static_cast<uint64_t>(length);
      };
      if (!std::all_of(frame.input<Index>(node, 1), frame.input<Index>(node, 1) + all, is_inside))
        frame.fault = kIndexOutOfRange;
    };
    const auto part = [=, &node](const Frame& frame, Part own) {
      if (own.index == 0) check(frame);
      const Interval share = own.of(blocks * count);
      for (int64_t block = share.begin / count; block * count < share.end; ++block) {
        const Index* const own_indices =
            frame.input<Index>(node, 1) + block / blocks_per_batch * count;
        const uint8_t* const from = frame.input<uint8_t>(node) + block * length * width;
        uint8_t* const to = frame.output<uint8_t>(node) + block * count * width;
        const int64_t end = std::min(count, share.end - block * count);
        for (int64_t i = std::max<int64_t>(share.begin - block * count, 0); i < end; ++i)
          std::memcpy(to + i * width, from + std::min<uint64_t>(own_indices[i], length - 1) * width,
                      width);
      }
    };
    return HostKernel{{}, 0, part, blocks * count, blocks * count * (2 + bytes / 16)};
  };
  const auto by_width = [&](auto index) {
    if (bytes == 1) return by(index, std::integral_constant<int64_t, 1>());
    return bytes == 4 ? by(index, std::integral_constant<int64_t, 4>()) : by(index, bytes);
  };
  return indices.type == DType::kInt32 ? by_width(int32_t{}) : by_width(int64_t{});
}

}  // namespace tegula::plain
