#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "kernels/transpose.h"

namespace tegula::cpu {
namespace {

using kernels::CopyAxis;

// A run shorter than this is cheaper to copy byte by byte along a longer axis.
constexpr int64_t kShortRun = 8;

// A run up to this long is copied in less time than a call of memcpy takes.
constexpr int64_t kInlineRun = 256;

Shape byte_steps(const Tensor& tensor) {
  Shape steps = strides_of(tensor.shape);
  for (int64_t& step : steps) step *= size_of(tensor.type);
  return steps;
}

void fill(uint8_t* out, int64_t bytes, uint64_t bits, int64_t width) {
  if (width == 1 || bits == 0) {
    std::memset(out, static_cast<uint8_t>(bits), bytes);
    return;
  }
  std::memcpy(out, &bits, width);
  for (int64_t done = width; done < bytes; done *= 2) {
    std::memcpy(out + done, out, std::min(done, bytes - done));
  }
}

bool is_run(CopyAxis axis) { return axis.source_step == 1 && axis.target_step == 1; }

void copy_short_runs(CopyAxis axis, int64_t bytes, const uint8_t* from, uint8_t* to) {
  for (int64_t i = 0; i < axis.count; ++i, from += axis.source_step, to += axis.target_step) {
    for (int64_t at = 0; at < bytes - 16; at += 16) {
      std::memcpy(to + at, from + at, 16);
      asm("");  // Or GCC makes one call of the loop.
    }
    std::memcpy(to + bytes - 16, from + bytes - 16, 16);
  }
}

// The first loop is `outer`, in place of its entry in `axes`.
void copy(CopyAxis outer, std::span<const CopyAxis> axes, const uint8_t* from, uint8_t* to) {
  const CopyAxis last = axes.back();
  if (axes.size() == 1) return kernels::strided_copy({&outer, 1}, from, to);
  if (axes.size() == 2) {
    if (is_run(last) && last.count >= 16 && last.count <= kInlineRun) {
      return copy_short_runs(outer, last.count, from, to);
    }
    const bool turns = last.count < kShortRun && last.count < outer.count &&
                       !(is_run(last) && (last.count == 2 || last.count == 4));
    return kernels::strided_copy(turns ? std::array{last, outer} : std::array{outer, last}, from,
                                 to);
  }
  if (axes.size() == 3 && is_run(last) && last.count == 4 && outer.source_step == 4 &&
      axes[1].target_step == 4) {
    return kernels::transpose_words(from, axes[1].source_step, to, outer.target_step, axes[1].count,
                                    outer.count);
  }
  for (int64_t i = 0; i < outer.count; ++i) {
    copy(axes[1], axes.subspan(1), from + i * outer.source_step, to + i * outer.target_step);
  }
}

struct Box {
  BoxCopy loops;
  Interval slices;  // Those that it covers.
};

}  // namespace

// Workers share the slices of the output along its first axis that has several.
HostKernel prepare(const StridedCopy& op, const Site& site) {
  const Tensor& output = site.output();
  const int64_t width = size_of(output.type);
  const size_t axis =
      std::ranges::find_if(op.shape, [](int64_t n) { return n > 1; }) - op.shape.begin();
  const bool has_axis = axis < op.shape.size();
  const int64_t slices = has_axis ? op.shape[axis] : 1;
  int64_t cycles = output.bytes() / 16;
  std::vector<Box> boxes;
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    BoxCopy loops = box_copy(op, i, byte_steps(site.input(i)), byte_steps(output), width);
    loops.axes = kernels::merge_axes(loops.axes);
    if (loops.axes.back().count <= 4) cycles += element_count(op.boxes[i].size);
    const int64_t start = has_axis ? op.boxes[i].target_start[axis] : 0;
    const Interval own{start, start + (has_axis ? op.boxes[i].size[axis] : 1)};
    boxes.push_back({std::move(loops), own});
  }
  const auto run = [&op, &node = site.node, boxes, width, slice_bytes = output.bytes() / slices](
                       const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    auto* out = frame.output<uint8_t>(node);
    if (op.fill) fill(out + share.begin * slice_bytes, share.size() * slice_bytes, *op.fill, width);
    for (size_t i = 0; i < boxes.size(); ++i) {
      const auto& [loops, covered] = boxes[i];
      const Interval own = covered.within(share);
      if (own.empty()) continue;
      // The outer loop runs over the slices, and over whatever was merged with them.
      CopyAxis outer = loops.axes[0];
      int64_t skipped = 0;
      if (own != covered) {
        const int64_t per_slice = outer.count / covered.size();
        skipped = (own.begin - covered.begin) * per_slice;
        outer.count = own.size() * per_slice;
      }
      const uint8_t* from =
          frame.input<uint8_t>(node, i) + loops.source_offset + skipped * outer.source_step;
      uint8_t* to = out + loops.target_offset + skipped * outer.target_step;
      copy(outer, loops.axes, from, to);
    }
  };
  return shared_kernel(slices, cycles, run);
}

}  // namespace tegula::cpu
