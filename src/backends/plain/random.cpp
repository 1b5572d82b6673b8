#include <random>

#include "backends/plain/ops.h"

namespace tegula::plain {
namespace {

// ONNX Runtime's, so that a seed gives its numbers in a first run.
using Engine = std::minstd_rand0;

// Later draws start at unrelated places.
Engine engine_for(int64_t seed, uint64_t draw) {
  if (draw == 0) return Engine(static_cast<uint32_t>(seed));
  const std::array<uint64_t, 2> both = {static_cast<uint64_t>(seed), draw};
  return Engine(hash_bytes({reinterpret_cast<const uint8_t*>(both.data()), sizeof both}));
}

}  // namespace

HostKernel prepare(const Random& op, const Graph& graph, const Node& node) {
  return {[&op, &node, count = graph.output(node).elements()](const Frame& frame) {
    Engine engine = engine_for(*frame.input<int64_t>(node), frame.draw);
    const auto fill = [&](auto distribution) {
      std::generate_n(frame.output<float>(node), count, [&] { return distribution(engine); });
    };
    if (op.second == (op.is_normal ? 0 : op.first)) {
      std::fill_n(frame.output<float>(node), count, op.first);
    } else if (op.is_normal) {
      fill(std::normal_distribution(op.first, op.second));
    } else {
      fill(std::uniform_real_distribution(op.first, op.second));
    }
  }};
}

}  // namespace tegula::plain
