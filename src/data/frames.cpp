#include "data/frames.h"

#include <algorithm>

#include "graph/declared_ports.h"

namespace tegula::data {
namespace {

bool has_sizes_of(const Shape& array, const Shape& input) {
  return input == kAnyShape || std::ranges::equal(array, input, [](int64_t size, int64_t own) {
           return own < 0 || size == own;
         });
}

// The array's shape with the batch or channel axis of 1 that makes it the input's.
std::optional<Shape> completed(const Shape& array, const Shape& input) {
  std::vector<Shape> ways = {array, with_leading_one(array)};
  if (input.size() == 4) {
    for (Shape grey : {array, with_leading_one(array)}) {
      if (grey.size() != 3) continue;
      ways.push_back({grey[0], grey[1], grey[2], 1});
      ways.push_back({grey[0], 1, grey[1], grey[2]});
    }
  }
  const auto found =
      std::ranges::find_if(ways, [&](const Shape& way) { return has_sizes_of(way, input); });
  return found == ways.end() ? std::nullopt : std::optional(*found);
}

// Parts of the input's shape, end to end along its own first axis.
std::optional<Cut> cut_as_batch(const Shape& array, const Shape& input) {
  if (array.empty() || array.size() != input.size() || input[0] < 1 || array[0] % input[0] != 0) {
    return std::nullopt;
  }
  Cut cut{array[0] / input[0], array};
  cut.each[0] = input[0];
  return cut.count > 0 && has_sizes_of(cut.each, input) ? std::optional(cut) : std::nullopt;
}

// Parts of the input's shape, one for each step along the array's first `axes` axes.
std::optional<Cut> cut_as_stack(const Shape& array, const Shape& input, size_t axes) {
  if (array.size() < axes || element_count(array, 0, axes) == 0) return std::nullopt;
  const std::optional<Shape> each = completed({array.begin() + axes, array.end()}, input);
  if (!each) return std::nullopt;
  return Cut{.count = element_count(array, 0, axes),
             .each = *each,
             .has_own_axis = array.size() > input.size(),
             .run_length = axes == 2 ? array[1] : 1};
}

std::optional<Shape> in_the_other_layout(const Shape& input) {
  const std::optional<PictureAxes> axes = picture_axes(input);
  if (!axes || input.size() != 4) return std::nullopt;
  return in_other_layout(input, axes->layout);
}

}  // namespace

std::optional<Cut> frames_in(const InputSource& source, const Wanted& wanted) {
  if (!source.array) return std::nullopt;
  const Shape& array = source.array->shape();
  if (source.parts != InputSource::Parts::kByShape) {
    return Cut{.count = array[0],
               .each = {array.begin() + 1, array.end()},
               .has_own_axis = array.size() < 2 || array[1] != 1};
  }
  std::vector<Shape> inputs;
  for (const Shape& shape : wanted.ports.shapes[wanted.input]) {
    inputs.push_back(shape);
    const std::optional<Shape> other = in_the_other_layout(shape);
    if (other && wanted.options.layout) inputs.push_back(*other);
  }
  for (const Shape& input : inputs) {
    if (has_sizes_of(array, input) || completed(array, with_one_row(input))) return std::nullopt;
    if (!wanted.ports.has_state && cut_as_batch(array, input)) return std::nullopt;
  }
  for (const Shape& input : inputs) {
    if (std::optional<Cut> cut = cut_as_batch(array, input)) return cut;
    if (std::optional<Cut> cut = cut_as_stack(array, with_one_row(input), 1)) return cut;
  }
  return std::nullopt;
}

std::optional<Cut> samples_in(const Shape& array, const Shape& one, bool has_state) {
  const std::optional<Shape> other = in_the_other_layout(one);
  for (size_t axes = 0; axes <= (has_state ? 2U : 1U); ++axes) {
    if (std::optional<Cut> cut = cut_as_stack(array, one, axes)) return cut;
    if (std::optional<Cut> cut = other ? cut_as_stack(array, *other, axes) : std::nullopt)
      return cut;
  }
  return std::nullopt;
}

bool holds_samples(const Shape& array, const ModelPorts& ports, size_t input) {
  return std::ranges::any_of(ports.shapes[input], [&](Shape shape) {
    if (samples_in(array, with_one_row(shape), ports.has_state)) return true;
    if (shape.size() > 1) shape[0] = 1;
    return samples_in(array, shape, ports.has_state).has_value();
  });
}

}  // namespace tegula::data
