#include "backends/kernel_constants.h"
#include "backends/opencl/ops/ops.h"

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

// Both lists are in the order of the kinds. Integers wrap.
constexpr std::string_view kFloatResults[] = {
    "a + b",
    "a - b",
    "a * b",
    "TG_DIVIDE(a, b)",
    "(a - b) * (a - b)",
    "(a < 0.0f ? a * b : a)",
    "(a > b || $KEEPS_NAN ? a : b)",
    "(a < b || $KEEPS_NAN ? a : b)",
    "tg_floor_quotient(a, b)",
    "fmod(a, b); if (value != 0 && (value < 0) != (b < 0)) value += b",
    "pow(a, b)",
    "a == b",
    "a != b",
    "a < b",
    "a <= b"};

constexpr std::string_view kIntegerResults[] = {
    "(ulong)a + b",
    "(ulong)a - b",
    "(ulong)a * b",
    "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b",
    "((ulong)a - b) * ((ulong)a - b)",
    "a >= 0 ? a : (ulong)a * b",
    "max(a, b)",
    "min(a, b)",
    "b == 0 ? 0 : b == -1 ? -(ulong)a : (long)a / b - ((long)a % b != 0 && (a < 0) != (b < 0))",
    "b == 0 || b == -1 ? 0 : (long)a % b + ((long)a % b != 0 && (a < 0) != (b < 0) ? b : 0)",
    kIntegerPower,
    "a == b",
    "a != b",
    "a < b",
    "a <= b"};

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
  const bool has_vectors = type == DType::kFloat32 && op.kind <= Binary::Kind::kMinimum;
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
    const auto* results = type == DType::kFloat32 ? kFloatResults : kIntegerResults;
    fields.emplace_back("STATEMENTS",
                        fmt::format("$IN value = {};", results[static_cast<size_t>(op.kind)]));
    fields.emplace_back("RESULT", clamped("value", op.clamp, type, lanes));
  }
  return Work{{std::move(arguments), filled(kBinary, fields + vector_fields(lanes)),
               site.output().elements() / lanes}};
}

}  // namespace tegula::opencl
