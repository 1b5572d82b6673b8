#include "backends/npu/run/npu.h"

#include "isa/control.h"

namespace tegula::npu {
namespace {

struct Loaded {
  const Graph& graph;
  Border border;
  const NpuProgram& program;
  Card& card;
  Block config;
  tg_npu_region filter;
  size_t instructions;
};

class NpuExecutable final : public Executable, private Loaded {
 public:
  explicit NpuExecutable(Loaded loaded) : Loaded(std::move(loaded)) {}

  // A tensor that is not on the card already passes through the context's scratch there.
  Status run(const Frame& frame, Measurement* measurement) const override {
    Launch launch{program.architecture,
                  program.program_bytes,
                  {config.region(), filter, {frame.device_scratch, program.scratch_bytes}}};
    uint32_t staging = frame.device_scratch + Card::footprint(program.scratch_bytes);
    for (const auto* side : {&border.inputs, &border.outputs}) {
      for (const TensorId id : *side) {
        const int64_t bytes = graph.tensors[id].bytes();
        const uint32_t own = frame.device_addresses[id];
        launch.regions.push_back(
            {own != 0 ? own : staging, static_cast<uint32_t>(round_up(bytes, kWordBytes))});
        staging += Card::footprint(bytes);
      }
    }
    const auto on_host = [&](TensorId id) {
      return std::span<uint8_t>(frame.tensors[id], graph.tensors[id].bytes());
    };
    auto region = launch.regions.begin() + TG_NPU_REGION_FIRST_TENSOR;
    for (const TensorId id : border.inputs) {
      if (frame.device_addresses[id] == 0) TG_TRY(card.upload(region->address, on_host(id)));
      ++region;
    }
    std::span<tg_npu_counters> profile;
    if (measurement != nullptr) {
      measurement->instructions.resize(instructions);
      profile = measurement->instructions;
    }
    TG_TRY(card.run(launch, frame.stop, profile));
    for (const TensorId id : border.outputs) {
      if (frame.device_addresses[id] == 0) TG_TRY(card.download(region->address, on_host(id)));
      ++region;
    }
    return {};
  }
};

}  // namespace

int64_t device_scratch_bytes(const Graph& graph, const Border& border, const NpuProgram& program) {
  int64_t bytes = Card::footprint(program.scratch_bytes);
  for (const auto* side : {&border.inputs, &border.outputs}) {
    for (const TensorId id : *side) bytes += Card::footprint(graph.tensors[id].bytes());
  }
  return bytes;
}

Result<std::unique_ptr<Executable>> load(const Graph& graph, Border border,
                                         const NpuProgram& program, Card& card,
                                         const Block& filter) {
  TG_ASSIGN(const isa::DecodedProgram decoded,
            about("illegal NPU program", isa::decode(program.control_program())));
  TG_ASSIGN(Block config, card.allocate_with(program.config.span()));
  return std::make_unique<NpuExecutable>(Loaded{graph, std::move(border), program, card,
                                                std::move(config), filter.region(),
                                                decoded.instructions.size()});
}

}  // namespace tegula::npu
