#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/ops/products.h"
#include "embedded/float_rules.h"

namespace tegula::opencl {
namespace {

// One output per work item: for int16, and for sums so long that tiles would overflow or lose
// accuracy.
constexpr const char* kLongProduct = R"(
  const int at = id, row = QUOTIENT(id, columns), channel = id - row * columns;
  left += row * depth, right += (QUOTIENT(row, rows) * columns + channel) * depth;
#if $IS_FLOAT
  tg_float_sum sum = tg_begin_sum(depth);
  for (int k = 0; k < depth; ++k) tg_add_to_sum(&sum, left[k] * right[k]);
  const float value0 = tg_end_sum(sum);
#else
  long value0 = 0;
  for (int k = 0; k < depth; ++k) value0 += (long)(left[k] - left_zero) * (right[k] - right_zero);
#endif
  $FINISH
)";

// Gives the right-hand matrix the layout of a convolution's weights, and makes its biases.
constexpr const char* kPack = R"(
  const int strip = QUOTIENT(id / $PANEL, words), word = id / $PANEL - strip * words;
  const int batch = QUOTIENT(strip, panels), column = (strip - batch * panels) * $PANEL + id % $PANEL;
  right += (batch * columns + min(column, columns - 1)) * depth;
  int sum = 0;
#if $IS_FLOAT
  packed[id] = word < depth ? as_uint(right[word]) : 0;
#else
  char bytes[4];
  for (int i = 0; i < 4; ++i) bytes[i] = 4 * word + i < depth ? right[4 * word + i] : right_zero;
  packed[id] = as_uint(GET4(bytes));
  for (int k = 0; word == 0 && k < depth; ++k) sum += right[k] - right_zero;
#endif
  if (word == 0 && column < columns) biases[batch * columns + column] = -left_zero * sum;
)";

}  // namespace

Result<Work> generate(const MatMul& op, const Site& site) {
  const Tensor& left = site.input(0);
  const Shape& shape = site.output().shape;
  const int64_t depth = left.channels();
  const bool is_float = left.type == DType::kFloat32;
  const int32_t right_zero = is_float ? 0 : site.input(1).zero_point;
  const Scaling scaling{op.rounding, {}, {&op.multiplier, 1}};
  if (!is_float) TG_TRY(site.needs(op.rounding));
  const auto with_sizes = [&](Kernel kernel, int32_t left_zero) {
    site.add_input(kernel, "right", 1);
    kernel.divisors({{"rows", shape[1]}, {"columns", shape[2]}})
        .ints({{"depth", depth}, {"left_zero", left_zero}, {"right_zero", right_zero}})
        .with({{"IS_FLOAT", is_float}});
    return Work{kernel};
  };
  if (is_float ? depth > TG_SHORT_SUM : left.type != DType::kInt8 || !fits_32_bits(1, depth, 0)) {
    Kernel kernel(kLongProduct, site.output().elements());
    kernel.operations = 8 * kernel.items * depth;
    site.add_input(kernel, "left");
    TG_TRY(add_epilogue(kernel, site, scaling, is_float ? DType::kFloat32 : DType::kInt64, 1, 1));
    return with_sizes(kernel, left.zero_point);
  }

  Tiles tiles{{},
              {shape[0], shape[1], 1, depth},
              {shape[0], shape[1], 1, shape[2]},
              1,
              shape[0],
              is_float,
              right_zero};
  tiles.choose(site);
  const Scratch packed{tiles.weight_bytes(), 0};
  const Scratch biases{4 * shape[0] * shape[2], 1};
  Kernel pack(kPack, packed.bytes / 4);
  pack.writes("packed", DType::kUInt32, packed)
      .writes("biases", DType::kInt32, biases)
      .divisors({{"words", tiles.words()}, {"panels", tiles.panels_per_group()}})
      .with({{"PANEL", tiles.choice.tiling.panel()}});
  Work work = with_sizes(pack, left.zero_point + input_gain(tiles.choice.multiplication));
  TG_TRY(tiles.add_to(work, site, scaling, packed, biases));
  return work;
}

}  // namespace tegula::opencl
