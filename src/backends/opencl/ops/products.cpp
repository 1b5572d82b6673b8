#include "backends/opencl/ops/products.h"

#include <algorithm>

#include "base/elements.h"
#include "graph/quantization.h"

namespace tegula::opencl {
namespace {

// `tg_rescale` on vectors.
constexpr std::string_view kRoundTwice = R"(
    const $INTS exponent = $LOAD(terms + 2 * $LANES);
    const $INTS shifted = as_$INTS(as_$UINTS(sum) << as_$UINTS(max(exponent, ($INTS)0)));
    const $INTS high = convert_$INTS((convert_$LONGS(shifted) * convert_$LONGS($LOAD(terms + $LANES)) + (1L << 30)) >> 31);
    const $INTS right = max(-exponent, ($INTS)0);
    const $INTS mask = as_$INTS((($UINTS)1 << as_$UINTS(right)) - 1u);
    const $INTS is_past_half = (((mask >> 1) - (high >> 31)) - (high & mask)) >> 31;
    const $INTS steps = as_$INTS(as_$UINTS((high >> right) - is_past_half) + (uint)$ZERO);)";

constexpr std::string_view kRoundFloat = R"(
    const $FLOATS real = convert_$FLOATS(sum) * as_$FLOATS($LOAD(terms + $LANES));
    const $INTS steps = convert_$INTS(rint(fmin(fmax(real, ($FLOATS)-1024), ($FLOATS)1024))) + $ZERO;)";

// Neighbouring work items compute $RUN tiles of pixels with the same block of weights, so that it
// stays in cache.
constexpr std::string_view kTiles = R"(
  #pragma OPENCL FP_CONTRACT ON
  const int batch = id / ($RUNS * $BLOCKS * $RUN);
  const int tile = id / ($BLOCKS * $RUN) % $RUNS * $RUN + id % $RUN;
  const int block = id / $RUN % $BLOCKS;
  if (tile * $ROWS >= $PIXELS) return;
  in += batch * $PIXELS * $C + block / $PER_GROUP * $DEPTH;
  weights += (batch * $BLOCKS + block) * $KH * $KW * $DEPTH * $LANES;
  $FLOATS sums[$ROWS];
  $INTS totals[$ROWS];
  #pragma unroll
  for (int p = 0; p < $ROWS; ++p) sums[p] = 0, totals[p] = 0;

  for (int tap = 0; tap < $KH * $KW; ++tap) {
    global const $TYPE* rows[$ROWS];
    #pragma unroll
    for (int p = 0; p < $ROWS; ++p) {
      const int pixel = min(tile * $ROWS + p, $PIXELS - 1);
      const int y = pixel / $OW % $OH * $SY + tap / $KW * $DY - $TOP;
      const int x = pixel % $OW * $SX + tap % $KW * $DX - $LEFT;
      rows[p] = $IS_POINTWISE ? in + pixel * $C
          : (uint)y < $H && (uint)x < $W ? in + ((pixel / ($OW * $OH) * $H + y) * $W + x) * $C : padding;
    }
    for (int first = 0; first < $DEPTH; first += $EXACT_RUN) {
      const int end = min(first + $EXACT_RUN, $DEPTH);
      int k = first;
      for (; $IS_INTEGER && k + 4 <= end; k += 4, weights += 4 * $LANES) {
        float4 x[$ROWS];
        #pragma unroll
        for (int p = 0; p < $ROWS; ++p) x[p] = convert_float4(LOAD4(rows[p] + k)) - $INPUT_ZERO;
        $FOUR_STEPS
      }
      for (; k < end; ++k, weights += $LANES) {
        const $FLOATS w = convert_$FLOATS($LOAD(weights)) - $WEIGHT_ZERO;
        #pragma unroll
        for (int p = 0; p < $ROWS; ++p) sums[p] += ((float)rows[p][k] - $INPUT_ZERO) * w;
      }
      if ($IS_INTEGER && $KH * $KW * $DEPTH > $EXACT_RUN) {
        #pragma unroll
        for (int p = 0; p < $ROWS; ++p) totals[p] += convert_$INTS(sums[p]), sums[p] = 0;
      }
    }
  }

  const int channel = block % $PER_GROUP * $LANES;
  const int count = min($OC / $GROUPS - channel, $LANES);
  global const $TERM* terms = all_terms + block * $TERMS * $LANES;
  #pragma unroll
  for (int p = 0; p < $ROWS; ++p) {
    const int pixel = tile * $ROWS + p;
    if (pixel >= $PIXELS) return;
    $SUM
    $EPILOGUE
    global $OUT* to = out + (batch * $PIXELS + pixel) * $OC + block / $PER_GROUP * ($OC / $GROUPS) + channel;
    if (count == $LANES) {
      $STORE(result, to);
    } else {
      $OUT lanes[$LANES];
      $STORE(result, lanes);
      for (int lane = 0; lane < $OC / $GROUPS % $LANES; ++lane) to[lane] = lanes[lane];
    }
  }
)";

constexpr std::string_view kStep = R"({
          const $FLOATS w = convert_$FLOATS($LOAD(weights + $STEP * $LANES)) - $WEIGHT_ZERO;
          #pragma unroll
          for (int p = 0; p < $ROWS; ++p) sums[p] += x[p].s$STEP * w;
        })";

}  // namespace

bool Epilogue::suits_vectors(int64_t depth, int64_t largest_bias) const {
  return output.type == DType::kInt8 &&
         (rounding == Rounding::kTwice || rounding == Rounding::kFloat32) &&
         depth * 255 * 255 + largest_bias <= INT32_MAX;
}

std::string Epilogue::of_sum(std::string_view fraction, std::string_view exponent) const {
  const IntegerRange range = range_of(output.type, clamp);
  return fmt::format("tg_clamp(tg_wrapping_add(tg_scale_sum({}, sum, {}, {}), {}), {}L, {})",
                     static_cast<int>(rounding), fraction, exponent, output.zero_point, range.low,
                     range.high);
}

std::string Epilogue::of_vector(int lanes) const {
  if (output.type == DType::kFloat32)
    return "const $FLOATS result = " + clamped("sum", clamp, output.type, lanes) + ";";
  const IntegerRange range = range_of(output.type, clamp);
  return filled(rounding == Rounding::kTwice ? kRoundTwice : kRoundFloat,
                {{"ZERO", output.zero_point}}) +
         fmt::format("\n    const {0} result = convert_{0}(clamp(steps, ($INTS){1}, ($INTS){2}));",
                     type_name(output.type, lanes), range.low, range.high);
}

Argument terms_of(const Site& site, int64_t groups, int lanes, bool folds_zero_point) {
  const bool is_float = site.output().type == DType::kFloat32;
  const int64_t per_group = site.output().channels() / groups;
  const int64_t padded = round_up(per_group, lanes);
  const int64_t kinds = is_float ? 1 : 3;
  const auto make = [=, &graph = site.graph, &node = site.node] {
    const Tensor& bias = graph.input(node, 2);
    const std::vector<int64_t> folded =
        folds_zero_point ? folded_bias(graph, node) : std::vector<int64_t>();
    std::vector<int32_t> words(groups * padded * kinds);
    for (int64_t channel = 0; channel < bias.elements(); ++channel) {
      const int64_t place = channel / per_group * padded + channel % per_group;
      int32_t* own = &words[place / lanes * kinds * lanes + place % lanes];
      own[0] = folds_zero_point
                   ? static_cast<int32_t>(folded[channel])
                   : load_element<int32_t>(bias.data.data(), is_float ? DType::kInt32 : bias.type,
                                           channel);
      if (is_float) continue;
      const Multiplier multiplier = std::get<Convolution>(node.op).multipliers[channel];
      own[lanes] = multiplier.fraction;
      own[2 * lanes] = multiplier.exponent;
    }
    return Bytes(std::move(words));
  };
  return constant("all_terms", is_float ? "float" : "int", {groups * padded * kinds * 4, make});
}

Kernel Tiles::kernel(const Epilogue& epilogue, std::vector<Argument> arguments) const {
  constexpr int64_t kLongestRun = 16;
  const bool is_integer = type != DType::kFloat32;
  const int64_t batches = has_weights_per_image ? output[0] : 1;
  const int64_t pixels = element_count(output, 0, 3) / batches;
  const int64_t rows = std::min<int64_t>(lanes == 16 && !is_integer ? 6 : 4, pixels);
  const int64_t tiles = divide_up(pixels, rows);
  const int64_t runs = divide_up(tiles, kLongestRun);
  const int64_t run = divide_up(tiles, runs);
  const int64_t blocks = groups * blocks_per_group();
  std::string four_steps;
  for (int step = 0; step < 4; ++step) four_steps += filled(kStep, {{"STEP", step}});
  const Fields fields = {
      {"TYPE", type_name(type)},
      {"OUT", type_name(epilogue.output.type)},
      {"IS_INTEGER", is_integer ? "1" : "0"},
      {"IS_POINTWISE", window.is_pointwise() ? "1" : "0"},
      {"PIXELS", pixels},
      {"ROWS", rows},
      {"RUN", run},
      {"RUNS", runs},
      {"BLOCKS", blocks},
      {"GROUPS", groups},
      {"PER_GROUP", blocks_per_group()},
      {"DEPTH", depth()},
      {"EXACT_RUN", !is_integer              ? depth()
                    : has_weights_per_image  ? 256
                    : weight_zero_point == 0 ? 1024
                                             : 512},
      {"INPUT_ZERO", literal(static_cast<float>(input_zero_point))},
      {"WEIGHT_ZERO", literal(static_cast<float>(weight_zero_point))},
      {"FOUR_STEPS", four_steps},
      {"TERM", is_integer ? "int" : "float"},
      {"TERMS", is_integer ? 3 : 1},
      {"SUM", is_integer ? "const $INTS sum = totals[p] + convert_$INTS(sums[p]) + $LOAD(terms);"
                         : "const $FLOATS sum = sums[p] + $LOAD(terms);"},
      {"EPILOGUE", epilogue.of_vector(lanes)}};
  return {std::move(arguments),
          "{" +
              filled(kTiles, fields + vector_fields(lanes) + window_fields(window, input, output)) +
              "}\n",
          batches * runs * blocks * run};
}

}  // namespace tegula::opencl
