#include "backends/opencl/ops/ops.h"

namespace tegula::opencl {
namespace {

// A team has $QUERIES queries of one head, and takes its keys $TEAM at a time: each member scores
// one key, and then adds to its own $SHARE channels of the result. Whenever the top score grows,
// what has been added so far is scaled down, so the scores are never in memory.
constexpr const char* kAttention = R"($START
  local float weights[$QUERIES][$TEAM];
  float own_weights[$QUERIES], tops[$QUERIES], totals[$QUERIES], sums[$QUERIES][$SHARE];
  int rows[$QUERIES];
  const int head = QUOTIENT(row, blocks), first_query = (row - head * blocks) * $QUERIES;
  $EACH_QUERY {
    rows[q] = head * query_count + min(first_query + q, query_count - 1);
    tops[q] = -INFINITY, totals[q] = 0;
    for (int s = 0; s < $SHARE; ++s) sums[q][s] = 0;
  }
  for (int first = 0; first < length; first += $TEAM) {
    const int key = min(first + member, length - 1);
    float scores[$QUERIES];
    $EACH_QUERY scores[q] = 0;
    for (int k = 0; k < depth; k += $LANES) {
      const float$N own = AT(const float$N, keys + (head * length + key) * depth + k);
      $EACH_QUERY scores[q] += dot(own, AT(const float$N, queries + rows[q] * depth + k));
    }
    $EACH_QUERY {
      float score = scores[q] * scale;
      if (softcap > 0) score = softcap * tanh(score / softcap);
#if $HAS_BIAS
      score += bias[bias_at(rows[q]) + key * bias_step];
#endif
      if (first + member >= length) score = -INFINITY;
      float top = fmax(tops[q], score);
      $JOIN(float, $TEAM, shared, top, fmax(top, other));
      const float base = top == -INFINITY ? 0 : top, fading = exp(tops[q] - base);
      tops[q] = top, own_weights[q] = exp(score - base);
      totals[q] = totals[q] * fading + own_weights[q];
      for (int s = 0; s < $SHARE; ++s) sums[q][s] *= fading;
    }
#if $TEAM > 1
    $EACH_QUERY weights[q][member] = own_weights[q];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    for (int s = 0; s < $SHARE; ++s) {
      const int from = (head * width + min(member + s * $TEAM, width - 1)) * length + first;
      for (int i = 0; i < min($TEAM, length - first); ++i) {
        $EACH_QUERY sums[q][s] += ($TEAM > 1 ? weights[q][i] : own_weights[q]) * values[from + i];
      }
    }
  }
  $EACH_QUERY {
    $JOIN(float, $TEAM, shared, totals[q], totals[q] + other);
    const float total = $HAS_BIAS && totals[q] == 0 ? 1 : totals[q];
    for (int s = 0; s < $SHARE; ++s) {
      if (first_query + q < query_count && member + s * $TEAM < width) out[rows[q] * width + member + s * $TEAM] = sums[q][s] / total;
    }
  }
)";

constexpr int64_t kQueriesPerTeam = 4;
constexpr int64_t kMostValueChannels = 256;
// Below this, a GPU spends longer on starting the separate kernels than on their work.
constexpr int64_t kMostProductsOnGpu = int64_t{1} << 25;

}  // namespace

bool suits_attention_kernel(const Graph& graph, const Composite& composite, const Limits& limits) {
  const Tensor& queries = graph.tensors[composite.inputs[0]];
  const int64_t products = 2 * queries.elements() * graph.tensors[composite.inputs[1]].shape[2];
  return graph.tensors[composite.output].channels() <= kMostValueChannels &&
         (queries.shape[2] <= 2 * kQueriesPerTeam ||
          (!limits.is_processor() && products <= kMostProductsOnGpu));
}

Work attention(const Composite& composite, const Site& site) {
  const auto& op = std::get<Attention>(composite.op);
  const Shape& queries = site.graph.tensors[composite.inputs[0]].shape;
  const int64_t length = site.graph.tensors[composite.inputs[1]].shape[2];
  const int64_t width = site.graph.tensors[composite.output].channels();
  const int64_t per_team = queries[2] == 1 ? 1 : kQueriesPerTeam;
  const int64_t blocks = divide_up(queries[2], per_team);
  const bool has_bias = composite.inputs.size() > 3;
  Kernel kernel = team_kernel(kAttention, site, queries[0] * queries[1] * blocks, length);
  kernel.operations = 8 * element_count(queries, 0, 3) * length * (queries[3] + width);
  kernel.reads("queries", DType::kFloat32, composite.inputs[0])
      .reads("keys", DType::kFloat32, composite.inputs[1])
      .reads("values", DType::kFloat32, composite.inputs[2])
      .writes("out", DType::kFloat32, composite.output)
      .divisors({{"blocks", blocks}})
      .ints({{"query_count", queries[2]}, {"depth", queries[3]}, {"width", width}})
      .real("scale", op.scale)
      .real("softcap", op.softcap)
      .with({{"QUERIES", per_team},
             {"SHARE", divide_up(width, std::max<int64_t>(kernel.group_items, 1))},
             {"LANES", lanes_in(queries[3], 4)},
             {"HAS_BIAS", has_bias},
             {"EACH_QUERY", "\n#pragma unroll\nfor (int q = 0; q < $QUERIES; ++q)"}});
  if (has_bias) {
    const Shape steps = broadcast_strides(site.graph.tensors[composite.inputs[3]].shape, 4);
    kernel.reads("bias", DType::kFloat32, composite.inputs[3])
        .walk("bias_at", {{queries.begin(), queries.end() - 1}, {steps.begin(), steps.end() - 1}})
        .ints({{"bias_step", steps.back()}});
  }
  return {kernel};
}

}  // namespace tegula::opencl
