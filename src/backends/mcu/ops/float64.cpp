#include "embedded/kernels/float64.h"

#include "backends/mcu/lowering.h"

namespace tegula::mcu {
namespace {

std::optional<int32_t> float64_kind_of(Unary::Kind kind) {
  using enum Unary::Kind;
  for (const auto& [own, number] : {std::pair{kAbs, TG_FLOAT64_ABS},
                                    {kFloor, TG_FLOAT64_FLOOR},
                                    {kCeil, TG_FLOAT64_CEIL},
                                    {kRound, TG_FLOAT64_ROUND},
                                    {kSign, TG_FLOAT64_SIGN}}) {
    if (kind == own) return number;
  }
  return std::nullopt;
}

}  // namespace

bool has_kernel(const Float64& op) {
  using enum Binary::Kind;
  if (op.kind == Float64::Kind::kUnary) return float64_kind_of(op.unary).has_value();
  return op.kind != Float64::Kind::kBinary ||
         !is_one_of(op.binary, {kSquaredDifference, kFloorDivide, kFloorModulo, kPower});
}

Lowered lower(const Float64& op, const Site& site) {
  constexpr std::string_view kHeader = "float64.h";
  const int32_t count = narrow(site.output().elements());
  const auto of_one = [&](Kernel kernel, int32_t kind) {
    return site.elementwise({kernel, {parameters(tg_float64{count, kind}), site.in(), site.out()}});
  };
  switch (op.kind) {
    case Float64::Kind::kWiden:
      return of_one(TG_KERNEL_IN(kHeader, tg_float64_widen), type_of(site.input()));
    case Float64::Kind::kNarrow:
      return of_one(TG_KERNEL_IN(kHeader, tg_float64_narrow), type_of(site.output()));
    case Float64::Kind::kUnary:
      return of_one(TG_KERNEL_IN(kHeader, tg_float64_unary), float64_kind_of(op.unary).value_or(0));
    case Float64::Kind::kBinary:
      break;
  }
  const auto step = [&](size_t i) { return site.input(i).elements() > 1 ? 1 : 0; };
  const tg_float64 shape{count, static_cast<int32_t>(op.binary), {step(0), step(1)}};
  return site.elementwise({TG_KERNEL_IN(kHeader, tg_float64_binary),
                           {parameters(shape), site.in(0), site.in(1), site.out()}});
}

}  // namespace tegula::mcu
