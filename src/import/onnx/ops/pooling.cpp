#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "graph/quantization.h"
#include "import/indexing.h"
#include "import/onnx/ops/products.h"
#include "import/onnx/ops/windows.h"

namespace tegula::onnx {
namespace {

// Maps stored as [batch, ..., channels], and the windows over them.
class Pooling {
 public:
  Pooling(const Operator& op, const Operand& input)
      : map_(input.arranged(Operand::channels_last(input.rank()))),
        asked_(windows_of(op, input.shape(), op.integers("kernel_shape"))),
        windows_(asked_) {
    // `ceil_mode` adds one more window, if it starts inside the input or the padding before it.
    for (size_t i = 0; i < windows_.size() && op.flag("ceil_mode"); ++i) {
      WindowAxis& axis = windows_[i];
      const int64_t room = axis.before + size(i) + axis.after - axis.span();
      const int64_t last = (room + axis.stride - 1) / axis.stride;
      if (axis.position(last) < size(i)) axis.after += last * axis.stride - room;
      if (axis.position(last) >= size(i) && last * axis.stride > room &&
          op.text("rounding_type", "") == "ceil") {
        refuse("its last window lies wholly in the padding");  // OpenVINO keeps that one.
      }
    }
    // When OpenVINO counts padding, it also counts the padding that `ceil_mode` adds.
    const auto is_padded = [](const WindowAxis& axis) { return axis.before + axis.after > 0; };
    if (op.has("rounding_type") && std::ranges::any_of(asked_, is_padded)) asked_ = windows_;
  }

  Operand maximum() const {
    const Value& x = map_.stored();
    if (is_simple()) return map_.with(pool(Pool::Kind::kMax));
    const int64_t least = x.type == DType::kInt64 ? INT64_MIN : range_of(x.type).low;
    return map_.with(by_axes(Reduce::Kind::kMax, x.is_float()
                                                     ? number(x, -INFINITY)
                                                     : reshape(integer_list({least}, x.type), {})));
  }

  // Where each window's first maximum is, counted through the whole tensor.
  Operand places_of_maxima(bool is_column_major) const {
    Shape order = Operand::same_places(map_.rank());
    if (is_column_major) std::reverse(order.begin() + 2, order.end());
    const Shape shape = map_.transposed(order).shape();
    const Operand numbered = Operand(counting(DType::kInt64, shape)).transposed(order);
    const Value& x = map_.stored();
    // Padding and NaN must lose to any number.
    const Value real = x.is_float() ? x : cast(x, float64_kind());
    const Value least = number(real, -INFINITY);
    const Value values =
        all_taps(select(binary(Binary::Kind::kEqual, real, real), real, least), least);
    const Value places =
        all_taps(numbered.arranged(map_.places()).stored(), number(numbered.stored(), -1));
    const Value best = apply(TopK{x.rank(), 1, false, true}, {values}, places);
    return as_indices(
        Operand(without_axis(gather(places, best, x.rank(), x.rank()), -1), map_.places()));
  }

  Operand sum() const { return map_.with(by_axes(Reduce::Kind::kSum, number(map_.stored(), 0))); }

  Operand average(bool counts_padding) const {
    const Value divisors = counts(counts_padding);
    if (!map_.stored().is_float())
      refuse("it averages {}, which is not supported", name_of(map_.stored().type));
    if (!is_simple()) return map_.with(sum().stored() / divisors);
    const Value inside = counts(false);
    const Value mean = pool(Pool::Kind::kAverage);
    return map_.with(numbers_of(inside) == numbers_of(divisors) ? mean
                                                                : mean * (inside / divisors));
  }

  // If all windows have the same divisor, an 8-bit average is a depthwise convolution with weights
  // of 1.
  std::optional<Operand> average_8_bit(bool counts_padding, const Value& target) const {
    const std::vector<double> divisors = numbers_of(counts(counts_padding));
    if (std::ranges::count(divisors, divisors[0]) != std::ssize(divisors)) return std::nullopt;
    const Value& x = map_.stored();
    Shape kernel = {x.channels()};
    for (const WindowAxis& axis : windows_) kernel.push_back(axis.size);
    kernel.push_back(1);
    const Terms terms{
        .gains = number(kind(DType::kFloat32), x.scale / (divisors[0] * target.scale)),
        .like = target};
    return map_.with(convolve(x, filled(kind(DType::kInt8), kernel, 1), windows_, terms));
  }

  // Whether many results are rounding ties, as when the input and the result have the same scale.
  bool has_many_ties(bool counts_padding, const Value& target) const {
    std::vector<double> divisors = numbers_of(counts(counts_padding));
    std::ranges::sort(divisors);
    divisors.erase(std::unique(divisors.begin(), divisors.end()), divisors.end());
    return std::ranges::any_of(divisors, [&](double divisor) {
      for (int sum = 1; sum <= 512; ++sum) {
        const double steps = sum * double{map_.stored().scale} / (divisor * target.scale);
        if (std::abs(steps - std::floor(steps) - 0.5) < 3e-7 * steps) return true;
      }
      return false;
    });
  }

  // ONNX Runtime's QLinearAveragePool adds floats one by one, and their last bits decide a tie.
  Operand average_tap_by_tap(bool counts_padding, const Value& target) const {
    std::vector<Value> taps = {dequantize(map_.stored())};
    for (int64_t i = 0; i < std::ssize(windows_); ++i) {
      for (const Value& line : std::exchange(taps, {})) {
        const Value all = unfold(line, 1 + i, windows_[i], number(line, 0));
        for (int64_t tap = 0; tap < windows_[i].size; ++tap)
          taps.push_back(without_axis(take(all, -1, {tap, 1}), -1));
      }
    }
    Value total = taps[0];
    for (size_t tap = 1; tap < taps.size(); ++tap) total = total + taps[tap];
    const float offset = target.is_unsigned ? 128 : 0;
    const Value steps = total / counts(counts_padding) / number(total, target.scale) +
                        number(total, static_cast<float>(target.zero_point) + offset);
    return map_.with(cast(unary(Unary::Kind::kRound, steps, {offset - 128, offset + 127}), target));
  }

  bool is_global() const {
    for (size_t i = 0; i < windows_.size(); ++i) {
      if (windows_[i].size != size(i) || windows_[i].before + windows_[i].after > 0) return false;
    }
    return true;
  }

 private:
  int64_t size(size_t i) const { return map_.stored().shape[1 + i]; }

  bool is_simple() const {
    const DType type = map_.stored().type;
    return (type == DType::kFloat32 || type == DType::kInt8) &&
           std::ranges::all_of(windows_, [](const WindowAxis& axis) {
             return axis.dilation == 1 && std::max(axis.before, axis.after) < axis.size;
           });
  }

  Value pool(Pool::Kind kind) const {
    Value x = map_.stored();
    Shape shape = x.shape;
    // The last two axes go together. For each one before, all that follows it counts as channels.
    for (int64_t end = std::ssize(windows_), first = 0; end > 0; end = first) {
      first = end == std::ssize(windows_) ? std::max<int64_t>(end - 2, 0) : end - 1;
      const bool has_two = end - first == 2;
      x = reshape(x, {element_count(shape, 0, 1 + first), shape[1 + first],
                      has_two ? shape[end] : 1, element_count(shape, 1 + end)});
      x = apply(Pool{kind, {windows_[first], has_two ? windows_[first + 1] : WindowAxis()}}, {x},
                x);
      std::copy_n(x.shape.begin() + 1, end - first, shape.begin() + 1 + first);
    }
    return reshape(x, shape);
  }

  // Each window's taps along one new last axis, row by row.
  Value all_taps(Value x, const Value& fill) const {
    for (int64_t i = 0; i < std::ssize(windows_); ++i) x = unfold(x, 1 + i, windows_[i], fill);
    Shape shape(x.shape.begin(), x.shape.begin() + map_.rank());
    shape.push_back(-1);
    return reshape(x, shape);
  }

  Value by_axes(Reduce::Kind kind, const Value& fill) const {
    Value x = map_.stored();
    for (int64_t i = 0; i < std::ssize(windows_); ++i) {
      const Value taps = unfold(x, 1 + i, windows_[i], fill);
      const Reduce over_taps{
          .axes = {x.rank()}, .kind = kind, .skips_nan = kind == Reduce::Kind::kMax};
      x = without_axis(apply(over_taps, {taps}, x), -1);
    }
    return x;
  }

  // The divisor at each position: the number of taps inside the input, and with `with_padding` also
  // inside the padding that the model specifies.
  Value counts(bool with_padding) const {
    Value product = number(kind(DType::kFloat32), 1);
    for (size_t i = 0; i < windows_.size(); ++i) {
      const WindowAxis& axis = windows_[i];
      // ONNX's own tests count such taps, and its specification does not.
      if (with_padding && axis.dilation > 1 && axis.after > asked_[i].after) {
        refuse("a dilated window passes its padding, so its divisor is not defined");
      }
      const int64_t begin = with_padding ? -asked_[i].before : 0;
      const int64_t end = size(i) + (with_padding ? asked_[i].after : 0);
      Shape shape(map_.rank(), 1);
      shape[1 + i] = positions(axis, size(i));
      product = product * constant(product, shape, [&](int64_t output) {
                  const auto taps_before = [&](int64_t limit) {
                    return std::min(divide_up(std::max<int64_t>(limit - axis.position(output), 0),
                                              axis.dilation),
                                    axis.size);
                  };
                  return static_cast<double>(taps_before(end) - taps_before(begin));
                });
    }
    return product;
  }

  Operand map_;
  std::vector<WindowAxis> asked_;
  std::vector<WindowAxis> windows_;
};

Results lower_max_pool(const Operator& op) {
  const Operand x = op.operand().movable();
  const Pooling pooling(op, x.with(to_signed(x.stored())));
  if (!op.wants_output(1)) return pooling.maximum();
  return {{pooling.maximum(), pooling.places_of_maxima(op.flag("storage_order"))}};
}

Results lower_average_pool(const Operator& op) {
  const bool counts_padding = op.flag("count_include_pad");
  if (op.target && op.operand().is_8_bit()) {
    const Pooling pooling(op, op.operand());
    if (op.flag("is_qlinear") && !pooling.is_global() &&
        pooling.has_many_ties(counts_padding, *op.target))
      return pooling.average_tap_by_tap(counts_padding, *op.target);
    if (const auto result = pooling.average_8_bit(counts_padding, *op.target)) return *result;
  }
  return Pooling(op, op.operand().plain()).average(counts_padding);
}

// The Lp norm. `sum` adds up the values |x|^p.
Results norm(const Operator& op, const std::function<Operand(const Operand&)>& sum) {
  const auto p = static_cast<double>(op.integer("p", 2));
  const Operand x = op.operand().plain();
  const auto power = [](const Value& base, double exponent) {
    return binary(Binary::Kind::kPower, base, number(base, exponent));
  };
  const Operand total = sum(x.with(power(unary(Unary::Kind::kAbs, x.stored()), p)));
  return total.with(power(total.stored(), 1 / p));
}

Operand over_maps(const Operator& op, std::string_view reduction, const Operand& x) {
  return op.call(reduction, {x}, {{"axes", setting(spatial(Operand::same_places(x.rank())))}})[0];
}

}  // namespace

Lowerings pooling_lowerings() {
  return {
      {"AveragePool",
       {lower_average_pool,
        "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"}},
      {"GlobalAveragePool",
       {[](const Operator& op) { return over_maps(op, "ReduceMean", op.operand()); }}},
      {"GlobalLpPool",
       {[](const Operator& op) {
          return norm(op, [&](const Operand& x) { return over_maps(op, "ReduceSum", x); });
        },
        "p"}},
      {"GlobalMaxPool",
       {[](const Operator& op) { return over_maps(op, "ReduceMax", op.operand()); }}},
      {"LpPool",
       {[](const Operator& op) {
          return norm(op, [&](const Operand& x) { return Pooling(op, x).sum(); });
        },
        "auto_pad ceil_mode dilations kernel_shape p pads strides"}},
      {"MaxPool",
       {lower_max_pool, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"}},
  };
}

}  // namespace tegula::onnx
