#include <map>

#include "compiler/decoders/decoders.h"
#include "compiler/decoders/head_view.h"
#include "graph/composites.h"
#include "graph/copies.h"
#include "graph/infer_decoder.h"
#include "kernels/decoder.h"

namespace tegula {
namespace {

// The operands of attention, in whatever shapes have their elements in that order.
struct WrittenOut {
  TensorId queries = 0;  // [batch, heads, m, k]
  TensorId keys = 0;     // [batch, heads, n, k]
  TensorId values = 0;   // [batch, heads, v, n]
  Shape scores;          // [batch, heads, m, n]
  float scale = 1;
  struct Bias {
    TensorId id = 0;
    bool is_flat = false;  // It was added where the batch and the heads were one axis.
  };
  std::vector<Bias> biases;        // The last first.
  std::vector<const Node*> masks;  // Each a `Select` between the scores and a very low number.
};

class AttentionFuser {
 public:
  AttentionFuser(Graph& graph, const PastInputs& past)
      : graph_(graph), past_(past), editor_(graph), matcher_(graph, editor_) {
    for (const Composite& composite : graph.composites) composites_[composite.output] = composite;
  }

  void run() {
    editor_.fuse([&](Node& node) {
      std::optional<WrittenOut> found = composite_ending_in(node);
      if (!found) found = written_before(node);
      if (found) replace(node, *found);
    });
  }

 private:
  const Shape& shape_of(TensorId id) const { return graph_.tensors[id].shape; }

  std::optional<WrittenOut> composite_ending_in(const Node& node) const {
    const auto found = composites_.find(node.outputs[0]);
    const auto* op =
        found != composites_.end() ? std::get_if<Attention>(&found->second.op) : nullptr;
    if (op == nullptr || op->softcap > 0) return std::nullopt;
    const std::vector<TensorId>& inputs = found->second.inputs;
    Shape scores = shape_of(inputs[0]);
    scores[3] = shape_of(inputs[1])[2];
    WrittenOut parts{inputs[0], inputs[1], inputs[2], scores, op->scale};
    if (inputs.size() > 3) parts.biases = {{inputs[3]}};
    return parts;
  }

  // A softmax, whose NaNs may be replaced by zeros.
  const Node* softmax_behind(TensorId id) const {
    id = matcher_.origin(id, true);
    if (const Node* choice = matcher_.maker<Select>(id)) {
      const Node* test = matcher_.maker<Binary>(choice->inputs[0], Binary::Kind::kNotEqual);
      id = matcher_.origin(choice->inputs[2]);
      if (test == nullptr || matcher_.number(choice->inputs[1]) != 0.0F ||
          matcher_.origin(test->inputs[0]) != id || matcher_.origin(test->inputs[1]) != id)
        return nullptr;
    }
    const Node* node = matcher_.maker<Softmax>(id);
    return node != nullptr && std::get<Softmax>(node->op).beta == 1 ? node : nullptr;
  }

  std::optional<WrittenOut> written_before(const Node& last) const {
    const Node* softmax =
        std::holds_alternative<MatMul>(last.op) ? softmax_behind(last.inputs[0]) : nullptr;
    if (softmax == nullptr) return std::nullopt;
    WrittenOut found{.values = last.inputs[1], .scores = graph_.output(*softmax).shape};
    if (found.scores.size() < 3 || !follow_scores(softmax->inputs[0], found, 0))
      return std::nullopt;
    if (found.scores.size() == 3) found.scores.insert(found.scores.begin(), 1);
    const Shape& weights = graph_.input(last).shape;
    if (found.scores.size() != 4 ||
        weights != Shape{element_count(found.scores, 0, 2), found.scores[2], found.scores[3]} ||
        shape_of(found.queries)[1] != weights[1] || shape_of(found.keys)[1] != weights[2])
      return std::nullopt;
    return found;
  }

  // Back to the product of queries and keys. Whatever is added must come after every scaling.
  bool follow_scores(TensorId id, WrittenOut& found, int depth) const {
    constexpr int kMostSteps = 8;
    id = matcher_.origin(id, true);
    if (depth > kMostSteps) return false;
    if (const Node* product = matcher_.maker<MatMul>(id)) {
      std::tie(found.queries, found.keys) = std::pair{product->inputs[0], product->inputs[1]};
      return true;
    }
    if (const auto multiple = matcher_.as_multiple(id)) {
      found.scale *= multiple->second;
      return follow_scores(multiple->first, found, depth + 1);
    }
    const Node* choice = matcher_.maker<Select>(id);
    const Node* node = choice != nullptr ? choice : matcher_.maker<Binary>(id, Binary::Kind::kAdd);
    const Shape& shape = shape_of(id);
    if (node == nullptr || found.scale != 1 || !is_one_of<size_t>(shape.size(), {3, 4}) ||
        !std::equal(shape.end() - 2, shape.end(), found.scores.end() - 2) ||
        (shape.size() == found.scores.size() && shape != found.scores))
      return false;
    const size_t first = choice != nullptr ? 1 : 0;
    for (size_t side = 0; side < 2; ++side) {
      const TensorId own = node->inputs[first + side];
      const TensorId other = node->inputs[first + 1 - side];
      if (shape_of(own) != shape_of(id) ||
          (choice != nullptr && matcher_.number(other).value_or(0) > kernels::kMaskedOut))
        continue;
      WrittenOut more = found;
      if (shape.size() == 4) more.scores = shape;
      choice != nullptr ? more.masks.push_back(choice)
                        : more.biases.push_back({other, shape.size() == 3});
      if (!follow_scores(own, more, depth + 1)) continue;
      found = std::move(more);
      return true;
    }
    return false;
  }

  // Each layer of a decoder makes the same bias of the same mask again.
  TensorId shared_bias(TensorId id) {
    const Node* choice = matcher_.maker<Select>(id);
    const auto kept = choice != nullptr ? matcher_.number(choice->inputs[1]) : std::nullopt;
    const auto hidden = kept ? matcher_.number(choice->inputs[2]) : std::nullopt;
    if (!hidden) return id;
    const auto [known, is_new] =
        known_biases_.try_emplace({matcher_.origin(choice->inputs[0]), *kept, *hidden});
    if (is_new) {
      // A `Select` would keep both of its numbers in tensors as large as the mask.
      std::vector<float> table(256, *kept);
      table[0] = *hidden;
      known->second =
          editor_.add(Lookup{}, {choice->inputs[0], editor_.floats({256}, table)}, shape_of(id));
    }
    return known->second;
  }

  std::optional<TensorId> bias_of(const WrittenOut& found) {
    std::vector<TensorId> terms;
    const auto in_rank_4 = [&](TensorId id, bool is_flat) {
      Shape shape = shape_of(id);
      shape.insert(shape.begin(), 4 - shape.size(), 1);
      if (is_flat && shape[1] > 1) std::copy_n(found.scores.begin(), 2, shape.begin());
      return editor_.reshape(id, shape);
    };
    for (const auto [id, is_flat] : found.biases)
      terms.insert(terms.begin(), in_rank_4(shared_bias(id), is_flat));
    for (const Node* mask : found.masks) {
      std::vector<TensorId> inputs = mask->inputs;
      const Shape shape = shape_of(inputs[0]);
      inputs[matcher_.number(inputs[1]) ? 2 : 1] =
          editor_.add(broadcasting(Shape(shape.size(), 1), shape),
                      {editor_.floats(Shape(shape.size(), 1), {0})}, shape);
      terms.push_back(in_rank_4(editor_.add(Select{}, inputs, shape), shape.size() == 3));
    }
    if (terms.empty()) return std::nullopt;
    TensorId sum = terms[0];
    for (const TensorId term : std::span(terms).subspan(1))
      sum = editor_.add(Binary{}, {sum, term}, *broadcast_shape(shape_of(sum), shape_of(term)));
    const Shape shape = shape_of(sum);
    Shape whole = shape;
    whole[3] = found.scores[3];
    return shape == whole ? sum : editor_.add(broadcasting(shape, whole), {sum}, whole);
  }

  TensorId integers(const Shape& shape, int64_t value) {
    return editor_.put({.type = DType::kInt64,
                        .shape = shape,
                        .data = Bytes(std::vector(element_count(shape), value))});
  }
  TensorId length_plus(const Shape& shape, int64_t value) {
    return editor_.add(Binary{}, {past_.length, integers(shape, value)}, shape, DType::kInt64);
  }

  // The new part of what extends a past input.
  std::optional<HeadView> appended(const HeadView& whole) const {
    const auto parts = past_.ids.empty() ? std::nullopt : joined_parts(graph_, editor_, whole);
    if (!parts ||
        std::ranges::count(past_.ids,
                           earliest(graph_, matcher_, editor_, (*parts)[0], false).tensor) == 0)
      return std::nullopt;
    return (*parts)[1];
  }

  // Gives the cache, and how many keys each query sees.
  std::pair<TensorId, TensorId> stored(const HeadView& keys, const HeadView& values,
                                       int64_t queries) {
    const Shape& all = keys.view.shape;
    const Shape pages = {divide_up(all[2], kernels::kPanel), all[0] * all[1],
                         page_elements(all[3], values.view.shape[3])};
    const std::optional<HeadView> new_keys = appended(keys);
    const std::optional<HeadView> new_values = appended(values);
    if (!new_keys || !new_values || new_keys->view.shape[2] != new_values->view.shape[2]) {
      return {editor_.add(StoreKeys{keys.view, values.view}, {keys.tensor, values.tensor}, pages),
              integers({all[0], queries}, all[2])};
    }
    // Several layers may read one cache.
    const auto [cache, is_new] = caches_.try_emplace({keys.tensor, values.tensor});
    if (is_new) {
      graph_.inputs.push_back(editor_.put({.type = DType::kFloat32, .shape = pages}));
      cache->second = editor_.add(
          StoreKeys{new_keys->view, new_values->view},
          {new_keys->tensor, new_values->tensor, graph_.inputs.back(), length_plus({all[0]}, 0)},
          pages);
    }
    return {cache->second, length_plus({all[0], queries}, new_keys->view.shape[2])};
  }

  void replace(Node& last, const WrittenOut& found) {
    const auto [batch, heads, m, n] =
        std::array{found.scores[0], found.scores[1], found.scores[2], found.scores[3]};
    const auto dense = [&, batch = batch, heads = heads](TensorId id, int64_t rows) {
      const Shape shape = {batch, heads, rows,
                           graph_.tensors[id].elements() / batch / heads / rows};
      return HeadView{id, {sizeof(float), shape, strides_of(shape)}};
    };
    HeadView queries = dense(found.queries, m);
    std::array both = {dense(found.keys, n), dense(found.values, n)};
    both[1].view.steps = {both[1].view.steps[0], both[1].view.steps[1], 1, n};
    const std::array earlier = {earliest(graph_, matcher_, editor_, both[0], true),
                                earliest(graph_, matcher_, editor_, both[1], false)};
    if (earlier[0].repeats == earlier[1].repeats) both = earlier;
    if (const HeadView own = earliest(graph_, matcher_, editor_, queries, true); own.repeats == 1)
      queries = own;

    const auto [cache, counts] = stored(both[0], both[1], m);
    std::vector inputs = {queries.tensor, cache, counts};
    if (const std::optional<TensorId> bias = bias_of(found)) inputs.push_back(*bias);
    const int64_t size = both[1].view.shape[3];
    const Attend attend{queries.view, size, found.scale * queries.factor * both[0].factor};
    last.inputs = {editor_.add(attend, inputs, {batch, heads, m, size})};
    last.op = Reshape{graph_.output(last).shape};
  }

  Graph& graph_;
  const PastInputs& past_;
  Editor editor_;
  Matcher matcher_;
  std::map<TensorId, Composite> composites_;
  std::map<std::tuple<TensorId, float, float>, TensorId> known_biases_;
  std::map<std::pair<TensorId, TensorId>, TensorId> caches_;
};

}  // namespace

void fuse_attention(Graph& graph, const PastInputs& past) {
  AttentionFuser(graph, past).run();
  locate_composites(graph);
}

}  // namespace tegula
