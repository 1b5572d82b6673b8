// Fourier transforms, and the constants that go with them.

#include <algorithm>

#include "import/fourier.h"
#include "import/onnx/ops/products.h"
#include "import/onnx/tensors.h"

// Fourier transforms, and the constants that go with them. A transform is a product with its
// matrix, which every backend can run, and which is quick at the lengths that audio frames have.
namespace tegula::onnx {
namespace {

Results lower_dft(const Operator& op) {
  const Value x = op.input();
  const int64_t axis = axis_in(x, op.has(2, "axis") ? op.single(2, "axis")
                                  : op.opset < 20   ? 1
                                                    : -2);
  if (axis == x.rank() - 1) refuse("its axis is that of the real and imaginary parts");
  Transform transform{x.size(axis), op.flag("inverse"), op.flag("onesided")};
  if (transform.is_inverse && transform.is_one_sided) transform.length = 2 * (x.size(axis) - 1);
  if (op.has_input(1)) transform.length = op.single(1, "dft_length");
  // A short input is padded with zeros, which need no columns.
  const int64_t count = std::min(x.size(axis), transform.inputs());
  const Value matrix = transform.matrix(x, count, x.channels());

  Shape order = Operand::same_places(x.rank());
  std::swap(order[axis], order[x.rank() - 2]);
  const Value signals = transpose(take(x, axis, {0, count}), order);
  const Value spectra = convolve(reshape(signals, {-1, count * x.channels()}),
                                 reshape(matrix, {matrix.size(0), -1}), {}, {.like = x});
  Shape shape = signals.shape;
  shape[x.rank() - 2] = transform.outputs();
  shape.back() = transform.output_parts();
  return Operand(reshape(spectra, shape)).transposed(order);
}

// The frames are the windows of a convolution.
Results lower_stft(const Operator& op) {
  const Value x = op.operand().rank() == 2 ? with_axis(op.input(), -1) : op.input();
  x.expect_rank(3);
  const int64_t length = op.has_input(3)   ? op.single(3, "frame_length")
                         : op.has_input(2) ? op.operand(2).size(0)
                                           : x.size(1);
  const Transform transform{length, false, op.flag("onesided", true)};
  Value kernel = transform.matrix(x, length, x.channels());
  if (op.has_input(2)) kernel = kernel * reshape(op.input(2), {length, 1});
  const int64_t step = op.single(1, "frame_step");
  if (step < 1) refuse("its frames are {} apart", step);
  const WindowAxis frames{length, std::min(step, x.size(1))};
  return reshape(convolve(x, kernel, {frames}, {.like = x}), {x.size(0), -1, transform.bins(), 2});
}

Operand in_output_type(const Operator& op, const Shape& shape,
                       const std::function<double(int64_t)>& element) {
  return cast_to(Operand(constant(float64_kind(), shape, element)).typed(kDoubleCode),
                 static_cast<int32_t>(op.integer("output_datatype", kFloatCode)));
}

// a - b cos(t) + c cos(2t), over one turn.
Results cosine_window(const Operator& op, double a, double b, double c = 0) {
  const int64_t size = op.single(0, "size");
  const auto period = static_cast<double>(op.flag("periodic", true) ? size : size - 1);
  return in_output_type(op, {size}, [&](int64_t i) {
    const double angle = kTurn * static_cast<double>(i) / period;
    return a - b * std::cos(angle) + c * std::cos(2 * angle);
  });
}

Results lower_hamming_window(const Operator& op) {
  if (op.opset < 29) return cosine_window(op, 25.0 / 46, 21.0 / 46);
  return cosine_window(op, op.real("alpha", 0.54F), op.real("beta", 0.46F));
}

// Triangles whose corners are evenly spaced in mels, and then rounded down to a bin.
Results lower_mel_matrix(const Operator& op) {
  const int64_t bands = op.single(0, "num_mel_bins");
  const int64_t length = op.single(1, "dft_length");
  const double bins_per_hertz =
      static_cast<double>(length + 1) / number_of(op.constant(2, "sample_rate"));
  const double low = std::log1p(number_of(op.constant(3, "lower_edge_hertz")) / 700);
  const double high = std::log1p(number_of(op.constant(4, "upper_edge_hertz")) / 700);
  const auto corner = [&](int64_t i) {
    const double share = static_cast<double>(i) / static_cast<double>(bands + 2);
    return std::floor(700 * std::expm1(low + share * (high - low)) * bins_per_hertz);
  };
  return in_output_type(op, {length / 2 + 1, bands}, [&](int64_t i) {
    const int64_t row = i / bands;
    const auto bin = static_cast<double>(row);
    const double peak = corner(i % bands + 1);
    const double foot = corner(i % bands + (bin < peak ? 0 : 2));
    return bin == peak ? 1 : foot == peak ? 0 : std::max((bin - foot) / (peak - foot), 0.0);
  });
}

}  // namespace

Lowerings signal_lowerings() {
  constexpr std::string_view kOfWindows = "output_datatype periodic";
  return {
      {"BlackmanWindow",
       {[](const Operator& op) { return cosine_window(op, 0.42, 0.5, 0.08); }, kOfWindows}},
      {"DFT", {lower_dft, "axis inverse onesided"}},
      {"HammingWindow", {lower_hamming_window, "alpha beta output_datatype periodic"}},
      {"HannWindow", {[](const Operator& op) { return cosine_window(op, 0.5, 0.5); }, kOfWindows}},
      {"MelWeightMatrix", {lower_mel_matrix, "output_datatype"}},
      {"STFT", {lower_stft, "onesided"}},
  };
}

}  // namespace tegula::onnx
