#include "export/resizing.h"
#include "export/simplify.h"
#include "export/tflite/translation.h"
#include "graph/quantization.h"

// Pools and resizes.
namespace tegula::exporting::lite {
namespace {

bool is_same_padding(const Window& window, const Shape& input, const Shape& output) {
  const auto fits = [&](const WindowAxis& axis, size_t i) {
    return output[i] == divide_up(input[i], axis.stride) &&
           axis.before == tflite::padded_to_same(axis, input[i]).before;
  };
  return fits(window.y, 1) && fits(window.x, 2);
}

bool reads_padding(const Window& window, const Shape& input, const Shape& output) {
  return window.y.before + window.x.before + padding_read_after(window.y, input[1], output[1]) +
             padding_read_after(window.x, input[2], output[2]) >
         0;
}

Id pool(Model& model, const char* name, Id input, const Window& window, const Shape& shape,
        double fill, Clamp clamp) {
  const file::Padding padding = pad_for(model, input, window, shape, fill);
  const Tensor result = Model::like(model[input], shape);
  return with_clamp(model, clamp, result, [&](file::Activation activation) {
    return model.apply(name, {input}, result, [=](auto& builder) {
      return file::CreatePoolOptions(builder, padding, static_cast<int32_t>(window.x.stride),
                                     static_cast<int32_t>(window.y.stride),
                                     static_cast<int32_t>(window.x.size),
                                     static_cast<int32_t>(window.y.size), activation);
    });
  });
}

// Padding takes no part in an average, so it cannot be a layer of its own. This takes every
// position's average with SAME padding and keeps the wanted ones, if they are among those.
std::optional<Id> thinned_average(Model& model, Id input, Window window, const Shape& output,
                                  Clamp clamp) {
  const Shape shape = model.shape_of(input);
  Shape first(4, 0);
  Shape steps(4, 1);
  for (const size_t i : {1, 2}) {
    WindowAxis& axis = i == 1 ? window.y : window.x;
    first[i] = (axis.size - 1) / 2 - axis.before;
    steps[i] = std::exchange(axis.stride, 1);
    if (first[i] < 0 || first[i] + (output[i] - 1) * steps[i] >= shape[i]) return std::nullopt;
    axis = tflite::padded_to_same(axis, shape[i]);
  }
  return model.slice(pool(model, "AVERAGE_POOL_2D", input, window, shape, 0, clamp), first, output,
                     steps);
}

// Averages over zeros for padding, and then makes up for their share.
Id corrected_average(Model& model, Id input, const Window& window, const Shape& output) {
  const Shape shape = model.shape_of(input);
  std::vector<float> gains;
  for (int64_t y = 0; y < output[1]; ++y) {
    for (int64_t x = 0; x < output[2]; ++x) {
      const int64_t taps = window.y.reach({y, y + 1}).within({0, shape[1]}).size() *
                           window.x.reach({x, x + 1}).within({0, shape[2]}).size();
      gains.push_back(static_cast<float>(window.taps()) / static_cast<float>(taps));
    }
  }
  const Id averages = pool(model, "AVERAGE_POOL_2D", input, window, output, 0, {});
  return model.combine("MUL", averages,
                       model.add({{.type = DType::kFloat32,
                                   .shape = {1, output[1], output[2], 1},
                                   .data = Bytes(std::move(gains))}}));
}

// Along one axis, from the two neighbours of each sample.
Id blend(Model& model, Id input, const Resize& op, int32_t axis) {
  std::vector<Id> terms;
  for (const bool is_second : {false, true}) {
    const Neighbours own(op, axis, is_second);
    Tensor result = model[input];
    result.shape[axis] = std::ssize(own.places);
    const Id values =
        model.apply("GATHER", {input, model.integers(own.places)}, result,
                    [=](auto& builder) { return file::CreateGatherOptions(builder, axis); });
    terms.push_back(model.combine("MUL", values, model.add({own.weights})));
  }
  return model.combine("ADD", terms[0], terms[1]);
}

// Does `work` on floats, whatever the input is.
Id through_floats(Translation& to, Id input, const char* why, const std::function<Id(Id)>& work) {
  const Tensor kind = to.model[input];
  if (kind.type == DType::kFloat32) return work(input);
  to.losses.inexact(why);
  const Id result = work(to.dequantized(input));
  return to.model.apply("QUANTIZE", {result}, Model::like(kind, to.model.shape_of(result)));
}

}  // namespace

file::Padding pad_for(Model& model, Id& input, const Window& window, const Shape& output,
                      double fill) {
  const Shape shape = model.shape_of(input);
  if (!reads_padding(window, shape, output)) return file::Padding::Valid;
  if (is_same_padding(window, shape, output)) return file::Padding::Same;
  uint64_t bits = 0;
  store_element(reinterpret_cast<uint8_t*>(&bits), model[input].type, 0, fill);
  input = model.pad(input, {0, window.y.before, window.x.before, 0},
                    {0, padding_read_after(window.y, shape[1], output[1]),
                     padding_read_after(window.x, shape[2], output[2]), 0},
                    bits);
  return file::Padding::Valid;
}

Id write(Translation& to, const Node& node, const Pool& op) {
  Model& model = to.model;
  const Id input = to.input(node);
  const DType type = model[input].type;
  const Shape& output = to.graph.output(node).shape;
  const Clamp clamp = to.clamp_of(op.clamp, node);
  if (op.kind == Pool::Kind::kMax)
    return pool(model, "MAX_POOL_2D", input, op.window, output,
                type == DType::kFloat32 ? -INFINITY : range_of(type).low, clamp);
  if ((op.kind == Pool::Kind::kAverageTiesUp) != (type == DType::kUInt8))
    to.losses.inexact(kOtherRounding);
  const Shape shape = model.shape_of(input);
  if (!reads_padding(op.window, shape, output) || is_same_padding(op.window, shape, output))
    return pool(model, "AVERAGE_POOL_2D", input, op.window, output, 0, clamp);
  if (const std::optional<Id> result = thinned_average(model, input, op.window, output, clamp))
    return *result;
  return model.hold(
      through_floats(to, input,
                     "TFLite's averages have no such padding, so it is computed in float32",
                     [&](Id reals) { return corrected_average(model, reals, op.window, output); }),
      clamp);
}

Id write(Translation& to, const Node& node, const Resize& op) {
  using enum Resize::Arithmetic;
  Model& model = to.model;
  const Id input = to.input(node);
  const DType type = model[input].type;
  const Resize::Arithmetic arithmetic = type == DType::kFloat32 ? kFloat
                                        : type == DType::kUInt8 ? kFloatUnsigned
                                                                : kFixed;
  const UsualResize nearest(op, model.shape_of(input), arithmetic);
  if (nearest.distance > (arithmetic == kFixed ? 0.02 : 1e-3)) {
    return through_floats(
        to, input, "TFLite's resize samples other places, so it is computed in float32",
        [&](Id reals) { return blend(model, blend(model, reals, op, 2), op, 1); });
  }
  if (arithmetic != kFloat && (nearest.distance > 0 || arithmetic != op.arithmetic))
    to.losses.inexact(kOtherRounding);
  const Shape& shape = to.graph.output(node).shape;
  const Id size = model.integers({shape[1], shape[2]});
  return model.apply("RESIZE_BILINEAR", {input, size}, Model::like(model[input], shape),
                     [rows = nearest.rows](auto& builder) {
                       return file::CreateBilinearOptions(builder, rows.aligns_corners,
                                                          rows.centres_pixels);
                     });
}

}  // namespace tegula::exporting::lite
