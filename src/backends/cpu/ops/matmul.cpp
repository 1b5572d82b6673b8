#include "backends/cpu/convolution/epilogue.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "base/elements.h"
#include "kernels/pack.h"

namespace tegula::cpu {
namespace {

// Rows of the left matrix that are widened at a time.
constexpr int64_t kStripRows = 48;

struct Sizes {
  int64_t batch, rows, depth, columns;
};

// Calls `multiply(frame, scratch, right, rows)` for runs of rows that share one right matrix.
// Rows are numbered through the whole batch.
template <typename T, typename Multiply>
HostKernel by_matrices(const Node& node, Sizes n, int64_t scratch_bytes, Multiply multiply) {
  const auto run = [&node, n, multiply](const Frame& frame, uint8_t* scratch, Interval share) {
    for (int64_t matrix = share.begin / n.rows; matrix * n.rows < share.end; ++matrix) {
      multiply(frame, scratch, frame.input<T>(node, 1) + matrix * n.columns * n.depth,
               share.within(Interval{matrix, matrix + 1}.scaled(n.rows)));
    }
  };
  const int64_t rows = n.batch * n.rows;
  return shared_kernel(rows, estimate(rows * n.depth, n.columns) / 16, run, scratch_bytes);
}

HostKernel float_product(const Site& site, Sizes n) {
  const Node& node = site.node;
  const int64_t lanes = round_up(n.columns, kernels::kFloatBlock);
  return by_matrices<float>(
      node, n, lanes * n.depth * 4,
      [&node, n, zeros = std::vector<float>(lanes), gemm = site.set.real.gemm](
          const Frame& frame, uint8_t* scratch, const float* right, Interval rows) {
        auto* const packed = reinterpret_cast<float*>(scratch);
        kernels::pack_floats(right, n.columns, n.depth, packed);
        const int32_t offset = 0;
        gemm({{frame.input<float>(node) + rows.begin * n.depth, rows.size(), 1, n.depth, 0},
              &offset,
              1,
              n.depth,
              packed,
              zeros.data(),
              n.columns,
              -INFINITY,
              INFINITY},
             frame.output<float>(node) + rows.begin * n.columns, n.columns);
      });
}

// For a depth over which one float sum would drift. Pieces of it are summed in doubles.
HostKernel long_float_product(const Site& site, Sizes n) {
  using kernels::kFloatBlock;
  static constexpr int64_t kPiece = 256;
  return by_matrices<float>(
      site.node, n, kFloatBlock * n.depth * 4,
      [&node = site.node, n, gemm = site.set.real.gemm](const Frame& frame, uint8_t* scratch,
                                                        const float* right, Interval rows) {
        auto* const packed = reinterpret_cast<float*>(scratch);
        const std::array<float, kFloatBlock> zeros{};
        const int32_t offset = 0;
        for (int64_t column = 0; column < n.columns; column += kFloatBlock) {
          const int64_t columns = std::min(kFloatBlock, n.columns - column);
          kernels::pack_floats(right + column * n.depth, columns, n.depth, packed);
          for (int64_t row = rows.begin; row < rows.end; row += kStripRows) {
            const int64_t count = std::min(kStripRows, rows.end - row);
            std::array<float, kStripRows * kFloatBlock> sums;
            std::array<double, kStripRows * kFloatBlock> totals{};
            for (int64_t at = 0; at < n.depth; at += kPiece) {
              gemm({{frame.input<float>(node) + row * n.depth + at, count, 1, n.depth, 0},
                    &offset,
                    1,
                    std::min(kPiece, n.depth - at),
                    packed + at * kFloatBlock,
                    zeros.data(),
                    columns,
                    -INFINITY,
                    INFINITY},
                   sums.data(), columns);
              for (int64_t i = 0; i < count * columns; ++i) totals[i] += sums[i];
            }
            for (int64_t i = 0; i < count; ++i) {
              std::copy_n(&totals[i * columns], columns,
                          frame.output<float>(node) + (row + i) * n.columns + column);
            }
          }
        }
      });
}

HostKernel int8_product(const MatMul& op, const Site& site, Sizes n) {
  const Graph& graph = site.graph;
  const Node& node = site.node;
  std::vector<int32_t> offsets;
  for (int64_t i = 0; i < n.depth; i += 2) offsets.push_back(static_cast<int32_t>(i));
  const int64_t block_step = std::ssize(offsets) * 2 * kernels::kBlock;
  std::vector<kernels::ScalingBlock> blocks(divide_up(n.columns, kernels::kBlock),
                                            {uniform_rescale(0, op.multiplier)});
  const kernels::OutputRange range = output_range(graph.output(node), {});
  const kernels::Scaling scaling = op.rounding == Rounding::kFloat32
                                       ? kernels::Scaling::kFloat32
                                       : kernels::complete(blocks, range);
  const int64_t packed_bytes = std::ssize(blocks) * block_step;
  const auto left_zero = static_cast<int16_t>(graph.input(node).zero_point);
  const auto right_zero = static_cast<int8_t>(graph.input(node, 1).zero_point);
  return by_matrices<int8_t>(
      node, n, packed_bytes + 2 * kStripRows * n.depth + kernels::kSlackBytes,
      [=, &node, gemm = site.set.integer.pair_gemm](const Frame& frame, uint8_t* scratch,
                                                    const int8_t* right, Interval rows) {
        auto* const packed = reinterpret_cast<int8_t*>(scratch);
        auto* const wide = reinterpret_cast<int16_t*>(scratch + packed_bytes);
        kernels::pack_pairs(right, n.columns, 1, n.depth, right_zero, packed);
        for (int64_t first = rows.begin; first < rows.end; first += kStripRows) {
          const int64_t count = std::min(kStripRows, rows.end - first);
          const int8_t* left = frame.input(node) + first * n.depth;
          std::transform(left, left + count * n.depth, wide,
                         [zero = left_zero](int8_t value) { return value - zero; });
          gemm({{wide, 1, count, 0, n.depth},
                offsets.data(),
                std::ssize(offsets),
                packed,
                block_step,
                n.columns,
                right_zero},
               {blocks.data(), range, scaling},
               {frame.output(node) + first * n.columns, 0, n.columns});
        }
      });
}

// Dot products with 64-bit sums.
template <typename T>
HostKernel wide_product(const MatMul& op, const Graph& graph, const Node& node, Sizes n) {
  const Tensor& output = graph.output(node);
  return by_matrices<T>(
      node, n, 0,
      [&op, &node, &output, n, range = range_of(output.type),
       left_zero = graph.input(node).zero_point, right_zero = graph.input(node, 1).zero_point](
          const Frame& frame, uint8_t* /*scratch*/, const T* right, Interval rows) {
        for (int64_t at = rows.begin * n.columns; at < rows.end * n.columns; ++at) {
          const T* a = frame.input<T>(node) + at / n.columns * n.depth;
          const T* b = right + at % n.columns * n.depth;
          int64_t sum = 0;
          for (int64_t i = 0; i < n.depth; ++i)
            sum += int64_t{a[i] - left_zero} * (b[i] - right_zero);
          store_element(frame.output<uint8_t>(node), output.type, at,
                        requantize(op.rounding, sum, op.multiplier, output.zero_point, range));
        }
      });
}

}  // namespace

HostKernel prepare(const MatMul& op, const Site& site) {
  const Tensor& left = site.input();
  const Sizes n{left.shape[0], left.shape[1], left.shape[2], site.output().channels()};
  if (left.type == DType::kFloat32) {
    return n.depth > TG_SHORT_SUM ? long_float_product(site, n) : float_product(site, n);
  }
  if (left.type == DType::kInt16) return wide_product<int16_t>(op, site.graph, site.node, n);
  return site.output().type == DType::kInt8 &&
                 kernels_round(op.rounding, {&op.multiplier, 1}, n.depth, 0)
             ? int8_product(op, site, n)
             : wide_product<int8_t>(op, site.graph, site.node, n);
}

}  // namespace tegula::cpu
