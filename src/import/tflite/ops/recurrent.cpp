#include "import/tflite/ops/products.h"
#include "import/tflite/ops/sequence.h"

// Plain recurrent layers and SVDF. Input 4 is the state of each.
namespace tegula::tflite {
namespace {

constexpr size_t kState = 4;

template <typename Options>
void lower_rnn(const Operator& op, bool is_time_major) {
  const auto& options = op.options<Options>();
  if (!op.input().is_float()) refuse("it has no quantized form");
  const Weights from_input(op.input(1), op.optional_input(3));
  const Weights from_state(op.input(2), {});
  const Epilogue epilogue{.output = op.output(), .is_asymmetric = options.is_asymmetric()};
  Value state = op.input(kState);
  const Value result = over_time(op.input(), is_time_major, {&state}, [&](const Value& x) {
    return state =
               activate(multiply(x, from_input, epilogue) + multiply(state, from_state, epilogue),
                        options.activation());
  });
  op.update(kState, state);
  op.produce(result);
}

// Each filter keeps its last features, oldest first. A unit sums `rank` filters over that memory.
void lower_svdf(const Operator& op) {
  const auto& options = op.options<file::SvdfOptions>();
  const Value input = op.input();
  const Value state = op.input(kState);
  const Value over_time = input.is_float() ? dequantize(op.input(2)) : op.input(2);
  const int64_t filters = over_time.size(0);
  const int64_t memory = over_time.size(1);
  if (options.rank() < 1 || filters % options.rank() != 0)
    refuse("its rank {} does not divide {}", options.rank(), filters);
  const int64_t units = filters / options.rank();

  const Value features =
      multiply(input, Weights(op.input(1), {}),
               {.output = state,
                .multiplier = op.follows(Numerics::kTflite) ? Epilogue::all_in_float32
                                                            : Epilogue::product_in_float64,
                .is_asymmetric = options.is_asymmetric()});
  const Value kept = take(reshape(state, {-1, filters, memory}), 2, {1, memory - 1});
  const Value next = concatenate({kept, with_axis(features, 2)}, 2);
  op.update(kState, reshape(next, state.shape));

  const Value by_unit = transpose(reshape(next, {next.shape[0], units, -1}), {1, 0, 2});
  const Value products =
      apply(MatMul{kRawSum, Rounding::kOnce}, {by_unit, reshape(over_time, {units, 1, -1})},
            kind(input.is_float() ? DType::kFloat32 : DType::kInt32));
  Value sums = transpose(without_axis(products, 2), {1, 0});
  if (const std::optional<Value> bias = op.optional_input(3)) sums = sums + *bias;
  if (input.is_float()) return op.produce(activate(sums, options.activation()));
  // The integer form has no activation.
  const Value output = quantized(op.output());
  op.produce(requantize_sums(
      sums, multiplier_for(op.ratio(state.scale, over_time.scale, output.scale)), output));
}

}  // namespace

Lowerings recurrent_lowerings() {
  return {
      {"RNN", [](const Operator& op) { lower_rnn<file::RnnOptions>(op, false); }},
      {"SVDF", lower_svdf},
      {"UNIDIRECTIONAL_SEQUENCE_RNN",
       [](const Operator& op) {
         lower_rnn<file::SequenceRnnOptions>(
             op, op.options<file::SequenceRnnOptions>().is_time_major());
       }},
  };
}

}  // namespace tegula::tflite
