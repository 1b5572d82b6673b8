#include "graph/infer.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "embedded/binary.h"
#include "embedded/row_functions.h"
#include "graph/copies.h"
#include "graph/infer_decoder.h"
#include "graph/kinds.h"
#include "graph/loops.h"
#include "graph/quantization.h"

namespace tegula {
namespace {

using enum DType;

// Keeps every product of two window parameters well inside 64 bits.
constexpr int64_t kMaxWindowParameter = int64_t{1} << 24;

// Kernels in C take these as numbers.
static_assert(static_cast<int>(Binary::Kind::kAdd) == TG_BINARY_ADD);
static_assert(static_cast<int>(Binary::Kind::kEqual) == TG_BINARY_EQUAL);
static_assert(static_cast<int>(Binary::Kind::kLessEqual) == TG_BINARY_LESS_EQUAL);
static_assert(static_cast<int>(Rounding::kFused) == TG_ROUND_FUSED);

Status check(Multiplier multiplier, int32_t lowest_exponent = -31, int32_t highest_exponent = 31) {
  if (multiplier.fraction >= 0 && multiplier.exponent >= lowest_exponent &&
      multiplier.exponent <= highest_exponent) {
    return {};
  }
  return fail("its scales give a multiplier of about 2^{}, outside 2^{} to 2^{}",
              multiplier.exponent, lowest_exponent, highest_exponent);
}

template <typename Enum>
Status check_kind(Enum kind, bool is_allowed = true) {
  if (exists(kind) && is_allowed) return {};
  return fail("its kind {} does not exist", static_cast<int>(kind));
}

Status check(std::span<const Multiplier> multipliers, Rounding rounding) {
  TG_TRY(check_kind(rounding, rounding != Rounding::kFused));
  if (rounding == Rounding::kFloat64 || rounding == Rounding::kFloat32) return {};
  for (const Multiplier multiplier : multipliers) {
    TG_TRY(check(multiplier, -31, rounding == Rounding::kOnce ? 14 : 31));
  }
  return {};
}

Status check(Clamp clamp) {
  if (clamp.low <= clamp.high) return {};
  return fail("its output range {} to {} is empty", clamp.low, clamp.high);
}

Status expect_among(DType type, std::initializer_list<DType> types) {
  if (std::ranges::count(types, type) > 0) return {};
  return fail("it cannot compute in {}", name_of(type));
}

Result<int64_t> slide(const WindowAxis& axis, int64_t input) {
  if (std::min({axis.size, axis.stride, axis.dilation}) < 1 ||
      std::min(axis.before, axis.after) < 0 ||
      std::max({axis.size, axis.stride, axis.dilation, axis.before, axis.after}) >
          kMaxWindowParameter) {
    return fail("kernel {}, stride {}, dilation {} and padding must be between 1 and {}", axis.size,
                axis.stride, axis.dilation, kMaxWindowParameter);
  }
  const int64_t padded = axis.before + input + axis.after;
  if (axis.span() > padded) {
    return fail("its window spans {} but the padded input only {}", axis.span(), padded);
  }
  return (padded - axis.span()) / axis.stride + 1;
}

bool boxes_overlap(const StridedCopy::Box& a, const StridedCopy::Box& b) {
  for (size_t axis = 0; axis < a.size.size(); ++axis) {
    const Interval along_a{a.target_start[axis], a.target_start[axis] + a.size[axis]};
    if (!along_a.overlaps({b.target_start[axis], b.target_start[axis] + b.size[axis]}))
      return false;
  }
  return true;
}

bool fits(const StridedCopy& op, const StridedCopy::Box& box, const Shape& source) {
  for (const Shape* part : {&source, &op.source_axes, &box.source_start, &box.target_start,
                            &box.size, &box.source_step}) {
    if (part->size() != op.shape.size()) return false;
  }
  for (size_t axis = 0; axis < op.shape.size(); ++axis) {
    const int64_t size = box.size[axis];
    const int64_t step = box.source_step[axis];
    const int64_t first = box.source_start[axis];
    const int64_t length = source[op.source_axes[axis]];
    if (size < 1 || box.target_start[axis] < 0 || box.target_start[axis] > op.shape[axis] - size ||
        step < -length || step > length || first < 0 || first >= length) {
      return false;
    }
    if (const int64_t last = first + (size - 1) * step; last < 0 || last >= length) return false;
  }
  return true;
}

class Inference {
 public:
  Inference(const Graph& graph, const std::vector<TensorId>& inputs, DType output_type)
      : graph_(graph), inputs_(inputs), output_type_(output_type) {}

  Result<Shape> operator()(const Convolution& op) const {
    TG_TRY(expect_inputs(3));
    const Tensor& weights = input(1);
    const Tensor& bias = input(2);
    if (!weights.is_constant() || !bias.is_constant() || weights.shape.size() != 4) {
      return fail("its weights and bias must be constants, the weights of rank 4");
    }
    const int64_t channels = weights.shape[0];
    TG_ASSIGN(Shape shape, slide_window(op.window, channels));
    if (op.groups < 1 || channels % op.groups != 0 ||
        weights.shape[3] * op.groups != input(0).channels() ||
        weights.shape[1] != op.window.y.size || weights.shape[2] != op.window.x.size) {
      return fail("weights of shape {} do not fit an input of shape {}", to_string(weights.shape),
                  to_string(input(0).shape));
    }
    TG_TRY(check(op.clamp));
    if (bias.elements() != channels) return fail("its bias does not have {} values", channels);
    if (output_type_ == kFloat32) return same_types(3, {kFloat32}).map([&] { return shape; });

    TG_TRY(expect_among(input(0).type, {kInt8, kInt16}));
    TG_TRY(expect_among(output_type_, {kInt8, kInt16, kInt32}));
    if (weights.type != kInt8 || (bias.type != kInt32 && bias.type != kInt64) ||
        std::ssize(op.multipliers) != channels) {
      return fail("it needs 8-bit weights, an integer bias and a scale for each channel");
    }
    TG_TRY(check(op.multipliers, op.rounding));
    return shape;
  }

  Result<Shape> operator()(const Pool& op) const {
    TG_TRY(same_types(1, {kInt8, kInt16, kFloat32}));
    TG_TRY(check(op.clamp));
    TG_TRY(check_kind(op.kind, output_type_ == kInt8 || op.kind != Pool::Kind::kAverageTiesUp));
    for (const WindowAxis& axis : {op.window.y, op.window.x}) {
      if (axis.dilation != 1 || std::max(axis.before, axis.after) >= axis.size) {
        return fail("a pooling window must be dense and reach the input");
      }
    }
    return slide_window(op.window, input(0).channels());
  }

  Result<Shape> operator()(const Reduce& op) const {
    TG_TRY(check_kind(op.kind));
    TG_TRY(op.kind == Reduce::Kind::kScaledSum ? same_types(1, {kInt8, kInt16}) : same_types(1));
    TG_TRY(check({&op.multiplier, 1}, op.rounding));
    if (op.skips_nan && !op.chooses_a_value()) return fail("its kind cannot skip NaN");
    Shape shape = input(0).shape;
    int64_t previous = -1;
    for (const int64_t axis : op.axes) {
      if (axis <= previous || axis >= std::ssize(shape))
        return fail("axis {} is out of place", axis);
      shape[previous = axis] = 1;
    }
    return shape;
  }

  Result<Shape> operator()(const Binary& op) const {
    TG_TRY(expect_inputs(2));
    TG_TRY(check_kind(op.kind));
    TG_TRY(check(op.clamp));
    if (input(0).type != input(1).type) {
      return fail("its inputs are {} and {}", name_of(input(0).type), name_of(input(1).type));
    }
    if (op.only_compares && !op.chooses_a_value()) {
      return fail("its kind chooses no value");
    }
    if (op.scaling) {
      TG_TRY(expect_among(input(0).type, {kInt8, kInt16}));
      if (op.kind == Binary::Kind::kPower) return fail("it has no quantized form");
      if (op.scaling->headroom_bits < 0 || op.scaling->headroom_bits > TG_MAX_HEADROOM_BITS) {
        return fail("its headroom is out of range");
      }
      const Rounding rounding = op.scaling->rounding;
      if (rounding == Rounding::kFused) {
        if (op.kind != Binary::Kind::kAdd && op.kind != Binary::Kind::kMultiply)
          return fail("its rounding rule does not exist for its kind");
        TG_TRY(same_types(2, {kInt8}));
        for (const Multiplier multiplier : op.scaling->multipliers) {
          if (multiplier.exponent != 0 && multiplier.exponent != 128)
            return fail("an offset is out of range");
        }
      } else if (rounding != Rounding::kTwice &&
                 (rounding != Rounding::kFloat32 || !is_basic_arithmetic(op.kind))) {
        return fail("its rounding rule does not exist for its kind");
      } else {
        TG_TRY(check(op.scaling->multipliers, rounding));
      }
    }
    if (op.is_comparison() ? output_type_ != kBool
        : op.scaling       ? !expect_among(output_type_, {kInt8, kInt16, kInt32})
                           : output_type_ != input(0).type) {
      return unsupported_conversion();
    }
    return broadcast_shape(input(0).shape, input(1).shape);
  }

  Result<Shape> operator()(const Lookup& /*op*/) const {
    TG_TRY(expect_inputs(2));
    TG_TRY(expect_among(input(0).type, {kInt8, kUInt8, kBool, kInt16}));
    TG_TRY(expect_table(1, output_type_, int64_t{1} << 8 * size_of(input(0).type)));
    return input(0).shape;
  }

  Result<Shape> operator()(const Convert& op) const {
    TG_TRY(expect_inputs(1));
    TG_TRY(check_kind(op.kind));
    const bool quantizes = op.quantizes();
    if (!op.casts() &&
        ((quantizes ? input(0).type : output_type_) != kFloat32 ||
         !expect_among(quantizes ? output_type_ : input(0).type, {kInt8, kUInt8, kInt16}))) {
      return unsupported_conversion();
    }
    return input(0).shape;
  }

  Result<Shape> operator()(const Softmax& op) const {
    if (!inputs_.empty() && input(0).type == kInt16 && output_type_ == kInt16 && !op.logarithm) {
      TG_TRY(expect_inputs(3));
      for (const size_t i : {1, 2}) TG_TRY(expect_table(i, kInt16, TG_CURVE_POINTS));
      return check(op.multiplier).map([&] { return input(0).shape; });
    }
    TG_TRY(expect_inputs(1));
    if (input(0).type != kInt8 || output_type_ != kInt16 || op.logarithm) {
      TG_TRY(op.logarithm ? same_types(1, {kInt8}) : same_types(1, {kInt8, kFloat32}));
    }
    TG_TRY(check(op.multiplier, 0, 31));
    TG_TRY(check(op.logarithm.value_or(Multiplier())));
    return input(0).shape;
  }

  Result<Shape> operator()(const Reshape& op) const {
    TG_TRY(same_types(1));
    TG_TRY(check_shape(op.shape));
    if (element_count(op.shape) != input(0).elements()) {
      return fail("shape {} cannot become {}", to_string(input(0).shape), to_string(op.shape));
    }
    return op.shape;
  }

  Result<Shape> operator()(const StridedCopy& op) const {
    TG_TRY(same_types(std::max<size_t>(op.boxes.size(), 1)));
    TG_TRY(check_shape(op.shape));
    if (!is_order_of(op.source_axes, op.source_axes.size())) {
      return fail("{} is no order of axes", to_string(op.source_axes));
    }
    if (op.boxes.empty()) return fail("it copies nothing");
    int64_t covered = 0;
    for (size_t i = 0; i < op.boxes.size(); ++i) {
      if (!fits(op, op.boxes[i], input(i).shape)) {
        return fail("an input of shape {} does not fit an output of shape {}",
                    to_string(input(i).shape), to_string(op.shape));
      }
      if (i > 0 && boxes_overlap(op.boxes[i - 1], op.boxes[i])) return fail("its inputs overlap");
      covered += element_count(op.boxes[i].size);
    }
    if (!op.fill && covered != element_count(op.shape)) return fail("its inputs leave gaps");
    return op.shape;
  }

  Result<Shape> operator()(const MatMul& op) const {
    TG_TRY(expect_inputs(2));
    if (output_type_ != kInt32 || input(0).type != input(1).type ||
        !expect_among(input(0).type, {kInt8, kInt16})) {
      TG_TRY(same_types(2, {kInt8, kInt16, kFloat32}));
    }
    TG_TRY(check({&op.multiplier, 1}, op.rounding));
    const Shape& a = input(0).shape;
    const Shape& b = input(1).shape;
    if (a.size() != 3 || b.size() != 3 || a[0] != b[0] || a[2] != b[2]) {
      return fail("shapes {} and {} cannot be multiplied", to_string(a), to_string(b));
    }
    return Shape{a[0], a[1], b[1]};
  }

  Result<Shape> operator()(const Unary& op) const {
    TG_TRY(same_types(1, {kFloat32}));
    TG_TRY(check_kind(op.kind));
    TG_TRY(check(op.clamp));
    return input(0).shape;
  }

  Result<Shape> operator()(const Select& /*op*/) const {
    TG_TRY(expect_inputs(3));
    for (size_t i = 0; i < 3; ++i) {
      if (input(i).type != (i == 0 ? kBool : output_type_) || input(i).shape != input(0).shape) {
        return fail("it needs a bool and two values of the output's type, all of one shape");
      }
    }
    return input(0).shape;
  }

  Result<Shape> operator()(const TopK& op) const {
    TG_TRY(expect_inputs(1));
    TG_TRY(expect_among(output_type_, {kInt16, kInt32, kInt64}));
    Shape shape = input(0).shape;
    if (op.axis < 0 || op.axis >= std::ssize(shape) || op.count < 1 || op.count > shape[op.axis]) {
      return fail("shape {} has no {} values along axis {}", to_string(shape), op.count, op.axis);
    }
    if (output_type_ == kInt16 && shape[op.axis] - 1 > INT16_MAX) {
      return fail("int16 cannot hold the indices of {} values; export it with int32 ones",
                  shape[op.axis]);
    }
    if (op.only_compares && op.count > 1) return fail("it cannot rank several values that way");
    shape[op.axis] = op.count;
    return shape;
  }

  Result<Shape> operator()(const Gather& op) const {
    TG_TRY(expect_inputs(2));
    if (input(0).type != output_type_) return unsupported_conversion();
    TG_TRY(expect_among(input(1).type, {kInt16, kInt32, kInt64}));
    const Shape& data = input(0).shape;
    const Shape& indices = input(1).shape;
    if (op.batch_axes < 0 || op.batch_axes > op.axis || op.axis >= std::ssize(data) ||
        op.batch_axes > std::ssize(indices) ||
        !std::equal(data.begin(), data.begin() + op.batch_axes, indices.begin())) {
      return fail("indices of shape {} do not fit axis {} of shape {}", to_string(indices), op.axis,
                  to_string(data));
    }
    Shape shape = data;
    shape.insert(shape.erase(shape.begin() + op.axis), indices.begin() + op.batch_axes,
                 indices.end());
    return shape;
  }

  Result<Shape> operator()(const Resize& op) const {
    using enum Resize::Arithmetic;
    TG_TRY(check_kind(op.arithmetic));
    TG_TRY(op.arithmetic == kFloat   ? same_types(1, {kFloat32})
           : op.arithmetic == kFixed ? same_types(1, {kInt8, kInt16})
                                     : same_types(1, {kInt8}));
    TG_ASSIGN(const Shape shape, slide_window({}, input(0).channels()));
    for (const size_t axis : {1, 2}) {
      for (const Resize::Sample sample : axis == 1 ? op.rows : op.columns) {
        if (std::min(sample.first, sample.second) < 0 ||
            std::max(sample.first, sample.second) >= shape[axis] ||
            !(std::abs(sample.weight) <= 1024)) {
          return fail("it samples outside its input");
        }
      }
    }
    return Shape{shape[0], std::ssize(op.rows), std::ssize(op.columns), shape[3]};
  }

  Result<Shape> operator()(const L2Normalize& /*op*/) const {
    return same_types(1, {kInt8}).map([&] { return input(0).shape; });
  }

  Result<Shape> operator()(const RowQuantize& /*op*/) const {
    TG_TRY(expect_inputs(1));
    TG_TRY(expect_among(input(0).type, {kFloat32}));
    TG_TRY(expect_among(output_type_, {kInt16}));
    return input(0).shape;
  }

  Result<Shape> operator()(const Detection& op) const {
    TG_TRY(same_types(3, {kFloat32}));
    const Shape& boxes = input(0).shape;
    const Shape& scores = input(1).shape;
    if (std::min({op.classes, op.max_detections, op.classes_per_detection,
                  op.detections_per_class.value_or(1)}) < 1 ||
        op.slots() > kMaxElements) {
      return fail("its counts of classes and detections are out of range");
    }
    if (boxes.size() != 3 || scores.size() != 3 || boxes[0] != 1 || scores[0] != 1 ||
        boxes[2] < 4 || scores[1] != boxes[1] || input(2).shape != Shape{boxes[1], 4} ||
        (scores[2] != op.classes && scores[2] - 1 != op.classes)) {
      return fail("boxes {}, scores {} and anchors {} do not fit one picture and {} classes",
                  to_string(boxes), to_string(scores), to_string(input(2).shape), op.classes);
    }
    return Shape{6 * op.slots() + 1};
  }

  Result<Shape> operator()(const Float64& op) const {
    using enum Float64::Kind;
    TG_TRY(check_kind(op.kind));
    TG_TRY(check_kind(op.unary,
                      !is_one_of(op.unary, {Unary::Kind::kSignOrZero, Unary::Kind::kRoundToFloat16,
                                            Unary::Kind::kRoundToBfloat16})));
    TG_TRY(check_kind(op.binary));
    TG_TRY(expect_inputs(op.kind == kBinary ? 2 : 1));
    const bool compares = op.kind == kBinary && Binary::compares(op.binary);
    if ((input(0).type != kInt64 && (op.kind != kWiden || input(0).type != kFloat32)) ||
        (output_type_ != (compares ? kBool : kInt64) &&
         (op.kind != kNarrow || output_type_ != kFloat32))) {
      return unsupported_conversion();
    }
    if (op.kind != kBinary) return input(0).shape;
    if (input(1).type != kInt64) return unsupported_conversion(1);
    if (input(0).shape != input(1).shape && input(0).elements() > 1 && input(1).elements() > 1) {
      return fail("its inputs have shapes {} and {}", to_string(input(0).shape),
                  to_string(input(1).shape));
    }
    return broadcast_shape(input(0).shape, input(1).shape);
  }

  Result<Shape> operator()(const Recode& op) const {
    TG_TRY(expect_inputs(1));
    TG_TRY(check_kind(op.kind));
    const DType from = input(0).type;
    Shape shape = input(0).shape;
    if (op.kind == Recode::Kind::kSmallUInt64)
      return same_types(1, {kInt64}).map([&] { return shape; });
    if (op.kind == Recode::Kind::kValue) {
      const auto [narrow, wide] =
          is_port_only(from) ? std::pair{from, output_type_} : std::pair{output_type_, from};
      const bool fits = narrow == kUInt16 ? wide == kInt32
                        : narrow == kUInt32
                            ? wide == kInt64
                            : is_one_of(narrow, {kFloat16, kBfloat16}) && wide == kFloat32;
      if (!fits) return unsupported_conversion();
      return shape;
    }
    const int64_t row_bytes = input(0).channels() * size_of(from);
    if (output_type_ == kBool || row_bytes % size_of(output_type_) != 0)
      return unsupported_conversion();
    if (size_of(from) == size_of(output_type_)) return shape;
    if (shape.empty()) return unsupported_conversion();
    shape.back() = row_bytes / size_of(output_type_);
    return shape;
  }

  Result<Shape> operator()(const Scatter& op) const {
    using enum Binary::Kind;
    TG_TRY(expect_inputs(3));
    if (op.join)
      TG_TRY(check_kind(*op.join, is_one_of(*op.join, {kAdd, kMultiply, kMaximum, kMinimum})));
    for (const size_t i : {0, 2}) {
      if (input(i).type != output_type_) return unsupported_conversion(i);
    }
    TG_TRY(expect_among(input(1).type, {kInt64}));
    const Shape& rows = input(0).shape;
    if (rows.size() != 2 || input(2).shape != Shape{input(1).elements(), rows[1]}) {
      return fail("updates of shape {} do not fit rows of shape {}", to_string(input(2).shape),
                  to_string(rows));
    }
    return rows;
  }

  Result<Shape> operator()(const Bitwise& op) const {
    TG_TRY(check_kind(op.kind));
    TG_TRY(same_types(2, {kInt8, kUInt8, kInt16, kInt32, kInt64}));
    if (input(0).shape != input(1).shape) return fail("its inputs differ in shape");
    return input(0).shape;
  }

  Result<Shape> operator()(const Suppress& op) const {
    TG_TRY(expect_inputs(3));
    for (const size_t i : {0, 1, 2}) TG_TRY(expect_among(input(i).type, {kFloat32}));
    TG_TRY(expect_among(output_type_, {kInt32}));
    const Shape& scores = input(1).shape;
    if (scores.size() != 3 || input(0).shape != Shape{scores[0], scores[2], 4} ||
        input(2).elements() != 3) {
      return fail("boxes {} do not fit scores {}", to_string(input(0).shape), to_string(scores));
    }
    if (op.candidates.value_or(1) < 1) return fail("it has no candidates");
    return Shape{scores[0], scores[1], op.most};
  }

  Result<Shape> operator()(const Random& op) const {
    TG_TRY(expect_inputs(1));
    if (input(0).type != kInt64 || output_type_ != kFloat32) return unsupported_conversion();
    if (!std::isfinite(op.second - op.first) || op.second < (op.is_normal ? 0 : op.first)) {
      return fail("{} and {} describe no distribution", op.first, op.second);
    }
    return op.shape;
  }

  // The ends of a loop have any number of outputs, and are inferred apart.
  Result<Shape> operator()(const LoopBegin& /*op*/) const { std::abort(); }
  Result<Shape> operator()(const LoopEnd& /*op*/) const { std::abort(); }
  Result<Shape> operator()(const EthosProgram& /*op*/) const { std::abort(); }

  template <typename Op>
  requires std::invocable<DecoderInference, Op> Result<Shape>
  operator()(const Op& op) const { return DecoderInference{graph_, inputs_, output_type_}(op); }

 private:
  const Tensor& input(size_t i) const { return graph_.tensors[inputs_[i]]; }

  Status expect_inputs(size_t count) const {
    if (inputs_.size() != count) return fail("it has {} inputs, not {}", inputs_.size(), count);
    return {};
  }

  // That many inputs, all of the output's type, which is one of `types` if any are given.
  Status same_types(size_t count, std::initializer_list<DType> types = {}) const {
    TG_TRY(expect_inputs(count));
    for (size_t i = 0; i < count; ++i) {
      if (input(i).type != output_type_) return unsupported_conversion(i);
    }
    return types.size() == 0 ? Status() : expect_among(output_type_, types);
  }

  Status expect_table(size_t i, DType type, int64_t entries) const {
    if (input(i).is_constant() && input(i).type == type && input(i).elements() == entries)
      return {};
    return fail("it needs a constant table of {} {} values", entries, name_of(type));
  }

  tl::unexpected<Error> unsupported_conversion(size_t i = 0) const {
    return fail("it cannot turn {} into {}", name_of(input(i).type), name_of(output_type_));
  }

  Result<Shape> slide_window(const Window& window, int64_t channels) const {
    const Shape& shape = input(0).shape;
    if (shape.size() != 4) return fail("its input has shape {}, not rank 4", to_string(shape));
    TG_ASSIGN(const int64_t height, slide(window.y, shape[1]));
    TG_ASSIGN(const int64_t width, slide(window.x, shape[2]));
    return Shape{shape[0], height, width, channels};
  }

  const Graph& graph_;
  const std::vector<TensorId>& inputs_;
  DType output_type_;
};

// Each output has the type of one input, and its shape but for the axis of rounds.
template <typename Op>
Result<std::vector<Shape>> shapes_at_end_of_loop(const Graph& graph, const Op& op,
                                                 std::span<const TensorId> inputs,
                                                 std::span<const DType> output_types) {
  constexpr size_t kFirst = std::is_same_v<Op, LoopEnd> ? 1 : 0;
  if (op.rounds < 1 || op.rounds > kMostLoopRounds)
    return fail("a loop must have from 1 to {} rounds", kMostLoopRounds);
  if (op.carried < 0 || op.carried >= std::ssize(inputs) || output_types.empty() ||
      output_types.size() + kFirst != inputs.size() || graph.tensors[inputs[0]].type != kInt64 ||
      !graph.tensors[inputs[0]].shape.empty()) {
    return fail("its tensors are not those of a loop");
  }
  std::vector<Shape> shapes;
  for (size_t i = kFirst; i < inputs.size(); ++i) {
    const Tensor& input = graph.tensors[inputs[i]];
    if (input.type != output_types[i - kFirst]) return fail("a loop changes a tensor's type");
    Shape& shape = shapes.emplace_back(input.shape);
    if (i <= static_cast<size_t>(op.carried)) continue;
    if (kFirst == 1) {
      shape.insert(shape.begin(), op.rounds);
      continue;
    }
    if (shape.empty() || shape[0] != op.rounds)
      return fail("shape {} has no slice for each of {} rounds", to_string(shape), op.rounds);
    shape.erase(shape.begin());
  }
  return shapes;
}

}  // namespace

Result<std::vector<Shape>> infer_shapes(const Graph& graph, const Primitive& op,
                                        const std::vector<TensorId>& inputs,
                                        std::span<const DType> output_types) {
  if (!std::holds_alternative<Recode>(op)) {
    const auto check_type = [](DType type) {
      return is_port_only(type) ? expect_among(type, {}) : Status();
    };
    for (const TensorId id : inputs) TG_TRY(check_type(graph.tensors[id].type));
    for (const DType type : output_types) TG_TRY(check_type(type));
  }
  if (const auto* begin = std::get_if<LoopBegin>(&op))
    return shapes_at_end_of_loop(graph, *begin, inputs, output_types);
  if (const auto* end = std::get_if<LoopEnd>(&op))
    return shapes_at_end_of_loop(graph, *end, inputs, output_types);
  if (const auto* program = std::get_if<EthosProgram>(&op)) {
    if (inputs.size() < 2 || !graph.tensors[inputs[0]].is_constant() ||
        !graph.tensors[inputs[1]].is_constant() || output_types.empty() ||
        program->shapes.size() != output_types.size() ||
        program->places.size() + 2 != inputs.size() + output_types.size())
      return fail("its tensors are not those of its program");
    return program->shapes;
  }
  const bool gives_scales = std::holds_alternative<RowQuantize>(op);
  const bool has_second = gives_scales || std::holds_alternative<Suppress>(op);
  if (const size_t count = has_second ? 2 : 1; output_types.size() != count) {
    return fail("it has {} outputs, not {}", output_types.size(), count);
  }

  std::vector<Shape> shapes(output_types.size());
  TG_ASSIGN(shapes[0], std::visit(Inference(graph, inputs, output_types[0]), op));
  if (has_second) {
    TG_TRY(expect_among(output_types[1], {kFloat32}));
    shapes[1] = shapes[0];
    if (gives_scales && !shapes[1].empty()) shapes[1].back() = 1;
  }
  return shapes;
}

}  // namespace tegula
