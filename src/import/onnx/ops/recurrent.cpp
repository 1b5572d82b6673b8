#include <algorithm>

#include "base/text.h"
#include "import/folding.h"
#include "import/indexing.h"
#include "import/loops.h"
#include "import/onnx/ops/table.h"

// RNN, GRU and LSTM, as loops over time.
namespace tegula::onnx {
namespace {

// The hidden state, and for an LSTM the cell's, each [batch, units].
using States = std::vector<Value>;

// ONNX Runtime's DynamicQuantizeLSTM has 8-bit weights, transposed, with their scales and zero
// points from input 8 on.
bool has_8_bit_weights(const Operator& op) { return op.has_input(8); }

int64_t units_of(const Operator& op) { return op.operand(2).size(has_8_bit_weights(op) ? 1 : -1); }

// The parameters of one direction.
class Cell {
 public:
  Cell(const Operator& op, int64_t direction, const std::vector<std::string>& default_activations)
      : op_(op), direction_(direction), units_(units_of(op)), recurrence_(weights(2)) {
    const size_t count = default_activations.size();
    const std::vector<std::string> none;
    const std::vector<std::string>& names =
        op.has("activations") ? op.attribute("activations").texts : none;
    static const Lowerings functions = activation_lowerings();
    // Alphas and betas are listed only for the functions that take them.
    std::array<size_t, 2> used{};
    for (size_t i = 0; i < (direction + 1) * count; ++i) {
      const std::string& name = i < names.size() ? names[i] : default_activations[i % count];
      const auto known = functions.find(name);
      if (known == functions.end()) refuse("its activation '{}' is not supported", printable(name));
      Attributes settings;
      for (const size_t which : {0, 1}) {
        const std::string key = which == 0 ? "alpha" : "beta";
        if (known->second.attributes.find(key) == std::string_view::npos ||
            !op.has("activation_" + key))
          continue;
        const std::vector<float>& values = op.attribute("activation_" + key).reals;
        if (used[which] < values.size()) settings[key] = real_setting(values[used[which]++]);
      }
      if (i >= direction * count) activations_.emplace_back(name, settings);
    }
    if (op.has_input(3)) {
      const Value both = reshape(own(3), {2, -1});
      biases_ = {take(both, 0, {0, 1}), take(both, 0, {1, 1})};
    }
  }

  // The input projections of every gate, for all time steps at once.
  Value project(const Value& sequence) const { return biased(times(sequence, weights(1), 8), 0); }

  States simple(const Value& x, const States& states) const {
    return {activate(0, x + biased(matrix_product(states[0], recurrence_), 1))};
  }

  States gated(const Value& x, const States& states) const {
    const Value& h = states[0];
    const bool resets_after = op_.flag("linear_before_reset");
    const Value sums = biased(matrix_product(h, recurrence_), 1);
    const Value both = activate(0, gates(x, 0, 2) + gates(sums, 0, 2));
    const Value update = gates(both, 0);
    const Value reset = gates(both, 1);
    Value past =
        resets_after ? reset * gates(sums, 2) : matrix_product(reset * h, gates(recurrence_, 2));
    if (!resets_after && !biases_.empty()) past = past + gates(biases_[1], 2);
    const Value fresh = activate(1, gates(x, 2) + past);
    return {fresh + update * (h - fresh)};
  }

  States long_short_term(const Value& x, const States& states) const {
    const Value sums = x + biased(times(states[0], recurrence_, 10), 1);
    const auto gate = [&](int64_t i, const Value& cell) {
      return activate(0,
                      op_.has_input(7) ? gates(sums, i) + gates(own(7), i) * cell : gates(sums, i));
    };
    const Value input = gate(0, states[1]);
    const Value forget = op_.flag("input_forget") ? number(input, 1) - input : gate(2, states[1]);
    const Value cell = forget * states[1] + input * activate(1, gates(sums, 3));
    return {gate(1, cell) * unclipped(2, cell), cell};
  }

 private:
  Value own(size_t input) const {
    return without_axis(take(op_.input(input), 0, {direction_, 1}), 0);
  }
  Value weights(size_t input) const {
    return has_8_bit_weights(op_) ? own(input) : swap_last_axes(own(input));
  }
  Value times(const Value& x, const Value& matrix, size_t scales) const {
    if (!has_8_bit_weights(op_)) return matrix_product(x, matrix);
    return op_
        .call("com.microsoft.DynamicQuantizeMatMul", {x, matrix, own(scales), own(scales + 1)})[0]
        .value();
  }
  Value gates(const Value& all, int64_t first, int64_t count = 1) const {
    return take(all, -1, {first * units_, count * units_});
  }
  Value biased(const Value& sums, size_t which) const {
    return biases_.empty() ? sums : sums + biases_[which];
  }

  Value unclipped(size_t i, const Value& x) const {
    return op_.call(activations_[i].first, {x}, activations_[i].second)[0].value();
  }
  Value activate(size_t i, const Value& x) const {
    const float limit = op_.real("clip", INFINITY);
    return unclipped(i, clamp(x, {-limit, limit}));
  }

  const Operator& op_;
  int64_t direction_;
  int64_t units_;
  Value recurrence_;
  std::vector<Value> biases_;
  std::vector<std::pair<std::string, Attributes>> activations_;
};

using Transition = States (Cell::*)(const Value&, const States&) const;

// Returns the outputs as [time, batch, units], and leaves the final states in `states`.
Value run_direction(const Operator& op, const Cell& cell, Transition step, const Value& sequence,
                    bool is_backward, States& states) {
  const int64_t length = sequence.shape[0];
  const auto in_order = [&](const Value& all) {
    return is_backward ? take(all, 0, {length - 1, length, -1}) : all;
  };
  Round first{states, {in_order(cell.project(sequence))}};
  if (op.has_input(4)) {
    const Value lengths = reshape(op.input(4), {-1, 1});
    const Value is_active =
        binary(Binary::Kind::kLess, counting(lengths.type, {length, 1, 1}), lengths);
    if (!is_active.is_constant() || std::ranges::count(is_active.data.span(), 0) > 0)
      first.slices.push_back(in_order(is_active));
  }
  const Round whole = repeat(first, [&](const Round& given) {
    Round next{(cell.*step)(given.slices[0], given.carried)};
    next.slices = {next.carried[0]};
    if (given.slices.size() == 1) return next;
    const Value& is_active = given.slices[1];
    next.slices[0] = select(is_active, next.slices[0], number(next.slices[0], 0));
    for (size_t s = 0; s < states.size(); ++s)
      next.carried[s] = select(is_active, next.carried[s], given.carried[s]);
    return next;
  });
  states = whole.carried;

  // As in ONNX Runtime, a sequence with no steps ends in zeros, not in its initial state.
  for (size_t s = 0; s < states.size() && op.has_input(4) && op.has_input(5 + s); ++s) {
    const Value is_run = cast(reshape(op.input(4), {-1, 1}), kind(DType::kBool));
    if (!is_run.is_constant() || std::ranges::count(is_run.data.span(), 0) > 0)
      states[s] = select(is_run, states[s], number(states[s], 0));
  }
  return in_order(whole.slices[0]);
}

Results over_time(const Operator& op, Transition step, size_t state_count,
                  const std::vector<std::string>& activations) {
  const bool is_batch_first = op.flag("layout");
  const auto swapped = [&](const Operand& x) {
    return is_batch_first ? x.transposed({1, 0, 2}) : x;
  };
  const Value sequence = swapped(op.operand()).value();
  sequence.expect_rank(3);
  // ONNX Runtime takes each step's range over the rows that are still running, in its own order.
  if (has_8_bit_weights(op) && op.has_input(4) &&
      std::ranges::count(op.list(4, "sequence_lens"), sequence.shape[0]) != sequence.shape[1]) {
    refuse("its sequences may be shorter than its input, which is not supported in 8 bits");
  }
  const std::string way = op.text("direction", "forward");
  std::vector<std::vector<Value>> results(1 + state_count);
  for (int64_t direction = 0; direction < (way == "bidirectional" ? 2 : 1); ++direction) {
    States states;
    for (size_t input = 5; input < 5 + state_count; ++input) {
      states.push_back(
          op.has_input(input)
              ? without_axis(take(swapped(op.operand(input)).value(), 0, {direction, 1}), 0)
              : filled(sequence, {sequence.shape[1], units_of(op)}, 0));
    }
    results[0].push_back(run_direction(op, Cell(op, direction, activations), step, sequence,
                                       direction == 1 || way == "reverse", states));
    for (size_t s = 0; s < state_count; ++s) results[1 + s].push_back(states[s]);
  }
  // Directions lie side by side in each step, as the next layer nearly always wants them.
  std::vector<Operand> outputs = {
      Operand(stack(results[0], 2))
          .transposed(is_batch_first ? Shape{1, 0, 2, 3} : Shape{0, 2, 1, 3})};
  for (size_t s = 0; s < state_count; ++s) outputs.push_back(swapped(stack(results[1 + s], 0)));
  return outputs;
}

}  // namespace

Lowerings recurrent_lowerings() {
  constexpr std::string_view kAttributes =
      "activation_alpha activation_beta activations clip direction hidden_size input_forget layout "
      "linear_before_reset";
  const auto of = [&](Transition step, size_t states,
                      const std::vector<std::string>& activations) -> Lowering {
    return {[=](const Operator& op) {
              Operator real = op;
              real.target.reset();
              return over_time(real, step, states, activations);
            },
            kAttributes};
  };
  return {
      {"GRU", of(&Cell::gated, 1, {"Sigmoid", "Tanh"})},
      {"LSTM", of(&Cell::long_short_term, 2, {"Sigmoid", "Tanh", "Tanh"})},
      {"RNN", of(&Cell::simple, 1, {"Tanh"})},
      {"com.microsoft.DynamicQuantizeLSTM",
       of(&Cell::long_short_term, 2, {"Sigmoid", "Tanh", "Tanh"})},
  };
}

}  // namespace tegula::onnx
