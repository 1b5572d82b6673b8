#include "base/text.h"
#include "import/onnx/ops/table.h"

// The losses that a classifier is scored with.
namespace tegula::onnx {
namespace {

// `logs` is [batch, classes, ...], and input 1 has a class for each of its other positions.
Value negative_log_likelihood(const Operator& op, const Operand& logs) {
  const Value zero = number(logs.stored(), 0);
  Value classes = op.input(1);
  std::optional<Value> is_ignored;
  if (op.has("ignore_index")) {
    const Value ignored = integer_list(op.attribute("ignore_index").integers, classes.type);
    is_ignored = binary(Binary::Kind::kEqual, classes, reshape(ignored, {}));
    classes = select(*is_ignored, number(classes, 0), classes);
  }
  const Operand chosen =
      op.inner().call("GatherElements", {logs, with_axis(classes, 1)}, {{"axis", setting({1})}})[0];
  Value weights =
      op.has_input(2) ? gather(op.input(2), classes, 0) : filled(zero, classes.shape, 1);
  Value losses = (zero - without_axis(chosen.value(), 1)) * weights;
  if (is_ignored) {
    losses = select(*is_ignored, zero, losses);
    weights = select(*is_ignored, zero, weights);
  }
  const auto total = [](const Value& x) {
    return reshape(reduce(Reduce::Kind::kSum, reshape(x, {-1}), {0}), {});
  };
  const std::string reduction = op.text("reduction", "mean");
  if (reduction == "none") return losses;
  if (reduction == "sum") return total(losses);
  if (reduction != "mean") refuse("its reduction '{}' is not known", printable(reduction));
  return total(losses) / total(weights);
}

Results lower_cross_entropy(const Operator& op) {
  const Operand logs = op.inner().call("LogSoftmax", {op.operand()}, {{"axis", setting({1})}})[0];
  return {{negative_log_likelihood(op, logs), logs}};
}

}  // namespace

Lowerings loss_lowerings() {
  constexpr std::string_view kAttributes = "ignore_index reduction";
  return {
      {"NegativeLogLikelihoodLoss",
       {[](const Operator& op) { return negative_log_likelihood(op, op.operand().plain()); },
        kAttributes}},
      {"SoftmaxCrossEntropyLoss", {lower_cross_entropy, kAttributes}},
  };
}

}  // namespace tegula::onnx
