#include "calibration/silicon.h"

#include "calibration/gemm_design.h"
#include "calibration/hand_program.h"
#include "target/devices.h"

namespace tegula::calibration {
namespace {

struct CoreRow {
  std::string_view device;
  Sizes tile;
  int64_t output_bytes;
  double macs_per_cycle;
};

// Taka et al., "Striking the Balance", arXiv:2512.13282, tables 1 to 3.
constexpr CoreRow kCoreRows[] = {
    {"npu1", {64, 232, 64}, 1, 233.0}, {"npu1", {64, 216, 64}, 2, 217.6},
    {"npu1", {48, 280, 48}, 4, 192.0}, {"npu1", {112, 112, 112}, 1, 212.5},
    {"npu2", {64, 232, 64}, 1, 450.6}, {"npu2", {64, 216, 64}, 2, 419.8},
    {"npu2", {48, 280, 48}, 4, 384.0}, {"npu2", {144, 72, 144}, 1, 343.0}};

struct ArrayRow {
  std::string_view device;
  Gemm gemm;
  double tops;
};

// The last two are bound by DRAM. The paper gives neither their staged depth nor their exact size,
// so they get the depth nearest to the other rows' and the size nearest to 4096 that it divides.
constexpr ArrayRow kArrayRows[] = {{"npu1", {{112, 112, 112}, 1, 448, {4032, 4032, 4032}}, 6.52},
                                   {"npu1", {{96, 112, 96}, 2, 448, {4224, 4032, 4224}}, 5.85},
                                   {"npu1", {{80, 88, 96}, 4, 352, {4160, 4224, 4224}}, 4.42},
                                   {"npu2", {{144, 72, 144}, 1, 432, {4032, 4320, 4608}}, 37.35},
                                   {"npu2", {{128, 72, 112}, 2, 432, {4096, 4320, 4480}}, 30.77},
                                   {"npu2", {{96, 64, 96}, 4, 384, {4224, 4224, 4608}}, 24.74},
                                   {"npu1", {{64, 216, 64}, 2, 432, {4096, 3888, 4096}}, 4.03},
                                   {"npu2", {{64, 216, 64}, 2, 432, {4096, 3888, 4096}}, 17.86}};

struct TransferRow {
  bool reads;
  int64_t words;
  double cycles;
};

// FIM43-Redeye/xdna-emu, on npu1: one shim descriptor to or from a memory tile. The shim's
// rates come from the slope of these.
constexpr TransferRow kTransferRows[] = {{true, 4096, 5304},   {true, 8192, 9121},
                                         {true, 16384, 17963}, {false, 4096, 4261},
                                         {false, 8192, 8357},  {false, 16384, 16525}};

std::string text_of(Sizes sizes) { return fmt::format("{}x{}x{}", sizes.m, sizes.k, sizes.n); }

std::string text_of(Sizes tile, int64_t output_bytes) {
  return fmt::format("int8-int{}, tile {}", 8 * output_bytes, text_of(tile));
}

// Cycles are counted from the moment that the shim's task is queued.
Result<double> transfer_cycles(TransferRow row) {
  HandProgram program(*built_in_target("npu1"));
  const auto direction = [](bool sends) {
    return sends ? isa::Direction::kMm2s : isa::Direction::kS2mm;
  };
  const isa::ChannelId shim{{0, 0}, direction(row.reads), 0};
  const isa::ChannelId tile{{0, 1}, direction(!row.reads), 0};
  TG_TRY(row.reads ? program.connect(shim, {tile}) : program.connect(tile, {shim}));
  const uint32_t region = program.add_region(std::vector<uint8_t>(row.words * kWordBytes));
  program.queue(tile, {{.address = program.dma_address(tile.tile, 0), .length = row.words}});
  program.queue(shim, {{.region = region, .length = row.words}});
  TG_ASSIGN(const std::vector<tg_npu_counters> counters, program.run());
  uint64_t cycles = total_cycles(counters);
  for (const tg_npu_counters& each : counters) cycles -= each.control_cycles;
  return static_cast<double>(cycles);
}

}  // namespace

std::vector<Comparison> single_core_gemms() {
  std::vector<Comparison> all;
  for (const CoreRow& row : kCoreRows) {
    all.push_back({std::string(row.device), text_of(row.tile, row.output_bytes), "MACs/cycle",
                   row.macs_per_cycle, true, [&row]() -> Result<double> {
                     TG_ASSIGN(const uint64_t cycles, run_one_tile(*built_in_target(row.device),
                                                                   row.tile, row.output_bytes));
                     return row.tile.macs() / static_cast<double>(cycles);
                   }});
  }
  return all;
}

std::vector<Comparison> whole_array_gemms() {
  std::vector<Comparison> all;
  for (const ArrayRow& row : kArrayRows) {
    all.push_back({std::string(row.device),
                   text_of(row.gemm.tile, row.gemm.output_bytes) + ", " + text_of(row.gemm.problem),
                   "TOPS", row.tops, row.gemm.output_bytes == 1, [&row]() -> Result<double> {
                     const Target target = *built_in_target(row.device);
                     TG_ASSIGN(const uint64_t cycles, run_on_array(target, row.gemm));
                     return 2 * row.gemm.problem.macs() / static_cast<double>(cycles) *
                            target.timing.clock_mhz / 1e6;
                   }});
  }
  return all;
}

std::vector<Comparison> shim_transfers() {
  std::vector<Comparison> all;
  for (const TransferRow& row : kTransferRows) {
    all.push_back({"npu1", fmt::format("{} {} words", row.reads ? "read" : "write", row.words),
                   "cycles", row.cycles, true, [&row] { return transfer_cycles(row); }});
  }
  return all;
}

SumCost fit_sum_cost(const Target& target) {
  // The normal equations for `cycles * x + cycles_per_byte * y = excess`, where the excess is the
  // measured cycles less the ideal ones. Each row is divided by its measured cycles.
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double xe = 0;
  double ye = 0;
  for (const CoreRow& row : kCoreRows) {
    if (row.device != target.name) continue;
    const double cycles = row.tile.macs() / row.macs_per_cycle;
    const double ideal = row.tile.macs() / target.timing.matmul_macs_per_cycle +
                         static_cast<double>(target.timing.vector_call_cycles);
    const double x = static_cast<double>(row.tile.m * row.tile.n) / cycles;
    const double y = x * static_cast<double>(row.output_bytes);
    xx += x * x;
    xy += x * y;
    yy += y * y;
    xe += x * (1 - ideal / cycles);
    ye += y * (1 - ideal / cycles);
  }
  const double per_sum = std::max(0.0, (xe * yy - ye * xy) / (xx * yy - xy * xy));
  return {per_sum, (ye - per_sum * xy) / yy};
}

}  // namespace tegula::calibration
