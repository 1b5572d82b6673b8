#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// A team finds the index of the best value along the axis. Every member starts from the first
// value, which so wins wherever it would in a search from the start.
constexpr const char* kBest = R"($START
  const int outer = QUOTIENT(row, inner);
  in += outer * length * inner + row - outer * inner;
  int at = 0;
  $IN best = in[0];
  $EACH {
    if ($BEATS(in[i * inner], best)) best = in[i * inner], at = i;
  }
  $JOIN(int, $TEAM, shared, at, $BEATS(in[other * inner], in[at * inner]) || (other < at && !$BEATS(in[at * inner], in[other * inner])) ? other : at);
  if (member == 0) out[row] = at;
)";

// Each work item counts the values that rank before its own; that count is its place in the output.
constexpr const char* kRanks = R"(
  const int line = QUOTIENT(id, inner), offset = id - line * inner;
  const int outer = QUOTIENT(line, length), at = line - outer * length;
  const $IN own = in[id];
  int place = 0;
  for (int i = 0; i < length && place < count; ++i) {
    const $IN other = in[(outer * length + i) * inner + offset];
    place += $BEATS(other, own) || (i < at && !$BEATS(own, other));
  }
  if (place < count) out[(outer * count + place) * inner + offset] = at;
)";

constexpr const char* kGather = R"(
  const int slice = QUOTIENT(id, parts), block = QUOTIENT(slice, count);
  long index = indices[QUOTIENT(block, blocks_per_batch) * count + slice - block * count];
  if (index < 0 || index >= length) atomic_max(fault, node + 1), index = 0;
  ((global $BYTES*)out)[id] = ((global const $BYTES*)in)[(block * length + (int)index - slice) * parts + id];
)";

}  // namespace

Result<Work> generate(const TopK& op, const Site& site) {
  const Tensor& input = site.input();
  const int64_t length = input.shape[op.axis];
  Kernel kernel = op.count == 1 ? team_kernel(kBest, site, site.output().elements(), length)
                                : Kernel(kRanks, input.elements());
  if (op.count > 1) {
    kernel.operations = input.elements() * length;
    kernel.divisors({{"length", length}}).ints({{"count", op.count}});
  }
  site.add_input(kernel, "in");
  kernel.writes("out", site.output().type, site.node.outputs[0])
      .divisors({{"inner", element_count(input.shape, op.axis + 1)}})
      .with({{"IN", input.type},
             {"BEATS", op.only_compares    ? op.takes_smallest ? "IS_LESS" : "IS_MORE"
                       : op.takes_smallest ? "RANKS_BELOW"
                                           : "RANKS_ABOVE"}});
  return Work{kernel};
}

Result<Work> generate(const Gather& op, const Site& site) {
  const Shape& shape = site.input().shape;
  const int64_t slice_bytes = element_count(shape, op.axis + 1) * size_of(site.input().type);
  const int64_t bytes = std::min<int64_t>(slice_bytes & -slice_bytes, 16);
  Kernel kernel = site.kernel(kGather, site.output().bytes() / bytes);
  site.add_input(kernel, "indices", 1);
  site.add_fault(kernel);
  kernel
      .divisors({{"parts", slice_bytes / bytes},
                 {"count", element_count(site.input(1).shape, op.batch_axes)},
                 {"blocks_per_batch", element_count(shape, op.batch_axes, op.axis)}})
      .ints({{"length", shape[op.axis]}})
      .with({{"BYTES", type_of_bytes(bytes)}});
  return Work{kernel};
}

}  // namespace tegula::opencl
