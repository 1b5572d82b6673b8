#include "backends/cpu/row_products.h"

#include <numeric>

#include "backends/kernel_constants.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

// Whether it only swaps the last two axes.
bool turns_matrices(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<StridedCopy>(&node.op);
  if (op == nullptr || op->boxes.size() != 1 || op->fill || op->shape.size() < 2) return false;
  Shape axes(op->shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes.back(), axes.end()[-2]);
  return op->source_axes == axes && graph.input(node).elements() == graph.output(node).elements() &&
         std::ranges::all_of(op->boxes[0].source_step, [](int64_t step) { return step == 1; });
}

}  // namespace

std::vector<Interval> row_products(const PartitionView& view) {
  const Graph& graph = view.graph;
  std::vector<Interval> pairs;
  for (int64_t i = view.nodes().begin; i + 1 < view.nodes().end; ++i) {
    const Node& copy = graph.nodes[i];
    const Node& product = graph.nodes[i + 1];
    if (std::holds_alternative<MatMul>(product.op) && product.inputs[1] == copy.outputs[0] &&
        product.inputs[0] != copy.outputs[0] && (*view.last_uses)[copy.outputs[0]] == i + 1 &&
        graph.input(product).type == DType::kFloat32 && graph.input(product).shape[1] == 1 &&
        graph.input(product).channels() <= TG_SHORT_SUM && !graph.input(copy).is_constant() &&
        turns_matrices(graph, copy))
      pairs.push_back({i, i + 2});
  }
  return pairs;
}

JoinedKernel join_row_product(const Graph& graph, Interval pair) {
  static constexpr int64_t kAtOnce = 64;
  const Node& product = graph.nodes[pair.begin + 1];
  const int64_t depth = graph.input(product).channels();
  const int64_t columns = graph.output(product).channels();
  const kernels::Vectorised weigh([depth, columns](const float* row, const float* matrix,
                                                   int64_t count, float* __restrict out) {
    std::array<float, kAtOnce> sums{};
    const auto add = [&](int64_t lanes) {
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t i = 0; i < lanes; ++i) sums[i] += row[k] * matrix[k * columns + i];
      }
    };
    count == kAtOnce ? add(kAtOnce) : add(count);
    std::copy_n(sums.begin(), count, out);
  });
  const int64_t blocks = divide_up(columns, kAtOnce);
  const auto run = [=, &copy = graph.nodes[pair.begin], &product](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t item = share.begin; item < share.end; ++item) {
      const int64_t matrix = item / blocks;
      const int64_t first = item % blocks * kAtOnce;
      weigh(frame.input<float>(product) + matrix * depth,
            frame.input<float>(copy) + matrix * depth * columns + first,
            std::min(kAtOnce, columns - first),
            frame.output<float>(product) + matrix * columns + first);
    }
  };
  return {pair, INT64_MAX,
          shared_kernel(graph.output(product).shape[0] * blocks,
                        graph.input(product, 1).elements() / 8, run)};
}

}  // namespace tegula::cpu
