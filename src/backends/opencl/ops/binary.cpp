#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"
#include "graph/kinds.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kBinary = R"(
  const $IN a = $A, b = $B;
  $CHECK
  $STATEMENTS
  $STORE($RESULT, out + id * $LANES);
)";

constexpr std::string_view kIntegerPower = R"(b < 0 && a != 1 && a != -1 ? 0 : 1;
  for (ulong rest = (long)b, x = (long)a; rest != 0; rest >>= 1, x *= x) value *= rest & 1 ? x : 1)";

std::string_view float_result(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
      return "a + b";
    case kSubtract:
      return "a - b";
    case kMultiply:
      return "a * b";
    case kDivide:
      return "TG_DIVIDE(a, b)";
    case kSquaredDifference:
      return "(a - b) * (a - b)";
    case kPrelu:
      return "(a < 0.0f ? a * b : a)";
    case kMaximum:
      return "(a > b || $KEEPS_NAN ? a : b)";
    case kMinimum:
      return "(a < b || $KEEPS_NAN ? a : b)";
    case kFloorDivide:
      return "tg_floor_quotient(a, b)";
    case kFloorModulo:
      return "fmod(a, b); if (value != 0 && (value < 0) != (b < 0)) value += b";
    case kPower:
      return "pow(a, b)";
    case kEqual:
      return "a == b";
    case kNotEqual:
      return "a != b";
    case kLess:
      return "a < b";
    case kLessEqual:
      return "a <= b";
  }
  return {};
}

// Integers wrap.
std::string_view integer_result(Binary::Kind kind) {
  using enum Binary::Kind;
  switch (kind) {
    case kAdd:
      return "(ulong)a + b";
    case kSubtract:
      return "(ulong)a - b";
    case kMultiply:
      return "(ulong)a * b";
    case kDivide:
      return "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b";
    case kSquaredDifference:
      return "((ulong)a - b) * ((ulong)a - b)";
    case kPrelu:
      return "a >= 0 ? a : (ulong)a * b";
    case kMaximum:
      return "max(a, b)";
    case kMinimum:
      return "min(a, b)";
    case kFloorDivide:
      return "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b - ((long)a % b != 0 && (a < 0) != (b "
             "< 0))";
    case kFloorModulo:
      return "b == 0 || b == -1 ? 0 : (long)a % b + ((long)a % b != 0 && (a < 0) != (b < 0) ? b : "
             "0)";
    case kPower:
      return kIntegerPower;
    case kEqual:
      return "a == b";
    case kNotEqual:
      return "a != b";
    case kLess:
      return "a < b";
    case kLessEqual:
      return "a <= b";
  }
  return {};
}

std::string scaled_statements(const tg_binary& rule) {
  const auto three = [](const int32_t* values) {
    return fmt::format("{{{}, {}, {}}}", values[0], values[1], values[2]);
  };
  return fmt::format("const tg_binary rule = {{{}, {}, {}, {}, {}, {}, {}L, {}}};", rule.kind,
                     rule.headroom_bits, rule.rounding, three(rule.zero_points),
                     three(rule.fractions), three(rule.exponents), rule.low, rule.high);
}

}  // namespace

Result<Work> generate(const Binary& op, const Site& site) {
  const DType type = site.input().type;
  const Shape& shape = site.output().shape;
  if (op.scaling && op.scaling->rounding == Rounding::kFloat32) {
    for (const Multiplier scale : op.scaling->multipliers)
      TG_TRY(site.needs_scale(std::bit_cast<float>(scale.fraction)));
  }
  if (op.scaling && op.scaling->rounding == Rounding::kFused) TG_TRY(site.needs_rounding());
  const bool has_vectors = type == DType::kFloat32 && is_basic_arithmetic(op.kind);
  const int most_lanes = op.divides() ? site.dividing_lanes() : site.limits.lanes;
  const int lanes = has_vectors ? lanes_in(site.output().channels(), most_lanes) : 1;
  const auto operand = [&](size_t i, std::string_view name) {
    const std::string at =
        site.input(i).shape == shape
            ? "id * $LANES"
            : offset_at("id * $LANES", shape, broadcast_strides(site.input(i).shape, shape.size()));
    return site.input(i).channels() == 1 ? fmt::format("{}[{}]", name, at)
                                         : fmt::format("$LOAD({} + {})", name, at);
  };
  Fields fields = {{"IN", type_name(type, lanes)},
                   {"A", operand(0, "first")},
                   {"B", operand(1, "second")},
                   {"KEEPS_NAN", op.only_compares ? "($INTS)0" : "isnan(a)"},
                   {"CHECK", ""}};
  std::vector<Argument> arguments = {site.reads("first", 0), site.reads("second", 1),
                                     site.writes()};
  if (may_divide_by_zero(site.graph, site.node)) {
    fields.back().text = "if (b == 0) atomic_max(fault, node + 1);";
    std::ranges::copy(site.fault_arguments(), std::back_inserter(arguments));
  }
  if (op.scaling) {
    fields.emplace_back("STATEMENTS", scaled_statements(scaled_binary(site.graph, site.node)));
    fields.emplace_back("RESULT", "tg_binary_apply(&rule, rule.kind, a, b)");
  } else {
    const auto result = type == DType::kFloat32 ? float_result : integer_result;
    fields.emplace_back("STATEMENTS", fmt::format("$IN value = {};", result(op.kind)));
    fields.emplace_back("RESULT", clamped("value", op.clamp, type, lanes));
  }
  return Work{{std::move(arguments), filled(kBinary, fields + vector_fields(lanes)),
               site.output().elements() / lanes}};
}

}  // namespace tegula::opencl
