#include <algorithm>

#include "base/text.h"
#include "graph/loops.h"
#include "import/folding.h"
#include "import/loops.h"
#include "import/onnx/scope.h"
#include "import/onnx/tensors.h"

// Control flow. In an import, a call lowers the graph's operators, and in a run it computes them.
// So the same code unrolls a loop and drives it.
namespace tegula::onnx {
namespace {

Results lower_if(const Operator& op) {
  const auto branch = [&](bool taken) {
    return op.scope.call(op.attribute(taken ? "then_branch" : "else_branch"), {});
  };
  if (!op.operand().is_computed() || op.scope.assembler()->freedom.may_run_in_stages)
    return branch(number_of(op.constant(0, "condition")) != 0);
  // A fixed program computes both branches.
  Result<std::vector<Operand>> both = catching([&] {
    std::vector<Operand> results = branch(true);
    const std::vector<Operand> others = branch(false);
    for (size_t i = 0; i < results.size(); ++i) {
      if (others.size() != results.size() || others[i].shape() != results[i].shape())
        refuse("its branches give different shapes");
      results[i] = Operand(select(reshape(op.input(), {}), results[i].value(), others[i].value()))
                       .typed(results[i].source_type());
    }
    return results;
  });
  if (!both) needs_values("its condition depends on the data, and {}", both.error().message);
  return *both;
}

// A loop of either kind. The body gives the values for the next round, and then one slice of each
// scan output.
class Rounds {
 public:
  using Body = std::function<std::vector<Operand>(const Value& number, Inputs carried_and_slices)>;

  /// The tensors of `scanned` have a slice for each round along their first axes.
  Rounds(const Operator& op, std::vector<Operand> first, std::vector<Operand> scanned, Body body)
      : op_(op), carried_(std::move(first)), scanned_(std::move(scanned)), body_(std::move(body)) {}

  const std::vector<Operand>& carried() const { return carried_; }

  // Does all the rounds as a loop of the graph, if they are alike and work on data.
  bool try_as_loop(int64_t count) {
    std::vector<Operand> all = carried_;
    all.insert(all.end(), scanned_.begin(), scanned_.end());
    Assembler* const assembler = op_.scope.assembler();
    if (assembler == nullptr || count <= assembler->freedom.most_unrolled_rounds ||
        std::ranges::any_of(all, &Operand::is_sequence) ||
        (std::ranges::none_of(all, &Operand::is_computed) &&
         !op_.scope.feeds_data_to(op_.attribute("body"))))
      return false;
    std::vector<int32_t> types;
    const auto whole =
        as_loop(assembler, count, round_of(all), [&](const Value& number, const Round& given) {
          Inputs arguments;
          for (const auto* part : {&given.carried, &given.slices}) {
            for (const Value& value : *part)
              arguments.emplace_back(Operand(value).typed(all[arguments.size()].source_type()));
          }
          const std::vector<Operand> results = call(number, std::move(arguments));
          for (const Operand& result : results) types.push_back(result.source_type());
          return round_of(results);
        });
    if (!whole) return false;
    for (size_t i = 0; i < carried_.size(); ++i)
      carried_[i] = Operand(whole->carried[i]).typed(types[i]);
    for (const Value& stacked : whole->slices)
      slices_.push_back({{stacked}, types[carried_.size() + slices_.size()]});
    return true;
  }

  void add_round(int64_t round) {
    const Assembler* const assembler = op_.scope.assembler();
    if (assembler != nullptr && assembler->freedom.may_run_in_stages &&
        round == kMostUnrolledBeforeStages)
      needs_values("its rounds are many, and differ");
    Inputs arguments(carried_.begin(), carried_.end());
    for (const Operand& all : scanned_)
      arguments.emplace_back(
          Operand(without_axis(take(all.value(), 0, {round, 1}), 0)).typed(all.source_type()));
    const std::vector<Operand> results =
        call(number(kind(DType::kInt64), static_cast<double>(round)), std::move(arguments));
    std::copy_n(results.begin(), carried_.size(), carried_.begin());
    slices_.resize(results.size() - carried_.size());
    for (size_t i = 0; i < slices_.size(); ++i) {
      slices_[i].parts.push_back(with_axis(results[carried_.size() + i].value(), 0));
      slices_[i].type = results[carried_.size() + i].source_type();
    }
  }

  std::vector<Operand> build() && {
    for (size_t i = carried_.size() + slices_.size(); i < op_.outputs.size(); ++i)
      slices_.push_back(no_slices(op_.outputs.size() - i));
    const Shape axes = op_.integers("scan_output_axes", slices_.size(), 0);
    const Shape directions = op_.integers("scan_output_directions", slices_.size(), 0);
    for (size_t i = 0; i < slices_.size(); ++i) {
      const Operand all = in_direction(concatenate(slices_[i].parts, 0), directions[i]);
      Shape order = Operand::same_places(all.rank());
      std::rotate(order.begin(), order.begin() + 1,
                  order.begin() + axis_in(all.stored(), axes[i]) + 1);
      carried_.push_back(all.transposed(order).typed(slices_[i].type));
    }
    return std::move(carried_);
  }

  static Value in_direction(const Value& all, int64_t direction) {
    return direction != 0 ? take(all, 0, {all.size(0) - 1, all.size(0), -1}) : all;
  }

 private:
  struct Slices {
    std::vector<Value> parts;
    int32_t type = 0;
  };

  std::vector<Operand> call(const Value& number, Inputs arguments) const {
    std::vector<Operand> results = body_(number, std::move(arguments));
    if (results.size() < carried_.size()) refuse("its body gives too few outputs");
    return results;
  }

  Round round_of(std::span<const Operand> all) const {
    Round round;
    for (const Operand& x : all)
      (round.carried.size() < carried_.size() ? round.carried : round.slices).push_back(x.value());
    return round;
  }

  // With no round, a scan output is as the body declares it, and a free size is 0.
  Slices no_slices(size_t from_end) const {
    const Subgraph* const body = op_.attribute("body").graph.get();
    if (body == nullptr || from_end > body->outputs.size())
      refuse("its body gives too few outputs");
    const auto port = body->typed_outputs.find(body->outputs[body->outputs.size() - from_end]);
    if (port == body->typed_outputs.end())
      refuse("it has no rounds, and its body does not give the type of a result");
    Shape shape = port->second.shape.value_or(Shape());
    std::ranges::replace(shape, -1, 0);
    shape.insert(shape.begin(), 0);
    return {{empty(wide_kind(port->second.type), shape)}, port->second.type};
  }

  const Operator& op_;
  std::vector<Operand> carried_, scanned_;
  Body body_;
  std::vector<Slices> slices_;
};

Results lower_loop(const Operator& op) {
  const int64_t most = op.has_input(0) ? op.single(0, "trip count") : INT64_MAX;
  if (!op.has_input(1) && most > kMostLoopRounds)
    refuse("its rounds are past the limit of {}", with_commas(kMostLoopRounds));
  const Operand yes = Operand(number(kind(DType::kBool), 1)).typed(kBoolCode);
  Operand goes_on = op.has_input(1) ? op.operand(1) : yes;
  const auto holds = [&] {
    if (op.has_input(1) && goes_on.is_computed()) needs_values("its condition depends on the data");
    return !op.has_input(1) || number_of(goes_on.value()) != 0;
  };
  Rounds rounds(op, op.operands(2), {}, [&](const Value& number, Inputs arguments) {
    arguments.insert(arguments.begin(), {Operand(number).typed(kInt64Code), goes_on});
    std::vector<Operand> results = op.scope.call(op.attribute("body"), arguments);
    if (results.empty()) refuse("its body gives too few outputs");
    const Operand before = std::exchange(goes_on, results[0]);
    results.erase(results.begin());
    if (number.assembler == nullptr) return results;
    // A loop of the graph cannot end early.
    const Operand after = std::exchange(goes_on, before);
    if (op.has_input(1) && (after.is_computed() || number_of(after.value()) == 0))
      refuse("it may end early");
    return results;
  });
  if (!holds() || !rounds.try_as_loop(most)) {
    for (int64_t round = 0; round < most && holds(); ++round) rounds.add_round(round);
  }
  return std::move(rounds).build();
}

Results lower_scan(const Operator& op) {
  const int64_t count = op.integer("num_scan_inputs");
  if (op.opset < 9 || count < 1 || count > std::ssize(op.inputs))
    refuse("it needs opset 9 or later, and an input to scan");
  const std::vector<Operand> all = op.operands();
  const Shape axes = op.integers("scan_input_axes", count, 0);
  const Shape directions = op.integers("scan_input_directions", count, 0);
  std::vector<Operand> scanned;
  for (int64_t i = 0; i < count; ++i) {
    const Operand& x = all[all.size() - count + i];
    Shape order = Operand::same_places(x.rank());
    const auto axis = order.begin() + axis_in(x.stored(), axes[i]);
    std::rotate(order.begin(), axis, axis + 1);
    scanned.push_back(Operand(Rounds::in_direction(x.transposed(order).value(), directions[i]))
                          .typed(x.source_type()));
    if (scanned[i].size(0) != scanned[0].size(0)) refuse("its inputs differ in length");
  }
  Rounds rounds(op, {all.begin(), all.end() - count}, scanned,
                [&](const Value& /*number*/, const Inputs& arguments) {
                  return op.scope.call(op.attribute("body"), arguments);
                });
  if (const int64_t length = scanned[0].size(0); !rounds.try_as_loop(length)) {
    for (int64_t round = 0; round < length; ++round) rounds.add_round(round);
  }
  return std::move(rounds).build();
}

// An optional value that is there is held as that value.
Results lower_has_element(const Operator& op) {
  return number(kind(DType::kBool), op.has_input(0) ? 1 : 0);
}

}  // namespace

Lowerings control_lowerings() {
  return {
      {"If", {lower_if, "else_branch then_branch"}},
      {"Loop", on_sequences(lower_loop, "body")},
      {"Optional", on_sequences([](const Operator& op) { return op.operand(); }, "type")},
      {"OptionalGetElement", on_sequences([](const Operator& op) { return op.operand(); })},
      {"OptionalHasElement", on_sequences(lower_has_element)},
      {"Scan",
       {lower_scan,
        "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
        "scan_output_directions"}},
  };
}

}  // namespace tegula::onnx
