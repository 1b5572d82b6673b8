#include "backends/mcu/dead_channels.h"

#include <algorithm>

#include "backends/kernel_constants.h"
#include "base/elements.h"

namespace tegula::mcu {
namespace {

using Ranges = std::vector<IntegerRange>;

// The kernels take channels eight or four at a time, and the rest one by one.
constexpr int64_t kChannelMultiple = 8;
// Each round can uncover more, but later ones seldom do.
constexpr int kMostRounds = 4;

const Convolution* integer_convolution(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<Convolution>(&node.op);
  return op != nullptr && graph.input(node).type != DType::kFloat32 ? op : nullptr;
}

bool is_padded(const Window& window) {
  return window.y.before + window.y.after + window.x.before + window.x.after > 0;
}

// Whether each channel of its output comes from that channel of its input alone.
bool keeps_channels_apart(const Graph& graph, const Node& node) {
  const Tensor& input = graph.input(node);
  if (input.channels() != graph.output(node).channels()) return false;
  if (const auto* op = std::get_if<Convolution>(&node.op))
    return op->groups == input.channels() && op->groups > 1;
  if (const auto* op = std::get_if<Reduce>(&node.op))
    return std::ranges::count(op->axes, std::ssize(input.shape) - 1) == 0;
  return std::holds_alternative<Pool>(node.op) || std::holds_alternative<Lookup>(node.op) ||
         std::holds_alternative<Reshape>(node.op);
}

// Whether no larger sum gives a smaller output, for sums within 2^30.
bool only_grows(Rounding rounding, Multiplier multiplier) {
  if (rounding == Rounding::kFloat32)
    return multiplier.fraction > 0 && std::isfinite(std::bit_cast<float>(multiplier.fraction));
  return rounding != Rounding::kFloat64 && multiplier.fraction >= 0 && multiplier.exponent <= 0;
}

Ranges ranges_after(const Graph& graph, const Node& node, const Convolution& op, Ranges inputs) {
  const Tensor& weights = graph.input(node, 1);
  const Tensor& bias = graph.input(node, 2);
  const Tensor& output = graph.output(node);
  const int32_t zero = graph.input(node).zero_point;
  for (IntegerRange& range : inputs) {
    range = {range.low - zero, range.high - zero};
    if (is_padded(op.window)) range = {std::min(range.low, 0), std::max(range.high, 0)};
  }
  const IntegerRange whole = range_of(output.type, op.clamp);
  Ranges ranges(output.channels(), whole);
  const int8_t* weight = weights.data.as<int8_t>().data();
  for (int64_t channel = 0; channel < output.channels(); ++channel) {
    const IntegerRange* group =
        &inputs[channel / (output.channels() / op.groups) * weights.channels()];
    const auto start = load_element<int64_t>(bias.data.data(), bias.type, channel);
    int64_t low = 0;
    int64_t high = 0;
    for (int64_t tap = 0; tap < op.window.taps(); ++tap) {
      for (int64_t k = 0; k < weights.channels(); ++k) {
        const int64_t factor = *weight++ - weights.zero_point;
        low += factor * (factor < 0 ? group[k].high : group[k].low);
        high += factor * (factor < 0 ? group[k].low : group[k].high);
      }
    }
    if (start != static_cast<int32_t>(start)) continue;
    const Multiplier multiplier = op.multipliers[channel];
    const bool is_small = start + low > -(1 << 30) && start + high < 1 << 30;
    if (low != high && !(is_small && only_grows(op.rounding, multiplier))) continue;
    ranges[channel] = {requantize(op.rounding, start + low, multiplier, output.zero_point, whole),
                       requantize(op.rounding, start + high, multiplier, output.zero_point, whole)};
  }
  return ranges;
}

class Pruner {
 public:
  Pruner(Graph& graph, const std::vector<bool>& is_own)
      : graph_(graph), readers_(graph.tensors.size()), is_needed_whole_(graph.tensors.size()) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      const std::vector<TensorId>& inputs = graph.nodes[i].inputs;
      for (size_t k = 0; k < inputs.size(); ++k) {
        if (k == 0) readers_[inputs[k]].push_back(&graph.nodes[i]);
        if (k > 0 || !is_own[i]) is_needed_whole_[inputs[k]] = true;
      }
      if (!is_own[i]) is_needed_whole_[graph.nodes[i].outputs[0]] = true;
    }
    for (const TensorId id : graph.outputs) is_needed_whole_[id] = true;
    for (const State& state : graph.states) is_needed_whole_[state.next] = true;
  }

  KeptChannels run() && {
    bool has_changed = true;
    for (int round = 0; round < kMostRounds && std::exchange(has_changed, false); ++round) {
      find_ranges();
      for (Node& node : graph_.nodes) {
        const Convolution* op = integer_convolution(graph_, node);
        if (op != nullptr && op->groups == 1) has_changed |= prune_after(node);
      }
    }
    return std::move(kept_);
  }

 private:
  // The nodes that make one convolution's channels or pass them on, and those that mix them again.
  struct Web {
    std::vector<Node*> makers;
    std::vector<Node*> mixers;
  };

  Ranges ranges_of(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    const auto known = ranges_.find(id);
    return known != ranges_.end() ? known->second
                                  : Ranges(tensor.channels(), range_of(tensor.type));
  }

  void find_ranges() {
    ranges_.clear();
    for (const Node& node : graph_.nodes) {
      if (const Convolution* op = integer_convolution(graph_, node)) {
        ranges_[node.outputs[0]] = ranges_after(graph_, node, *op, ranges_of(node.inputs[0]));
        continue;
      }
      const auto* pool = std::get_if<Pool>(&node.op);
      if ((pool == nullptr && !std::holds_alternative<Reshape>(node.op)) ||
          !ranges_.contains(node.inputs[0]) || !keeps_channels_apart(graph_, node))
        continue;
      const IntegerRange whole =
          range_of(graph_.output(node).type, pool != nullptr ? pool->clamp : Clamp());
      for (IntegerRange& range : ranges_[node.outputs[0]] = ranges_of(node.inputs[0]))
        range = {tg_clamp(range.low, whole.low, whole.high),
                 tg_clamp(range.high, whole.low, whole.high)};
    }
  }

  std::optional<Web> web_of(Node& first) const {
    Web web{{&first}};
    for (size_t i = 0; i < web.makers.size(); ++i) {
      const TensorId id = web.makers[i]->outputs[0];
      if (is_needed_whole_[id]) return std::nullopt;
      for (Node* reader : readers_[id]) {
        const Convolution* op = integer_convolution(graph_, *reader);
        const bool mixes = op != nullptr && op->groups == 1;
        if (!mixes && !keeps_channels_apart(graph_, *reader)) return std::nullopt;
        (mixes ? web.mixers : web.makers).push_back(reader);
      }
    }
    return web;
  }

  // A constant channel can go into the bias, unless padding would make it differ at the border.
  void mark_needed(const Node& mixer, std::vector<bool>& is_needed) const {
    const Tensor& weights = graph_.input(mixer, 1);
    const Ranges ranges = ranges_of(mixer.inputs[0]);
    const bool has_padding = is_padded(std::get<Convolution>(mixer.op).window);
    const std::span<const int8_t> values = weights.data.as<int8_t>();
    for (size_t channel = 0; channel < ranges.size(); ++channel) {
      const auto [low, high] = ranges[channel];
      if (low == high && (!has_padding || low == graph_.input(mixer).zero_point)) continue;
      for (size_t i = channel; i < values.size() && !is_needed[channel]; i += ranges.size())
        is_needed[channel] = values[i] != weights.zero_point;
    }
  }

  // Nothing if one would not fit its type.
  std::optional<Bytes> biases_without(const Node& mixer, const std::vector<bool>& is_kept) const {
    const Tensor& weights = graph_.input(mixer, 1);
    const Tensor& bias = graph_.input(mixer, 2);
    const Ranges ranges = ranges_of(mixer.inputs[0]);
    const int8_t* weight = weights.data.as<int8_t>().data();
    std::vector<uint8_t> bytes(bias.bytes());
    for (int64_t channel = 0; channel < bias.elements(); ++channel) {
      auto sum = load_element<int64_t>(bias.data.data(), bias.type, channel);
      if (sum != static_cast<int32_t>(sum)) return std::nullopt;
      for (int64_t i = 0; i < element_count(weights.shape, 1); ++i, ++weight) {
        if (const size_t k = i % ranges.size(); !is_kept[k])
          sum += int64_t{*weight - weights.zero_point} *
                 (ranges[k].low - graph_.input(mixer).zero_point);
      }
      if (sum != static_cast<int32_t>(sum)) return std::nullopt;
      store_element(bytes.data(), bias.type, channel, sum);
    }
    return Bytes(std::move(bytes));
  }

  // Other nodes may share the constant, so it is left as it is.
  void thin_out(TensorId& id, size_t axis, const std::vector<bool>& is_kept) {
    Tensor tensor = graph_.tensors[id];
    const int64_t run = element_count(tensor.shape, axis + 1) * size_of(tensor.type);
    const uint8_t* const from = tensor.data.data();
    std::vector<uint8_t> bytes;
    for (int64_t at = 0; at < tensor.bytes(); at += run) {
      if (is_kept[at / run % is_kept.size()]) bytes.insert(bytes.end(), from + at, from + at + run);
    }
    tensor.shape[axis] = std::ranges::count(is_kept, true);
    tensor.data = Bytes(std::move(bytes));
    replace(id, std::move(tensor));
  }

  void replace(TensorId& id, Tensor tensor) {
    id = static_cast<TensorId>(graph_.tensors.size());
    graph_.tensors.push_back(std::move(tensor));
  }

  template <typename T>
  static void keep_only(std::vector<T>& items, const std::vector<bool>& is_kept) {
    size_t count = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      if (is_kept[i]) items[count++] = items[i];
    }
    items.resize(count);
  }

  void narrow_output(Node& maker, const std::vector<bool>& is_kept, int64_t count) {
    const TensorId id = maker.outputs[0];
    if (auto* op = std::get_if<Convolution>(&maker.op)) {
      thin_out(maker.inputs[1], 0, is_kept);
      thin_out(maker.inputs[2], 0, is_kept);
      keep_only(op->multipliers, is_kept);
      if (op->groups > 1) op->groups = count;
    }
    if (auto* op = std::get_if<Reshape>(&maker.op)) op->shape.back() = count;
    if (ranges_.contains(id)) keep_only(ranges_[id], is_kept);
    graph_.tensors[id].shape.back() = count;
    std::vector<bool>& original = kept_.try_emplace(id, is_kept.size(), true).first->second;
    for (size_t i = 0, next = 0; i < original.size(); ++i)
      original[i] = original[i] && is_kept[next++];
  }

  bool prune_after(Node& first) {
    const std::optional<Web> web = web_of(first);
    if (!web) return false;
    std::vector<bool> is_kept(graph_.output(first).channels());
    for (const Node* mixer : web->mixers) mark_needed(*mixer, is_kept);
    const int64_t needed = std::ranges::count(is_kept, true);
    const int64_t count = round_up(std::max<int64_t>(needed, 1), kChannelMultiple);
    if (count >= std::ssize(is_kept)) return false;
    for (int64_t i = 0, spare = count - needed; spare > 0; ++i) {
      if (!is_kept[i]) is_kept[i] = true, --spare;
    }
    std::vector<Tensor> biases;
    for (const Node* mixer : web->mixers) {
      const std::optional<Bytes> folded = biases_without(*mixer, is_kept);
      if (!folded) return false;
      biases.emplace_back(graph_.input(*mixer, 2)).data = *folded;
    }
    for (size_t i = 0; i < biases.size(); ++i) {
      thin_out(web->mixers[i]->inputs[1], 3, is_kept);
      replace(web->mixers[i]->inputs[2], std::move(biases[i]));
    }
    for (Node* maker : web->makers) narrow_output(*maker, is_kept, count);
    return true;
  }

  Graph& graph_;
  std::vector<std::vector<Node*>>
      readers_;  // By tensor, of those that have it as their first input.
  std::vector<bool> is_needed_whole_;
  std::map<TensorId, Ranges> ranges_;  // Of each channel's values.
  KeptChannels kept_;
};

}  // namespace

KeptChannels remove_dead_channels(Graph& graph, const std::vector<bool>& is_own) {
  return Pruner(graph, is_own).run();
}

}  // namespace tegula::mcu
