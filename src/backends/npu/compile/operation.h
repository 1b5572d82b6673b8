#pragma once

#include <functional>

#include "backends/npu/compile/byte_map.h"
#include "backends/npu/compile/wave.h"
#include "embedded/binary.h"
#include "kernels/rescale.h"

// What the scheduler runs: three families of operations over values. A value is a tensor's bytes
// with each pixel's channels padded to whole words, since DMA moves nothing smaller.
namespace tegula::npu {

inline constexpr int64_t kBlock = isa::kBlockChannels;

/// An operation that needs more waves is refused, rather than compiled for minutes.
inline constexpr int64_t kMostWaves = 100'000;

inline int64_t pitch_of(int64_t channels) { return round_up(channels, kWordBytes); }

/// The pattern that fills memory with one value of 1 or 2 bytes.
inline uint32_t fill_pattern(uint64_t bits, int64_t element_bytes) {
  return element_bytes == 1 ? (bits & 0xFF) * 0x01010101 : (bits & 0xFFFF) * 0x00010001;
}

/// An elementwise operation on an operation's own outputs and another value.
struct Combination {
  tg_binary rule{};
  size_t own_input = 0;
};

/// Whole words of each pixel of one value, which become some channels of another's pixels.
struct ChannelRun {
  int64_t source_pitch = 0;
  int64_t source_offset = 0;
  Interval target;
};

/// Each output pixel comes from a window of input pixels. The pixels are divided among the columns
/// of cores, and the output channels among the rows. Channels count bytes, so an int16 value is two
/// channels.
struct WindowOp {
  enum class Kind : uint8_t {
    kDense,
    kGrouped,
    kDepthwise,
    kMean,
    kAverage,
    kAverageTiesUp,
    kMax,
    kBlocks
  };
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
  int32_t input_zero_point = 0;  ///< Set only if it is not folded into the bias.
  int32_t weight_zero_point = 0;
  int64_t weight_bits = 8;  ///< For a matmul also 4 with 8-bit inputs, or 16 with wide ones.
  isa::BlockShape
      blocks{};  ///< For `kBlocks`, whose pixels are quantized rows and whose outputs are float32.
  /// If set, its input is put together from that many values as they are loaded.
  std::vector<ChannelRun> gathered;
  // What happens to its outputs before they leave the core, in this order.
  std::optional<ByteMap> table;
  std::optional<Combination> combination;

  bool is_matmul() const { return kind == Kind::kDense || kind == Kind::kGrouped; }
  bool has_constants() const {
    return is_matmul() || kind == Kind::kDepthwise || kind == Kind::kMean;
  }
  /// Its cores multiply straight from the data ring, with no line buffer.
  bool is_direct() const {
    return kind == Kind::kBlocks || (kind == Kind::kDense && window.is_pointwise());
  }
  /// Whether each output channel reads every input channel.
  bool reads_all() const { return kind == Kind::kDense || kind == Kind::kBlocks; }
  int64_t depth() const { return is_matmul() ? input.channels / groups : 1; }
  int64_t quads() const { return divide_up(depth(), isa::kQuadChannels); }

  // The filter region holds one block per eight output channels, whatever the tiling. A block has
  // the weights, ordered by quad (four input channels) and then by tap (window position), followed
  // by the requantization constants.
  int64_t tap_bytes() const {
    const int64_t lanes = isa::kBlockChannels / element_bytes;
    if (kind == Kind::kBlocks) return isa::kBlockChannels / kWordBytes * blocks.weight_bytes();
    if (is_matmul()) return lanes * isa::kQuadChannels / element_bytes * weight_bits / 8;
    return kind == Kind::kDepthwise ? lanes : 0;
  }
  int64_t weight_bytes() const { return quads() * window.taps() * tap_bytes(); }
  int64_t constant_bytes() const { return has_constants() ? isa::kConstantsBytes : 0; }
  int64_t block_bytes() const { return weight_bytes() + constant_bytes(); }
};

/// The output is a sequence of equal units, such as rows, and each comes from the same unit of each
/// input.
struct RowOp {
  /// Returns the vector operations that process `units` units. Their inputs lie one after another
  /// in the data ring, and any table lies in the parameter ring.
  using Kernel = std::function<std::vector<isa::VectorOp>(uint32_t units)>;

  int64_t units = 0;
  std::vector<int64_t> input_bytes;  ///< Per unit; whole words where there are several inputs.
  int64_t output_bytes = 0;
  int64_t table_bytes = 0;
  /// Empty for a plain copy of the bytes that an input unit and an output unit have in common. Such
  /// units may have any size.
  Kernel kernel;
  // What the kernel does, if a window operation can do it instead.
  std::optional<ByteMap> lookup;
  std::optional<tg_binary> pairing;
  std::vector<ChannelRun> gathering;  ///< By input.

  /// Blocks start at multiples of this many units, so as to start on a word.
  int64_t granule() const {
    return (input_bytes[0] | output_bytes) % kWordBytes == 0 ? 1 : kWordBytes;
  }
};

/// An operation that fits neither `WindowOp` nor `RowOp`. It is cut into tiles, each of which goes
/// from DRAM through one core and back.
struct TiledOp {
  struct Limits {
    int64_t taken = 0;  ///< The most bytes of data that one action takes.
    int64_t given = 0;
    int64_t tile_bytes = 0;  ///< The most bytes that a tile loads, and that it stores.
    uint32_t state = 0;      ///< The address of `kStateBytes` that a core keeps from tile to tile.
  };

  /// A strided part of an input or of the output, in whole words.
  struct Patch {
    size_t input = 0;
    int64_t offset = 0;
    int64_t run = 0;
    Repeat inner;
    Repeat outer;

    int64_t bytes() const { return run * inner.count * outer.count; }
  };

  /// Vector operations that read the next `taken` bytes of the data ring and write the next `given`
  /// bytes of the results ring. Any table lies in the parameter ring.
  struct Action {
    int64_t taken = 0;
    int64_t given = 0;
    std::vector<isa::VectorOp> work;
  };

  struct Tile {
    std::vector<Patch> loads;
    std::vector<Action> actions;
    std::vector<Patch> stores;
  };

  /// Tiles that one core processes in order. All the chains of an operation are equally long.
  using Chain = std::vector<Tile>;

  static constexpr int64_t kStateBytes = isa::Softmax::kStateBytes;

  int64_t table_bytes = 0;
  std::function<std::vector<Chain>(const Limits&)> cut;
  int64_t least_taken = 0;  ///< By its smallest action.
  int64_t least_given = 0;
};

using AnyOp = std::variant<WindowOp, RowOp, TiledOp>;

using ValueId = size_t;

struct Value {
  int64_t bytes = 0;  ///< Whole words.
  /// A fixed place in DRAM: where an input or a constant lies from the start, or where an output
  /// must end up.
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
