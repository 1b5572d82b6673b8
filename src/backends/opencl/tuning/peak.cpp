#include "backends/opencl/tuning/peak.h"

#include <algorithm>

#include "backends/opencl/choices/multiplication.h"
#include "backends/opencl/loaded_program.h"

namespace tegula::opencl {
namespace {

// The sums are independent, so none waits for another. Each round reads new inputs from the cache,
// which keeps the compiler from taking the products out of the loop.
constexpr const char* kPeak = R"(
  $SUMS sums[$VECTORS];
  uint$WIDE w[$VECTORS];
  #pragma unroll
  for (int v = 0; v < $VECTORS; ++v) sums[v] = 0, w[v] = AT(const uint$WIDE, words + (id + v) % 16 * $WIDE);
  for (int round = 0; round < rounds; ++round) {
    #pragma OPENCL FP_CONTRACT ON
    uint x[4];
    PUT4(AT(const uint4, words + round % 64 * 4), x);
    #pragma unroll
    for (int i = 0; i < 4 * $VECTORS; ++i) $MULTIPLY(sums[i % $VECTORS], x[i / $VECTORS], w[i % $VECTORS], float$WIDE);
  }
  #pragma unroll
  for (int v = 1; v < $VECTORS; ++v) sums[0] += sums[v];
  AT($SUMS, out + id * sizeof sums[0]) = sums[0];
)";

constexpr double kEnoughMilliseconds = 10;
constexpr int kRepeats = 10;

}  // namespace

Result<double> measure_peak(const OpenDevice& device,
                            std::optional<Multiplication> multiplication) {
  const Limits& limits = device.info->limits;
  const int wide = takes_long_vectors(multiplication) && limits.is_processor() ? 16 : 4;
  const int vectors = !limits.is_processor() ? 8 : multiplication ? 6 : 5;
  const int64_t items = limits.units * (limits.is_processor() ? 1024 : 8192);
  // No factor is 0 or subnormal, which a device might take faster or slower.
  std::vector<float> words(256);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = (i % 2 == 0 ? 1.0F : -1.0F) / static_cast<float>(3 + 7 * i);
  for (int64_t rounds = 16;; rounds *= 4) {
    Kernel kernel(kPeak, items);
    kernel.table("words", DType::kUInt32, Bytes(words))
        .writes("out", DType::kUInt8, Scratch{items * 64})
        .ints({{"rounds", rounds}})
        .with({{"WIDE", wide}, {"VECTORS", vectors}});
    add_multiplication(kernel, multiplication);
    const Program program = program_of(kernel);
    TG_ASSIGN(const auto loaded, LoadedProgram::load(device, program));
    TG_ASSIGN(const auto lane, loaded->make_lane());
    std::array<double, kRepeats> times{};
    for (double& time : times) TG_TRY(lane->launch(0, &time));
    TG_TRY(lane->wait());
    const double best = std::ranges::min(times);
    if (best < kEnoughMilliseconds && rounds < 4096) continue;
    const int64_t products = items * rounds * 4 * vectors * wide * (multiplication ? 4 : 1);
    return static_cast<double>(products) / best * 1e3;
  }
}

}  // namespace tegula::opencl
