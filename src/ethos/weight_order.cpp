#include "ethos/weight_order.h"

#include <algorithm>

namespace tegula::ethos {
namespace {

// A core multiplies so many inputs at a time.
constexpr int64_t kInputStep = 8;

// The loops of a stream, outermost first: blocks of outputs, jobs of inputs, pieces of the window,
// passes over a job, steps of outputs, taps, steps of inputs, and within those steps outputs and
// then inputs.
struct Loops {
  Loops(const Chip& chip, const Operation& op, int64_t core)
      : outputs(divide_up(op.output.size.c - core, chip.cores)),
        block(divide_up(op.block.c - core, chip.cores)) {
    if (op.kind == Kind::kDepthwise) {
      tap_multiple = 4;
    } else {
      inputs = op.input.size.c;
      job = op.takes_taps_first || op.input.element_bytes == 2 ? 16 : 32;
      pass = op.takes_taps_first ? kInputStep : job;
      step = kInputStep;
      tap_multiple = op.takes_taps_first ? 4 / op.input.element_bytes : 1;
    }
    for (int64_t y = 0, rows = kLargestPiece / op.y.dilation; y < op.y.taps; y += rows) {
      for (int64_t x = 0, columns = kLargestPiece / op.x.dilation; x < op.x.taps; x += columns) {
        std::vector<int64_t>& taps = pieces.emplace_back();
        for (int64_t row = y; row < std::min(y + rows, op.y.taps); ++row) {
          for (int64_t column = x; column < std::min(x + columns, op.x.taps); ++column)
            taps.push_back(row * op.x.taps + column);
        }
        taps.resize(round_up(std::ssize(taps), tap_multiple), kPaddingWeight);
      }
    }
  }

  int64_t outputs, block;
  int64_t inputs = 1, job = 1, pass = 1, step = 1, tap_multiple = 1;
  std::vector<std::vector<int64_t>> pieces;
};

}  // namespace

int64_t weight_count(const Chip& chip, const Operation& op, int64_t core) {
  const Loops loops(chip, op, core);
  int64_t taps = 0;
  for (const std::vector<int64_t>& piece : loops.pieces) taps += std::ssize(piece);
  const int64_t outputs = loops.outputs / loops.block * round_up(loops.block, chip.step.c) +
                          round_up(loops.outputs % loops.block, chip.step.c);
  return outputs * taps * round_up(loops.inputs, loops.pass);
}

std::vector<int32_t> weight_order(const Chip& chip, const Operation& op, int64_t core) {
  const Loops loops(chip, op, core);
  std::vector<int32_t> order(weight_count(chip, op, core), kPaddingWeight);
  int32_t* next = order.data();
  const auto add_step = [&](int64_t first_output, int64_t tap, int64_t first_input) {
    const int64_t count =
        tap == kPaddingWeight ? 0 : std::min(loops.step, loops.inputs - first_input);
    for (int64_t output = first_output; output < first_output + chip.step.c;
         ++output, next += loops.step) {
      const int64_t first =
          ((output * chip.cores + core) * op.y.taps * op.x.taps + tap) * loops.inputs + first_input;
      for (int64_t i = 0; i < count && output < loops.outputs; ++i)
        next[i] = static_cast<int32_t>(first + i);
    }
  };
  const auto add_pass = [&](int64_t block, std::span<const int64_t> taps, int64_t pass) {
    for (int64_t output = block; output < std::min(block + loops.block, loops.outputs);
         output += chip.step.c) {
      for (const int64_t tap : taps) {
        for (int64_t input = pass; input < pass + loops.pass; input += loops.step)
          add_step(output, tap, input);
      }
    }
  };
  for (int64_t block = 0; block < loops.outputs; block += loops.block) {
    for (int64_t job = 0; job < loops.inputs; job += loops.job) {
      for (const std::vector<int64_t>& taps : loops.pieces) {
        for (int64_t pass = job; pass < std::min(job + loops.job, loops.inputs); pass += loops.pass)
          add_pass(block, taps, pass);
      }
    }
  }
  return order;
}

}  // namespace tegula::ethos
