#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <variant>
#include <vector>

#include "base/arithmetic.h"
#include "base/one_of.h"
#include "base/shape.h"
#include "weights/recipes.h"

// The operations that backends implement. Importers lower every source operator to these.
// Zero points are read from the tensors; everything else that decides a result is in the primitive.
// Packages store each enum's numbers, so append only. Their order means nothing: see kinds.h.
namespace tegula {

/// The real number `fraction * 2^(exponent - 31)`, as `tg_rescale` applies it.
struct Multiplier {
  int32_t fraction = 0;
  int32_t exponent = 0;
};

/// How a sum of products is scaled, as `tg_scale_sum` defines it. kFused is only for `Binary`.
enum class Rounding : uint8_t { kTwice, kOnce, kFloat64, kFloat32, kFused };

/// A fused activation, in the output's stored values. NaN passes through it. For integers, a limit
/// past the type's is the type's.
struct Clamp {
  float low = -INFINITY;
  float high = INFINITY;
};

struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< Padding.
  int64_t after = 0;

  /// Input positions from the first tap of the first output to the last tap of the last.
  int64_t span(int64_t outputs = 1) const {
    return (outputs - 1) * stride + (size - 1) * dilation + 1;
  }
  /// Where an output's tap falls, which may be outside the input.
  int64_t position(int64_t output, int64_t tap = 0) const {
    return output * stride + tap * dilation - before;
  }
  /// From the first tap of those outputs to their last.
  Interval reach(Interval outputs) const {
    return {position(outputs.begin), position(outputs.begin) + span(outputs.size())};
  }
  bool is_identity() const { return size == 1 && stride == 1 && before == 0 && after == 0; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;

  int64_t taps() const { return y.size * x.size; }
  bool is_pointwise() const { return y.is_identity() && x.is_identity(); }
};

/// Inputs: NHWC data, constant weights [out, y, x, in / groups], constant bias [out]. Padding reads
/// as the data's zero point. All are float32; or the data is int8 or int16, the weights int8, the
/// bias int32 or int64, and the output int8, int16 or int32.
struct Convolution {
  Window window;
  int64_t groups = 1;
  std::vector<Multiplier> multipliers;  ///< For integers: one per output channel.
  Clamp clamp;
  Rounding rounding = Rounding::kTwice;
};

/// Over NHWC data of int8, int16 or float32. Padding takes no part, in an average's count either.
/// A maximum skips NaN, as in every source format. Floats are added as `tg_float_sum` adds them.
struct Pool {
  enum class Kind : uint8_t { kMax, kAverage, kAverageTiesUp };
  Kind kind = Kind::kMax;
  Window window;
  Clamp clamp;
};

/// Reduced axes stay, with size 1. Floats are added as `tg_float_sum` adds them.
struct Reduce {
  enum class Kind : uint8_t {
    kScaledSum,  ///< Of `value - zero point`, in int8 or int16. The others take stored values.
    kSum,
    kMean,
    kProduct,
    kMax,
    kMin,
  };
  std::vector<int64_t> axes;  ///< Ascending.
  Multiplier multiplier;
  Kind kind = Kind::kScaledSum;
  Rounding rounding = Rounding::kTwice;
  bool skips_nan = false;  ///< For kMax and kMin. Otherwise any NaN is the result.

  bool chooses_a_value() const { return kind == Kind::kMax || kind == Kind::kMin; }
};

/// Two inputs of one type, which broadcast as in NumPy. Comparisons give bool. Without
/// `scaling`, integers wrap, and dividing one by 0 fails the run.
struct Binary {
  /// Each has the number of its TG_BINARY_*.
  enum class Kind : uint8_t {
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kSquaredDifference,
    kPrelu,
    kMaximum,
    kMinimum,
    kFloorDivide,
    kFloorModulo,
    kPower,
    kEqual,
    kNotEqual,
    kLess,
    kLessEqual,
  };

  /// What `tg_binary_apply` needs for int8 or int16 inputs. The output may be of another width.
  struct Scaling {
    int32_t headroom_bits = 0;
    std::array<Multiplier, 3> multipliers;  ///< Of each input, then of the output.
    /// Or kFloat32, for arithmetic, kMaximum and kMinimum: each multiplier is then its tensor's
    /// scale. Or kFused, for kAdd and kMultiply, with the multipliers that `tg_binary_fused`
    /// describes.
    Rounding rounding = Rounding::kTwice;
  };

  Kind kind = Kind::kAdd;
  std::optional<Scaling> scaling;  ///< Without it, the stored values are the numbers.
  Clamp clamp;
  /// kMaximum is `a > b ? a : b` and kMinimum `a < b ? a : b`, so a NaN in `a` is dropped.
  /// Otherwise a NaN on either side is the result.
  bool only_compares = false;

  static constexpr bool compares(Kind own) {
    return is_one_of(own, {Kind::kEqual, Kind::kNotEqual, Kind::kLess, Kind::kLessEqual});
  }
  bool is_comparison() const { return compares(kind); }
  bool chooses_a_value() const { return kind == Kind::kMaximum || kind == Kind::kMinimum; }
  bool divides() const {
    return kind == Kind::kDivide || kind == Kind::kFloorDivide || kind == Kind::kFloorModulo;
  }
};

/// Inputs: 8-bit or int16 values, and a constant table indexed by their bit patterns.
struct Lookup {};

struct Convert {
  enum class Kind : uint8_t {
    kQuantize,        ///< From float32 to 8 or 16 bits.
    kDequantize,      ///< Back.
    kCast,            ///< Between the stored values of any two types. See `cast_limits`.
    kQuantizeToEven,  ///< As kQuantize, whose ties go away from zero.
    kSaturatingCast,  ///< As kCast, but a float stops at the limits of every type, as in TFLite.
  };
  Kind kind = Kind::kCast;

  bool quantizes() const { return kind == Kind::kQuantize || kind == Kind::kQuantizeToEven; }
  bool casts() const { return kind == Kind::kCast || kind == Kind::kSaturatingCast; }
};

/// Along the last axis. int8 gives int8 or int16. int16 takes two more inputs: constant curves of
/// exp(x) from -10 to 0, and of 1 / (1 + x) from 0 to 1.
struct Softmax {
  Multiplier multiplier;  ///< From input steps, beta included: to Q5.26, or to the curve's range.
  float beta = 1;         ///< For float32.
  /// Set for the logarithm, in int8 with scale 1/16 and zero point 127: from Q5.26 to input steps.
  std::optional<Multiplier> logarithm;
};

/// The same bytes under another shape.
struct Reshape {
  Shape shape;
};

/// Copies one box from each input into the output: concat, slice, pad, transpose, reverse, tile.
struct StridedCopy {
  /// All in the output's axis order.
  struct Box {
    Shape source_start;
    Shape target_start;
    Shape size;
    Shape source_step;  ///< 0 repeats, and a negative one goes backward.
  };
  Shape shape;
  std::vector<int64_t> source_axes;  ///< For each output axis, the inputs' axis.
  std::vector<Box> boxes;
  std::optional<uint64_t> fill;  ///< The bits of each element outside the boxes, if there are any.
};

/// [batch, m, k] by [batch, n, k], to [batch, m, n]; in float32, int8 or int16. The output of
/// integers may also be int32.
struct MatMul {
  Multiplier multiplier;
  Rounding rounding = Rounding::kTwice;
};

/// In float32. The result is clamped.
struct Unary {
  enum class Kind : uint8_t {
    kIdentity,
    kAbs,
    kSign,  ///< NaN stays.
    kFloor,
    kCeil,
    kRound,  ///< Ties to even.
    kSqrt,
    kRsqrt,
    kExp,
    kLog,
    kSin,
    kCos,
    kTanh,
    kLogistic,
    kElu,
    kGelu,
    kGeluByTanh,
    kHardSwish,
    kErf,
    kAtan,
    kSignOrZero,       ///< NaN gives 0.
    kRoundToFloat16,   ///< The nearest value of that type, ties to even; past its range, infinity.
    kRoundToBfloat16,  ///< The same.
    kSwish,            ///< The value times its logistic function.
  };
  Kind kind = Kind::kIdentity;
  Clamp clamp;
};

/// Inputs of one shape: a bool, the value where it is true, and the value where it is false.
struct Select {};

/// The indices of the largest values along an axis, the largest first and equal ones in order.
/// NaN is larger than any number.
struct TopK {
  int64_t axis = 0;
  int64_t count = 1;
  bool takes_smallest = false;
  /// For a count of 1, as ArgMax has it in every source format: a value replaces the best so far
  /// only if it compares as better, so a NaN wins in the first place and nowhere else.
  bool only_compares = false;
};

/// Inputs: data, and int32 or int64 indices into its axis. Both start with the same batch axes.
/// An index out of range fails the run.
struct Gather {
  int64_t axis = 0;
  int64_t batch_axes = 0;
};

/// Bilinear, over NHWC data. All four corners are multiplied, even by a weight of 0.
struct Resize {
  enum class Arithmetic : uint8_t {
    kFloat,          ///< For float32.
    kFloatUnsigned,  ///< For int8 that stands for uint8: 128 is added, and the result rounded up.
    kFixed,          ///< For int8 and int16: the weights are whole 1024ths; ties away from zero.
  };
  /// Where one output row or column lies between two of the input's.
  struct Sample {
    int32_t first = 0;
    int32_t second = 0;
    float weight = 0;  ///< Of the second.
  };
  Arithmetic arithmetic = Arithmetic::kFloat;
  std::vector<Sample> rows;
  std::vector<Sample> columns;
};

/// Scales each int8 row to length 1, with output scale 1/128.
struct L2Normalize {
  bool shifts_first = false;  ///< The factor of 128 goes into the values, not the multiplier.
};

/// Quantizes each float32 row to 8 bits by its own range, as hybrid models do. The first output, in
/// int16, has the steps less the zero point. The second has each row's scale, in a last axis of
/// size 1. The scale of a row that holds NaN or infinity is NaN.
struct RowQuantize {
  bool is_asymmetric = false;
};

/// Decodes and thins out an SSD's boxes. float32 inputs: encodings [1, n, 4 or more], scores
/// [1, n, classes and any background], anchors [n, 4]. The one flat output has the corners of each
/// slot, then each slot's class, then each slot's score, then the count.
struct Detection {
  int32_t classes = 1;
  int32_t max_detections = 1;
  int32_t classes_per_detection = 1;
  std::optional<int32_t> detections_per_class;  ///< Set to thin out each class on its own.
  float score_threshold = 0;
  float overlap_threshold = 1;
  std::array<float, 4> scales{};  ///< Of y, x, height and width.

  int64_t slots() const { return int64_t{max_detections} * classes_per_detection; }
};

/// Works on each element in float64, whose bits int64 tensors hold.
struct Float64 {
  enum class Kind : uint8_t {
    kWiden,   ///< From float32, or from the numbers in an int64.
    kNarrow,  ///< Back. Towards zero for int64, which saturates, and has 0 for NaN.
    kUnary,
    kBinary,  ///< The inputs have one shape, unless one has a single element.
  };
  Kind kind = Kind::kWiden;
  Unary::Kind unary = Unary::Kind::kIdentity;
  Binary::Kind binary = Binary::Kind::kAdd;
};

// Only the host's own backends have all the primitives from here on. One that lacks one gives
// `kWhyOnHost` as its reason.

/// Between the types that only ports have and those that hold their values.
struct Recode {
  static constexpr std::string_view kWhyOnHost = "it changes how elements are encoded";

  enum class Kind : uint8_t {
    /// float16 or bfloat16 and float32, uint16 and int32, or uint32 and int64, either way. Floats
    /// round to even, and integers wrap.
    kValue,
    kBits,         ///< The same bytes as any type but bool. The last axis makes up for a new width.
    kSmallUInt64,  ///< Copies the int64 that holds a uint64. One of 2^63 or more fails the run.
  };
  Kind kind = Kind::kValue;
};

/// Inputs: rows [n, width], int64 indices [m] and updates [m, width]. Gives the rows, with each
/// update joined in turn to the row of its index. An index out of range fails the run.
struct Scatter {
  static constexpr std::string_view kWhyOnHost = "it writes to computed places one after another";

  /// kAdd, kMultiply, kMaximum or kMinimum. Without it, an update replaces the row.
  std::optional<Binary::Kind> join;
};

/// Two inputs of one integer type and one shape. A shift by less than 0 or by the type's width or
/// more moves every bit out.
struct Bitwise {
  static constexpr std::string_view kWhyOnHost = "it works on single bits";

  enum class Kind : uint8_t { kAnd, kOr, kXor, kShiftLeft, kShiftRight, kShiftRightUnsigned };
  Kind kind = Kind::kAnd;
};

/// Non-maximum suppression of each list of scores. float32 inputs: two opposite corners of each box
/// [batch, n, 4], scores [batch, lists, n], and three limits: the overlap past which a better box
/// hides another, the score to beat, which is NaN for none, and the sigma by which a smaller
/// overlap lowers a score, which is 0 for none. Both outputs are [batch, lists, most], the best
/// first: int32 indices that end in -1s, and scores that end in 0s.
struct Suppress {
  static constexpr std::string_view kWhyOnHost = "it thins out boxes one after another";

  int64_t most = 1;
  std::optional<int64_t> candidates;  ///< Only so many of the best scores take part.
  bool hides_at_limit = false;        ///< An overlap that equals its limit is past it.
  bool sorts_corners = true;          ///< Otherwise a box with swapped corners overlaps nothing.
};

/// float32 noise, which differs from run to run of a context and is the same in every new one. The
/// input is an int64 seed.
struct Random {
  static constexpr std::string_view kWhyOnHost = "it draws random numbers one after another";

  Shape shape;
  bool is_normal = false;
  float first = 0;   ///< The least value, or the mean.
  float second = 1;  ///< The end of the range, or the deviation.
};

/// The nodes from here to the `LoopEnd` that reads the first output run `rounds` times. Inputs: an
/// int64 0, the first value of each carried tensor, and tensors with a slice for each round along
/// their first axes. Outputs: the round's number, each carried tensor, and the round's slices.
struct LoopBegin {
  static constexpr std::string_view kWhyOnHost = "it is a loop too long to unroll";

  int64_t rounds = 1;
  int64_t carried = 0;
};

/// Inputs: the round's number, the next value of each carried tensor, and slices. Outputs: the last
/// value of each carried tensor, and the slices of all rounds along a new first axis.
struct LoopEnd {
  static constexpr std::string_view kWhyOnHost = LoopBegin::kWhyOnHost;

  int64_t rounds = 1;
  int64_t carried = 0;
};

/// A program that Arm's compiler has made for an Ethos-U. Inputs: constant bytes with its driver's
/// payload and with its weights, and then tensors.
struct EthosProgram {
  static constexpr std::string_view kWhyOnHost = "it is compiled for an Ethos-U";

  struct Place {
    std::optional<int64_t>
        offset;                ///< In the scratch. Without one, the tensor is a region of its own.
    bool is_unsigned = false;  ///< The program takes an int8 as the uint8 that it stands for.
  };
  int64_t scratch_bytes = 0;
  int64_t fast_bytes = 0;     ///< Of a second scratch.
  std::vector<Place> places;  ///< Of those tensors, and then of the outputs.
  std::vector<Shape> shapes;  ///< Of the outputs.
  int64_t macs = 0;
};

/// Normalises float32 rows, each made of the last axes: less its mean if `subtracts_mean` (layer
/// normalisation, or else RMS normalisation), divided by the root of its mean square plus
/// `epsilon`. Inputs: the data, a constant scale for each element of a row, and perhaps a bias like
/// it.
struct Normalization {
  bool subtracts_mean = true;
  float epsilon = 0;
};

// The primitives of language models. docs/language-models.md defines their arithmetic to the bit.

/// Of the constant inputs from the second on: 8-bit steps [rows, blocks * block], float32 scales
/// [rows, blocks], and perhaps zero points, like the scales in shape and like the steps in type. A
/// weight is `(step - zero point) * scale`.
struct BlockFormat {
  static constexpr int64_t kLargest = 1
                                      << 15;  ///< The sum of a block's products then fits 32 bits.

  int32_t bits = 8;  ///< Or 4, if the steps fit so many.
  int64_t block = 32;
  int32_t zero_point = 0;  ///< Where no input has them.

  /// What makes a step of that type unsigned.
  int32_t offset(DType steps) const { return steps == DType::kInt8 ? 1 << (bits - 1) : 0; }
};

/// Multiplies float32 rows, quantized block by block as it runs, by each row of the weights.
struct BlockProduct {
  static constexpr std::string_view kWhyOnHost = "its weights have a scale for each block";

  BlockFormat format;
  bool is_fine = false;  ///< A second pass multiplies what quantizing the rows left out.

  int passes() const { return is_fine ? 2 : 1; }
};

/// The rows of the weights at int64 indices, as float32. An index out of range fails the run.
struct BlockRows {
  static constexpr std::string_view kWhyOnHost = BlockProduct::kWhyOnHost;

  BlockFormat format;
};

/// Lays out keys and values for `Attend`, as [pages, batch * heads, page]: in float32, or as int16
/// with the bits of float16. Inputs: two float32 tensors, and perhaps a cache of that form with
/// int64 positions [batch] at which the new ones go. The output is then that cache's own memory.
struct StoreKeys {
  static constexpr std::string_view kWhyOnHost = "it keeps a cache of keys and values";

  Rearranged keys;  ///< Each input as [batch, heads, length, size].
  Rearranged values;
};

/// softmax(scale * queries . keys + bias) . values, as [batch, heads, length, value size]. Inputs:
/// float32 queries, the output of a `StoreKeys`, int64 counts [batch, length] of the keys that each
/// query sees, and perhaps a bias of rank 4 with a last axis of keys. Neighbouring heads may share
/// their keys. A query that sees none gives zeros.
struct Attend {
  static constexpr std::string_view kWhyOnHost = "it reads a cache of keys and values";

  Rearranged queries;  ///< As [batch, heads, length, size].
  int64_t value_size = 1;
  float scale = 1;
  int64_t window = 0;  ///< If above 0, a query sees only so many of the last of its keys.
};

/// A rotary embedding of float32 rows with halves a and b: the row times its cosines, plus (-b, a)
/// times its sines. Those two inputs have one shape, which broadcasts in all but the last axis.
struct Rotate {
  static constexpr std::string_view kWhyOnHost = "it is a rotary embedding";
};

/// The composite of that name, over the last axis.
struct NormalizeRows {
  static constexpr std::string_view kWhyOnHost = "it normalises in a fixed order";

  Normalization how;
};

/// A `Unary` that has a `curve_of` its kind, by that polynomial.
struct FixedFunction {
  static constexpr std::string_view kWhyOnHost = "it is a function with fixed rounding";

  Unary::Kind kind = Unary::Kind::kExp;
};

template <typename Op>
concept OnlyOnHost = requires {
  Op::kWhyOnHost;
};

/// Packages store the index: append only.
using Primitive =
    std::variant<Convolution, Pool, Reduce, Binary, Lookup, Convert, Softmax, Reshape, StridedCopy,
                 MatMul, Unary, Select, TopK, Gather, Resize, L2Normalize, RowQuantize, Detection,
                 Float64, Recode, Scatter, Bitwise, Suppress, Random, LoopBegin, LoopEnd,
                 EthosProgram, BlockProduct, BlockRows, StoreKeys, Attend, Rotate, NormalizeRows,
                 FixedFunction>;

/// Refuses a primitive that only the host's own backends have.
Status check_portable(const Primitive& op);

/// softmax(scale * queries . keys + bias) . values, in float32. Inputs: queries [batch, heads, m,
/// k], keys [batch, heads, n, k], transposed values [batch, heads, v, n], and perhaps a bias that
/// broadcasts to [batch, heads, m, n]. A query whose bias is all minus infinity gives zeros.
struct Attention {
  float scale = 1;
  float softcap = 0;  ///< If above 0, a scaled score s becomes softcap * tanh(s / softcap).
};

/// Sums of chosen rows, each times a weight. Inputs: float32 rows [batch, n, width], int64 indices
/// [batch, m, taps] and float32 weights [batch, m, taps, 1]. Gives [batch, m, 1, width]. An index
/// out of range fails the run.
struct WeightedRows {};

/// Each float32 plus all those before it along an axis.
struct RunningSum {
  int32_t axis = 0;
};

/// Packages store the index: append only.
using CompositeOp = std::variant<Normalization, Attention, WeightedRows, RunningSum>;

}  // namespace tegula
