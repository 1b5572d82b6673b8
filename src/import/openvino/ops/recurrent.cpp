#include <cctype>

#include "base/text.h"
#include "import/openvino/ops/table.h"

// Recurrent layers over a whole sequence, and their single steps.
namespace tegula::openvino {
namespace {

// Along axis 1, an LSTM's gates are forget, input, cell and output. ONNX has input, output, forget
// and cell.
Value in_onnx_order(const Value& weights, std::string_view name) {
  if (name != "LSTM") return weights;
  const int64_t units = divided(weights.size(1), 4);
  std::vector<Value> gates;
  for (const int64_t gate : {1, 3, 0, 2}) gates.push_back(take(weights, 1, {gate * units, units}));
  return concatenate(gates, 1);
}

// OpenVINO has summed each gate's two biases. Only a GRU's second for its last gate may stay apart,
// after all the others.
Value both_biases(const Value& sums, int64_t rows) {
  sums.expect_rank(2);
  const int64_t apart = sums.size(1) - rows;
  if (apart < 0) refuse("it has {} biases for {} rows of weights", sums.size(1), rows);
  return concatenate({take(sums, 1, {0, rows}), filled(sums, {sums.size(0), rows - apart}, 0),
                      take(sums, 1, {rows, apart})},
                     1);
}

Attributes recurrent_settings(Op op) {
  Attributes settings = op.attributes;
  settings["layout"] = flag_setting(true);
  if (op.real("clip", 0) == 0) settings.erase("clip");
  std::vector<std::string>& functions = (settings["activations"] = {}).texts;
  for (int direction = 0; direction < 2 && op.has("activations"); ++direction) {
    for (std::string name : split(op.text("activations", ""), ',')) {
      std::erase(name, ' ');
      name[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(name[0])));
      functions.push_back(name);
    }
  }
  return settings;
}

// The inputs are the data, each state, a sequence's lengths, two matrices and the biases. A cell's
// have no axis for time or direction.
Lowering recurrent(std::string_view name, bool is_cell) {
  const auto lower = [=](Op op) {
    const size_t states = name == "LSTM" ? 2 : 1;
    const size_t weights = 1 + states + (is_cell ? 0 : 1);
    const auto input = [&](size_t i) {
      return is_cell ? with_axis(op.input(i), i < weights ? 1 : 0) : op.input(i);
    };
    Inputs inputs = {input(0), in_onnx_order(input(weights), name),
                     in_onnx_order(input(weights + 1), name),
                     both_biases(in_onnx_order(input(weights + 2), name), input(weights).size(1)),
                     is_cell ? std::nullopt : op.optional(1 + states)};
    for (size_t i = 1; i <= states; ++i) inputs.emplace_back(input(i));
    Results results = op.call(name, inputs, recurrent_settings(op));
    results[0] = results[0].transposed({0, 2, 1, 3});
    if (!is_cell) return results;
    results.erase(results.begin());
    for (Operand& state : results) state = without_axis(state.value(), 1);
    return results;
  };
  return {lower,
          "activations activations_alpha activations_beta clip direction hidden_size "
          "linear_before_reset"};
}

}  // namespace

Lowerings recurrent_layers() {
  // clang-format off
  return {
      {"GRUCell", recurrent("GRU", true)},
      {"GRUSequence", recurrent("GRU", false)},
      {"LSTMCell", recurrent("LSTM", true)},
      {"LSTMSequence", recurrent("LSTM", false)},
      {"RNNCell", recurrent("RNN", true)},
      {"RNNSequence", recurrent("RNN", false)},
  };
  // clang-format on
}

}  // namespace tegula::openvino
