#pragma once

#include <functional>

#include "backends/npu/compile/job.h"
#include "embedded/binary.h"
#include "kernels/rescale.h"

// What the scheduler runs: three families of operations over values. A value is a tensor's bytes
// with each pixel's channels padded to whole words, since DMA moves nothing smaller.
namespace tegula::npu {

inline constexpr int64_t kBlock = isa::kBlockChannels;

/// An operation that needs more is refused, rather than compiled for minutes.
inline constexpr int64_t kMostJobs = 100'000;

inline int64_t pitch_of(int64_t channels) { return round_up(channels, kWordBytes); }

/// The pattern that fills memory with one value of 1 or 2 bytes.
inline uint32_t fill_pattern(uint64_t bits, int64_t element_bytes) {
  return element_bytes == 1 ? (bits & 0xFF) * 0x01010101 : (bits & 0xFFFF) * 0x00010001;
}

/// Each output pixel comes from a window of input pixels. Columns share out pixels, and rows share
/// out output channels. Channels count bytes, so an int16 value is two.
struct WindowOp {
  enum class Kind : uint8_t { kDense, kGrouped, kDepthwise, kMean, kAverage, kAverageTiesUp, kMax };
  struct Map {
    int64_t height = 1;
    int64_t width = 1;
    int64_t channels = 1;
  };

  Kind kind = Kind::kDense;
  int64_t images = 1;
  Map input;
  Map output;
  Window window;
  int64_t groups = 1;
  int32_t padding_value = 0;
  kernels::OutputRange range{};
  int64_t element_bytes = 1;
  int32_t rounding = TG_ROUND_TWICE;
  int32_t input_zero_point = 0;  ///< Where the bias has not taken it in.
  int32_t weight_zero_point = 0;

  bool is_matmul() const { return kind == Kind::kDense || kind == Kind::kGrouped; }
  bool has_constants() const { return kind <= Kind::kMean; }
  /// Its cores multiply straight from the data ring, with no line buffer.
  bool is_direct() const { return kind == Kind::kDense && window.is_pointwise(); }
  int64_t depth() const { return is_matmul() ? input.channels / groups : 1; }
  int64_t quads() const { return divide_up(depth(), isa::kQuadChannels); }

  // The filter holds a block per eight output channels, whatever the tiling: weights by quad and
  // then by tap, and after them the constants.
  int64_t tap_bytes() const {
    const int64_t lanes = isa::kBlockChannels / element_bytes;
    if (is_matmul()) return lanes * isa::kQuadChannels / element_bytes;
    return kind == Kind::kDepthwise ? lanes : 0;
  }
  int64_t weight_bytes() const { return quads() * window.taps() * tap_bytes(); }
  int64_t constant_bytes() const { return has_constants() ? isa::kConstantsBytes : 0; }
  int64_t block_bytes() const { return weight_bytes() + constant_bytes(); }
};

/// Each unit of the output comes from the same unit of each input. Streams bound these, so one core
/// per column is enough.
struct RowOp {
  /// The work on `units` units, whose inputs lie one after another in the data ring. Any table lies
  /// in the parameter ring.
  using Kernel = std::function<std::vector<isa::VectorOp>(uint32_t units)>;

  int64_t units = 0;
  std::vector<int64_t> input_bytes;  ///< Per unit; whole words where there are several inputs.
  int64_t output_bytes = 0;
  int64_t table_bytes = 0;
  Kernel kernel;  ///< Empty for a plain copy of what both units hold, which may have any size.

  /// Blocks start at multiples of this many units, so as to start on a word.
  int64_t granule() const {
    return (input_bytes[0] | output_bytes) % kWordBytes == 0 ? 1 : kWordBytes;
  }
};

/// What fits neither family, cut into tiles that each go from DRAM through one core and back.
struct TiledOp {
  struct Limits {
    int64_t taken = 0;  ///< In one step.
    int64_t given = 0;
    int64_t tile_bytes = 0;  ///< Of a tile's loads, and of its stores.
    uint32_t state = 0;      ///< The address of `kStateBytes` that a core keeps from tile to tile.
  };

  /// Whole words of an input, or of the output.
  struct Patch {
    size_t input = 0;
    int64_t offset = 0;
    int64_t run = 0;
    Repeat inner;
    Repeat outer;

    int64_t bytes() const { return run * inner.count * outer.count; }
  };

  /// The work on the next bytes of the data and results rings. Any table lies in the parameter
  /// ring.
  struct Step {
    int64_t taken = 0;
    int64_t given = 0;
    std::vector<isa::VectorOp> work;
  };

  struct Tile {
    std::vector<Patch> loads;
    std::vector<Step> steps;
    std::vector<Patch> stores;
  };

  /// Tiles that one core takes in order. All of an operation's are equally long.
  using Chain = std::vector<Tile>;

  static constexpr int64_t kStateBytes = isa::Softmax::kStateBytes;

  int64_t table_bytes = 0;
  std::function<std::vector<Chain>(const Limits&)> cut;
};

using AnyOp = std::variant<WindowOp, RowOp, TiledOp>;

using ValueId = size_t;

struct Value {
  int64_t bytes = 0;  ///< Whole words.
  /// Where a value that no operation makes lies from the start, or where an output must end up.
  std::optional<DramPlace> home;
};

struct Operation {
  AnyOp op;
  std::vector<ValueId> inputs;
  ValueId output = 0;
  std::optional<ValueId> parameters;  ///< Its weights or table, which stream from DRAM.
  LayerId layer = 0;
};

}  // namespace tegula::npu
