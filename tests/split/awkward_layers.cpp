#include "split/awkward_layers.h"

#include <algorithm>
#include <cmath>

#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  int64_t below(int64_t end) { return static_cast<int64_t>(random_() % end); }
  int64_t one_of(std::initializer_list<int64_t> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }
  WindowAxis axis() {
    const int64_t size = one_of({1, 2, 3, 5});
    const int64_t stride = one_of({1, 1, 2});
    return centred(size, stride, one_of({1, 1, 2}));
  }

 private:
  std::mt19937 random_;
};

template <typename Change>
void change_weights(Graph& graph, const Node& node, Change change) {
  Tensor& weights = graph.tensors[node.inputs[1]];
  const std::span<const int8_t> old = weights.data.as<int8_t>();
  std::vector<int8_t> values(old.begin(), old.end());
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = static_cast<int8_t>(change(i, values[i]));
  weights.data = Bytes(std::move(values));
}

// As most int16 models have it.
void clear_zero_points(Graph& graph) {
  for (Tensor& tensor : graph.tensors) tensor.zero_point = 0;
}

}  // namespace

Graph many_convolutions(uint32_t seed, DType type, int count) {
  Dice dice(seed);
  GraphMaker maker(seed, type);
  std::vector<TensorId> outputs;
  for (int i = 0; i < count; ++i) {
    const bool is_small = i % 5 == 0;
    const int64_t channels =
        i % 20 < 2 ? 1101 : dice.one_of({1, 2, 3, 4, 7, 8, 12, 16, 17, 33, 48});
    const TensorId x = maker.input({dice.one_of({1, 1, 2}), is_small ? 1 : dice.one_of({1, 3, 6}),
                                    is_small ? 1 : dice.one_of({2, 5}), channels});
    const Window window = i % 3 == 0 || channels > 48 ? Window{} : Window{dice.axis(), dice.axis()};
    const int64_t groups =
        channels > 48 ? 1 : dice.one_of({1, 1, channels, channels % 2 == 0 ? 2 : 1});
    const int64_t per_group =
        groups == channels && groups > 1 ? dice.one_of({1, 1, 1, 2}) : dice.one_of({1, 3, 8, 37});
    Arithmetic arithmetic{static_cast<int32_t>(dice.one_of({0, 0, 0, -128, 127, 9})),
                          static_cast<Rounding>(dice.one_of({0, 0, 0, 0, 1, 2, 3}))};
    if (type == DType::kInt16 && i % 4 != 3) arithmetic.rounding = Rounding::kOnce;
    const TensorId y = maker.convolution(x, window, groups * per_group, groups, arithmetic);
    outputs.push_back(i % 4 == 0 ? maker.add(y, type == DType::kInt8 ? maker.lookup(y) : y) : y);
  }
  Graph graph = std::move(maker).build(outputs);
  if (type == DType::kFloat32) return graph;
  if (type == DType::kInt16) clear_zero_points(graph);
  // Multipliers that trained models have in a few channels: none, tiny, and one half or more.
  const std::array<Multiplier, 5> rare = {
      {{0, 0}, {1 << 30, -31}, {INT32_MAX, -1}, {1 << 30, 0}, {1234, 3}}};
  for (Node& node : graph.nodes) {
    auto* op = std::get_if<Convolution>(&node.op);
    if (op == nullptr) continue;
    if (dice.below(4) == 0)
      change_weights(graph, node, [](int64_t /*index*/, int8_t weight) { return weight >> 4; });
    if (dice.below(3) == 0) {
      op->multipliers.assign(op->multipliers.size(), Multiplier(op->multipliers[0]));
    } else if (op->rounding == Rounding::kTwice && op->multipliers.size() >= 3) {
      const Multiplier odd = rare[dice.below(std::ssize(rare))];
      op->multipliers[dice.below(std::ssize(op->multipliers))] = odd;
    }
  }
  return graph;
}

Graph tall_chain(uint32_t seed, DType type) {
  Dice dice(seed);
  GraphMaker maker(seed, type);
  TensorId x = maker.input({1, 9 + dice.below(30), 3 + dice.below(10), dice.one_of({1, 3, 4})});
  std::vector<TensorId> earlier = {x};
  for (int64_t left = 3 + dice.below(8); left > 0; --left) {
    const Shape shape = maker.shape(x);
    const auto alike =
        std::ranges::find(earlier, shape, [&](TensorId id) { return maker.shape(id); });
    const int64_t kind = dice.below(8);
    if (kind == 0) {
      const auto pool = static_cast<Pool::Kind>(dice.below(2));
      x = maker.pool(x, pool, {centred(3, dice.one_of({1, 2})), centred(2)});
    } else if (kind == 1 && *alike != x) {
      x = maker.add(x, *alike);
    } else if (kind == 1) {
      x = maker.add(x, maker.constant({1, dice.one_of({1, shape[1]}), 1, shape[3]}));
    } else if (kind == 2) {
      x = maker.lookup(x);
    } else if (kind < 5) {
      x = maker.convolution(x, {dice.axis(), centred(3)}, shape[3], shape[3]);
    } else {
      const Window window = kind == 5 ? Window{dice.axis(), dice.axis()} : Window{};
      x = maker.convolution(x, window, dice.one_of({4, 24, 24, 35}));
    }
    earlier.push_back(x);
  }
  std::vector<TensorId> outputs = {maker.convolution(x, {}, 2)};
  if (dice.below(4) == 0) outputs.push_back(earlier[dice.below(std::ssize(earlier))]);
  return std::move(maker).build(outputs);
}

Graph chain_with_dead_channels(uint32_t seed, DType type) {
  Graph graph = tall_chain(seed, type);
  Dice dice(seed);
  for (const Node& node : graph.nodes) {
    if (!std::holds_alternative<Convolution>(node.op)) continue;
    const Shape shape = graph.input(node, 1).shape;
    const int64_t rule = dice.below(4);
    change_weights(graph, node, [&](int64_t i, int8_t weight) {
      const int64_t filter = i / element_count(shape, 1);
      if (rule == 0) return filter % 3 == 0 ? weight : 0;
      if (rule == 1) return i % shape[3] % 3 == 0 ? weight : 0;
      // With positive inputs, such a filter only ever reaches its clamp.
      return rule == 2 && filter % 2 == 0 ? -std::abs(weight) : weight;
    });
  }
  return graph;
}

Graph int16_tables() {
  const std::array<double (*)(double), 5> functions = {
      [](double x) { return 32767 * std::tanh(x / 4096); },
      [](double x) { return 32767 / (1 + std::exp(-x / 4096)); },
      [](double x) { return 64 * std::floor(500 * std::sin(x / 9000)); },
      [](double x) { return std::max(x, x / 10); },
      [](double x) { return 30000 * std::sin(x * x); }};
  GraphMaker maker(0, DType::kInt16);
  std::vector<TensorId> outputs;
  const TensorId x = maker.input({4099});
  for (size_t i = 0; i < functions.size(); ++i) outputs.push_back(maker.lookup(x));
  Graph graph = std::move(maker).build(outputs);
  for (size_t i = 0; i < functions.size(); ++i) {
    std::vector<int16_t> table(1 << 16);
    for (size_t at = 0; at < table.size(); ++at)
      table[at] = static_cast<int16_t>(std::lround(functions[i](static_cast<int16_t>(at))));
    graph.tensors[graph.nodes[i].inputs[1]].data = Bytes(std::move(table));
  }
  return graph;
}

}  // namespace tegula::testing
