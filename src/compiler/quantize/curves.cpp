#include "compiler/quantize/curves.h"

#include "backends/plain/arithmetic.h"
#include "base/elements.h"
#include "compiler/quantize/quantized_graph.h"
#include "export/tflite/table_forms.h"

namespace tegula::quantize {

Curve::Curve(TensorId id, const Tensor& steps)
    : source(id), values(size_t{1} << 8 * size_of(steps.type)) {
  const auto count = static_cast<int32_t>(values.size());
  for (int32_t bits = 0; bits < count; ++bits)
    values[bits] = real_of(bits < count / 2 ? bits : bits - count, steps);
}

void Curve::apply(const Unary& op) {
  for (float& x : values) x = plain::clamped(plain::unary_result(op.kind, x), op.clamp);
}

void Curve::apply(const Binary& op, std::span<const float> other, bool other_is_first) {
  for (size_t i = 0; i < values.size(); ++i) {
    const float own = other[i % other.size()];
    values[i] = plain::clamped(other_is_first ? plain::binary_result(op.kind, own, values[i])
                                              : plain::binary_result(op.kind, values[i], own),
                               op.clamp);
  }
}

Tensor Tables::of(const Curve& curve, const Tensor& input, const Tensor& output) {
  // Outside its domain, a root goes on as it ends at 0, as TFLite's does.
  std::vector<float> values = curve.values;
  std::ranges::replace_if(
      values, [](float value) { return std::isnan(value); },
      float{values[input.zero_point & (values.size() - 1)]});
  Tensor table = in_steps(values, {.type = output.type,
                                   .shape = {std::ssize(values)},
                                   .scale = output.scale,
                                   .zero_point = output.zero_point});
  Constant& known = known_[{hash_bytes(table.data.span()), input.scale, input.zero_point,
                            output.scale, output.zero_point}];
  if (known.empty()) known = exporting::as_tflite_table(input, table).data;
  table.data = known;
  return table;
}

Tensor in_steps(std::span<const float> reals, Tensor like) {
  like.data = make_bytes(like.bytes(), [&](uint8_t* bytes) {
    for (int64_t i = 0; i < std::ssize(reals); ++i)
      store_element(bytes, like.type, i, steps_of(reals[i], like));
  });
  return like;
}

}  // namespace tegula::quantize
