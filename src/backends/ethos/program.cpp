#include "backends/ethos/program.h"

#include <algorithm>

namespace tegula::ethos {
namespace {

constexpr const char* kDamaged = "its program for the NPU is damaged";

template <typename T>
std::vector<T> numbers_in(const Bytes& blob) {
  std::vector<T> numbers(blob.size() / sizeof(T));
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = load_unaligned<T>(blob.data() + i * sizeof(T));
  return numbers;
}

Result<PlacedJob> own_job(const PartitionView& view) {
  const std::vector<Bytes>& blobs = view.partition.blobs;
  const Border border = view.border();
  if (blobs.size() != 4) return fail(kDamaged);
  PlacedJob placed{{}, blobs[0], blobs[1], border.inputs, numbers_in<LayerId>(blobs[3])};
  placed.tensors.insert(placed.tensors.end(), border.outputs.begin(), border.outputs.end());
  const std::vector<int64_t> places = numbers_in<int64_t>(blobs[2]);
  if (places.size() != placed.tensors.size() + 1) return fail(kDamaged);
  EthosProgram layout{places[0]};
  std::vector<const Tensor*> tensors;
  for (const TensorId id : placed.tensors) {
    tensors.push_back(&view.graph.tensors[id]);
    layout.places.push_back({places[tensors.size()]});
    if (tensors.size() > border.inputs.size()) layout.shapes.push_back(tensors.back()->shape);
  }
  TG_ASSIGN(placed.job, plain::EthosJob::load(placed.payload.span(), placed.constants,
                                              std::move(layout), tensors));
  if (placed.layers.size() != placed.job.stream().operations.size() ||
      std::ranges::any_of(placed.layers,
                          [&](LayerId layer) { return layer >= view.graph.layers.size(); }))
    return fail(kDamaged);
  return placed;
}

}  // namespace

Result<std::vector<PlacedJob>> jobs_of(const PartitionView& view) {
  std::vector<PlacedJob> jobs;
  if (!view.partition.blobs.empty()) {
    TG_ASSIGN(jobs.emplace_back(), own_job(view));
    return jobs;
  }
  const Graph& graph = view.graph;
  for (const Node& node : std::span(graph.nodes).subspan(view.nodes().begin, view.nodes().size())) {
    if (!std::holds_alternative<EthosProgram>(node.op)) return fail(kDamaged);
    PlacedJob& placed = jobs.emplace_back();
    TG_ASSIGN(placed.job,
              about(describe(graph.layers[node.layer]), plain::EthosJob::load(graph, node)));
    placed.payload = graph.input(node).data.decoded();
    placed.constants = graph.input(node, 1).data.decoded();
    placed.tensors.assign(node.inputs.begin() + 2, node.inputs.end());
    placed.tensors.insert(placed.tensors.end(), node.outputs.begin(), node.outputs.end());
    placed.layers.assign(placed.job.stream().operations.size(), node.layer);
  }
  return jobs;
}

}  // namespace tegula::ethos
