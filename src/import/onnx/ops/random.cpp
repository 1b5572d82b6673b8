// Operators that draw random numbers.

#include "base/elements.h"
#include "base/text.h"
#include "import/onnx/scope.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

// An operator with no seed takes one from the name of its result.
Value noise(const Operator& op, Random random) {
  const Value like = kind(DType::kFloat32);
  if (std::ranges::count(random.shape, 0) > 0) return empty(like, random.shape);
  const std::string name = op.outputs.empty() ? "" : op.outputs[0];
  const int64_t seed = op.has("seed") ? cast_element<int64_t>(op.real("seed", 0))
                                      : static_cast<int64_t>(hash_bytes(as_bytes(name)));
  const Value seeds = integer_list({seed}, DType::kInt64);
  // Its input is a constant, but each run must draw again.
  Assembler* const assembler = op.scope.assembler();
  return assembler != nullptr ? assembler->add(std::move(random), {seeds}, {like})[0]
                              : apply(std::move(random), {seeds}, like);
}

Operand in_asked_type(const Operator& op, const Value& value, int32_t otherwise) {
  return cast_to(inheriting(value, {}), static_cast<int32_t>(op.integer("dtype", otherwise)));
}

int32_t type_of_input(const Operator& op) {
  return op.has_input(0) ? inheriting(op.operand(), {}).source_type() : int32_t{kFloatCode};
}

Results draw(const Operator& op, bool is_normal) {
  const Random random{op.has_input(0) ? op.operand().shape() : op.integers("shape"), is_normal,
                      op.real(is_normal ? "mean" : "low", 0),
                      op.real(is_normal ? "scale" : "high", 1)};
  return in_asked_type(op, noise(op, random), type_of_input(op));
}

Results lower_bernoulli(const Operator& op) {
  const Value chances = op.input();
  return in_asked_type(op, binary(Binary::Kind::kLess, noise(op, {chances.shape}), chances),
                       type_of_input(op));
}

// A sample's class is the count of classes whose running sum it passes.
Results lower_multinomial(const Operator& op) {
  const Value logits = cast(op.input(), kind(DType::kFloat32));
  logits.expect_rank(2);
  const Value sums =
      accumulate(Binary::Kind::kAdd, apply(Softmax{}, {logits}, logits), 1, false, false);
  const int64_t last = logits.size(1) - 1;
  const Value samples =
      noise(op, {{logits.size(0), op.integer("sample_size", 1)}}) * take(sums, 1, {last, 1});
  const Value passed = binary(Binary::Kind::kLessEqual, with_axis(take(sums, 1, {0, last}), 1),
                              with_axis(samples, 2));
  return in_asked_type(
      op, without_axis(reduce(Reduce::Kind::kSum, cast(passed, kind(DType::kInt32)), {2}), 2),
      kInt32Code);
}

}  // namespace

Lowerings random_lowerings() {
  const auto normal = [](const Operator& op) { return draw(op, true); };
  const auto uniform = [](const Operator& op) { return draw(op, false); };
  return {
      {"Bernoulli", {lower_bernoulli, "dtype seed"}},
      {"Multinomial", {lower_multinomial, "dtype sample_size seed"}},
      {"RandomNormal", {normal, "dtype mean scale seed shape"}},
      {"RandomNormalLike", {normal, "dtype mean scale seed"}},
      {"RandomUniform", {uniform, "dtype high low seed shape"}},
      {"RandomUniformLike", {uniform, "dtype high low seed"}},
  };
}

}  // namespace tegula::onnx
