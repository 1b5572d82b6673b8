#include "split/device_image.h"

#include <algorithm>
#include <map>

#include "embedded/npu_registers.h"
#include "split/mem_format.h"

namespace tegula::aot {
namespace {

int64_t word_bytes(const Tensor& tensor) { return round_up(tensor.bytes(), sizeof(uint32_t)); }

Interval area_after(Interval previous, int64_t bytes) {
  const int64_t begin = round_up(previous.end, kAreaAlignment);
  return {begin, begin + bytes};
}

using Addresses = std::map<TensorId, int64_t>;

// `ids` fill that area. A tensor that is listed twice keeps its first place.
void add_addresses(const Graph& graph, std::span<const TensorId> ids, Interval area,
                   Addresses& addresses) {
  const std::vector<int64_t> offsets = word_offsets(graph, ids);
  for (size_t i = 0; i < ids.size(); ++i) addresses.emplace(ids[i], area.begin + offsets[i]);
}

// Appends the job's scratch and tensors to its regions, and widens `inter` to hold its share.
void place_tensors(const Graph& graph, const mcu::Action& action, const Addresses& ports,
                   DeviceImage& image, DeviceImage::Job& job) {
  Interval last{image.inter.begin, image.inter.begin + action.npu->scratch_bytes};
  job.regions.push_back(last);
  for (const auto* side : {&action.border.inputs, &action.border.outputs}) {
    for (const TensorId id : *side) {
      const int64_t bytes = word_bytes(graph.tensors[id]);
      const auto port = ports.find(id);
      if (port == ports.end()) last = area_after(last, bytes);
      job.regions.push_back(port == ports.end() ? last
                                                : Interval{port->second, port->second + bytes});
    }
  }
  image.inter.end = std::max(image.inter.end, last.end);
}

}  // namespace

std::vector<int64_t> word_offsets(const Graph& graph, std::span<const TensorId> ids) {
  std::vector<int64_t> offsets = {0};
  for (const TensorId id : ids) offsets.push_back(offsets.back() + word_bytes(graph.tensors[id]));
  return offsets;
}

Result<DeviceImage> lay_out(const Graph& graph, const mcu::Program& program, ByteSpan filter) {
  DeviceImage image;
  std::vector<const mcu::Action*> actions;
  for (const mcu::Action& action : program.actions) {
    if (action.npu == nullptr) continue;
    const int64_t begin =
        append_aligned(image.config_blob, action.npu->config.span(), kAreaAlignment);
    const int64_t end = append_aligned(image.config_blob, {}, sizeof(uint32_t));
    image.jobs.push_back({action.npu->program_bytes, {{begin, end}}});
    actions.push_back(&action);
  }
  if (actions.empty()) return image;

  append_aligned(image.filter_blob, filter, 1);
  image.config = {0, std::ssize(image.config_blob)};
  image.filter = area_after(image.config, append_aligned(image.filter_blob, {}, sizeof(uint32_t)));
  image.input = area_after(image.filter, word_offsets(graph, graph.inputs).back());
  image.output = area_after(image.input, word_offsets(graph, graph.outputs).back());
  image.inter = area_after(image.output, 0);
  Addresses ports;
  add_addresses(graph, graph.inputs, image.input, ports);
  add_addresses(graph, graph.outputs, image.output, ports);
  for (size_t i = 0; i < actions.size(); ++i) {
    image.jobs[i].regions.push_back(image.filter);
    place_tensors(graph, *actions[i], ports, image, image.jobs[i]);
  }
  if (image.bytes() + TG_NPU_FIRST_ADDRESS > UINT32_MAX) {
    return fail(Cause::kOutOfMemory, "it needs {} bytes of the NPU's memory, which has 4 GiB",
                image.bytes());
  }
  return image;
}

}  // namespace tegula::aot
