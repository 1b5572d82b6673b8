#include <algorithm>
#include <numeric>

#include "backends/ethos/compile/lowering.h"

namespace tegula::ethos {
namespace {

// In elements of the copy.
struct Loop {
  int64_t count = 1;
  int64_t from = 0;
  int64_t to = 0;
};

Shape dense_steps(const Shape& shape, int64_t unit) {
  Shape steps;
  for (size_t i = 0; i < shape.size(); ++i) steps.push_back(unit * element_count(shape, i + 1));
  return steps;
}

// The innermost comes last, and runs along both sides, as channels do.
std::vector<Loop> merged(std::span<const Loop> loops) {
  std::vector<Loop> result = {{1, 1, 1}};
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    Loop& inner = result.back();
    if (loop->count == 1) continue;
    if (loop->from == inner.count * inner.from && loop->to == inner.count * inner.to &&
        inner.count * loop->count <= kLongestAxis)
      inner.count *= loop->count;
    else
      result.push_back(*loop);
  }
  result.resize(std::max<size_t>(result.size(), 3));
  // One operation does the two longest of the others.
  std::stable_sort(result.begin() + 1, result.end(),
                   [](const Loop& a, const Loop& b) { return a.count > b.count; });
  if (result[2].count > 1 && std::abs(result[1].to) > std::abs(result[2].to))
    std::swap(result[1], result[2]);
  std::ranges::reverse(result);
  return result;
}

// The views give the starts and the size of an element.
Status add_copy(Site& site, const View& source, const View& target, std::vector<Loop> loops) {
  const int64_t bytes = target.map.element_bytes;
  std::array starts = {source.map.bases[0], target.map.bases[0]};
  // Only an output is known to take a negative stride.
  for (Loop& loop : loops) {
    if (loop.from >= 0) continue;
    starts = {starts[0] + (loop.count - 1) * loop.from * bytes,
              starts[1] + (loop.count - 1) * loop.to * bytes};
    loop = {loop.count, -loop.from, -loop.to};
  }
  loops = merged(loops);
  const std::span<const Loop> outer = std::span(loops).first(loops.size() - 3);
  const Loop& y = loops.rbegin()[2];
  const Loop& x = loops.rbegin()[1];
  const int64_t count =
      std::accumulate(outer.begin(), outer.end(), int64_t{1},
                      [](int64_t all, const Loop& loop) { return all * loop.count; });
  if (std::ssize(site.stage.tasks) + count > kMostTasks)
    return fail("it would take more than {} operations", kMostTasks);
  for (int64_t i = 0; i < count; ++i) {
    const auto side = [&](const View& view, int64_t start, int64_t Loop::*step) {
      View own{view.tensor, view.constant,
               dense_map({y.count, x.count, loops.back().count}, bytes)};
      int64_t rest = i;
      for (const Loop& loop : outer)
        start += std::exchange(rest, rest / loop.count) % loop.count * (loop.*step) * bytes;
      own.map.bases[0] = start;
      own.map.strides = {y.*step * bytes, x.*step * bytes, bytes};
      return own;
    };
    site.rescale(side(source, starts[0], &Loop::from), side(target, starts[1], &Loop::to));
  }
  return {};
}

// What lies outside one box is a slab before and after it along each axis. With several, it is all.
std::vector<StridedCopy::Box> boxes_to_fill(const StridedCopy& op) {
  StridedCopy::Box rest{.target_start = Shape(op.shape.size()), .size = op.shape};
  if (op.boxes.size() != 1) return {rest};
  std::vector<StridedCopy::Box> slabs;
  const StridedCopy::Box& inside = op.boxes[0];
  for (size_t axis = 0; axis < op.shape.size(); ++axis) {
    for (const Interval side :
         {Interval{0, inside.target_start[axis]},
          Interval{inside.target_start[axis] + inside.size[axis], op.shape[axis]}}) {
      std::tie(rest.target_start[axis], rest.size[axis]) = std::pair(side.begin, side.size());
      if (!side.empty()) slabs.push_back(rest);
    }
    std::tie(rest.target_start[axis], rest.size[axis]) =
        std::tie(inside.target_start[axis], inside.size[axis]);
  }
  return slabs;
}

}  // namespace

Status lower(const StridedCopy& op, Site& site) {
  // The chip copies 32 bits as two halves.
  const int64_t bytes = std::min<int64_t>(size_of(site.output().type), 2);
  const int64_t halves = size_of(site.output().type) / bytes;
  const Shape target_steps = dense_steps(op.shape, halves);
  const auto copy = [&](const View& source, const StridedCopy::Box& box,
                        const Shape& source_steps) {
    View target = site.out({});
    target.map = dense_map({}, bytes);
    std::vector<Loop> loops;
    for (size_t axis = 0; axis < op.shape.size(); ++axis) {
      target.map.bases[0] += box.target_start[axis] * target_steps[axis] * bytes;
      loops.push_back({box.size[axis], source_steps[axis], target_steps[axis]});
    }
    loops.push_back({halves, 1, 1});
    return add_copy(site, source, target, std::move(loops));
  };
  if (op.fill) {
    // One pixel of the value, which is repeated.
    std::vector<uint8_t> pixel(site.output().channels() * halves * bytes);
    for (size_t at = 0; at < pixel.size(); at += halves * bytes)
      std::memcpy(&pixel[at], &*op.fill, halves * bytes);
    Shape steps(op.shape.size());
    if (!steps.empty()) steps.back() = halves;
    const View source{.constant = Bytes(std::move(pixel))};
    for (const StridedCopy::Box& box : boxes_to_fill(op)) TG_TRY(copy(source, box, steps));
  }
  for (size_t i = 0; i < op.boxes.size(); ++i) {
    const StridedCopy::Box& box = op.boxes[i];
    const Shape own_steps = dense_steps(site.input(i).shape, halves);
    View source = site.in(i, {});
    Shape steps;
    for (size_t axis = 0; axis < op.shape.size(); ++axis) {
      source.map.bases[0] += box.source_start[axis] * own_steps[op.source_axes[axis]] * bytes;
      steps.push_back(box.source_step[axis] * own_steps[op.source_axes[axis]]);
    }
    TG_TRY(copy(source, box, steps));
  }
  return {};
}

}  // namespace tegula::ethos
