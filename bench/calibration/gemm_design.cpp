#include "calibration/gemm_design.h"

#include <algorithm>
#include <random>

#include "backends/npu/compile/descriptors.h"
#include "calibration/hand_program.h"

namespace tegula::calibration {
namespace {

using enum isa::CoreOp;
using isa::ChannelId;
using Ends = HandProgram::Ends;
constexpr auto kIn = isa::Direction::kS2mm;
constexpr auto kOut = isa::Direction::kMm2s;

// The operands A and B are numbered 0 and 1, and a core keeps operand i in ring i + 1. In any tile,
// buffer i has two locks: 2i counts its full copies, and 2i + 1 its empty ones. The buffers after A
// and B hold C.
constexpr int kOperands = 2;

// How many tiles of C have their shim descriptors written ahead.
constexpr int kTilesAhead = 4;

uint32_t word(int64_t value) { return static_cast<uint32_t>(value); }

// Sums of 1 or 2 bytes are shifted right far enough that most of them do not saturate.
int shift_for(int64_t output_bytes) {
  return output_bytes == 4 ? 0 : static_cast<int>(21 - 8 * output_bytes);
}

isa::Matmul tile_product(Sizes tile, int64_t output_bytes, uint32_t a, uint32_t b, uint32_t c) {
  return {.walk = {a, word(tile.m), 1, word(tile.k), 0, 1, 1, 0, 0},
          .sums = {c, word(tile.n), 1},
          .weights = b,
          .block_step = word(tile.k * isa::kBlockChannels),
          .depth = word(tile.k),
          .sum_bytes = static_cast<uint16_t>(output_bytes),
          .sum_shift = static_cast<uint16_t>(shift_for(output_bytes))};
}

class Design {
 public:
  Design(const Target& target, const Gemm& gemm)
      : program_(target),
        gemm_(gemm),
        tile_(gemm.tile),
        rows_(static_cast<int>(target.core_rows)),
        columns_(static_cast<int>(target.columns)),
        c_bytes_(tile_.m * tile_.n * gemm.output_bytes) {
    std::mt19937 random(1);
    for (const int64_t lines : {gemm.problem.m, gemm.problem.n}) {
      std::vector<uint8_t> values(lines * gemm.problem.k);
      std::ranges::generate(values, std::ref(random));
      regions_.push_back(program_.add_region(std::move(values)));
    }
    regions_.push_back(program_.add_region(
        std::vector<uint8_t>(gemm.problem.m * gemm.problem.n * gemm.output_bytes)));
  }

  Result<uint64_t> run() {
    TG_TRY(route());
    for (int column = 0; column < columns_; ++column) {
      for (int row = 0; row < rows_; ++row) start_core(core(column, row));
      start_memory_tile(column);
    }
    feed();
    TG_ASSIGN(const std::vector<tg_npu_counters> counters, program_.run());
    TG_TRY(check_sample());
    return total_cycles(counters);
  }

 private:
  static Tile core(int column, int row) { return {column, 2 + row}; }
  static Tile memory_tile(int column) { return {column, 1}; }
  int64_t lines(int operand) const { return operand == 0 ? tile_.m : tile_.n; }

  // Every column's memory tile stages that column's B. The A of each row of cores is staged by one
  // column, and those columns are evenly spaced.
  bool stages(int column, int operand) const {
    return operand == 1 || column % (columns_ / rows_) == 0;
  }
  int row_fed_by(int column) const { return column / (columns_ / rows_); }

  Status route() {
    for (int column = 0; column < columns_; ++column) {
      const Tile tile = memory_tile(column);
      for (int row = 0; row < rows_; ++row)
        TG_TRY(program_.connect({core(column, row), kOut, 0}, {{tile, kIn, row}}));
      TG_TRY(program_.connect({tile, kOut, kOperands}, {{{column, 0}, kIn, 0}}));
      for (int operand = 0; operand < kOperands; ++operand) {
        if (!stages(column, operand)) continue;
        std::vector<ChannelId> cores;
        for (int i = 0; i < (operand == 0 ? columns_ : rows_); ++i) {
          cores.push_back(
              {operand == 0 ? core(i, row_fed_by(column)) : core(column, i), kIn, operand});
        }
        TG_TRY(program_.connect({{column, 0}, kOut, operand}, {{tile, kIn, rows_ + operand}}));
        TG_TRY(program_.connect({tile, kOut, operand}, cores));
      }
    }
    return {};
  }

  // Makes the descriptor fill, or drain, each of `count` copies of a buffer in turn.
  isa::Descriptor cycling(ChannelId channel, int buffer, int count, isa::Descriptor descriptor) {
    const int fills = channel.direction == kIn ? 1 : 0;
    descriptor.address = program_.dma_address(channel.tile, descriptor.address);
    descriptor.acquire = program_.dma_lock(channel.tile, 2 * buffer + fills, -1);
    descriptor.release = program_.dma_lock(channel.tile, 2 * buffer + 1 - fills, 1);
    npu::set_iteration(descriptor, {count, descriptor.length * kWordBytes});
    return descriptor;
  }

  void start_filling(ChannelId channel, int buffer, int count, int64_t offset, int64_t bytes) {
    program_.instructions.emplace_back(isa::SetLock{channel.tile, 2 * buffer + 1, count});
    program_.queue(
        channel,
        {cycling(channel, buffer, count, {.address = offset, .length = bytes / kWordBytes})},
        Ends::kNever);
  }

  void start_core(Tile tile) {
    constexpr int kOne = 1;
    constexpr int kLeft = 2;
    constexpr int kScratch = 3;
    constexpr int kSize = 4;
    isa::CoreAssembler code;
    int64_t offset = program_.target.core_stack_bytes;
    for (int operand = 0; operand < kOperands; ++operand) {
      const int64_t bytes = lines(operand) * tile_.k;
      start_filling({tile, kIn, operand}, operand, 2, offset, bytes);
      code.set(kScratch, program_.core_address(tile, offset));
      code.set(kSize, 2 * bytes);
      code.emit(kRing, kScratch, kSize, operand + 1);
      offset += 2 * bytes;
    }
    const ChannelId out{tile, kOut, 0};
    program_.instructions.emplace_back(isa::SetLock{tile, 2 * kOperands + 1, 1});
    program_.queue(
        out, {cycling(out, kOperands, 1, {.address = offset, .length = c_bytes_ / kWordBytes})},
        Ends::kNever);

    const uint32_t c = program_.core_address(tile, offset);
    int64_t operands = 0;
    const auto vector = [&](const isa::VectorOp& op) {
      const auto number = static_cast<int>(op.index());
      code.set(kScratch, program_.write_operands(
                             tile, std::exchange(operands, isa::operand_bytes(number)), op));
      code.emit(kVector, kScratch, 0, number);
    };
    code.set(kOne, 1);
    const int next_tile = code.here();
    code.emit(kAcquire, kOne, 0, program_.core_lock(tile, 2 * kOperands + 1));
    vector(isa::Fill{c, word(c_bytes_), 0});
    code.set(kLeft, gemm_.problem.k / tile_.k);
    const int next_step = code.here();
    for (int operand = 0; operand < kOperands; ++operand)
      code.emit(kAcquire, kOne, 0, program_.core_lock(tile, 2 * operand));
    vector(tile_product(tile_, gemm_.output_bytes, isa::ring_address(1), isa::ring_address(2), c));
    for (int operand = 0; operand < kOperands; ++operand) {
      code.emit(kRelease, kOne, 0, program_.core_lock(tile, 2 * operand + 1));
      code.set(kScratch, operand + 1);
      code.set(kSize, lines(operand) * tile_.k);
      code.emit(kAdvance, kSize, kScratch);
    }
    code.emit(kAddImmediate, kLeft, kLeft, -1);
    code.emit(kJumpIfZero, kLeft, 0, code.here() + 2);
    code.emit(kJump, 0, 0, next_step);
    code.emit(kRelease, kOne, 0, program_.core_lock(tile, 2 * kOperands));
    code.emit(kJump, 0, 0, next_tile);
    program_.instructions.emplace_back(isa::LoadProgram{tile, code.words()});
  }

  void start_memory_tile(int column) {
    const Tile tile = memory_tile(column);
    int64_t offset = 0;
    for (int operand = 0; operand < kOperands; ++operand) {
      if (!stages(column, operand)) continue;
      const int64_t bytes = lines(operand) * gemm_.staged_k;
      const ChannelId out{tile, kOut, operand};
      start_filling({tile, kIn, rows_ + operand}, operand, 2, offset, bytes);
      const isa::Descriptor by_tiles = npu::make_descriptor(
          program_.target.memory_tile, offset,
          {{gemm_.staged_k / tile_.k, tile_.k}, {lines(operand), gemm_.staged_k}}, tile_.k);
      program_.queue(out, {cycling(out, operand, 2, by_tiles)}, Ends::kNever);
      offset += 2 * bytes;
    }
    const ChannelId out{tile, kOut, kOperands};
    std::vector<isa::Descriptor> gather;
    for (int row = 0; row < rows_; ++row, offset += c_bytes_) {
      start_filling({tile, kIn, row}, kOperands + row, 1, offset, c_bytes_);
      gather.push_back(
          cycling(out, kOperands + row, 1, {.address = offset, .length = c_bytes_ / kWordBytes}));
    }
    program_.queue(out, gather, Ends::kNever);
  }

  void queue_on_shim(ChannelId channel, int matrix, int64_t offset,
                     std::initializer_list<npu::Repeat> outer, int64_t run) {
    isa::Descriptor descriptor = npu::make_descriptor(program_.target.shim, offset, outer, run);
    descriptor.region = regions_[matrix];
    program_.queue(channel, {descriptor});
  }

  void feed() {
    const auto [m, k, n] = gemm_.problem;
    const int64_t across = n / (columns_ * tile_.n);
    for (int64_t index = 0; index < m / (rows_ * tile_.m) * across; ++index) {
      for (int column = 0; column < columns_; ++column) {
        const Tile shim{column, 0};
        if (index >= kTilesAhead) program_.instructions.emplace_back(isa::Wait{{shim, kIn, 0}});
        const int64_t top = index / across * rows_ * tile_.m;
        const int64_t left = (index % across * columns_ + column) * tile_.n;
        for (int operand = 0; operand < kOperands; ++operand) {
          if (!stages(column, operand)) continue;
          const int64_t line = operand == 0 ? top + row_fed_by(column) * tile_.m : left;
          queue_on_shim({shim, kOut, operand}, operand, line * k,
                        {{k / gemm_.staged_k, gemm_.staged_k}, {lines(operand), k}},
                        gemm_.staged_k);
        }
        const int64_t bytes = gemm_.output_bytes;
        queue_on_shim({shim, kIn, 0}, kOperands, (top * n + left) * bytes,
                      {{rows_ * tile_.m, n * bytes}}, tile_.n * bytes);
      }
    }
  }

  // B is transferred like a column-major matrix, but the cores read each tile of it in their packed
  // weight format. This gives the weight that they see at that position.
  int weight(int64_t depth, int64_t column) const {
    const int64_t lane = column % tile_.n;
    const int64_t at = depth % tile_.k;
    const int64_t packed = lane / 8 * tile_.k * 8 + at / 2 * 16 + lane % 8 * 2 + at % 2;
    const int64_t line = column - lane + packed / tile_.k;
    return static_cast<int8_t>(
        program_.regions[regions_[1]][line * gemm_.problem.k + depth - at + packed % tile_.k]);
  }

  Status check_sample() const {
    const auto [m, k, n] = gemm_.problem;
    const int64_t most = (int64_t{1} << (8 * gemm_.output_bytes - 1)) - 1;
    for (int64_t at = 0; at < m * n; at += 9973) {
      int64_t expected = 0;
      for (int64_t first = 0; first < k; first += tile_.k) {
        int64_t products = 0;
        for (int64_t depth = first; depth < first + tile_.k; ++depth) {
          products += int64_t{weight(depth, at % n)} *
                      static_cast<int8_t>(program_.regions[regions_[0]][at / n * k + depth]);
        }
        expected =
            std::clamp(expected + (products >> shift_for(gemm_.output_bytes)), -most - 1, most);
      }
      if (std::memcmp(&program_.regions[regions_[kOperands]][at * gemm_.output_bytes], &expected,
                      gemm_.output_bytes) != 0) {
        return fail("the product is wrong at row {}, column {}", at / n, at % n);
      }
    }
    return {};
  }

  HandProgram program_;
  const Gemm gemm_;
  const Sizes tile_;
  const int rows_, columns_;
  const int64_t c_bytes_;
  std::vector<uint32_t> regions_;  // A, B and C.
};

}  // namespace

Result<uint64_t> run_one_tile(const Target& target, Sizes tile, int64_t output_bytes) {
  HandProgram program(target);
  const Tile core{0, 2};
  const uint32_t a = program.core_address(core, target.core_stack_bytes);
  const uint32_t b = a + tile.m * tile.k;
  const isa::VectorOp product = tile_product(tile, output_bytes, a, b, b + tile.k * tile.n);
  isa::CoreAssembler code;
  code.set(1, program.write_operands(core, 0, product));
  code.emit(kVector, 1, 0, static_cast<int>(product.index()));
  code.emit(kHalt);
  program.instructions.emplace_back(isa::LoadProgram{core, code.words()});
  // The job must last until the core has started.
  program.instructions.emplace_back(isa::SetLock{core, 0, 0});
  TG_ASSIGN(const std::vector<tg_npu_counters> counters, program.run());
  return counters[1].compute_cycles;
}

Result<uint64_t> run_on_array(const Target& target, const Gemm& gemm) {
  return Design(target, gemm).run();
}

}  // namespace tegula::calibration
