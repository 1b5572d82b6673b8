// Operators on the bits of elements.

#include "base/text.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/tensors.h"

namespace tegula::onnx {
namespace {

Operand bitwise(Bitwise::Kind kind, const Operand& a, const Operand& b) {
  const std::vector<Operand> both = aligned({a.plain(), b.plain()});
  const Value& x = both[0].stored();
  if (x.is_float()) refuse("it needs integers");
  const Shape shape = must(broadcast_shape(x.shape, both[1].stored().shape));
  // The one bit of a bool is that of a byte.
  const Value like = x.type == DType::kBool ? importing::kind(DType::kUInt8) : x;
  const auto side = [&](const Operand& own) { return broadcast(cast(own.stored(), like), shape); };
  return both[0].with(cast(apply(Bitwise{kind}, {side(both[0]), side(both[1])}, like), x));
}

Results lower_bit_shift(const Operator& op) {
  const std::string direction = op.text("direction", "");
  if (direction != "LEFT" && direction != "RIGHT")
    refuse("its direction '{}' is not known", printable(direction));
  const Bitwise::Kind right = op.operand().source_type() == kUInt64Code
                                  ? Bitwise::Kind::kShiftRightUnsigned
                                  : Bitwise::Kind::kShiftRight;
  return bitwise(direction == "LEFT" ? Bitwise::Kind::kShiftLeft : right, op.operand(0),
                 op.operand(1));
}

Results lower_bitwise_not(const Operator& op) {
  const Operand x = op.operand().plain();
  return bitwise(Bitwise::Kind::kXor, x, number(x.stored(), -1));
}

Results lower_bit_cast(const Operator& op) {
  const auto code = static_cast<int32_t>(op.integer("to"));
  const Value x = to_port(op.operand(), inheriting(op.operand(), {}).source_type());
  const DType type = exact_type(code);
  if (size_of(type) != size_of(x.type))
    refuse("{} and {} differ in width", name_of(x.type), name_of(type));
  if (type == DType::kBool) return cast(x, kind(type));
  return from_port(apply(Recode{Recode::Kind::kBits}, {x}, kind(type)), code);
}

}  // namespace

Lowerings bit_lowerings() {
  const auto of_two = [](Bitwise::Kind kind) -> Lowering {
    return {[=](const Operator& op) { return bitwise(kind, op.operand(0), op.operand(1)); }};
  };
  return {
      {"BitCast", {lower_bit_cast, "to"}},         {"BitShift", {lower_bit_shift, "direction"}},
      {"BitwiseAnd", of_two(Bitwise::Kind::kAnd)}, {"BitwiseNot", {lower_bitwise_not}},
      {"BitwiseOr", of_two(Bitwise::Kind::kOr)},   {"BitwiseXor", of_two(Bitwise::Kind::kXor)},
  };
}

}  // namespace tegula::onnx
