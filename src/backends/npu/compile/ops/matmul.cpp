#include "backends/kernel_constants.h"
#include "backends/npu/compile/ops/ops.h"
#include "graph/copies.h"

// A matrix product is a pointwise convolution with a group per batch, whose filter the cores make.
namespace tegula::npu {
namespace {

// A product that is lowered apart from its batch takes at least four waves: two slices, the filter
// and the convolution.
constexpr int64_t kLeastWavesPerProduct = 4;

// A filter block interleaves pairs of bytes: the first pair of each lane, then the second pair of
// each, and so on.
constexpr int64_t kPairBytes = 2;
constexpr int64_t kConstantPairs = isa::kConstantsBytes / kBlock / kPairBytes;

// The constants as [block][lane][pair], so that the copy that interleaves the weights also puts the
// constants in order.
std::vector<uint8_t> constants_by_lane(int64_t blocks, Multiplier multiplier) {
  using Pairs = std::array<uint16_t, kConstantPairs * kBlock>;
  const auto pairs = std::bit_cast<Pairs>(uniform_rescale(0, multiplier));
  std::vector<uint8_t> bytes;
  for (int64_t lane = 0; lane < blocks * kBlock; ++lane) {
    for (int64_t pair = 0; pair < kConstantPairs; ++pair)
      append_bytes(bytes, pairs[pair * kBlock + lane % kBlock]);
  }
  return bytes;
}

DataId filter_of(Lowering& lowering, const Shaped& right, int32_t zero_point,
                 Multiplier multiplier) {
  Shaped rows{right.data, {right.shape[0] * right.shape[1], right.shape[2]}};
  const int64_t blocks = divide_up(rows.shape[0], kBlock);
  const int64_t depth = round_up(rows.shape[1], isa::kQuadChannels);
  if (const Shape after = {blocks * kBlock - rows.shape[0], depth - rows.shape[1]};
      after != Shape{0, 0}) {
    rows = add_copy(lowering, padding(rows.shape, {0, 0}, after, zero_point), {rows});
  }
  const int64_t pairs = depth / kPairBytes;
  const DataId constants = lowering.constant(blocks * isa::kConstantsBytes,
                                             [&] { return constants_by_lane(blocks, multiplier); });
  StridedCopy interleave =
      *concatenation({{blocks, pairs, kBlock}, {blocks, kConstantPairs, kBlock}}, 1);
  interleave.source_axes = {0, 2, 1};
  return add_copy(
             lowering, interleave,
             {{rows.data, {blocks, kBlock, pairs}}, {constants, {blocks, kBlock, kConstantPairs}}},
             kPairBytes)
      .data;
}

Result<Shaped> multiply(const MatMul& op, const Node& node, const Shaped& left, const Shaped& right,
                        Lowering& lowering) {
  const Graph& graph = lowering.graph;
  const int64_t batch = left.shape[0];
  const int64_t m = left.shape[1];
  const int64_t n = right.shape[1];
  const WindowOp window =
      with_maps({.kind = batch == 1 ? WindowOp::Kind::kDense : WindowOp::Kind::kGrouped,
                 .groups = batch,
                 .range = output_range(graph.output(node), {}),
                 .rounding = static_cast<int32_t>(op.rounding),
                 .input_zero_point = graph.input(node).zero_point,
                 .weight_zero_point = graph.input(node, 1).zero_point},
                {1, m, 1, batch * left.shape[2]}, {1, m, 1, batch * n});
  if (batch == 1 || lowering.fits(window)) {
    const DataId filter = filter_of(lowering, right, window.weight_zero_point, op.multiplier);
    const DataId product =
        add_window(lowering, window, add_transposition(lowering, left, {1, 0, 2}).data, filter);
    return add_transposition(lowering, {product, {m, batch, n}}, {1, 0, 2});
  }
  // Only a dense convolution can split its depth into passes, so each product of the batch is
  // lowered separately.
  TG_TRY(check_waves(batch * kLeastWavesPerProduct));
  std::vector<Shaped> products;
  for (int64_t i = 0; i < batch; ++i) {
    const Shaped a = add_copy(lowering, slice(left.shape, 0, i, 1), {left});
    const Shaped b = add_copy(lowering, slice(right.shape, 0, i, 1), {right});
    TG_ASSIGN(products.emplace_back(), multiply(op, node, a, b, lowering));
  }
  return add_concatenation(lowering, products, 0);
}

}  // namespace

Result<DataId> lower(const MatMul& op, const Node& node, Lowering& lowering) {
  std::vector<Shaped> inputs;
  auto largest_sum = static_cast<double>(lowering.graph.input(node).channels());
  for (const TensorId id : node.inputs) {
    const Tensor& input = lowering.graph.tensors[id];
    inputs.push_back({lowering.data_of(id), input.shape});
    largest_sum *= std::max(127 - input.zero_point, input.zero_point + 128);
  }
  TG_TRY(check_sums(op.rounding, largest_sum));
  TG_ASSIGN(const Shaped product, multiply(op, node, inputs[0], inputs[1], lowering));
  return product.data;
}

}  // namespace tegula::npu
