#include <cmath>

#include "backends/opencl/ops/ops.h"
#include "backends/plain/arithmetic.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

// Each item reduces one run of one output's values. Where there are several runs, a second launch
// reduces their results in order, so floats get the same bits as on every other backend.
constexpr const char* kReduce = R"(
  const int run = QUOTIENT(id, outputs), end = min((run + 1) * run_length, count);
  in += first_at(id - run * outputs);
  $TOTAL total = start, excess = 0;
  for (int i = run * run_length; i < end; ++i) {
    const $TOTAL value = in[next_at(i)];
    $STEP;
  }
  out[id] = $EPILOGUE;
)";

// As `tg_float_sum` joins its runs. The last is not a whole one.
constexpr const char* kCarryRuns =
    "if (i + 1 < end) tg_carry_run(&total, &excess, value); else total += value - excess";

constexpr const char* kScaledTotal =
    "tg_clamp(tg_wrapping_add(tg_scale_total($RULE, total + offset, fraction, exponent), zero), "
    "low, high)";

const char* reducing_step(const Reduce& op, bool is_float) {
  const bool is_product = op.kind == Reduce::Kind::kProduct;
  if (op.chooses_a_value()) {
    return is_float && !op.skips_nan ? "if (value $ORDER total || isnan(value)) total = value"
                                     : "if (value $ORDER total) total = value";
  }
  if (is_float) return is_product ? "total *= value" : "total += value";
  return is_product ? "total = (ulong)total * value" : "total = (ulong)total + value";
}

int64_t run_length_of(const Reduce& op, const Site& site, int64_t count) {
  const DType type = site.input().type;
  if (plain::adds_floats(op, type)) return count > TG_SHORT_SUM ? TG_SUM_RUN : count;
  const int64_t enough_items = site.limits.units * (site.limits.is_processor() ? 16 : 512);
  const bool must_be_in_order = type == DType::kFloat32 && op.kind == Reduce::Kind::kProduct;
  if (must_be_in_order || count < 256 || site.output().elements() >= enough_items) return count;
  return static_cast<int64_t>(std::sqrt(count));
}

}  // namespace

Result<Work> generate(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  const Tensor& output = site.output();
  const bool is_float = input.type == DType::kFloat32;
  const DType total = is_float ? DType::kFloat32 : DType::kInt64;
  const int64_t outputs = output.elements();
  const int64_t count = input.elements() / outputs;
  const int64_t run_length = run_length_of(op, site, count);
  const int64_t runs = run_length == count ? 1 : count / run_length + 1;
  Shape reduced(input.shape.size(), 1);
  for (const int64_t axis : op.axes) reduced[axis] = input.shape[axis];

  Work work(1, Kernel(kReduce, outputs * runs));
  site.add_input(work[0], "in");
  work[0]
      .walk("first_at", {output.shape, strides_of(input.shape)})
      .walk("next_at", {reduced, strides_of(input.shape)})
      .ints({{"count", count}, {"run_length", run_length}});
  if (runs > 1) {
    const Scratch parts{outputs * runs * size_of(total)};
    work[0].writes("out", total, parts).with({{"EPILOGUE", "total"}});
    work.emplace_back(kReduce, outputs)
        .reads("in", total, parts)
        .walk("first_at", {{outputs}, {1}})
        .walk("next_at", {{runs}, {outputs}})
        .ints({{"count", runs}, {"run_length", runs}});
    if (plain::adds_floats(op, input.type)) work[1].with({{"STEP", kCarryRuns}});
  }
  for (Kernel& kernel : work) {
    kernel.divisors({{"outputs", outputs}})
        .with({{"TOTAL", total},
               {"STEP", reducing_step(op, is_float)},
               {"ORDER", op.kind == Reduce::Kind::kMax ? ">" : "<"}});
    if (is_float) {
      kernel.real("start", plain::identity_of<float>(op.kind));
    } else {
      kernel.longs({{"start", plain::identity_of<int64_t>(op.kind)}});
    }
  }

  Kernel& last = work.back();
  last.writes("out", output.type, site.node.outputs[0]);
  if (op.kind == Reduce::Kind::kScaledSum) {
    TG_TRY(site.needs(op.rounding));
    const IntegerRange range = range_of(output.type);
    last.longs({{"offset", -count * input.zero_point}})
        .ints({{"fraction", op.multiplier.fraction},
               {"exponent", op.multiplier.exponent},
               {"zero", output.zero_point},
               {"low", range.low},
               {"high", range.high}})
        .with({{"RULE", static_cast<int>(op.rounding)}, {"EPILOGUE", kScaledTotal}});
  } else {
    last.ints({{"whole_count", count}})
        .with({{"EPILOGUE", op.kind != Reduce::Kind::kMean ? "total"
                            : is_float                     ? "TG_DIVIDE(total, (float)whole_count)"
                                                           : "total / whole_count"}});
  }
  return work;
}

}  // namespace tegula::opencl
