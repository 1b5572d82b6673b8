#include "backends/cpu/block_weights.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"

namespace tegula::cpu {
namespace {

// Each part quantizes the rows that it needs, a batch at a time, and takes them through its panels.
class BlockKernel {
 public:
  BlockKernel(const BlockProduct& op, const Site& site)
      : node_(site.node),
        set_(*site.set.blocks),
        weights_(op.format, site),
        passes_(op.passes()),
        block_(op.format.block),
        blocks_(weights_.depth() / block_),
        depth_(site.input().channels()),
        rows_(site.input().elements() / depth_),
        outputs_(site.output().channels()),
        batch_(std::min(rows_, kMostRows / passes_)) {}

  int64_t items() const { return std::max(weights_.panels(), rows_ / kLeastRowsPerPart); }
  // A single row waits for memory.
  int64_t cycles() const { return estimate(rows_ * passes_ + 4, outputs_ * depth_ / 100); }
  int64_t scratch_bytes() const {
    return 4 * weights_.depth() +
           batch_ * passes_ * (4 * kernels::kPanel + 8 * blocks_ + weights_.depth());
  }

  void operator()(const Frame& frame, Part part) const {
    const bool shares_rows =
        rows_ >= kLeastRowsPerPart * part.count && weights_.panels() < kManyPanels * part.count;
    const Interval tiles = part.of(divide_up(rows_, kernels::kTileRows));
    const Interval rows = shares_rows ? Interval{tiles.begin * kernels::kTileRows,
                                                 std::min(tiles.end * kernels::kTileRows, rows_)}
                                      : Interval{0, rows_};
    const Interval panels =
        shares_rows ? Interval{0, weights_.panels()} : part.of(weights_.panels());
    auto* const spare = reinterpret_cast<float*>(frame.scratch[part.index]);
    float* const totals = spare + weights_.depth();
    float* const scales = totals + batch_ * passes_ * kernels::kPanel;
    auto* const sums = reinterpret_cast<int32_t*>(scales + batch_ * passes_ * blocks_);
    const kernels::QuantizedRows steps{reinterpret_cast<int8_t*>(sums + batch_ * passes_ * blocks_),
                                       scales, sums};
    for (int64_t first = rows.begin; first < rows.end && !panels.empty(); first += batch_) {
      const int64_t count = std::min(batch_, rows.end - first);
      quantize(frame.input<float>(node_) + first * depth_, count, steps, spare);
      for (int64_t panel = panels.begin; panel < panels.end; ++panel)
        multiply(panel, steps, count, frame.output<float>(node_) + first * outputs_, totals);
    }
  }

 private:
  // They stay in the second-level cache, and the weights are read once for them all.
  static constexpr int64_t kMostRows = 24 * kernels::kTileRows;
  static constexpr int64_t kLeastRowsPerPart = 4 * kernels::kTileRows;
  // With so many for each part, quantizing every row again costs little.
  static constexpr int64_t kManyPanels = 32;

  void quantize(const float* in, int64_t rows, kernels::QuantizedRows to, float* spare) const {
    for (int64_t row = 0; row < rows; ++row) {
      const float* from = in + row * depth_;
      if (depth_ < weights_.depth()) {
        std::fill(std::copy_n(from, depth_, spare), spare + weights_.depth(), 0.0F);
        from = spare;
      }
      for (int64_t pass = 0; pass < passes_; ++pass, from = spare) {
        set_.quantize(from, block_, blocks_, to, pass + 1 < passes_ ? spare : nullptr);
        to = {to.steps + weights_.depth(), to.scales + blocks_, to.sums + blocks_};
      }
    }
  }

  void multiply(int64_t panel, kernels::QuantizedRows in, int64_t rows, float* out,
                float* totals) const {
    constexpr int64_t kWidth = kernels::kPanel;
    out += panel * kWidth;
    const int64_t width = std::min(kWidth, outputs_ - panel * kWidth);
    if (width == kWidth && passes_ == 1)
      return set_.multiply(weights_.panel(panel), in, rows, out, outputs_);
    set_.multiply(weights_.panel(panel), in, rows * passes_, totals, kWidth);
    for (int64_t row = 0; row < rows; ++row, totals += passes_ * kWidth) {
      if (passes_ > 1) {
        for (int64_t i = 0; i < kWidth; ++i) totals[i] += totals[kWidth + i];
      }
      std::copy_n(totals, width, out + row * outputs_);
    }
  }

  const Node& node_;
  const kernels::BlockKernels& set_;
  PackedBlocks weights_;
  int64_t passes_, block_, blocks_, depth_, rows_, outputs_, batch_;
};

}  // namespace

HostKernel prepare(const BlockProduct& op, const Site& site) {
  const BlockKernel kernel(op, site);
  return {{}, kernel.scratch_bytes(), kernel, kernel.items(), kernel.cycles()};
}

HostKernel prepare(const BlockRows& op, const Site& site) {
  return {[weights = PackedBlocks(op.format, site), &node = site.node,
           count = site.input().elements(), rows = site.input(1).shape[0]](const Frame& frame) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t row = frame.input<int64_t>(node)[i];
      if (row < 0 || row >= rows) return void(frame.fault = kIndexOutOfRange);
      weights.decode_row(row, frame.output<float>(node) + i * weights.depth());
    }
  }};
}

}  // namespace tegula::cpu
