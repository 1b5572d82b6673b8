#include "backends/cpu/convolution/epilogue.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "base/elements.h"
#include "kernels/pack.h"
#include "kernels/vectorised.h"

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

// One row of each matrix: packing the right one would take longer than the product.
HostKernel float_row_product(const Site& site, Sizes n) {
  return by_matrices<float>(
      site.node, n, 0,
      [&node = site.node, n, gemm = site.set.real.narrow_gemm](
          const Frame& frame, uint8_t* /*scratch*/, const float* right, Interval row) {
        const int32_t offset = 0;
        const float zero = 0;
        gemm({{right, n.columns, 1, n.depth, 0},
              &offset,
              1,
              n.depth,
              frame.input<float>(node) + row.begin * n.depth,
              &zero,
              1,
              -INFINITY,
              INFINITY},
             frame.output<float>(node) + row.begin * n.columns, 1);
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

// One multiplier for every column.
struct UniformScaling {
  UniformScaling(const MatMul& op, const Tensor& output)
      : blocks(divide_up(output.channels(), kernels::kBlock) + 1,
               {uniform_rescale(0, op.multiplier)}),
        range(output_range(output, {})),
        rule(op.rounding == Rounding::kFloat32 ? kernels::Scaling::kFloat32
                                               : kernels::complete(blocks, range)) {}

  std::vector<kernels::ScalingBlock> blocks;
  kernels::OutputRange range;
  kernels::Scaling rule;
};

std::vector<int32_t> offsets_of_steps(int64_t depth, int64_t step) {
  std::vector<int32_t> offsets;
  for (int64_t i = 0; i < depth; i += step) offsets.push_back(static_cast<int32_t>(i));
  return offsets;
}

// As a convolution would do it, with the right matrix for weights and its sums in the biases.
HostKernel product_of_bytes(const MatMul& op, const Site& site, Sizes n) {
  using kernels::kBlock;
  const kernels::IntegerKernels& set = site.set.integer;
  const kernels::Unsigned side = set.unsigned_side();
  const UniformScaling scaling(op, site.output());
  const std::vector<int32_t> offsets = offsets_of_steps(n.depth, set.quad_step);
  const int64_t block_step = round_up(n.depth, set.quad_step) * kernels::kQuadBlock;
  const int64_t blocks_bytes = std::ssize(scaling.blocks) * int64_t{sizeof(kernels::ScalingBlock)};
  const int64_t packed_bytes = divide_up(n.columns, kernels::kQuadBlock) * block_step;
  const int32_t right_zero = site.input(1).zero_point;
  const kernels::Vectorised set_biases(
      [n, right_zero,
       gain = static_cast<uint32_t>(-site.input().zero_point -
                                    (side == kernels::Unsigned::kInput ? 128 : 0))](
          const int8_t* right, kernels::ScalingBlock* blocks) {
        for (int64_t column = 0; column < n.columns; ++column, right += n.depth) {
          uint32_t sum = 0;
          for (int64_t i = 0; i < n.depth; ++i) sum += right[i] - right_zero;
          blocks[column / kBlock].rescale.bias[column % kBlock] = static_cast<int32_t>(sum * gain);
        }
      });
  return by_matrices<int8_t>(
      site.node, n, blocks_bytes + packed_bytes + kStripRows * n.depth + 2 * kernels::kSlackBytes,
      [=, &node = site.node, &set](const Frame& frame, uint8_t* scratch, const int8_t* right,
                                   Interval rows) {
        auto* const blocks = reinterpret_cast<kernels::ScalingBlock*>(scratch);
        auto* const packed = reinterpret_cast<int8_t*>(scratch + blocks_bytes);
        int8_t* const strip = packed + packed_bytes;
        std::ranges::copy(scaling.blocks, blocks);
        set_biases(right, blocks);
        kernels::pack_quads(right, {n.columns, 1, n.depth, set.quad_step, false},
                            static_cast<int8_t>(right_zero), packed);
        for (int64_t first = rows.begin; first < rows.end; first += kStripRows) {
          const int64_t count = std::min(kStripRows, rows.end - first);
          set.split(side, frame.input(node) + first * n.depth, strip, nullptr, count * n.depth);
          set.quad_gemm({{strip, 1, count, 0, n.depth},
                         offsets.data(),
                         std::ssize(offsets),
                         packed,
                         block_step,
                         n.columns,
                         std::ssize(offsets),
                         side,
                         -right_zero},
                        {blocks, scaling.range, scaling.rule},
                        {frame.output(node) + first * n.columns, 0, n.columns});
        }
      });
}

HostKernel int8_product(const MatMul& op, const Site& site, Sizes n) {
  using enum kernels::ByteProduct;
  if (is_one_of(site.set.integer.byte_product, {kSigned, kMixed}))
    return product_of_bytes(op, site, n);
  const Graph& graph = site.graph;
  const Node& node = site.node;
  const std::vector<int32_t> offsets = offsets_of_steps(n.depth, 2);
  const int64_t block_step = std::ssize(offsets) * 2 * kernels::kBlock;
  const UniformScaling scaling(op, site.output());
  const int64_t packed_bytes = divide_up(n.columns, kernels::kBlock) * block_step;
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
               {scaling.blocks.data(), scaling.range, scaling.rule},
               {frame.output(node) + first * n.columns, 0, n.columns});
        }
      });
}

// Dot products with 64-bit sums.
template <typename T>
HostKernel wide_product(const MatMul& op, const Graph& graph, const Node& node, Sizes n) {
  const Tensor& output = graph.output(node);
  const kernels::Vectorised dot(
      [n, left_zero = graph.input(node).zero_point, right_zero = graph.input(node, 1).zero_point](
          const T* a, const T* b) {
        int64_t sum = 0;
        for (int64_t i = 0; i < n.depth; ++i)
          sum += int64_t{a[i] - left_zero} * (b[i] - right_zero);
        return sum;
      });
  return by_matrices<T>(
      node, n, 0,
      [&op, &node, &output, n, range = range_of(output.type), dot](
          const Frame& frame, uint8_t* /*scratch*/, const T* right, Interval rows) {
        for (int64_t at = rows.begin * n.columns; at < rows.end * n.columns; ++at) {
          const T* a = frame.input<T>(node) + at / n.columns * n.depth;
          const T* b = right + at % n.columns * n.depth;
          const int64_t sum = dot(a, b);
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
    if (n.depth > TG_SHORT_SUM) return long_float_product(site, n);
    return (n.rows == 1 && n.depth % kernels::kNarrowRun == 0 ? float_row_product : float_product)(
        site, n);
  }
  if (left.type == DType::kInt16) return wide_product<int16_t>(op, site.graph, site.node, n);
  return site.output().type == DType::kInt8 &&
                 kernels_round(op.rounding, {&op.multiplier, 1}, n.depth, 0)
             ? int8_product(op, site, n)
             : wide_product<int8_t>(op, site.graph, site.node, n);
}

}  // namespace tegula::cpu
