#include "export/real_scales.h"
#include "export/tflite/translation.h"
#include "graph/quantization.h"
#include "import/tflite/scaling.h"

// Operators that work along an axis.
namespace tegula::exporting::lite {
namespace {

using enum DType;

Id reduce(Model& model, const char* name, Id input, const Shape& axes, const Tensor& result) {
  return model.apply(name, {input, model.integers(axes)}, result,
                     [](auto& builder) { return file::CreateReducerOptions(builder, true); });
}

Id scaled_sum(Translation& to, const Node& node, const Reduce& op) {
  const Id input = to.input(node);
  const float scale = to.model[input].scale;
  Tensor result = to.result(node);
  const int64_t count = to.graph.input(node).elements() / result.elements();
  const auto fits = [&](float output, int64_t divisor) {
    return op.rounding == Rounding::kTwice &&
           is_same(tflite::mean_multiplier(scale, output, divisor), op.multiplier);
  };
  // TFLite scales no sum of int16, and 2.19's reference kernel reads int8 as uint8. So only a sum
  // that was one in TFLite stays one, and any other is a mean in finer steps.
  const double gain = real_value(op.multiplier, op.rounding) * result.scale / scale;
  const bool is_sum = result.type != kInt16 && count > 1 && fits(result.scale, 1) &&
                      !fits(result.scale / static_cast<float>(count), count);
  const int64_t divisor = is_sum ? 1 : count;
  if (!fits(result.scale, divisor)) {
    const double estimate = result.scale / (gain * static_cast<double>(divisor));
    const std::optional<float> output =
        float_near(estimate, [&](float own) { return fits(own, divisor); });
    if (!output) to.losses.inexact(kOtherRounding);
    if (output || std::abs(estimate / result.scale - 1) > 1e-4)
      result.scale = output.value_or(estimate);
  }
  return reduce(to.model, is_sum ? "SUM" : "MEAN", input, op.axes, result);
}

// Softmaxes and normalisations take one to four axes.
Id as_rows(Model& model, Id id) {
  const Tensor own = model[id];
  return !own.shape.empty() && own.shape.size() <= 4
             ? id
             : model.reshape(id, {own.elements() / own.channels(), own.channels()});
}

}  // namespace

Id write(Translation& to, const Node& node, const Reduce& op) {
  using enum Reduce::Kind;
  if (op.kind == kScaledSum) return scaled_sum(to, node, op);
  const Tensor& output = to.graph.output(node);
  if (op.chooses_a_value()) {
    const Id input = to.input(node);
    const char* name = output.type == kBool ? (op.kind == kMax ? "REDUCE_ANY" : "REDUCE_ALL")
                       : op.kind == kMax    ? "REDUCE_MAX"
                                            : "REDUCE_MIN";
    return reduce(to.model, name, input, op.axes, Model::like(to.model[input], output.shape));
  }
  const DType type = size_of(output.type) < 4 ? kInt32 : output.type;
  const Id values = to.stored_values(node, 0, type);
  return to.from_stored_values(reduce(to.model,
                                      op.kind == kSum    ? "SUM"
                                      : op.kind == kMean ? "MEAN"
                                                         : "REDUCE_PROD",
                                      values, op.axes, {.type = type, .shape = output.shape}),
                               node);
}

Id write(Translation& to, const Node& node, const Softmax& op) {
  Model& model = to.model;
  const Id input = as_rows(model, to.input(node));
  Tensor result = Model::like(to.result(node), model.shape_of(input));
  if (op.logarithm) return model.apply("LOG_SOFTMAX", {input}, result);
  float beta = op.beta;
  if (const float scale = model[input].scale; result.type != kFloat32) {
    const bool is_wide = model[input].type == kInt16;
    const auto fits = [&](float own) {
      return is_same(op.multiplier, is_wide ? to_multiplier(scale * own / tflite::kInt16SoftmaxStep)
                                            : tflite::softmax_multiplier(scale, own));
    };
    const double estimate = real_value(op.multiplier, Rounding::kTwice) *
                            (is_wide ? tflite::kInt16SoftmaxStep : 0x1p-26) / scale;
    const std::optional<float> exact = fits(1) ? 1 : float_near(estimate, fits);
    if (!exact || (is_wide && to.graph.numerics == Numerics::kTflm))
      to.losses.inexact(kOtherRounding);
    beta = exact.value_or(estimate);
    result.scale = result.type != kInt16 ? 0x1p-8F : is_wide ? 0x1p-15F : 0x1p-16F;
    result.zero_point = is_wide ? 0 : range_of(result.type).low;
  }
  return model.apply("SOFTMAX", {input}, result,
                     [=](auto& builder) { return file::CreateSoftmaxOptions(builder, beta); });
}

Id write(Translation& to, const Node& node, const L2Normalize& /*op*/) {
  const Id input = as_rows(to.model, to.input(node));
  return to.model.apply("L2_NORMALIZATION", {input},
                        Model::like(to.result(node), to.model.shape_of(input)),
                        [](auto& builder) { return file::CreateL2NormOptions(builder); });
}

Id write(Translation& to, const Node& node, const TopK& op) {
  Model& model = to.model;
  Id input = to.input(node);
  const Tensor& output = to.graph.output(node);
  if (op.count == 1) {
    if (model[input].type == kInt64) to.losses.inexact("TFLite has it only for 32 bits");
    if (is_one_of(model[input].type, {kInt16, kInt64})) input = model.cast(input, kInt32);
    Tensor result{.type = output.type == kInt64 ? kInt64 : kInt32, .shape = output.shape};
    result.shape.erase(result.shape.begin() + op.axis);
    const int8_t code = result.type == kInt64 ? 4 : 2;
    const std::vector operands = {input,
                                  model.number({.type = kInt32}, static_cast<double>(op.axis))};
    return model.cast(
        op.takes_smallest
            ? model.apply("ARG_MIN", operands, result,
                          [=](auto& builder) { return file::CreateArgMinOptions(builder, code); })
            : model.apply("ARG_MAX", operands, result,
                          [=](auto& builder) { return file::CreateArgMaxOptions(builder, code); }),
        output.type);
  }
  if (op.takes_smallest) {
    if (size_of(model[input].type) < 4) input = model.cast(input, kInt32);
    input = model.combine("MUL", input, model.number(model[input], -1));
  }
  Shape axes = natural_order(output.shape.size());
  std::swap(axes[op.axis], axes.back());
  const Id rows = write_transposition(model, input, axes);
  const Shape shape = permuted(output.shape, axes);
  const Id count = model.number({.type = kInt32}, static_cast<double>(op.count));
  const Id values = model.add({Model::like(model[rows], shape)});
  const Id indices = model.add({{.type = kInt32, .shape = shape}});
  model.operations.push_back({"TOPK_V2", {rows, count}, {values, indices}});
  return model.cast(write_transposition(model, indices, axes), output.type);
}

Id write(Translation& to, const Node& node, const Gather& op) {
  const Id data = to.id_of(node.inputs[0]);
  const Id indices = to.id_of(node.inputs[1]);
  return to.model.apply("GATHER", {data, indices},
                        Model::like(to.model[data], to.graph.output(node).shape),
                        [=](auto& builder) {
                          return file::CreateGatherOptions(builder, static_cast<int32_t>(op.axis),
                                                           static_cast<int32_t>(op.batch_axes));
                        });
}

}  // namespace tegula::exporting::lite
