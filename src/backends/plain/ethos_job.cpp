#include "backends/plain/ethos_job.h"

#include "backends/plain/ops.h"
#include "embedded/ethos.h"
#include "ethos/execute.h"
#include "ethos/stream_reader.h"

namespace tegula::plain {
namespace {

constexpr int64_t kLargestScratch = int64_t{1} << 29;
constexpr int64_t kRegionAlignment = 16;

}  // namespace

Result<EthosJob> EthosJob::load(ByteSpan payload, Bytes constants, EthosProgram layout,
                                std::span<const Tensor* const> tensors) {
  if (std::min(layout.scratch_bytes, layout.fast_bytes) < 0 ||
      std::max(layout.scratch_bytes, layout.fast_bytes) > kLargestScratch)
    return fail("its scratch is past the limit of {} MiB", kLargestScratch >> 20);
  EthosJob job;
  TG_ASSIGN(job.stream_, ethos::read_stream(payload));
  job.memory_bytes_ = round_up(layout.scratch_bytes, kRegionAlignment) +
                      round_up(layout.fast_bytes, kRegionAlignment);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const int64_t bytes = tensors[i]->bytes();
    const std::optional<int64_t> offset = layout.places[i].offset;
    if (offset && (*offset < 0 || *offset > layout.scratch_bytes - bytes))
      return fail("one of its tensors lies outside its scratch");
    const int64_t start = offset.value_or(job.memory_bytes_);
    job.places_.push_back({start, start + bytes});
    if (!offset) job.memory_bytes_ += round_up(bytes, kRegionAlignment);
  }
  job.constants_ = std::move(constants);
  job.layout_ = std::move(layout);
  ethos::RegionSizes sizes = {job.constant_bytes()};
  std::ranges::transform(job.written_regions(), sizes.begin() + 1, &Interval::size);
  TG_TRY(ethos::check_stream(job.stream_, sizes));
  return job;
}

Result<EthosJob> EthosJob::load(const Graph& graph, const Node& node) {
  std::vector<const Tensor*> tensors;
  for (size_t i = 2; i < node.inputs.size(); ++i) tensors.push_back(&graph.input(node, i));
  for (const TensorId id : node.outputs) tensors.push_back(&graph.tensors[id]);
  return load(graph.input(node).data.span(), graph.input(node, 1).data.decoded(),
              std::get<EthosProgram>(node.op), tensors);
}

// As in TensorFlow Lite Micro, each of the operator's tensors is a region, after the scratches.
// Only those outside the scratch need theirs, and a call of the driver is cheaper without.
std::vector<Interval> EthosJob::written_regions() const {
  const int64_t fast = round_up(layout_.scratch_bytes, kRegionAlignment);
  std::vector<Interval> regions = {{0, layout_.scratch_bytes}, {fast, fast + layout_.fast_bytes}};
  if (memory_bytes_ > fast + round_up(layout_.fast_bytes, kRegionAlignment))
    regions.insert(regions.end(), places_.begin(), places_.end());
  regions.resize(std::min<size_t>(regions.size(), ethos::kRegions - 1));
  return regions;
}

Status EthosJob::run(std::span<uint8_t* const> tensors, uint8_t* memory,
                     const std::function<Status()>& go_on) const {
  // No result may depend on what an earlier run has left.
  std::fill_n(memory, memory_bytes_, 0);
  ethos::Regions regions = {const_cast<uint8_t*>(constants_.data())};
  std::ranges::transform(written_regions(), regions.begin() + 1,
                         [&](Interval region) { return memory + region.begin; });
  const size_t inputs = places_.size() - layout_.shapes.size();
  for (size_t i = 0; i < inputs; ++i)
    tg_ethos_copy(memory + places_[i].begin, tensors[i], places_[i].size(),
                  layout_.places[i].is_unsigned ? 0x80 : 0);
  TG_TRY(ethos::execute(stream_, regions, go_on));
  for (size_t i = inputs; i < places_.size(); ++i)
    tg_ethos_copy(tensors[i], memory + places_[i].begin, places_[i].size(),
                  layout_.places[i].is_unsigned ? 0x80 : 0);
  return {};
}

// What a layer of a compiled file computes is defined by the emulator alone.
HostKernel prepare(const EthosProgram& /*op*/, const Graph& graph, const Node& node) {
  const auto job = std::make_shared<const Result<EthosJob>>(EthosJob::load(graph, node));
  const auto run = [job, &node](const Frame& frame) {
    std::vector<uint8_t*> tensors;
    for (size_t i = 2; i < node.inputs.size(); ++i)
      tensors.push_back(frame.tensors[node.inputs[i]]);
    for (const TensorId id : node.outputs) tensors.push_back(frame.tensors[id]);
    if (!*job) {
      frame.fault = job->error().message.c_str();
    } else if (!(*job)->run(tensors, frame.scratch[0], [] { return Status(); })) {
      frame.fault = "its weights are damaged";
    }
  };
  return {run, *job ? (*job)->memory_bytes() : 0};
}

}  // namespace tegula::plain
