#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// A strict order even with NaNs, which are the largest.
constexpr std::string_view kLarger = "($A > $B || ($A != $A && $B == $B))";

// Each work item finds the index of the best value along the axis.
constexpr std::string_view kBest = R"(
  in += id / $INNER * $LENGTH * $INNER + id % $INNER;
  int at = 0;
  $TYPE own = in[0];
  for (int i = 1; i < $LENGTH; ++i) {
    const $TYPE other = in[i * $INNER];
    if ($OTHER_WINS) own = other, at = i;
  }
  out[id] = at;
)";

// Each work item counts the values that rank before its own; that count is its place in the output.
constexpr std::string_view kRanks = R"(
  const int outer = id / ($LENGTH * $INNER), at = id / $INNER % $LENGTH;
  const $TYPE own = in[id];
  int place = 0;
  for (int i = 0; i < $LENGTH && place < $COUNT; ++i) {
    const $TYPE other = in[(outer * $LENGTH + i) * $INNER + id % $INNER];
    place += $OTHER_WINS || (i < at && !$OWN_WINS);
  }
  if (place < $COUNT) out[(outer * $COUNT + place) * $INNER + id % $INNER] = at;
)";

constexpr std::string_view kGather = R"(
  const int block = id / ($COUNT * $VECTORS);
  long index = indices[block / $BLOCKS_PER_BATCH * $COUNT + id / $VECTORS % $COUNT];
  if (index < 0 || index >= $LENGTH) atomic_max(fault, node + 1), index = 0;
  $STORE($LOAD(in + ((block * $LENGTH + (int)index) * $VECTORS + id % $VECTORS) * $LANES), out + id * $LANES);
)";

}  // namespace

Result<Work> generate(const TopK& op, const Site& site) {
  const Tensor& input = site.input();
  const auto before = [&](const char* a, const char* b) {
    if (op.takes_smallest) std::swap(a, b);
    return filled(op.only_compares ? "($A > $B)" : kLarger, {{"A", a}, {"B", b}});
  };
  const Fields fields = {{"TYPE", type_name(input.type)},
                         {"LENGTH", input.shape[op.axis]},
                         {"INNER", element_count(input.shape, op.axis + 1)},
                         {"COUNT", op.count},
                         {"OTHER_WINS", before("other", "own")},
                         {"OWN_WINS", before("own", "other")}};
  return Work{{{site.reads("in"), site.writes()},
               filled(op.count == 1 ? kBest : kRanks, fields),
               (op.count == 1 ? site.output() : input).elements()}};
}

Result<Work> generate(const Gather& op, const Site& site) {
  const Shape& shape = site.input().shape;
  const int64_t inner = element_count(shape, op.axis + 1);
  const int lanes = lanes_in(inner, site.limits.lanes);
  const Fields fields = {{"COUNT", element_count(site.input(1).shape, op.batch_axes)},
                         {"VECTORS", inner / lanes},
                         {"BLOCKS_PER_BATCH", element_count(shape, op.batch_axes, op.axis)},
                         {"LENGTH", shape[op.axis]}};
  std::vector<Argument> arguments = {site.reads("in"), site.reads("indices", 1), site.writes()};
  std::ranges::copy(site.fault_arguments(), std::back_inserter(arguments));
  return Work{{std::move(arguments), filled(kGather, fields + vector_fields(lanes)),
               site.output().elements() / lanes}};
}

}  // namespace tegula::opencl
