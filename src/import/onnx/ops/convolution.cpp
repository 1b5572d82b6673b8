#include <algorithm>

#include "import/onnx/ops/products.h"
#include "import/onnx/ops/windows.h"
#include "import/transposed.h"

namespace tegula::onnx {
namespace {

Results convolution(const Operator& op, const Terms& terms) {
  const Shape shape = terms.input.shape();
  const std::vector<WindowAxis> windows = windows_of(op, shape, spatial(terms.weights.shape));
  if (terms.weights.shape[1] * op.integer("group", 1) != shape[1]) {
    refuse("weights of shape {} do not fit an input of shape {}", to_string(terms.weights.shape),
           to_string(shape));
  }
  return terms.result(
      convolve(with_channels_last(terms.input), with_channels_last(terms.weights), windows, terms),
      Operand::channels_last(terms.input.rank()));
}

// The window of each axis. Its padding is what is cropped from the full result, and may be negative
// at the end.
std::vector<WindowAxis> transposed_windows(const Operator& op, const Shape& input,
                                           const Shape& kernel) {
  std::vector<WindowAxis> windows = windows_of(op, input, kernel);
  const size_t count = windows.size();
  const Shape extra = op.integers("output_padding", count, 0);
  const std::string mode = op.text("auto_pad", "NOTSET");
  Shape wanted = op.has("output_shape") ? op.integers("output_shape") : Shape();
  if (!wanted.empty() && wanted.size() < count) refuse("its output_shape has too few sizes");
  for (size_t i = 0; i < count; ++i) {
    WindowAxis& axis = windows[i];
    if (!wanted.empty() || mode.starts_with("SAME")) {
      const int64_t size =
          wanted.empty() ? input[2 + i] * axis.stride : wanted[wanted.size() - count + i];
      const int64_t total = axis.span(input[2 + i]) + extra[i] - size;
      if (!op.flag("cuts_only_the_end"))
        axis.before = std::max<int64_t>(mode == "SAME_UPPER" ? total / 2 : total - total / 2, 0);
      axis.after = total - axis.before;
    }
    axis.after -= extra[i];
  }
  return windows;
}

Value transpose_by_phases(Value map, Value kernel, const std::vector<WindowAxis>& windows,
                          const Terms& terms, int64_t groups) {
  const auto phases = [&](size_t i) -> Phases {
    if (i == windows.size()) return {1, 1, 1, 0};
    const WindowAxis& axis = windows[i];
    Phases own{axis.span(), axis.stride, axis.span(map.shape[1 + i]) - axis.before - axis.after,
               axis.before};
    own.dilation = axis.dilation;
    return own;
  };
  const TransposedConvolution phased{phases(0), phases(1), groups};
  for (size_t i = 0; i < windows.size(); ++i)
    kernel = spread(kernel, static_cast<int64_t>(1 + i), windows[i].dilation);
  if (windows.size() == 1) {
    map = with_axis(map, 2);
    kernel = with_axis(kernel, 2);
  }
  const Value result = phased.compute(
      map, kernel, [&](const Value& input, const Value& taps, const Window& window, int64_t count) {
        Terms own = terms;
        for (std::optional<Value>* values : {&own.bias, &own.gains}) {
          if (*values) *values = phased.by_phase(broadcast(**values, {kernel.shape[0]}), count);
        }
        return convolve(input, taps, {window.y, window.x}, own);
      });
  return windows.size() == 1 ? without_axis(result, 2) : result;
}

// For more than two spatial axes: inserts zeros between the inputs, and convolves with the flipped
// kernel.
Value transpose_by_spreading(Value map, Value kernel, std::vector<WindowAxis> windows,
                             const Terms& terms) {
  for (int64_t axis = 1; axis <= std::ssize(windows); ++axis) {
    WindowAxis& window = windows[axis - 1];
    const int64_t size = kernel.shape[axis];
    map = spread(map, axis, window.stride);
    kernel = take(kernel, axis, {size - 1, size, -1});
    const int64_t reach = window.span() - 1;
    window = {size, 1, window.dilation, reach - window.before, reach - window.after};
  }
  return convolve(map, kernel, windows, terms);
}

Results lower_conv_transpose(const Operator& op) {
  const int64_t groups = op.integer("group", 1);
  const Operand& source = op.operand(1);
  // With groups, a scale along the weights' second axis belongs to several output channels.
  const Terms terms =
      Terms::of(op, op.operand(0), groups == 1 ? source : source.movable(), 1, op.optional(2));
  const Shape shape = terms.input.shape();
  const std::vector<WindowAxis> windows =
      transposed_windows(op, shape, spatial(terms.weights.shape));

  Shape sizes = terms.weights.shape;
  const int64_t depth = divided(sizes[0], groups);
  Value kernel = transpose(reshape(terms.weights, {groups, depth, sizes[1], -1}), {0, 2, 3, 1});
  sizes[1] *= groups;
  sizes.erase(sizes.begin());
  sizes.push_back(depth);
  kernel = reshape(kernel, sizes);

  const Value map = with_channels_last(terms.input);
  return terms.result(windows.size() <= 2 ? transpose_by_phases(map, kernel, windows, terms, groups)
                                          : transpose_by_spreading(map, kernel, windows, terms),
                      Operand::channels_last(map.rank()));
}

// The reverse of taking each window's taps: they are added where they came from. The last axis of
// taps is done first, so that the others stay where they are.
Results lower_col2im(const Operator& op) {
  const Value columns = op.input();
  columns.expect_rank(3);
  Shape image = op.list(1, "image_shape");
  const Shape block = op.list(2, "block_shape");
  must(check_shape(block));
  image.insert(image.begin(), {columns.size(0), divided(columns.size(1), element_count(block))});
  must(check_shape(image));
  const std::vector<WindowAxis> windows = windows_of(op, image, block);
  const int64_t count = std::ssize(windows);
  Shape shape = {columns.size(0) * columns.size(1)};
  for (int64_t i = 0; i < count; ++i) shape.push_back(positions(windows[i], image[2 + i]));
  must(check_shape(shape));
  if (element_count(shape, 1) != columns.size(2))
    refuse("it has {} columns for {} windows", columns.size(2), element_count(shape, 1));
  Value x = reshape(columns, shape);
  for (int64_t axis = count; axis > 0; --axis) {
    const WindowAxis& window = windows[axis - 1];
    const int64_t size = image[1 + axis];
    std::optional<Value> total;
    for (int64_t tap = 0; tap < window.size; ++tap) {
      const Value own =
          spread(take(x, 0, {tap, x.size(0) / window.size, window.size}), axis, window.stride);
      Shape before(x.rank());
      Shape after(x.rank());
      before[axis] = tap * window.dilation;
      after[axis] = window.before + size + window.after - before[axis] - own.size(axis);
      const Value placed = take(pad(own, before, after), axis, {window.before, size});
      total = total ? *total + placed : placed;
    }
    x = *total;
  }
  return reshape(x, image);
}

}  // namespace

Lowerings convolution_lowerings() {
  constexpr std::string_view kAttributes = "auto_pad dilations group kernel_shape pads strides";
  return {
      {"Col2Im", {lower_col2im, "dilations pads strides"}},
      {"Conv",
       {[](const Operator& op) {
          return convolution(op, Terms::of(op, op.operand(0), op.operand(1), 0, op.optional(2)));
        },
        kAttributes}},
      {"ConvInteger",
       {[](const Operator& op) { return convolution(op, Terms::raw(op, 1, 0)); }, kAttributes}},
      {"ConvTranspose",
       {lower_conv_transpose,
        "auto_pad dilations group kernel_shape output_padding output_shape pads strides"}},
  };
}

}  // namespace tegula::onnx
