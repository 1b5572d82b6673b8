// The Fourier transform, and the parts of its complex results.

#include "import/fourier.h"
#include "import/tflite/ops/products.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

// `signals` is [..., inputs, their parts]. One that is short is padded with zeros, which need no
// columns.
Value transformed(const Value& signals, const Transform& transform) {
  const int64_t count = std::min(signals.size(-2), transform.length);
  const Value matrix = transform.matrix(signals, count, signals.channels());
  Shape shape = signals.shape;
  shape[signals.rank() - 2] = transform.outputs();
  shape.back() = 2;
  return reshape(
      multiply(take(signals, -2, {0, count}), Weights(reshape(matrix, {matrix.size(0), -1}), {}),
               {kind(DType::kFloat32)}),
      shape);
}

void lower_real_transform(const Operator& op) {
  const Value x = op.input();
  const Shape lengths = op.integers(1, "lengths", 2);
  if (lengths[0] < 1) refuse("its length is {}", lengths[0]);
  const Value rows = with_axis(take(x, -2, {0, std::min(x.size(-2), lengths[0])}), -1);
  Value spectra = transformed(reshape(rows, {-1, rows.size(-3), rows.size(-2), 1}),
                              {.length = lengths[1], .is_one_sided = true});
  if (lengths[0] > 1)
    spectra = transpose(transformed(transpose(spectra, {0, 2, 1, 3}), {.length = lengths[0]}),
                        {0, 2, 1, 3});
  Shape shape(x.shape.begin(), x.shape.end() - 2);
  shape.insert(shape.end(), {lengths[0], spectra.size(2)});
  op.produce(reshape(apply(Recode{Recode::Kind::kBits}, {spectra}, kind(DType::kInt64)), shape));
}

Value part_of(const Value& pairs, int64_t part) {
  return without_axis(take(pairs, -1, {part, 1}), -1);
}

Value pairs_in(const Operator& op) {
  if (op.input().type != DType::kInt64) refuse("its input must be complex64");
  return apply(Recode{Recode::Kind::kBits}, {with_axis(op.input(), -1)}, kind(DType::kFloat32));
}

void lower_complex_abs(const Operator& op) {
  const Value pairs = pairs_in(op);
  const Value squares = pairs * pairs;
  op.produce(unary(Unary::Kind::kSqrt, part_of(squares, 0) + part_of(squares, 1)));
}

}  // namespace

Lowerings signal_lowerings() {
  return {
      {"COMPLEX_ABS", lower_complex_abs},
      {"IMAG", [](const Operator& op) { op.produce(part_of(pairs_in(op), 1)); }},
      {"REAL", [](const Operator& op) { op.produce(part_of(pairs_in(op), 0)); }},
      {"RFFT2D", lower_real_transform},
  };
}

}  // namespace tegula::tflite
