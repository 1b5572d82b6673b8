#include "backends/cpu/convolution/direct_depthwise.h"

#include "backends/cpu/convolution/epilogue.h"

namespace tegula::cpu {
namespace {

int64_t bytes_per_channel(int64_t size) { return size * round_up(size, 4); }

std::span<const int8_t> pack_columns(const Tensor& weights, WeightStore& store) {
  using kernels::kQuadBlock;
  const int64_t channels = weights.shape[0];
  const int64_t size = weights.shape[1];
  const int8_t* rows = weights.data.as<int8_t>().data();
  const auto pack = [&](int8_t* packed) {
    for (int64_t c = 0; c < channels; ++c) {
      int8_t* to =
          packed + round_down(c, kQuadBlock) * bytes_per_channel(size) + c % kQuadBlock * 4;
      for (int64_t y = 0; y < size; ++y) {
        for (int64_t x = 0; x < size; ++x) {
          to[(x * divide_up(size, 4) + y / 4) * kernels::kQuadStepBytes + y % 4] =
              rows[(c * size + y) * size + x];
        }
      }
    }
  };
  return store.shared<int8_t>(weights.data, {"depthwise columns", {channels, size}},
                              round_up(channels, kQuadBlock) * bytes_per_channel(size), pack);
}

std::span<const float> pack_taps(const Tensor& weights, WeightStore& store) {
  const int64_t channels = weights.shape[0];
  const float* rows = weights.data.as<float>().data();
  const auto pack = [&](float* to) {
    const int64_t taps = weights.elements() / channels;
    for (int64_t i = 0; i < channels * taps; ++i) to[i % taps * channels + i / taps] = rows[i];
  };
  return store.shared<float>(weights.data, {"depthwise taps", {channels}}, weights.elements(),
                             pack);
}

// Calls `kernel(op, channels, out)` for each image's share of the rows.
template <typename T, typename Kernel>
auto by_image(const ConvolutionSite& layer, const T* weights, Kernel kernel) {
  const Shape& in = layer.input().shape;
  const Shape& out = layer.output().shape;
  const WindowAxis y = layer.op.window.y;
  const kernels::DirectDepthwise<T> whole{.width = in[2],
                                          .left = -layer.op.window.x.before,
                                          .columns = out[2],
                                          .channels = in[3],
                                          .pixel_step = in[3],
                                          .size = y.size,
                                          .stride = y.stride,
                                          .padding = static_cast<T>(layer.input().zero_point),
                                          .weights = weights};
  return
      [=, height = in[1], output_height = out[1]](InputRows input, Interval rows, Interval channels,
                                                  uint8_t* bytes, uint8_t* /*scratch*/) {
        for (auto* to = reinterpret_cast<T*>(bytes); !rows.empty();) {
          kernels::DirectDepthwise<T> op = whole;
          const int64_t image = rows.begin / output_height;
          const int64_t first = rows.begin % output_height;
          op.rows = std::min(rows.size(), output_height - first);
          const Interval present = y.reach({first, first + op.rows}).within({0, height});
          const int64_t start = (image * height + present.begin) * op.width * op.pixel_step;
          op.input = reinterpret_cast<const T*>(input.at(start * int64_t{sizeof(T)}));
          op.height = present.size();
          op.top = y.position(first) - present.begin;
          kernel(op, channels, to);
          rows.begin += op.rows;
          to += op.rows * op.columns * op.pixel_step;
        }
      };
}

RowWork on_bytes(const ConvolutionSite& layer, WeightStore& store) {
  const kernels::Unsigned side = layer.set.integer.unsigned_side();
  const auto kernel = [compute = layer.set.integer.direct_depthwise,
                       requantizer = pack_requantizer(layer, 1, side, store)](
                          kernels::DirectDepthwise<int8_t>& op, Interval channels, int8_t* out) {
    op.input += channels.begin;
    op.channels = channels.size();
    op.weights += channels.begin * bytes_per_channel(op.size);
    kernels::Requantizer own = requantizer;
    own.blocks += channels.begin / kernels::kBlock;
    compute(op, own, out + channels.begin);
  };
  const Shape& out = layer.output().shape;
  return {.rows = out[0] * out[1],
          .width = out[2],
          .channels = out[3],
          .cycles_per_pixel = divide_up(out[3], kernels::kQuadBlock) * 2 * layer.op.window.y.size,
          .run = by_image(layer, pack_columns(layer.weights(), store).data(), kernel)};
}

RowWork on_floats(const ConvolutionSite& layer, WeightStore& store) {
  const int64_t row = element_count(layer.input().shape, 2);
  const kernels::FloatEpilogue epilogue{layer.bias().data.as<float>().data(),
                                        store.own<float>(row, [](float*) {}).data(),
                                        layer.op.clamp.low, layer.op.clamp.high};
  const auto kernel = [compute = layer.set.real.direct_depthwise, epilogue](
                          const kernels::DirectDepthwise<float>& op, Interval /*channels*/,
                          float* out) { compute(op, epilogue, out); };
  const Shape& out = layer.output().shape;
  return {.rows = out[0] * out[1],
          .width = out[2],
          .channels = 1,  // Workers share only the rows.
          .cycles_per_pixel = divide_up(out[3] * (layer.op.window.taps() + 4), 16),
          .run = by_image(layer, pack_taps(layer.weights(), store).data(), kernel)};
}

}  // namespace

bool suits_direct_depthwise(const ConvolutionSite& layer) {
  const WindowAxis& y = layer.op.window.y;
  const WindowAxis& x = layer.op.window.x;
  const bool has_kernel = layer.input().type == DType::kFloat32
                              ? layer.op.groups >= kernels::kFloatBlock
                              : layer.set.integer.direct_depthwise != nullptr &&
                                    layer.has_kernel_epilogue && layer.weights().zero_point == 0;
  return has_kernel && layer.is_depthwise && layer.output().channels() == layer.op.groups &&
         (y.size == 3 || y.size == 5 ||
          (y.size == 7 && y.stride == 1 && layer.input().type == DType::kFloat32)) &&
         x.size == y.size && y.stride <= 2 && x.stride == y.stride && y.dilation == 1 &&
         x.dilation == 1 && std::max(y.before, y.after) < y.size;
}

RowWork direct_depthwise(const ConvolutionSite& layer, WeightStore& store) {
  return (layer.input().type == DType::kFloat32 ? on_floats : on_bytes)(layer, store);
}

}  // namespace tegula::cpu
