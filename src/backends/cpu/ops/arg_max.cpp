// The index of each line's best value.
#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"
#include "base/elements.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

HostKernel along_byte_lines(const Site& site, int64_t length) {
  const Tensor& input = site.input();
  return with_element_type(site.output().type, [&]<typename Index>(Index /*zero*/) {
    const auto run = [&node = site.node, length, kernel = site.set.integer.arg_max](
                         const Frame& frame, uint8_t* /*scratch*/, Interval lines) {
      std::array<uint8_t, 256> found;
      for (int64_t first = lines.begin; first < lines.end; first += std::ssize(found)) {
        const int64_t count = std::min(std::ssize(found), lines.end - first);
        kernel(frame.input(node) + first * length, count, length, found.data());
        std::copy_n(found.begin(), count, frame.output<Index>(node) + first);
      }
    };
    return shared_kernel(input.elements() / length, input.elements() / 2, run);
  });
}

// Lines are compared side by side, so that no comparison waits for the one before.
template <typename T>
HostKernel across_lines(const TopK& op, const Site& site, int64_t length, int64_t inner) {
  static constexpr int64_t kAtOnce = 256;
  const kernels::Vectorised find(
      [length, inner, is_least = op.takes_smallest, takes_nan = !op.only_compares](
          const T* in, int64_t lines, int32_t* __restrict found) {
        std::array<T, kAtOnce> best;
        std::array<T, kAtOnce> gathered;
        for (int32_t i = 0; i < length; ++i) {
          for (int64_t line = 0; inner == 1 && line < lines; ++line)
            gathered[line] = in[line * length + i];
          const T* const values = inner == 1 ? gathered.data() : in + i * inner;
          if (i == 0) {
            std::copy_n(values, lines, best.begin());
            std::fill_n(found, lines, 0);
            continue;
          }
          const auto take = [&](auto wins) {
            for (int64_t line = 0; line < lines; ++line) {
              const T value = values[line];
              const T old = best[line];
              const bool is_better = wins(value, old);
              best[line] = is_better ? value : old;
              found[line] = is_better ? i : found[line];
            }
          };
          const auto is_larger = [takes_nan](T a, T b) -> bool {
            const bool is_number = !std::isnan(b);
            const bool is_first_nan = std::isnan(a) & is_number & takes_nan;
            return (a > b) | is_first_nan;
          };
          is_least ? take([=](T a, T b) { return is_larger(b, a); }) : take(is_larger);
        }
      });
  const auto run = [=, &node = site.node, type = site.output().type](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    std::array<int32_t, kAtOnce> found;
    for (int64_t first = share.begin, count = 0; first < share.end; first += count) {
      count = std::min({kAtOnce, share.end - first, inner == 1 ? kAtOnce : inner - first % inner});
      find(frame.input<T>(node) + first / inner * length * inner + first % inner, count,
           found.data());
      with_element_type(type, [&]<typename Index>(Index /*zero*/) {
        std::copy_n(found.begin(), count, frame.output<Index>(node) + first);
      });
    }
  };
  return shared_kernel(site.output().elements(), site.input().elements() / 2, run);
}

}  // namespace

HostKernel prepare(const TopK& op, const Site& site) {
  const Tensor& input = site.input();
  const int64_t length = input.shape[op.axis];
  const int64_t inner = element_count(input.shape, op.axis + 1);
  if (op.count == 1 && input.type == DType::kInt8 && !op.takes_smallest && length >= 8 &&
      length <= 256 && inner == 1)
    return along_byte_lines(site, length);
  if (op.count == 1 && (inner >= 8 || (inner == 1 && length <= 64))) {
    if (input.type == DType::kFloat32) return across_lines<float>(op, site, length, inner);
    if (input.type == DType::kInt8) return across_lines<int8_t>(op, site, length, inner);
  }
  return plain::prepare(op, site.graph, site.node);
}

}  // namespace tegula::cpu
