#include <algorithm>

#include "backends/opencl/ops/products.h"
#include "embedded/float_rules.h"

namespace tegula::opencl {
namespace {

constexpr std::string_view kWideProduct = R"(
  const int row = id / $N, column = id / ($N * $M) * $N + id % $N;
  long sum = 0;
  for (int k = 0; k < $K; ++k) sum += (long)(a[row * $K + k] - $A_ZERO) * (b[column * $K + k] - $B_ZERO);
  out[id] = $EPILOGUE;
)";

// For float sums so long that the tiled kernel would lose accuracy.
constexpr std::string_view kLongProduct = R"(
  const int row = id / $N, column = id / ($N * $M) * $N + id % $N;
  tg_float_sum sum = tg_begin_sum($K);
  for (int k = 0; k < $K; ++k) tg_add_to_sum(&sum, a[row * $K + k] * b[column * $K + k]);
  out[id] = tg_end_sum(sum);
)";

// Packs the right-hand matrix in the layout of a convolution's weights.
constexpr std::string_view kPack = R"(
  const int batch = id / ($BLOCKS * $K), first = id / $K % $BLOCKS * $LANES;
  for (int lane = 0; lane < $LANES; ++lane) {
    packed[id * $LANES + lane] = b[(batch * $N + min(first + lane, $N - 1)) * $K + id % $K] - $B_ZERO;
  }
)";

}  // namespace

Result<Work> generate(const MatMul& op, const Site& site) {
  const Tensor& a = site.input(0);
  const Tensor& b = site.input(1);
  const Shape& shape = site.output().shape;
  const Epilogue epilogue{site.output(), {}, op.rounding};
  const bool is_float = a.type == DType::kFloat32;
  const Fields sizes = {{"M", shape[1]},
                        {"N", shape[2]},
                        {"K", a.channels()},
                        {"A_ZERO", a.zero_point},
                        {"B_ZERO", is_float ? 0 : b.zero_point}};
  if (is_float && a.channels() > TG_SHORT_SUM) {
    return Work{{{site.reads("a", 0), site.reads("b", 1), site.writes()},
                 filled(kLongProduct, sizes),
                 site.output().elements()}};
  }
  if (!is_float) TG_TRY(site.needs(op.rounding));
  if (!is_float && (a.type != DType::kInt8 || !epilogue.suits_vectors(a.channels(), 0))) {
    const Field result{"EPILOGUE", epilogue.of_sum(std::to_string(op.multiplier.fraction),
                                                   std::to_string(op.multiplier.exponent))};
    return Work{{{site.reads("a", 0), site.reads("b", 1), site.writes()},
                 filled(kWideProduct, sizes + Fields{result}),
                 site.output().elements()}};
  }

  const int lanes = site.limits.lanes;
  const Tiles tiles{{},
                    {shape[0], shape[1], 1, a.channels()},
                    {shape[0], shape[1], 1, shape[2]},
                    1,
                    true,
                    a.type,
                    0,
                    lanes,
                    is_float ? 0 : a.zero_point};
  const int64_t blocks = tiles.blocks_per_group();
  const int64_t vectors = shape[0] * blocks * a.channels();
  const Scratch packed{vectors * lanes * 4};
  const auto make_terms = [=, multiplier = op.multiplier] {
    std::vector<int32_t> terms;
    for (int64_t block = 0; block < blocks; ++block) {
      terms.insert(terms.end(), lanes, 0);
      if (is_float) continue;
      for (const int32_t word : {multiplier.fraction, multiplier.exponent})
        terms.insert(terms.end(), lanes, word);
    }
    return Bytes(std::move(terms));
  };
  const Packed all_terms{blocks * lanes * (is_float ? 1 : 3) * 4, make_terms};
  return Work{{{site.reads("b", 1), {"global float* restrict packed", packed}},
               filled(kPack, sizes + Fields{{"BLOCKS", blocks}, {"LANES", lanes}}),
               vectors},
              tiles.kernel(epilogue, {site.reads("in"),
                                      {"global const float* restrict weights", packed},
                                      constant("all_terms", is_float ? "float" : "int", all_terms),
                                      site.reads("padding"),
                                      site.writes()})};
}

}  // namespace tegula::opencl
