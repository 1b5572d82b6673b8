#include "ethos/support.h"

#include "compiler/compiler.h"
#include "support/graph_maker.h"

namespace tegula::testing {

Result<Package> compile_for_chip(Graph graph, const ethos::Chip& chip,
                                 std::optional<int64_t> arena_limit) {
  return compile({std::move(graph)}, {kEthos, kCpu}, ethos::as_npu_target({&chip, arena_limit}));
}

Graph random_integer_graph(uint32_t seed, int64_t most_elements) {
  return GraphMaker(seed, seed % 4 == 3 ? DType::kInt16 : DType::kInt8).random_graph(most_elements);
}

std::vector<ethos::Program> programs_of(const Package& package) {
  std::vector<ethos::Program> programs;
  for (const Partition& partition : package.groups[0].partitions) {
    const std::vector<Bytes>& blobs = partition.blobs;
    if (partition.backend == kEthos) programs.push_back({blobs[0], blobs[1], blobs[2], blobs[3]});
  }
  return programs;
}

int64_t scratch_bytes_of(const ethos::Program& program) {
  return load_unaligned<int64_t>(program.places.span().data());
}

ethos::RegionSizes region_sizes_of(const ethos::Program& program) {
  return {std::ssize(program.constants.span()), scratch_bytes_of(program)};
}

std::vector<int16_t> random_weights(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<int16_t> weights(1 + random() % (seed % 20 == 0 ? 100'000 : 2000));
  std::normal_distribution<double> value(0, std::pow(2.0, random() % 9));
  std::bernoulli_distribution is_zero(std::array{0.0, 0.0, 0.5, 0.9, 0.999, 1.0}[random() % 6]);
  const double step = std::array{1.0, 1.0, 17.0}[random() % 3];
  for (int16_t& weight : weights) {
    const double rounded = std::round(value(random) / step) * step;
    weight = static_cast<int16_t>(is_zero(random) ? 0 : std::clamp(rounded, -255.0, 255.0));
  }
  return weights;
}

}  // namespace tegula::testing
