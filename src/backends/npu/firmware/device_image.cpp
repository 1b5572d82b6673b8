#include "backends/npu/firmware/device_image.h"

#include <algorithm>
#include <map>

#include "backends/npu/program.h"
#include "embedded/npu_registers.h"
#include "split/mem_format.h"

namespace tegula::aot {
namespace {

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
void place_tensors(const Graph& graph, const Border& border, int64_t scratch_bytes,
                   const Addresses& ports, DeviceImage& image, DeviceImage::JobPlaces& job) {
  Interval last{image.inter.begin, image.inter.begin + scratch_bytes};
  job.regions.push_back(last);
  for (const auto* side : {&border.inputs, &border.outputs}) {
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

Result<DeviceImage> lay_out(const Graph& graph, std::span<const NpuJob> jobs, ByteSpan filter) {
  DeviceImage image;
  std::vector<int64_t> scratch_bytes;
  for (const NpuJob& job : jobs) {
    TG_ASSIGN(const npu::NpuProgram program, npu::program_in(*job.partition));
    const int64_t begin = append_aligned(image.config_blob, program.config.span(), kAreaAlignment);
    const int64_t end = append_aligned(image.config_blob, {}, sizeof(uint32_t));
    image.jobs.push_back({program.program_bytes, {{begin, end}}});
    scratch_bytes.push_back(program.scratch_bytes);
  }
  if (jobs.empty()) return image;

  append_aligned(image.filter_blob, filter, 1);
  image.config = {0, std::ssize(image.config_blob)};
  image.filter = area_after(image.config, append_aligned(image.filter_blob, {}, sizeof(uint32_t)));
  image.input = area_after(image.filter, word_offsets(graph, graph.inputs).back());
  image.output = area_after(image.input, word_offsets(graph, graph.outputs).back());
  image.inter = area_after(image.output, 0);
  Addresses ports;
  add_addresses(graph, graph.inputs, image.input, ports);
  add_addresses(graph, graph.outputs, image.output, ports);
  for (size_t i = 0; i < jobs.size(); ++i) {
    image.jobs[i].regions.push_back(image.filter);
    place_tensors(graph, jobs[i].border, scratch_bytes[i], ports, image, image.jobs[i]);
  }
  if (image.bytes() + TG_NPU_FIRST_ADDRESS > UINT32_MAX) {
    return fail(Cause::kOutOfMemory, "it needs {} bytes of the NPU's memory, which has 4 GiB",
                image.bytes());
  }
  return image;
}

}  // namespace tegula::aot
