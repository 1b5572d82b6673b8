#include <algorithm>

#include "import/folding.h"
#include "import/onnx/scope.h"

// Control flow. An If takes one branch at compile time or computes both, and loops are unrolled.
namespace tegula::onnx {
namespace {

Results lower_if(const Operator& op) {
  const auto branch = [&](bool taken) {
    return op.scope.call(op.attribute(taken ? "then_branch" : "else_branch"), {});
  };
  if (!op.operand().is_computed()) return branch(number_of(op.input()) != 0);
  std::vector<Operand> results = branch(true);
  const std::vector<Operand> others = branch(false);
  for (size_t i = 0; i < results.size(); ++i) {
    if (others.size() != results.size() || others[i].shape() != results[i].shape()) {
      refuse("its condition depends on the data, and its branches give different shapes");
    }
    results[i] = Operand(select(reshape(op.input(), {}), results[i].value(), others[i].value()))
                     .typed(results[i].source_type());
  }
  return results;
}

// Collects the results of a loop's body: the values for the next iteration, and then one slice of
// each scan output.
class Rounds {
 public:
  explicit Rounds(std::vector<Operand> first) : carried_(std::move(first)) {}

  const std::vector<Operand>& carried() const { return carried_; }

  void take_in(const std::vector<Operand>& results) {
    if (results.size() < carried_.size()) refuse("its body gives too few outputs");
    std::copy_n(results.begin(), carried_.size(), carried_.begin());
    slices_.resize(results.size() - carried_.size());
    types_.resize(slices_.size());
    for (size_t i = 0; i < slices_.size(); ++i) {
      slices_[i].push_back(results[carried_.size() + i].value());
      types_[i] = results[carried_.size() + i].source_type();
    }
  }

  std::vector<Operand> build(const Operator& op) && {
    const Shape axes = op.integers("scan_output_axes", slices_.size(), 0);
    const Shape directions = op.integers("scan_output_directions", slices_.size(), 0);
    for (size_t i = 0; i < slices_.size(); ++i) {
      if (directions[i] != 0) std::reverse(slices_[i].begin(), slices_[i].end());
      carried_.push_back(Operand(stack(slices_[i], axes[i])).typed(types_[i]));
    }
    return std::move(carried_);
  }

 private:
  std::vector<Operand> carried_;
  std::vector<std::vector<Value>> slices_;
  std::vector<int32_t> types_;  // Of the slices.
};

Results lower_loop(const Operator& op) {
  const int64_t most = op.has_input(0) ? op.single(0, "trip count") : INT64_MAX;
  std::vector<Operand> first = op.operands(2);
  first.insert(first.begin(), op.has_input(1) ? op.operand(1) : number(kind(DType::kBool), 1));
  Rounds rounds(first);
  for (int64_t round = 0; round < most; ++round) {
    if (op.has_input(1)) {
      const Operand& goes_on = rounds.carried()[0];
      if (goes_on.is_computed())
        refuse("its condition depends on the data, so it cannot be unrolled");
      if (number_of(goes_on.value()) == 0) break;
    }
    Inputs arguments = {number(kind(DType::kInt64), static_cast<double>(round))};
    arguments.insert(arguments.end(), rounds.carried().begin(), rounds.carried().end());
    rounds.take_in(op.scope.call(op.attribute("body"), arguments));
  }
  std::vector<Operand> results = std::move(rounds).build(op);
  results.erase(results.begin());
  return results;
}

Results lower_scan(const Operator& op) {
  const std::vector<Operand> all = op.operands();
  const int64_t count = op.integer("num_scan_inputs");
  if (op.opset < 9 || count < 1 || count > std::ssize(all))
    refuse("it needs opset 9 or later, and an input to scan");
  const std::vector<Operand> scanned(all.end() - count, all.end());
  const Shape axes = op.integers("scan_input_axes", count, 0);
  const Shape directions = op.integers("scan_input_directions", count, 0);
  const int64_t length = scanned[0].size(axes[0]);
  Rounds rounds({all.begin(), all.end() - count});
  for (int64_t round = 0; round < length; ++round) {
    Inputs arguments(rounds.carried().begin(), rounds.carried().end());
    for (int64_t i = 0; i < count; ++i) {
      const int64_t at = directions[i] != 0 ? length - 1 - round : round;
      const Operand slice = without_axis(take(scanned[i].value(), axes[i], {at, 1}), axes[i]);
      arguments.emplace_back(slice.typed(scanned[i].source_type()));
    }
    rounds.take_in(op.scope.call(op.attribute("body"), arguments));
  }
  return std::move(rounds).build(op);
}

}  // namespace

Lowerings control_lowerings() {
  return {
      {"If", {lower_if, "else_branch then_branch"}},
      {"Loop", on_sequences(lower_loop, "body")},
      {"Scan",
       {lower_scan,
        "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
        "scan_output_directions"}},
  };
}

}  // namespace tegula::onnx
