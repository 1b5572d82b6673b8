// The kernels of a product. A work group has a band of pixels by a panel of channels, and each of
// its items a tile of $ROWS by $COLUMNS, in $VECTORS vectors of $WIDE channels.
#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/ops/products.h"

namespace tegula::opencl {
namespace {

constexpr const char* kPlace = R"(
  const int member = id % $GROUP, across = member % $ACROSS, down = member / $ACROSS % $DOWN;
  const int band = QUOTIENT(id / $GROUP, panels), panel = id / $GROUP - band * panels;
  const int batch = QUOTIENT(band, bands), group = QUOTIENT(panel, panels_per_group);
  const int first_pixel = (band - batch * bands) * $BAND;
  const int first_channel = (panel - group * panels_per_group) * $PANEL + across * $WIDE;
  const int first_input = batch * pixels * pitch + group * depth;
  const int first_weight = (batch * panels + panel) * words * $PANEL;
  $SUMS sums[$ROWS][$ALL_VECTORS];
  int$WIDE totals[$ROWS][$ALL_VECTORS];
  int steps_in_run = 0;
  #pragma unroll
  for (int i = 0; i < $ROWS * $ALL_VECTORS; ++i) sums[i / $ALL_VECTORS][i % $ALL_VECTORS] = 0, totals[i / $ALL_VECTORS][i % $ALL_VECTORS] = 0;
)";

// Where the window of `pixel` starts, in chunks of $CHUNK words. An offset outside the input may
// wrap.
constexpr const char* kOrigin = R"(
#if $IS_POINTWISE
    starts[n] = first_input + pixel * pitch;
#else
    const int line = QUOTIENT(pixel, out_width), image = QUOTIENT(line, out_height);
    tops[n] = (line - image * out_height) * stride_y - pad_top;
    lefts[n] = (pixel - line * out_width) * stride_x - pad_left;
    starts[n] = first_input + (((uint)image * height + tops[n]) * width + lefts[n]) * pitch;
#endif
)";

// With a weight zero point, one more vector of weights that are all 1 adds up each row of `x`.
constexpr const char* kAccumulate = R"({
    #pragma OPENCL FP_CONTRACT ON
    #pragma unroll
    for (int s = 0; s < $WORDS_PER_STEP; ++s) {
      #pragma unroll
      for (int v = 0; v < $ALL_VECTORS; ++v) {
        const uint$WIDE w = v == $VECTORS ? (uint$WIDE)0x01010101 : $WEIGHTS;
        #pragma unroll
        for (int p = 0; p < $ROWS; ++p) $MULTIPLY(sums[p][v], x[p][s], w, float$WIDE);
      }
    }
#if $HAS_RUNS
    if (++steps_in_run == 256 / $WORDS_PER_STEP) {
      steps_in_run = 0;
      $END_RUN
    }
#endif
  })";

constexpr const char* kEndRun = R"(
  #pragma unroll
  for (int i = 0; i < $ROWS * $ALL_VECTORS; ++i) {
    const int p = i / $ALL_VECTORS, v = i % $ALL_VECTORS;
    totals[p][v] += convert_int$WIDE($TOTALS(sums[p][v])), sums[p][v] = 0;
  }
)";

constexpr const char* kOutput = R"(
#if !$IS_FLOAT
  $END_RUN
#endif
  $SUM tile[$ROWS][$COLUMNS];
  #pragma unroll
  for (int i = 0; i < $ROWS * $VECTORS; ++i) {
    const int p = i / $VECTORS, v = i % $VECTORS;
#if $IS_FLOAT
    PUT$WIDE(sums[p][v], tile[p] + v * $WIDE);
#else
    PUT$WIDE(totals[p][v] - ($ALL_VECTORS - $VECTORS) * weight_zero * totals[p][$ALL_VECTORS - 1].s0, tile[p] + v * $WIDE);
#endif
  }
#if $SLICES > 1
  local $SUM parts[$ROWS * $COLUMNS][$GROUP];
  #pragma unroll
  for (int i = 0; i < $ROWS * $COLUMNS; ++i) parts[i][member] = tile[i / $COLUMNS][i % $COLUMNS];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (member >= $ACROSS * $DOWN) return;
  for (int other = member + $ACROSS * $DOWN; other < $GROUP; other += $ACROSS * $DOWN) {
    #pragma unroll
    for (int i = 0; i < $ROWS * $COLUMNS; ++i) tile[i / $COLUMNS][i % $COLUMNS] += parts[i][other];
  }
#endif
  $UNROLL
  for (int c = 0; c < $COLUMNS; c += $LANES) {
    const int channel_in_group = first_channel + c / $WIDE * $ACROSS * $WIDE + c % $WIDE;
    if (channel_in_group >= group_channels) break;
    const int channel = group * group_channels + channel_in_group;
    const $SUM$N bias = AT(const $SUM$N, biases + batch * channels + channel);
    $UNROLL
    for (int p = 0; p < $ROWS; ++p) {
      const int pixel = first_pixel + $ROW_IN_BAND;
      if (pixel >= pixels) break;
      const int at = (batch * pixels + pixel) * channels + channel;
      const $SUM$N value0 = GET$LANES(tile[p] + c) + bias;
      $FINISH
    }
  }
)";

// Each item reads its own inputs and weights, and leaves their reuse to the caches.
constexpr const char* kDirect = R"(
  $PLACE
#if $SLICES == 1
  if (first_pixel + down * $ROWS >= pixels || first_channel >= group_channels) return;
#endif
  uint starts[$ROWS];
  int tops[$ROWS], lefts[$ROWS];
  #pragma unroll
  for (int n = 0; n < $ROWS; ++n) {
    const int pixel = min(first_pixel + down * $ROWS + n, pixels - 1);
    $ORIGIN
  }
  for (int tap = 0; tap < ($IS_POINTWISE ? 1 : taps); ++tap) {
    const int ky = QUOTIENT(tap, window_width);
    const int dy = ky * dilation_y, dx = (tap - ky * window_width) * dilation_x;
    $ROW rows[$ROWS];
    #pragma unroll
    for (int n = 0; n < $ROWS; ++n) {
      const int offset = starts[n] + ($IS_POINTWISE ? 0 : ((uint)dy * width + dx) * pitch);
      rows[n] = $IS_INSIDE ? $ROW_AT_OFFSET : $PADDING_ROW;
    }
    for (int k = member / ($ACROSS * $DOWN); k < depth; k += $SLICES) {
      const int weight = first_weight + across * $WIDE + (tap * depth + k) * $CHUNK * $PANEL;
      uint x[$ROWS][$CHUNK];
      #pragma unroll
      for (int p = 0; p < $ROWS; ++p) PUT$CHUNK($CHUNK_OF_ROW, x[p]);
      $ACCUMULATE
    }
  }
  $OUTPUT
)";

// The group copies eight words of depth at a time to local memory, and fetches the next eight
// while it multiplies those. Four more vectors in a row of `inputs` spread its two halves over
// banks.
constexpr const char* kStaged = R"(
  local uint4 inputs[2][2][$BAND + 4], factors[2][2 * $PANEL];
  $PLACE
  uint starts[$INPUT_LOADS];
  int tops[$INPUT_LOADS], lefts[$INPUT_LOADS];
  #pragma unroll
  for (int n = 0; n < $INPUT_LOADS; ++n) {
    const int pixel = min(first_pixel + (member + n * $GROUP) / 2, pixels - 1);
    $ORIGIN
  }
  uint next_inputs[$INPUT_LOADS][4];
  uint4 next_factors[$WEIGHT_LOADS];
  int next = 0;
  $FETCH
  for (int side = 0; next < words; side ^= 1) {
    #pragma unroll
    for (int n = 0; n < $INPUT_LOADS; ++n) {
      const int i = member + n * $GROUP;
      if (i < 2 * $BAND) inputs[side][i % 2][i / 2] = GET4(next_inputs[n]);
    }
    #pragma unroll
    for (int n = 0; n < $WEIGHT_LOADS; ++n) {
      if (member + n * $GROUP < 2 * $PANEL) factors[side][member + n * $GROUP] = next_factors[n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    next += 8;
    if (next < words) $FETCH
    $UNROLL
    for (int part = 0; part < 2; ++part) {
      uint x[$ROWS][4];
      #pragma unroll
      for (int p = 0; p < $ROWS; ++p) PUT4(inputs[side][part][$ROW_IN_BAND], x[p]);
      $ACCUMULATE
    }
  }
  $OUTPUT
)";

constexpr const char* kFetch = R"({
    #pragma unroll
    for (int s = 0; s < 4; s += $CHUNK) {
      const int k = (next + member % 2 * 4 + s) / $CHUNK;
      const int tap = $IS_POINTWISE ? 0 : QUOTIENT(k, depth), ky = QUOTIENT(tap, window_width);
      const int dy = ky * dilation_y, dx = (tap - ky * window_width) * dilation_x;
      const uint offset = ((uint)dy * width + dx) * pitch + k - tap * depth;
      #pragma unroll
      for (int n = 0; n < $INPUT_LOADS; ++n) {
        $WORDS chunk = padding_word;
        if (k < taps * depth && $IS_INSIDE) chunk = ((global const $WORDS*)in)[starts[n] + offset];
        PUT$CHUNK(chunk, next_inputs[n] + s);
      }
    }
    #pragma unroll
    for (int n = 0; n < $WEIGHT_LOADS; ++n) {
      const int i = min(member + n * $GROUP, 2 * $PANEL - 1);
      next_factors[n] = AT(const uint4, weights + first_weight + next * $PANEL + 4 * i);
    }
  })";

// Fills each group's channels up to whole words.
constexpr const char* kWiden = R"(
  const int row = QUOTIENT(id, words), k = (id - row * words) * 4;
  in += row * depth;
  AT(char4, out + 4 * id) = (char4)(in[k], in[min(k + 1, depth - 1)], in[min(k + 2, depth - 1)], in[min(k + 3, depth - 1)]);
)";

// A float adds up this many words of int8 products exactly.
constexpr int64_t kWordsInExactRun = 256;

void add_staged_access(Kernel& kernel, const Tiling& tiling) {
  kernel.with({{"FETCH", kFetch},
               {"INPUT_LOADS", divide_up(2 * int64_t{tiling.band()}, tiling.group_items())},
               {"WEIGHT_LOADS", divide_up(2 * int64_t{tiling.panel()}, tiling.group_items())},
               {"WORDS_PER_STEP", 4},
               {"ROW_IN_BAND", "down + p * $DOWN"},
               {"WEIGHTS", "factors[side][(part * 4 + s) * ($PANEL / 4) + v * $ACROSS + across]"}});
}

void add_direct_access(Kernel& kernel, bool has_input_image, bool has_weight_image,
                       bool is_pointwise) {
  kernel.with({{"WORDS_PER_STEP", "$CHUNK"},
               {"ROW_IN_BAND", "down * $ROWS + p"},
               {"WEIGHT_AT", "(weight + s * $PANEL + v * $ACROSS * $WIDE)"},
               {"WEIGHTS", has_weight_image ? "read_imageui(weights, $WEIGHT_AT / 4)"
                                            : "AT(const uint$WIDE, weights + $WEIGHT_AT)"}});
  if (has_input_image) {
    kernel.with(
        {{"ROW", "int"},
         {"ROW_AT_OFFSET", "offset"},
         {"PADDING_ROW", "-1"},
         {"CHUNK_OF_ROW", "(rows[p] < 0 ? (uint4)padding_word : read_imageui(in, rows[p] + k))"}});
    return;
  }
  kernel.with({{"ROW", "global const $WORDS*"},
               {"ROW_AT_OFFSET", "($ROW)in + offset"},
               {"PADDING_ROW", is_pointwise ? "0" : "($ROW)padding"},
               {"CHUNK_OF_ROW", "rows[p][k]"}});
}

}  // namespace

void Tiles::choose(const Site& site) {
  choice = site.choose({Family::kProduct,
                        is_float,
                        pixels(),
                        output[3] / groups,
                        window.taps() * depth(),
                        groups * batches,
                        {window.y.stride, window.x.stride, window.y.dilation, window.x.dilation,
                         weight_zero_point != 0}});
}

Status Tiles::add_to(Work& work, const Site& site, const Scaling& scaling, Argument::Value weights,
                     Argument::Value biases) const {
  const Tiling& tiling = choice.tiling;
  Argument::Value source = site.node.inputs[0];
  if (!is_float && depth() % 4 != 0) {
    const int64_t all_words = element_count(input, 0, 3) * groups * words_per_tap();
    source = Scratch{4 * all_words, 2};
    Kernel& widen = work.emplace_back(kWiden, all_words);
    site.add_input(widen, "in");
    widen.writes("out", DType::kInt8, source)
        .divisors({{"words", words_per_tap()}})
        .ints({{"depth", depth()}});
  }

  const bool is_staged = tiling.memory == Tiling::Memory::kLocal;
  const bool has_images = tiling.memory == Tiling::Memory::kImages;
  // On a processor an item has long vectors of channels, and takes inputs one word at a time.
  const bool has_long_vectors = tiling.across == 1 && tiling.columns > 4;
  const auto multiplication = is_float ? std::nullopt : std::optional(choice.multiplication);
  const int wide =
      has_long_vectors && takes_long_vectors(multiplication) ? std::min(tiling.columns, 16) : 4;
  const int chunk = words_per_tap() % 4 == 0 && !has_long_vectors ? 4 : 1;
  const int64_t bands = divide_up(pixels(), tiling.band());
  const int64_t panels = groups * panels_per_group();
  const uint8_t padding_byte = is_float ? 0 : static_cast<uint8_t>(site.input().zero_point);
  const DType sums = is_float ? DType::kFloat32 : DType::kInt32;

  Kernel& kernel = work.emplace_back(is_staged ? kStaged : kDirect,
                                     batches * bands * panels * tiling.group_items());
  kernel.group_items = tiling.group_items();
  kernel.cooperates = is_staged || tiling.slices > 1;
  kernel.operations = element_count(output) * window.taps() * depth();
  kernel.reads("in", DType::kUInt32, source, has_images && chunk == 4 ? 16 : 0)
      .reads("weights", DType::kUInt32, std::move(weights), has_images ? 16 : 0)
      .reads("biases", sums, std::move(biases))
      .divisors({{"bands", bands},
                 {"panels", panels},
                 {"panels_per_group", panels_per_group()},
                 {"depth", words_per_tap() / chunk}})
      .ints({{"pixels", pixels()},
             {"channels", output[3]},
             {"group_channels", output[3] / groups},
             {"pitch", groups * words_per_tap() / chunk},
             {"taps", window.taps()},
             {"words", words()},
             {"weight_zero", weight_zero_point},
             {"padding_word", int64_t{0x01010101} * padding_byte}})
      .with({{"ROWS", tiling.rows},
             {"COLUMNS", tiling.columns},
             {"ACROSS", tiling.across},
             {"DOWN", tiling.down},
             {"SLICES", tiling.slices},
             {"GROUP", tiling.group_items()},
             {"BAND", tiling.band()},
             {"PANEL", tiling.panel()},
             {"WIDE", wide},
             {"VECTORS", tiling.columns / wide},
             {"ALL_VECTORS", tiling.columns / wide + (weight_zero_point != 0 ? 1 : 0)},
             {"CHUNK", chunk},
             {"WORDS", chunk == 4 ? "uint4" : "uint"},
             {"IS_FLOAT", is_float},
             {"IS_POINTWISE", window.is_pointwise()},
             {"HAS_RUNS", !is_float && choice.multiplication == Multiplication::kFloats &&
                              words() > kWordsInExactRun},
             {"IS_INSIDE", window.is_pointwise()
                               ? "1"
                               : "(uint)(tops[n] + dy) < height && (uint)(lefts[n] + dx) < width"},
             {"PLACE", kPlace},
             {"ORIGIN", kOrigin},
             {"ACCUMULATE", kAccumulate},
             {"END_RUN", kEndRun},
             {"OUTPUT", kOutput}});
  add_window(kernel, window, input, output);
  add_multiplication(kernel, multiplication);
  if (is_staged) {
    add_staged_access(kernel, tiling);
  } else {
    add_direct_access(kernel, has_images && chunk == 4, has_images, window.is_pointwise());
    const int64_t bytes = 4 * words_per_tap();
    if (!window.is_pointwise())
      kernel.reads("padding", DType::kUInt32,
                   Packed{bytes, [=] { return Bytes(std::vector(bytes, padding_byte)); }});
  }
  TG_TRY(add_epilogue(kernel, site, scaling, sums, output[3] / groups,
                      has_long_vectors ? std::max(8, is_float ? 0 : wide) : 4));
  return {};
}

}  // namespace tegula::opencl
