// NPU programs and target files.
#include "backends/npu/run/card.h"
#include "backends/npu/run/npu.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "emulator/trace.h"
#include "fuzz/readers.h"
#include "isa/disassemble.h"
#include "report/report.h"
#include "support/graph_maker.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula::testing {
namespace {

// Before a program's config and its filter.
struct Sizes {
  uint32_t program_bytes;
  uint32_t config_bytes;
};

constexpr int64_t kTensorRegionBytes = 1 << 15;
constexpr int kTensorRegions = 8;

const Target& small_npu() {
  static const Target target = target_from(R"({"columns": 2, "memory_tile_bytes": 65536})");
  return target;
}

Buffers program_seeds() {
  Buffers seeds;
  for (uint32_t seed = 0; seed < 48; ++seed) {
    const Package package = must(
        compile({GraphMaker(seed, seed % 4 == 0 ? DType::kInt16 : DType::kInt8).random_graph(200)},
                {kNpu, kCpu}, npu::as_npu_target(small_npu())));
    for (const Partition& partition : package.groups[0].partitions) {
      if (partition.backend != kNpu) continue;
      const npu::NpuProgram program = must(npu::program_in(partition));
      const ByteSpan config = program.config.span();
      Buffer& file = seeds.emplace_back();
      append_bytes(file, Sizes{program.program_bytes, static_cast<uint32_t>(config.size())});
      for (const ByteSpan part : {config, package.shared_blob(kNpu).span()}) {
        file.insert(file.end(), part.begin(), part.end());
      }
    }
  }
  return seeds;
}

Status read_program(ByteSpan file) {
  if (file.size() < sizeof(Sizes)) return fail("it has no sizes");
  const auto sizes = load_unaligned<Sizes>(file.data());
  const ByteSpan blobs = file.subspan(sizeof sizes);
  const ByteSpan config = blobs.first(std::min<size_t>(sizes.config_bytes, blobs.size()));
  if (const auto decoded =
          isa::decode(config.first(std::min<size_t>(sizes.program_bytes, config.size())))) {
    for (const isa::Instruction& instruction : decoded->instructions) isa::disassemble(instruction);
  }

  npu::Card card(small_npu());
  std::vector<DeviceBlock> blocks;
  blocks.push_back(must(card.allocate_with(config)));
  blocks.push_back(must(card.allocate_with(blobs.subspan(config.size()))));
  for (int i = 0; i < kTensorRegions; ++i)
    blocks.push_back(must(card.allocate(kTensorRegionBytes)));
  static const uint64_t architecture = architecture_hash(small_npu());
  npu::Launch launch{architecture, sizes.program_bytes};
  for (const DeviceBlock& block : blocks) launch.regions.push_back(npu::region_of(block));

  emulator::Recording recording{.most_slices = 64};
  if (hash_bytes(file) % 4 == 0) card.record_into(&recording);
  const StopCounter never = 0;
  return card.run(launch, StopSignal(never, never, StopSignal::Clock::now() + kRunLimit), {});
}

Buffers target_seeds() {
  Buffers seeds = {content_of(source_path("tests/data/formats/target_1.json"))};
  for (const Target& target : built_in_targets()) {
    const std::string text = to_json(target, Sources::kOmit);
    seeds.emplace_back(text.begin(), text.end());
  }
  return seeds;
}

// Whatever compiles for a target must give the reference's bytes there.
Status read_target(ByteSpan file) {
  TG_ASSIGN(const Target target, parse_target(decode_text(file)));
  must(report::target_details(npu::as_npu_target(target), Format::kText));
  if (target.memory_tile_bytes > 1 << 22) return {};
  const Graph graph = GraphMaker(hash_bytes(file) % 16).random_graph(200);
  TG_ASSIGN(Package package, compile({graph}, {kNpu, kCpu}, npu::as_npu_target(target)));
  const Buffers inputs = random_inputs(graph, 0);
  if (run(std::move(package), inputs) != run(compile_for(graph, {kReference}), inputs)) {
    throw std::logic_error("the target gives other bytes than the reference");
  }
  return {};
}

}  // namespace

Reader program_reader() { return {"program", false, program_seeds, read_program}; }
Reader target_reader() { return {"target", true, target_seeds, read_target}; }

}  // namespace tegula::testing
