#include "backends/kernel_constants.h"
#include "backends/npu/compile/ops/rows.h"
#include "backends/npu/run/roofline.h"
#include "base/elements.h"
#include "graph/copies.h"

namespace tegula::npu {
namespace {

// Packs the filter blocks of the output channels from `first` on.
std::vector<uint8_t> pack_filter(const WindowOp& op, const Graph& graph, const Node& node,
                                 const Tensor& weights, int64_t first) {
  const bool is_wide = op.element_bytes == 2;
  const int64_t lanes = kBlock / op.element_bytes;
  const int64_t quad_shift = is_wide ? 1 : 2;
  const int64_t taps = op.window.taps();
  const int64_t depth = weights.channels();
  const int64_t blocks = divide_up(op.output.channels, kBlock);
  const ChannelConstants constants(graph, node);
  std::vector<kernels::Rescale> rescales(blocks);
  std::vector<uint8_t> filter(blocks * op.block_bytes(), op.weight_zero_point);

  const uint8_t* from = weights.data.data() + first * taps * depth;
  const int64_t quad_bytes = taps * op.tap_bytes();
  const int64_t pair_bytes = is_wide ? 0 : kBlock;
  for (int64_t channel = 0; channel < op.output.channels / op.element_bytes; ++channel) {
    constants.place(first + channel, rescales.data(), channel * op.element_bytes);
    if (is_wide)
      rescales[channel / lanes].bias[channel % lanes * 2 + 1] =
          static_cast<int32_t>(constants.bias[first + channel] >> 32);
    const int64_t lane = channel % lanes * (op.is_matmul() ? 2 : 1);
    for (int64_t tap = 0; tap < taps; ++tap, from += depth) {
      uint8_t* to = &filter[channel / lanes * op.block_bytes() + tap * op.tap_bytes() + lane];
      for (int64_t i = 0; i < depth; ++i)
        to[(i >> quad_shift) * quad_bytes + (i & 2) * pair_bytes + (i & 1)] = from[i];
    }
  }
  for (int64_t block = 0; block < blocks; ++block) {
    std::memcpy(&filter[block * op.block_bytes() + op.weight_bytes()], &rescales[block],
                sizeof rescales[block]);
  }
  return filter;
}

std::vector<uint8_t> pack_in_4_bits(const WindowOp& op, const Graph& graph, const Node& node,
                                    const Tensor& weights, int64_t first) {
  WindowOp in_bytes = op;
  in_bytes.weight_bits = 8;
  const std::vector<uint8_t> whole = pack_filter(in_bytes, graph, node, weights, first);
  std::vector<uint8_t> filter;
  for (auto from = whole.begin(); from != whole.end(); from += isa::kConstantsBytes) {
    for (int64_t i = 0; i < op.weight_bytes(); ++i, from += 2)
      filter.push_back((from[0] & 15) | from[1] << 4);
    filter.insert(filter.end(), from, from + isa::kConstantsBytes);
  }
  return filter;
}

// A core multiplies eight channels at a time, and a picture's pixel has only one word. Where the
// window moves several pixels, it can take those as one pixel, with weights of 0 in the gaps.
std::optional<WindowAxis> over_joined_pixels(const WindowAxis& x, const Shape& input,
                                             int64_t output_width) {
  if (input[3] > kWordBytes || x.stride == 1 || x.dilation != 1 || x.before < 0 ||
      input[2] % x.stride != 0)
    return std::nullopt;
  WindowAxis joined{.before = divide_up(x.before, x.stride)};
  joined.size = joined.before + divide_up(std::max<int64_t>(x.size - x.before, 0), x.stride);
  joined.after = joined.span(output_width) - joined.before - input[2] / x.stride;
  const bool gains = joined.size * divide_up(x.stride, 2) < x.size;
  return gains && joined.after >= 0 ? std::optional(joined) : std::nullopt;
}

Tensor for_joined_pixels(Tensor weights, const WindowAxis& x, const WindowAxis& joined) {
  const int64_t depth = weights.channels();
  const int64_t lead = joined.before * x.stride - x.before;
  weights.shape[2] = joined.size;
  weights.shape[3] = x.stride * kWordBytes;
  std::vector<uint8_t> spread(weights.elements(), weights.zero_point);
  for (int64_t tap = 0; tap < element_count(weights.shape, 0, 2) * x.size; ++tap) {
    const int64_t place = tap / x.size * joined.size * x.stride + lead + tap % x.size;
    std::copy_n(weights.data.data() + tap * depth, depth, &spread[place * kWordBytes]);
  }
  weights.data = Bytes(std::move(spread));
  return weights;
}

double largest_sum(const Graph& graph, const Node& node) {
  const Tensor& weights = graph.input(node, 1);
  const Tensor& bias = graph.input(node, 2);
  const int32_t zero_point = graph.input(node).zero_point;
  const int64_t largest_value = std::max(127 - zero_point, zero_point + 128);
  const int64_t depth = element_count(weights.shape, 1);
  double largest = 0;
  for (int64_t channel = 0; channel < bias.elements(); ++channel) {
    int64_t sum = 0;
    for (const int8_t weight : weights.data.as<int8_t>().subspan(channel * depth, depth))
      sum += std::abs(weight - weights.zero_point);
    largest =
        std::max(largest, static_cast<double>(sum * largest_value) +
                              std::abs(load_element<double>(bias.data.data(), bias.type, channel)));
  }
  return largest;
}

}  // namespace

Result<DataId> lower(const Convolution& op, const Node& node, Lowering& lowering) {
  const Graph& graph = lowering.graph;
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  // The cores keep the width, so an 8-bit side is converted where the other has 16 bits.
  const int64_t bytes_each = is_wide(graph, node) ? 2 : 1;
  if (bytes_each == 1 && op.rounding != Rounding::kTwice)
    TG_TRY(check_sums(op.rounding, largest_sum(graph, node)));
  const auto narrowed = [&](DataId data) {
    return add_conversion(lowering, {data, output.shape}, bytes_each, size_of(output.type));
  };
  WindowOp window{.kind = WindowOp::Kind::kGrouped,
                  .window = op.window,
                  .groups = op.groups,
                  .padding_value = input.zero_point,
                  .range = output_range(output, op.clamp),
                  .element_bytes = bytes_each,
                  .rounding = static_cast<int32_t>(op.rounding),
                  .weight_zero_point = graph.input(node, 1).zero_point};
  if (op.groups == input.channels() && op.groups == output.channels())
    window.kind = WindowOp::Kind::kDepthwise;
  if (op.groups == 1) window.kind = WindowOp::Kind::kDense;
  if (window.is_matmul() && has_4_bit_weights(graph, node)) window.weight_bits = 4;
  const auto filter_of = [&](const WindowOp& shaped, const Tensor& weights, int64_t first_channel) {
    return lowering.constant(divide_up(shaped.output.channels, kBlock) * shaped.block_bytes(), [&] {
      return (shaped.weight_bits == 4 ? pack_in_4_bits : pack_filter)(shaped, graph, node, weights,
                                                                      first_channel);
    });
  };
  const auto convolve = [&](const WindowOp& shaped, DataId data, int64_t first_channel) {
    return add_window(lowering, shaped, data,
                      filter_of(shaped, graph.input(node, 1), first_channel));
  };
  Shaped whole{add_conversion(lowering, {lowering.data_of(node.inputs[0]), input.shape},
                              size_of(input.type), bytes_each),
               input.shape};
  if (const auto x = over_joined_pixels(op.window.x, input.shape, output.shape[2]);
      x && window.kind == WindowOp::Kind::kDense && bytes_each == 1) {
    const int64_t stride = op.window.x.stride;
    WindowOp joined = window;
    joined.window.x = *x;
    joined = with_maps(
        joined, {input.shape[0], input.shape[1], input.shape[2] / stride, stride * kWordBytes},
        output.shape);
    if (lowering.fits(joined)) {
      return lowering.add(
          {joined,
           {{whole.data, input.channels()}},
           output.bytes(),
           output.channels(),
           filter_of(joined, for_joined_pixels(graph.input(node, 1), op.window.x, *x), 0)});
    }
  }
  // The input streams once for each group of output channels, so the unused pixels go first.
  if (window.kind == WindowOp::Kind::kDense && window.element_bytes == 1 && op.window.taps() == 1 &&
      !op.window.is_pointwise()) {
    whole.shape = {output.shape[0], output.shape[1], output.shape[2], input.channels()};
    const WindowOp picking{.kind = WindowOp::Kind::kMax,
                           .window = std::exchange(window.window, {}),
                           .padding_value = input.zero_point,
                           .range = {0, -128, 127}};
    whole.data = add_window(lowering, with_maps(picking, input.shape, whole.shape), whole.data);
  }
  if (const WindowOp shaped = with_maps(window, whole.shape, output.shape);
      shaped.kind != WindowOp::Kind::kGrouped || lowering.fits(shaped)) {
    return narrowed(convolve(shaped, whole.data, 0));
  }

  // Only a dense convolution can split its input channels into passes, so each group becomes a
  // dense convolution of its own.
  window.kind = WindowOp::Kind::kDense;
  window.groups = 1;
  const int64_t depth = input.channels() / op.groups;
  Shape part_shape = output.shape;
  part_shape[3] /= op.groups;
  std::vector<Shaped> parts;
  for (int64_t group = 0; group < op.groups; ++group) {
    const Shaped own = add_copy(lowering, slice(input.shape, 3, group * depth, depth), {whole},
                                window.element_bytes);
    parts.push_back(
        {convolve(with_maps(window, own.shape, part_shape), own.data, group * part_shape[3]),
         part_shape});
  }
  return narrowed(add_concatenation(lowering, parts, 3, window.element_bytes).data);
}

}  // namespace tegula::npu
