#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

// Neighbouring outputs. Each input moves on by a step of 1 or 0 for each. There may be several
// such rows, whose inputs start `a_next` and `b_next` elements apart.
struct Row {
  const uint8_t* a;
  const uint8_t* b;
  int64_t a_step, b_step;
  uint8_t* out;
  int64_t count;
  int64_t passes = 1;
  int64_t a_next = 0, b_next = 0;
};

using RowKernel = std::function<void(const Row&)>;

// With `kHasVectors`, each way of broadcasting has a loop of its own, for each width of vectors.
template <typename In, typename Out, bool kHasVectors, typename Function>
RowKernel row_kernel(Function function) {
  const auto loops = [function](const Row* row) {
    const auto* a = reinterpret_cast<const In*>(row->a);
    const auto* b = reinterpret_cast<const In*>(row->b);
    auto* __restrict out = reinterpret_cast<Out*>(row->out);
    const int64_t count = row->count;
    for (int64_t pass = 0; pass < row->passes; ++pass, out += count) {
      const In* const x = a + pass * row->a_next;
      const In* const y = b + pass * row->b_next;
      if constexpr (!kHasVectors) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] =
            function(x[i * row->a_step], y[i * row->b_step]);
      } else if (row->a_step == 0) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = function(x[0], y[i]);
      } else if (row->b_step == 0) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = function(x[i], y[0]);
      } else {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) out[i] = function(x[i], y[i]);
      }
    }
  };
  if constexpr (kHasVectors) {
    return [vectorised = kernels::Vectorised(loops)](const Row& row) { vectorised(&row); };
  } else {
    return [loops](const Row& row) { loops(&row); };
  }
}

constexpr bool has_vectors(Binary::Kind kind, bool is_float) {
  using enum Binary::Kind;
  return !is_one_of(kind, {kFloorDivide, kFloorModulo, kPower}) &&
         (is_float || !is_one_of(kind, {kDivide, kSquaredDifference, kPrelu}));
}

template <typename T>
auto unscaled(const Binary& op, auto kind, auto only_compares) {
  const auto limit = [](float own, T none) {
    if constexpr (std::is_integral_v<T>) return std::isfinite(own) ? plain::limit_in<T>(own) : none;
    return static_cast<T>(own);
  };
  return [kind, only_compares, low = limit(op.clamp.low, std::numeric_limits<T>::min()),
          high = limit(op.clamp.high, std::numeric_limits<T>::max())](T a, T b) {
    const T result = plain::binary_result<T>(kind, a, b, only_compares);
    const T raised = result < low ? low : result;
    return raised > high ? high : raised;
  };
}

template <typename T>
RowKernel plain_kernel(const Binary& op) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  const auto general = [&] {
    const auto result = unscaled<T>(op, op.kind, op.only_compares);
    return op.is_comparison() ? row_kernel<T, uint8_t, false>(result)
                              : row_kernel<T, T, false>(result);
  };
  // Models seldom compute in the signed types that are narrower.
  if constexpr (std::is_signed_v<T> && sizeof(T) < 4) {
    return general();
  } else {
    return plain::with_constant(op.kind, [&](auto kind) {
      constexpr Binary::Kind kKind = decltype(kind)::value;
      if constexpr (kIsFloat &&
                    is_one_of(kKind, {Binary::Kind::kMaximum, Binary::Kind::kMinimum})) {
        if (op.only_compares)
          return row_kernel<T, T, true>(unscaled<T>(op, kind, std::true_type()));
      }
      // Unsigned bytes are mostly bools, which are only compared and chosen.
      constexpr bool kIsRare =
          std::is_unsigned_v<T> &&
          is_one_of(kKind, {Binary::Kind::kAdd, Binary::Kind::kSubtract, Binary::Kind::kMultiply});
      if constexpr (has_vectors(kKind, kIsFloat) && !kIsRare) {
        using Out = std::conditional_t<Binary::compares(kKind), uint8_t, T>;
        return row_kernel<T, Out, true>(unscaled<T>(op, kind, std::false_type()));
      } else {
        return general();
      }
    });
  }
}

// The kernels for these two take only steps of 1.
bool is_scaled_int8(const Binary& op, const Site& site) {
  return op.scaling && site.input().type == DType::kInt8 && size_of(site.output().type) == 1;
}

bool is_int16_arithmetic(const Binary& op, const Site& site) {
  return op.scaling && op.scaling->rounding == Rounding::kTwice &&
         site.input().type == DType::kInt16 && site.output().type == DType::kInt16 &&
         is_one_of(op.kind, {Binary::Kind::kAdd, Binary::Kind::kSubtract, Binary::Kind::kMultiply});
}

// `tg_rescale` with no branch and no signed shift of 64 bits, which few vector units have.
class Rescaler {
 public:
  Rescaler(const tg_binary& rule, int tensor)
      : fraction_(rule.fractions[tensor]),
        left_(std::max(rule.exponents[tensor], 0)),
        right_(std::max(-rule.exponents[tensor], 0)),
        mask_(static_cast<int32_t>((int64_t{1} << right_) - 1)) {}

  int32_t operator()(uint32_t x) const {
    const int64_t product = int64_t{static_cast<int32_t>(x << left_)} * fraction_ + (1 << 30);
    const auto high = static_cast<int32_t>(static_cast<uint64_t>(product) >> 31);
    return (high >> right_) + ((high & mask_) > (mask_ >> 1) - (high >> 31) ? 1 : 0);
  }

 private:
  int32_t fraction_, left_, right_, mask_;
};

RowKernel int16_kernel(const tg_binary& rule) {
  const auto loops = [rule, first = Rescaler(rule, 0), second = Rescaler(rule, 1),
                      last = Rescaler(rule, 2)](const Row* row) {
    const auto* a = reinterpret_cast<const int16_t*>(row->a);
    const auto* b = reinterpret_cast<const int16_t*>(row->b);
    auto* __restrict out = reinterpret_cast<int16_t*>(row->out);
    const auto each = [&, count = row->count](auto join) {
      TG_ROLLED for (int64_t i = 0; i < count; ++i) {
        const int32_t steps = last(join(a[i] - rule.zero_points[0], b[i] - rule.zero_points[1]));
        out[i] = static_cast<int16_t>(
            tg_clamp(tg_wrapping_add(steps, rule.zero_points[2]), rule.low, rule.high));
      }
    };
    if (rule.kind == TG_BINARY_MULTIPLY) return each([](uint32_t x, uint32_t y) { return x * y; });
    each([&, flip = rule.kind == TG_BINARY_ADD ? 0 : ~0U](uint32_t x, uint32_t y) {
      return first(x << rule.headroom_bits) + ((second(y << rule.headroom_bits) ^ flip) - flip);
    });
  };
  return [vectorised = kernels::Vectorised(loops)](const Row& row) { vectorised(&row); };
}

RowKernel kernel_for(const Binary& op, const Site& site) {
  const DType type = site.input().type;
  const DType output = site.output().type;

  if (!op.scaling) {
    return with_element_type(type, [&](auto zero) { return plain_kernel<decltype(zero)>(op); });
  }
  const tg_binary scaled = scaled_binary(site.graph, site.node);
  if (is_int16_arithmetic(op, site)) return int16_kernel(scaled);
  if (is_scaled_int8(op, site)) {
    return [scaled, kernel = site.set.integer.binary](const Row& row) {
      kernel(scaled, reinterpret_cast<const int8_t*>(row.a), reinterpret_cast<const int8_t*>(row.b),
             reinterpret_cast<int8_t*>(row.out), row.count);
    };
  }
  return [=](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      store_element(
          row.out, output, i,
          tg_binary_apply(&scaled, scaled.kind, load_element<int32_t>(row.a, type, i * row.a_step),
                          load_element<int32_t>(row.b, type, i * row.b_step)));
    }
  };
}

// The output's axes, merged where both inputs allow. The two steps are the inputs', in elements.
std::vector<kernels::CopyAxis> loops_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph.output(node).shape;
  const Shape a = broadcast_strides(graph.input(node, 0).shape, shape.size());
  const Shape b = broadcast_strides(graph.input(node, 1).shape, shape.size());
  std::vector<kernels::CopyAxis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    axes.push_back({shape[axis], a[axis], b[axis]});
  return kernels::merge_axes(axes);
}

// An input that repeats a few values along the last loop. They are laid out many times over in
// scratch memory, so that the kernel gets long rows.
struct Repeat {
  static constexpr int64_t kBytes = 4096;
  static constexpr int64_t kLongestPeriodBytes = 1024;

  int64_t period = 0;  // 0 where there is no such input.
  bool is_first = false;

  void apply(const RowKernel& kernel, Row row, int64_t phase, int64_t in_bytes, int64_t out_bytes,
             uint8_t* scratch) const {
    const int64_t length = round_down(kBytes / in_bytes, period);
    const int64_t bytes = (std::min(length, row.count) + phase) * in_bytes;
    const uint8_t*& repeated = is_first ? row.a : row.b;
    const uint8_t*& moving = is_first ? row.b : row.a;
    std::memcpy(scratch, repeated, period * in_bytes);
    for (int64_t done = period * in_bytes; done < bytes; done *= 2) {
      std::memcpy(scratch + done, scratch, std::min(done, bytes - done));
    }
    repeated = scratch + phase * in_bytes;
    row.a_step = row.b_step = 1;
    for (int64_t left = row.count; left > 0; left -= row.count) {
      row.count = std::min(length, left);
      kernel(row);
      moving += row.count * in_bytes;
      row.out += row.count * out_bytes;
    }
  }
};

// Merges the last two loops where one input is the same in each pass of the last.
Repeat take_repeat(std::vector<kernels::CopyAxis>& loops, int64_t in_bytes, bool needs_steps) {
  const auto [length, a_step, b_step] = loops.back();
  if (a_step != b_step) return needs_steps ? Repeat{1, a_step == 0} : Repeat();
  // A loop over whole vectors is as quick on short rows.
  if (!needs_steps && length * in_bytes % 64 == 0) return {};
  if (loops.size() < 2 || length * in_bytes > Repeat::kLongestPeriodBytes) return {};
  const auto [passes, a_next, b_next] = loops[loops.size() - 2];
  if (std::min(a_next, b_next) != 0 || std::max(a_next, b_next) != length) return {};
  loops.pop_back();
  loops.back() = {passes * length, a_next / length, b_next / length};
  return {length, a_next == 0};
}

}  // namespace

HostKernel prepare(const Binary& op, const Site& site) {
  const int64_t count = site.output().elements();
  const int64_t in_bytes = size_of(site.input().type);
  const int64_t out_bytes = size_of(site.output().type);
  std::vector<kernels::CopyAxis> loops = loops_of(site.graph, site.node);
  const Repeat repeat =
      take_repeat(loops, in_bytes, is_scaled_int8(op, site) || is_int16_arithmetic(op, site));
  const auto run = [=, &node = site.node, kernel = kernel_for(op, site),
                    takes_passes = !op.scaling && repeat.period == 0 && loops.size() > 1](
                       const InputRows& input, Interval share, uint8_t* out, uint8_t* scratch) {
    const auto [length, a_step, b_step] = loops.back();
    for (int64_t at = share.begin; at < share.end;) {
      int64_t a = 0;
      int64_t b = 0;
      int64_t rest = at;
      for (auto loop = loops.rbegin(); rest != 0; rest /= loop->count, ++loop) {
        a += rest % loop->count * loop->source_step;
        b += rest % loop->count * loop->target_step;
      }
      const int64_t column = at < length ? at : at % length;
      Row row{input.of<uint8_t>(node.inputs[0], a * in_bytes),
              input.of<uint8_t>(node.inputs[1], b * in_bytes),
              a_step,
              b_step,
              out + (at - share.begin) * out_bytes,
              std::min(length - column, share.end - at)};
      if (takes_passes && row.count == length) {
        const auto [passes, a_next, b_next] = loops[loops.size() - 2];
        row.passes = std::min(passes - at / length % passes, (share.end - at) / length);
        std::tie(row.a_next, row.b_next) = std::tie(a_next, b_next);
      }
      if (repeat.period == 0) {
        kernel(row);
      } else {
        repeat.apply(kernel, row, column % repeat.period, in_bytes, out_bytes, scratch);
      }
      at += row.count * row.passes;
    }
  };
  const int64_t scratch_bytes =
      repeat.period == 0 ? 0 : Repeat::kBytes + Repeat::kLongestPeriodBytes;
  if (may_divide_by_zero(site.graph, site.node)) {
    return {
        [run, count, &node = site.node, &divisors = site.input(1)](const Frame& frame) {
          if (has_zero(divisors, frame.input<uint8_t>(node, 1))) {
            frame.fault = kDivisionByZero;
          } else {
            run({frame, node.inputs[0]}, {0, count}, frame.output<uint8_t>(node), frame.scratch[0]);
          }
        },
        scratch_bytes};
  }
  const bool is_quick = op.scaling
                            ? is_scaled_int8(op, site) &&
                                  is_one_of(op.kind, {Binary::Kind::kAdd, Binary::Kind::kSubtract,
                                                      Binary::Kind::kMultiply})
                            : has_vectors(op.kind, site.input().type == DType::kFloat32);
  return by_elements(site.graph, site.node, is_quick ? count / 2 : 4 * count, run, scratch_bytes);
}

}  // namespace tegula::cpu
