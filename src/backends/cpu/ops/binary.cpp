#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "backends/plain/arithmetic.h"

namespace tegula::cpu {
namespace {

// Neighbouring outputs. Each input moves on by a step of 1 or 0 for each.
struct Row {
  const uint8_t* a;
  const uint8_t* b;
  int64_t a_step, b_step;
  uint8_t* out;
  int64_t count;
};
using RowKernel = std::function<void(const Row&)>;

template <typename In, typename Out, typename Function>
[[gnu::always_inline]] inline void map_row(const Row& row, Function function) {
  const auto* a = reinterpret_cast<const In*>(row.a);
  const auto* b = reinterpret_cast<const In*>(row.b);
  auto* __restrict out = reinterpret_cast<Out*>(row.out);
  const int64_t count = row.count;
  // Only floats repay a loop for each case, which the compiler then vectorises.
  if (!std::is_floating_point_v<In> || row.a_step == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i * row.a_step], b[i * row.b_step]);
  } else if (row.b_step == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[0]);
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = function(a[i], b[i]);
  }
}

template <typename T, bool kOnlyCompares = false>
RowKernel plain_kernel(const Binary& op, auto kind) {
  const auto result = [kind, clamp = op.clamp](T a, T b) {
    return plain::clamped(plain::binary_result(kind, a, b, kOnlyCompares), clamp);
  };
  if (op.is_comparison()) return [=](const Row& row) { map_row<T, uint8_t>(row, result); };
  return [=](const Row& row) { map_row<T, T>(row, result); };
}

RowKernel float_kernel(const Binary& op, const kernels::ValueKernels& set) {
  using enum Binary::Kind;
  if (op.only_compares) {
    return op.kind == kMaximum
               ? plain_kernel<float, true>(op, std::integral_constant<Binary::Kind, kMaximum>())
               : plain_kernel<float, true>(op, std::integral_constant<Binary::Kind, kMinimum>());
  }
  RowKernel general =
      plain::with_constant(op.kind, [&](auto kind) { return plain_kernel<float>(op, kind); });
  auto* const kernel = op.kind == kAdd        ? set.add
                       : op.kind == kSubtract ? set.subtract
                       : op.kind == kMultiply ? set.multiply
                       : op.kind == kDivide   ? set.divide
                                              : nullptr;
  if (kernel == nullptr) return general;
  return [=, clamp = op.clamp](const Row& row) {
    if (row.a_step == 0) return general(row);
    kernel(reinterpret_cast<const float*>(row.a), reinterpret_cast<const float*>(row.b),
           row.b_step != 0, reinterpret_cast<float*>(row.out), row.count, clamp.low, clamp.high);
  };
}

// Its kernel takes only steps of 1.
bool is_scaled_int8(const Binary& op, const Site& site) {
  return op.scaling && site.input().type == DType::kInt8 && size_of(site.output().type) == 1;
}

RowKernel kernel_for(const Binary& op, const Site& site) {
  const DType type = site.input().type;
  const DType output = site.output().type;
  if (type == DType::kFloat32) return float_kernel(op, site.set.value);
  if (!op.scaling) {
    return with_element_type(type,
                             [&](auto zero) { return plain_kernel<decltype(zero)>(op, op.kind); });
  }
  const tg_binary scaled = scaled_binary(site.graph, site.node);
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
  const Repeat repeat = take_repeat(loops, in_bytes, is_scaled_int8(op, site));
  const auto run = [=, &node = site.node, kernel = kernel_for(op, site)](
                       const Frame& frame, uint8_t* scratch, Interval share) {
    const auto [length, a_step, b_step] = loops.back();
    for (int64_t at = share.begin; at < share.end;) {
      int64_t a = 0;
      int64_t b = 0;
      int64_t rest = at;
      for (auto loop = loops.rbegin(); rest != 0; rest /= loop->count, ++loop) {
        a += rest % loop->count * loop->source_step;
        b += rest % loop->count * loop->target_step;
      }
      const int64_t column = at % length;
      const Row row{frame.input<uint8_t>(node, 0) + a * in_bytes,
                    frame.input<uint8_t>(node, 1) + b * in_bytes,
                    a_step,
                    b_step,
                    frame.output<uint8_t>(node) + at * out_bytes,
                    std::min(length - column, share.end - at)};
      if (repeat.period == 0) {
        kernel(row);
      } else {
        repeat.apply(kernel, row, column % repeat.period, in_bytes, out_bytes, scratch);
      }
      at += row.count;
    }
  };
  const int64_t scratch_bytes =
      repeat.period == 0 ? 0 : Repeat::kBytes + Repeat::kLongestPeriodBytes;
  if (may_divide_by_zero(site.graph, site.node)) {
    return {[run, count, &node = site.node, &divisors = site.input(1)](const Frame& frame) {
              if (has_zero(divisors, frame.input<uint8_t>(node, 1))) {
                frame.fault = kDivisionByZero;
              } else {
                run(frame, frame.scratch[0], {0, count});
              }
            },
            scratch_bytes};
  }
  const bool has_vectors =
      is_one_of(op.kind, {Binary::Kind::kAdd, Binary::Kind::kSubtract, Binary::Kind::kMultiply}) &&
      (is_scaled_int8(op, site) || !op.scaling);
  return shared_kernel(count, has_vectors ? count / 2 : 4 * count, run, scratch_bytes);
}

}  // namespace tegula::cpu
