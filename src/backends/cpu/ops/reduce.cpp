#include "backends/cpu/long_sums.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"
#include "backends/plain/lane_loops.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

// The loops are those that would broadcast the totals to the input, with the data going the other
// way. So the last two are `passes` rows that each have a total, or that share a row of totals.
template <typename T, typename Total>
using InnerLoops = std::function<void(int64_t passes, kernels::CopyAxis last, int64_t step,
                                      const T* in, Total* totals)>;

template <Binary::Kind kStep, typename T, typename Total, bool kSkipsNan>
InnerLoops<T, Total> tuned_loops(bool keeps_order) {
  return kernels::Vectorised([keeps_order](int64_t passes, kernels::CopyAxis last, int64_t step,
                                           const T* __restrict in, Total* __restrict totals) {
    const auto join = [](Total value, Total total) {
      return plain::binary_result<Total>(kStep, value, total, kSkipsNan);
    };
    const int64_t count = last.count;
    if (last.source_step != 0) {
      // Short rows are taken many at a time, and each of those has totals of its own at first.
      constexpr int64_t kRows = 16;
      if (!keeps_order && count < kRows && step == count && passes >= 4 * kRows) {
        std::array<Total, kRows * kRows> own;
        std::copy_n(in, kRows * count, own.begin());
        for (in += kRows * count, passes -= kRows; passes >= kRows;
             passes -= kRows, in += kRows * count) {
          TG_ROLLED for (int64_t i = 0; i < kRows * count; ++i) own[i] = join(in[i], own[i]);
        }
        TG_ROLLED for (int64_t i = 0; i < kRows * count; ++i) totals[i % count] =
            join(own[i], totals[i % count]);
      }
      // Four rows at a time spare most loads and stores of the totals.
      for (; passes >= 4; passes -= 4, in += 4 * step) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) totals[i] = join(
            in[3 * step + i], join(in[2 * step + i], join(in[step + i], join(in[i], totals[i]))));
      }
      for (; passes > 0; --passes, in += step) {
        TG_ROLLED for (int64_t i = 0; i < count; ++i) totals[i] = join(in[i], totals[i]);
      }
    } else if (count < 16 || (keeps_order && std::is_floating_point_v<T>)) {
      plain::along_rows(in, passes, count, totals, join);
    } else {
      for (; passes > 0; --passes, in += count, ++totals)
        *totals = join(plain::in_lanes<Total>(
                           count,
                           kStep == Binary::Kind::kAdd        ? 0
                           : kStep == Binary::Kind::kMultiply ? 1
                                                              : *totals,
                           [=](int64_t i) -> Total { return in[i]; }, join),
                       *totals);
    }
  });
}

// Tuned loops take much code, so they are only for the types that layers compute in.
template <Binary::Kind kStep, typename T, typename Total, bool kSkipsNan = false>
InnerLoops<T, Total> inner_loops(bool keeps_order) {
  constexpr bool kIsUsual = kStep == Binary::Kind::kAdd ? sizeof(Total) == 4 : sizeof(Total) == 1;
  if constexpr (kStep != Binary::Kind::kMultiply && (kIsUsual || std::is_floating_point_v<T>)) {
    return tuned_loops<kStep, T, Total, kSkipsNan>(keeps_order);
  } else {
    return [](int64_t passes, kernels::CopyAxis last, int64_t step, const T* __restrict in,
              Total* __restrict totals) {
      for (; passes > 0 && last.source_step != 0; --passes, in += step) {
        TG_ROLLED for (int64_t i = 0; i < last.count; ++i) totals[i] =
            plain::binary_result<Total>(kStep, in[i], totals[i]);
      }
      for (; passes > 0; --passes, in += last.count, ++totals) {
        TG_ROLLED for (int64_t i = 0; i < last.count; ++i)* totals =
            plain::binary_result<Total>(kStep, in[i], *totals);
      }
    };
  }
}

template <typename T, typename Total>
void accumulate(const InnerLoops<T, Total>& inner, std::span<const kernels::CopyAxis> axes,
                const T* in, Total* totals) {
  const auto [count, total_step, input_step] = axes.front();
  if (axes.size() == 1) return inner(1, axes[0], 0, in, totals);
  if (axes.size() == 2) return inner(count, axes[1], input_step, in, totals);
  for (int64_t i = 0; i < count; ++i)
    accumulate(inner, axes.subspan(1), in + i * input_step, totals + i * total_step);
}

template <typename T>
InnerLoops<T, T> loops_of_extremes(const Reduce& op, const Site& site) {
  using enum Binary::Kind;
  const bool is_max = op.kind == Reduce::Kind::kMax;
  // The order decides only which of two zeros is the result.
  if constexpr (std::is_floating_point_v<T>) {
    if (op.skips_nan)
      return (is_max ? inner_loops<kMaximum, T, T, true>
                     : inner_loops<kMinimum, T, T, true>)(site.keeps_float_bits);
  }
  return (is_max ? inner_loops<kMaximum, T, T>
                 : inner_loops<kMinimum, T, T>)(site.keeps_float_bits);
}

// Workers share the outermost axis that stays. If that is the last, they take whole cache lines.
template <typename T, typename Total, typename Epilogue>
HostKernel reduction(const Reduce& op, const Site& site, const InnerLoops<T, Total>& inner,
                     Epilogue epilogue) {
  const int64_t count = site.output().elements();
  const std::vector<kernels::CopyAxis> axes =
      broadcast_copy(site.output().shape, site.input().shape);
  const size_t kept = count == 1 || axes[0].source_step != 0 ? 0 : 1;
  const int64_t length = count == 1 ? 1 : axes[kept].count;
  const int64_t grain = kept + 1 == axes.size() ? 64 / sizeof(T) : 1;
  const auto run = [=, &node = site.node, start = plain::identity_of<Total>(op.kind)](
                       const Frame& frame, uint8_t* scratch, Interval share) {
    share = share.scaled(grain).within({0, length});
    std::array<kernels::CopyAxis, kMaxRank> own;
    std::ranges::copy(axes, own.begin());
    if (count > 1) own[kept].count = share.size();
    const Interval results = share.scaled(count / length);
    auto* totals = reinterpret_cast<Total*>(scratch);
    std::fill_n(totals, results.size(), start);
    accumulate(inner, {own.data(), axes.size()},
               frame.input<T>(node) + share.begin * own[kept].target_step, totals);
    std::transform(totals, totals + results.size(), frame.output<T>(node) + results.begin,
                   epilogue);
  };
  return shared_kernel(divide_up(length, grain),
                       site.input().elements() / 4 + count * (std::is_integral_v<T> ? 16 : 2), run,
                       count * int64_t{sizeof(Total)});
}

bool sums_float_rows(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  return plain::adds_floats(op, input.type) && !site.keeps_float_bits && !op.axes.empty() &&
         element_count(site.output().shape, op.axes[0]) == 1 &&
         element_count(input.shape, op.axes[0]) >= 16;
}

HostKernel float_row_sums(const Reduce& op, const Site& site) {
  const int64_t rows = site.output().elements();
  const int64_t count = site.input().elements() / rows;
  const auto run = [count, &node = site.node, sum = site.set.real.sum,
                    divisor = static_cast<float>(op.kind == Reduce::Kind::kMean ? count : 1)](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t row = share.begin; row < share.end; ++row) {
      frame.output<float>(node)[row] = sum(frame.input<float>(node) + row * count, count) / divisor;
    }
  };
  return shared_kernel(rows, rows * (count / 8 + 20), run);
}

void add_along(std::span<const kernels::CopyAxis> loops, const float* in, LongSums& sums) {
  const auto [count, step, unused] = loops.front();
  if (loops.size() == 1) return sums.add(in, count, step);
  for (int64_t i = 0; i < count; ++i) add_along(loops.subspan(1), in + i * step, sums);
}

// The axes after the last reduced one are the channels. An item is a block of them.
HostKernel long_float_sums(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  const Shape& kept = site.output().shape;
  const Shape strides = strides_of(input.shape);
  std::vector<kernels::CopyAxis> reduced;
  for (const int64_t axis : op.axes) reduced.push_back({input.shape[axis], strides[axis], 0});
  const int64_t channels = strides[op.axes.back()];
  const int64_t blocks = divide_up(channels, LongSums::kMostChannels);
  const int64_t count = input.elements() / site.output().elements();
  const auto run = [=, &node = site.node, &kept, loops = kernels::merge_axes(reduced),
                    divisor = static_cast<float>(op.kind == Reduce::Kind::kMean ? count : 1)](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    for (int64_t item = share.begin; item < share.end; ++item) {
      const int64_t channel = item % blocks * LongSums::kMostChannels;
      const int64_t first = item / blocks * channels + channel;
      const float* in = frame.input<float>(node);
      int64_t rest = first;
      for (size_t axis = kept.size(); axis-- > 0; rest /= kept[axis])
        in += rest % kept[axis] * strides[axis];
      LongSums sums(std::min(LongSums::kMostChannels, channels - channel));
      add_along(loops, in, sums);
      sums.write(divisor, frame.output<float>(node) + first);
    }
  };
  return shared_kernel(site.output().elements() / channels * blocks, input.elements() / 2, run);
}

}  // namespace

HostKernel prepare(const Reduce& op, const Site& site) {
  if (sums_float_rows(op, site)) return float_row_sums(op, site);
  const Graph& graph = site.graph;
  const Node& node = site.node;
  const Tensor& input = graph.input(node);
  const Tensor& output = graph.output(node);
  const int64_t count = input.elements() / output.elements();
  if (plain::adds_floats(op, input.type) && count > TG_SHORT_SUM) return long_float_sums(op, site);
  if (op.kind == Reduce::Kind::kScaledSum) {
    const auto epilogue = [&op, start = -input.zero_point * count, zero_point = output.zero_point,
                           range = range_of(output.type)](int64_t sum) {
      return requantize_total(op, start + sum, zero_point, range);
    };
    const auto sum_of = [&]<typename T, typename Total>(T /*value*/, Total /*total*/) {
      return reduction(op, site, inner_loops<Binary::Kind::kAdd, T, Total>(true), epilogue);
    };
    // So many values can sum to more than 32 bits.
    if (count > int64_t{1} << (32 - 8 * size_of(input.type)))
      return input.type == DType::kInt8 ? sum_of(int8_t{}, int64_t{})
                                        : sum_of(int16_t{}, int64_t{});
    return input.type == DType::kInt8 ? sum_of(int8_t{}, int32_t{}) : sum_of(int16_t{}, int32_t{});
  }
  return with_element_type(input.type, [&]<typename T>(T /*zero*/) {
    if (is_one_of(op.kind, {Reduce::Kind::kMax, Reduce::Kind::kMin}))
      return reduction(op, site, loops_of_extremes<T>(op, site), std::identity());
    using Total = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
    const auto divisor = static_cast<Total>(op.kind == Reduce::Kind::kMean ? count : 1);
    const InnerLoops<T, Total> inner = op.kind == Reduce::Kind::kProduct
                                           ? inner_loops<Binary::Kind::kMultiply, T, Total>(true)
                                           : inner_loops<Binary::Kind::kAdd, T, Total>(true);
    if (divisor == 1) return reduction(op, site, inner, std::identity());
    return reduction(op, site, inner, [=](Total total) { return total / divisor; });
  });
}

}  // namespace tegula::cpu
