#include "backends/cpu/long_sums.h"
#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"

namespace tegula::cpu {
namespace {

// The loops are those that would broadcast the totals to the input, with the data going the other
// way.
template <Binary::Kind kStep, typename T, typename Total, bool kSkipsNan = false>
void accumulate(std::span<const kernels::CopyAxis> axes, const T* __restrict in, Total* totals) {
  constexpr bool kChooses = std::is_floating_point_v<T> &&
                            (kStep == Binary::Kind::kMaximum || kStep == Binary::Kind::kMinimum);
  const auto [count, total_step, input_step] = axes.front();
  if (axes.size() > 1) {
    for (int64_t i = 0; i < count; ++i) {
      accumulate<kStep, T, Total, kSkipsNan>(axes.subspan(1), in + i * input_step,
                                             totals + i * total_step);
    }
  } else if (total_step == 0) {
    Total total = *totals;
    if constexpr (kChooses && !kSkipsNan) {
      // Apart from the total, so that each step waits for one comparison only.
      bool has_nan = false;
      for (int64_t i = 0; i < count; ++i) {
        total = plain::binary_result<Total>(kStep, in[i], total, true);
        has_nan |= std::isnan(in[i]);
      }
      if (has_nan) total = NAN;
    } else {
      for (int64_t i = 0; i < count; ++i)
        total = plain::binary_result<Total>(kStep, in[i], total, kSkipsNan);
    }
    *totals = total;
  } else {
    for (int64_t i = 0; i < count; ++i)
      totals[i] = plain::binary_result<Total>(kStep, in[i], totals[i], kSkipsNan);
  }
}

template <typename T, typename Total, typename Epilogue>
HostKernel reduction(const Reduce& op, const Graph& graph, const Node& node, Epilogue epilogue) {
  using enum Binary::Kind;
  const Binary::Kind step = plain::step_of(op.kind);
  auto add_up = step == kAdd        ? accumulate<kAdd, T, Total>
                : step == kMultiply ? accumulate<kMultiply, T, Total>
                : step == kMaximum  ? accumulate<kMaximum, T, Total>
                                    : accumulate<kMinimum, T, Total>;
  if constexpr (std::is_floating_point_v<T>) {
    if (op.skips_nan) {
      add_up = step == kMaximum ? accumulate<kMaximum, T, Total, true>
                                : accumulate<kMinimum, T, Total, true>;
    }
  }
  const int64_t count = graph.output(node).elements();
  const auto run = [=, &node, start = plain::identity_of<Total>(op.kind),
                    axes = broadcast_copy(graph.output(node).shape, graph.input(node).shape)](
                       const Frame& frame) {
    auto* totals = reinterpret_cast<Total*>(frame.scratch[0]);
    std::fill_n(totals, count, start);
    add_up(axes, frame.input<T>(node), totals);
    std::transform(totals, totals + count, frame.output<T>(node), epilogue);
  };
  return {run, count * int64_t{sizeof(Total)}};
}

bool sums_float_rows(const Reduce& op, const Site& site) {
  const Tensor& input = site.input();
  return plain::adds_floats(op, input.type) && !site.keeps_float_bits && !op.axes.empty() &&
         element_count(site.output().shape, op.axes[0]) == 1;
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
    // So many values can sum to more than 32 bits.
    if (count > int64_t{1} << (32 - 8 * size_of(input.type))) {
      return input.type == DType::kInt8 ? reduction<int8_t, int64_t>(op, graph, node, epilogue)
                                        : reduction<int16_t, int64_t>(op, graph, node, epilogue);
    }
    return input.type == DType::kInt8 ? reduction<int8_t, int32_t>(op, graph, node, epilogue)
                                      : reduction<int16_t, int32_t>(op, graph, node, epilogue);
  }
  return with_element_type(input.type, [&]<typename T>(T /*zero*/) {
    using Total = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
    const auto divisor = static_cast<Total>(op.kind == Reduce::Kind::kMean ? count : 1);
    return reduction<T, Total>(op, graph, node, [=](Total total) { return total / divisor; });
  });
}

}  // namespace tegula::cpu
