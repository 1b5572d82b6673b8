#include "backends/cpu/ops/ops.h"
#include "backends/kernel_constants.h"
#include "kernels/rearrange.h"

namespace tegula::cpu {
namespace {

using kernels::CopyAxis;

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

struct Box {
  BoxCopy loops;
  Interval slices;  // Those that it covers.
};

// A few planes are quickest made together, so workers share the pixels.
std::optional<HostKernel> shared_along_planes(const Node& node, const BoxCopy& loops,
                                              int64_t cycles) {
  constexpr int64_t kMostPlanes = 4;
  constexpr int64_t kGrain = 64;
  if (loops.axes.size() < 2 || loops.axes[0].count > kMostPlanes ||
      loops.axes[1].count < 4 * kGrain || loops.axes[1].source_step <= loops.axes[0].source_step)
    return std::nullopt;
  const auto run = [&node, loops](const Frame& frame, uint8_t* /*scratch*/, Interval share) {
    std::array<CopyAxis, kMaxRank + 1> axes;
    std::ranges::copy(loops.axes, axes.begin());
    const Interval own = share.scaled(kGrain).within({0, axes[1].count});
    axes[1].count = own.size();
    const uint8_t* from =
        frame.input<uint8_t>(node) + loops.source_offset + own.begin * axes[1].source_step;
    uint8_t* to =
        frame.output<uint8_t>(node) + loops.target_offset + own.begin * axes[1].target_step;
    if (!own.empty()) kernels::rearrange({axes.data(), loops.axes.size()}, from, to);
  };
  return shared_kernel(divide_up(loops.axes[1].count, kGrain), cycles, run);
}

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
  if (boxes.size() == 1 && !op.fill) {
    if (std::optional<HostKernel> kernel = shared_along_planes(site.node, boxes[0].loops, cycles))
      return *std::move(kernel);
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
      std::array<CopyAxis, kMaxRank + 1> axes;
      std::ranges::copy(loops.axes, axes.begin());
      axes[0] = outer;
      kernels::rearrange({axes.data(), loops.axes.size()}, from, to);
    }
  };
  return shared_kernel(slices, cycles, run);
}

}  // namespace tegula::cpu
