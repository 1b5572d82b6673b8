#include "import/tflite/ops/fixed_point.h"
#include "import/tflite/ops/products.h"
#include "import/tflite/ops/sequence.h"

namespace tegula::tflite {
namespace {

using enum DType;
using enum Binary::Kind;

enum Gate : uint8_t { kInput, kForget, kCell, kOutput };

// The operator's inputs. Each of the first five starts a list in the order of the gates.
constexpr size_t kFromInput = 1, kFromHidden = 5, kPeephole = 9, kBias = 12, kNorm = 20;
constexpr size_t kProjection = 16, kProjectionBias = 17, kHidden = 18, kCellState = 19;

struct Settings {
  file::Activation activation;
  float cell_clip, projection_clip;
  bool is_asymmetric;
};

Clamp either_way(float limit) { return limit > 0 ? Clamp{-limit, limit} : Clamp{}; }

// TFLite stores the clip limit in the tensor's own type and applies it symmetrically, so the type's
// lowest value is always clipped.
Clamp stored_clip(float limit, const Value& like) {
  return either_way(
      std::min(std::trunc(limit / like.scale), static_cast<float>(range_of(like.type).high)));
}

// What both kinds of cell read.
class Cell {
 public:
  Cell(const Operator& op, Settings settings)
      : hidden(op.input(kHidden)), state(op.input(kCellState)), op_(op), settings_(settings) {}

  Value hidden;
  Value state;

 protected:
  // Without one, the input gate is 1 minus the forget gate.
  bool has_input_gate() const { return op_.optional_input(kFromInput + kInput).has_value(); }
  std::optional<Value> peephole(Gate gate) const {
    return gate == kCell ? std::nullopt : op_.optional_input(kPeephole + std::min<size_t>(gate, 2));
  }

  const Operator& op_;
  Settings settings_;
};

class FloatCell : public Cell {
 public:
  using Cell::Cell;

  void step(const Value& x) {
    const Value forget = unary(Unary::Kind::kLogistic, sum(kForget, x));
    const Value admit =
        has_input_gate() ? unary(Unary::Kind::kLogistic, sum(kInput, x)) : number(x, 1) - forget;
    const Value fresh = activate(sum(kCell, x), settings_.activation);
    state = binary(kAdd, forget * state, admit * fresh, either_way(settings_.cell_clip));
    hidden = unary(Unary::Kind::kLogistic, sum(kOutput, x)) * activate(state, settings_.activation);
    if (const std::optional<Value> projection = op_.optional_input(kProjection)) {
      hidden = multiply(hidden, Weights(*projection, op_.optional_input(kProjectionBias)),
                        epilogue(either_way(settings_.projection_clip)));
    }
  }

 private:
  Epilogue epilogue(Clamp clamp = {}) const {
    return {.output = state, .clamp = clamp, .is_asymmetric = settings_.is_asymmetric};
  }

  Value sum(Gate gate, const Value& x) const {
    const std::optional<Value> norm = op_.optional_input(kNorm + gate);
    const Value bias = op_.input(kBias + gate);
    const Value recurrent = op_.input(kFromHidden + gate);
    Value total = multiply(
        x, Weights(op_.input(kFromInput + gate), norm ? std::nullopt : std::optional(bias)),
        epilogue());
    total = total + (recurrent.rank() == 1 ? hidden * dequantize(recurrent)
                                           : multiply(hidden, Weights(recurrent, {}), epilogue()));
    if (const std::optional<Value> weights = peephole(gate))
      total = total + state * dequantize(*weights);
    return norm ? standardize(total, {-1}, 1e-8F) * *norm + bias : total;
  }
};

// Gates are Q3.12 before their functions and Q0.15 after. The state's scale is a power of two.
class IntegerCell : public Cell {
 public:
  IntegerCell(const Operator& op, Settings settings)
      : Cell(op, settings),
        is_micro_(op.follows(Numerics::kTflm)),
        state_power_(static_cast<int>(std::lround(std::log2(quantized(state).scale)))) {
    if (op.optional_input(kNorm + kForget))
      refuse("its integer form with layer normalization is not supported");
    if (state.type != kInt16 || state_power_ < -15 || state_power_ > -9) {
      refuse("its cell state must be int16, with a scale from 2^-15 to 2^-9");
    }
    if (peephole(kForget) && hidden.channels() != state.channels()) {
      refuse(
          "it has peepholes and a narrower projection, whose integer form TFLite computes wrongly");
    }
    logistic_ = table(Sigmoid::kLogistic, 3);
    tanh_ = table(Sigmoid::kTanh, 3);
    state_tanh_ = state_power_ == -12 ? tanh_ : table(Sigmoid::kTanh, 15 + state_power_);
  }

  void step(const Value& x) {
    const Value forget = gate(kForget, x);
    const Value admit = has_input_gate() ? gate(kInput, x) : number(forget, INT16_MAX) - forget;
    const Value kept = product(forget, state, state_multiplier(state.scale), state);
    const Value fresh = product(admit, gate(kCell, x), state_multiplier(kGateScale), state);
    state = saturating_sum(kept, fresh, stored_clip(settings_.cell_clip, state));

    const Value release = gate(kOutput, x);
    const Value squashed = apply(Lookup{}, {state, state_tanh_}, state_tanh_);
    if (is_micro_) {
      hidden =
          product(release, squashed, multiplier_for(0x1p-30 / quantized(hidden).scale), hidden);
      return;
    }
    Value unprojected = intermediate();
    const Multiplier multiplier = multiplier_for(static_cast<float>(0x1p-30 / unprojected.scale));
    const std::optional<Value> projection = op_.optional_input(kProjection);
    if (!projection) {
      hidden = cast(product(release, squashed, multiplier, unprojected), hidden);
      return;
    }
    if (unprojected.zero_point == INT8_MIN) {
      refuse("its hidden state's scale and zero point leave no negative values to project");
    }
    unprojected.zero_point = -unprojected.zero_point;
    hidden = multiply(product(release, squashed, multiplier, unprojected),
                      Weights(*projection, op_.optional_input(kProjectionBias)),
                      {hidden, stored_clip(settings_.projection_clip, op_.output()),
                       Rounding::kTwice, Epilogue::all_in_float32});
  }

 private:
  static constexpr float kSumScale = 0x1p-12F;
  static constexpr float kGateScale = 0x1p-15F;

  Value table(Sigmoid function, int integer_bits) const {
    if (!is_micro_) {
      Value whole = empty(kind(kInt16, kGateScale), {1 << 16});
      whole.data = Bytes(int16_sigmoids_by_series(function, integer_bits));
      return whole;
    }
    return tabulate(kind(kInt16), kind(kInt16, kGateScale), [&](int32_t x) {
      return sigmoid_by_table(function, x, 3 << std::max(integer_bits - 3, 0),
                              std::max(3 - integer_bits, 0));
    });
  }

  // The quantization of the hidden state before any projection, which the file gives as an
  // intermediate tensor.
  Value intermediate() const {
    const std::vector<int32_t> indices = copy_of(op_.source().intermediates());
    if (indices.size() != 5)
      refuse("it has {} intermediate tensors, and only 5 are supported", indices.size());
    const Value declared = quantized(op_.scope().result_kind(indices[4]));
    return kind(kInt8, declared.scale, declared.zero_point);
  }

  // Rescales a gate times a value with `scale` to the cell state. TFLite shifts where TFLite Micro
  // multiplies.
  Multiplier state_multiplier(float scale) const {
    const double real = static_cast<double>(kGateScale) * scale / state.scale;
    return is_micro_ ? multiplier_for(real)
                     : Multiplier{INT32_MAX, static_cast<int32_t>(std::lround(std::log2(real)))};
  }

  static Value product(const Value& a, const Value& b, Multiplier multiplier, const Value& like) {
    return apply(Binary{kMultiply, Binary::Scaling{0, {{{}, {}, multiplier}}}}, {a, b}, like);
  }

  // The second term may be an int32 that has not been saturated.
  static Value saturating_sum(const Value& a, const Value& b, Clamp clamp = {}) {
    if (b.type == kInt32) return cast(binary(kAdd, cast(a, b), b, {INT16_MIN, INT16_MAX}), a);
    return apply(
        Binary{kAdd, Binary::Scaling{0, {kUnitMultiplier, kUnitMultiplier, kUnitMultiplier}},
               clamp},
        {a, b}, a);
  }

  Value gate(Gate which, const Value& x) const {
    Epilogue epilogue{kind(kInt16, kSumScale),
                      {},
                      x.type == kInt16 ? Rounding::kOnce : Rounding::kTwice,
                      is_micro_ ? Epilogue::product_in_float64 : Epilogue::all_in_float32};
    Value sum = multiply(
        x, Weights(op_.input(kFromInput + which), op_.optional_input(kBias + which)), epilogue);
    if (!is_micro_) epilogue.output.type = kInt32;
    sum = saturating_sum(sum,
                         multiply(hidden, Weights(op_.input(kFromHidden + which), {}), epilogue));
    if (const std::optional<Value> weights = peephole(which)) {
      const Multiplier multiplier = multiplier_for(std::ldexp(weights->scale, state_power_ + 12));
      sum = saturating_sum(sum, product(*weights, state, multiplier, kind(kInt32)));
    }
    const Value& function = which == kCell ? tanh_ : logistic_;
    return apply(Lookup{}, {sum, function}, function);
  }

  bool is_micro_;
  int state_power_;
  Value logistic_, tanh_, state_tanh_;
};

template <typename Options>
void lower_lstm(const Operator& op, const Options& options, bool is_time_major) {
  const Settings settings{options.activation(), options.cell_clip(), options.projection_clip(),
                          options.is_asymmetric()};
  const auto run = [&](auto cell) {
    const Value result =
        over_time(op.input(), is_time_major, {&cell.hidden, &cell.state}, [&](const Value& x) {
          cell.step(x);
          return cell.hidden;
        });
    op.update(kHidden, cell.hidden);
    op.update(kCellState, cell.state);
    op.produce(result);
  };
  op.input().is_float() ? run(FloatCell(op, settings)) : run(IntegerCell(op, settings));
}

}  // namespace

Lowerings lstm_lowerings() {
  return {
      {"LSTM",
       [](const Operator& op) {
         const auto& options = op.options<file::LstmOptions>();
         if (options.is_basic())
           refuse("its basic kernel is not supported; convert the model again");
         lower_lstm(op, options, true);
       }},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM",
       [](const Operator& op) {
         const auto& options = op.options<file::SequenceLstmOptions>();
         lower_lstm(op, options, options.is_time_major());
       }},
  };
}

}  // namespace tegula::tflite
