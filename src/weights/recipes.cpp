#include "weights/recipes.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/elements.h"
#include "kernels/copy.h"
#include "kernels/transpose.h"

namespace tegula {
namespace {

using Sizes = std::span<const int64_t>;
using Size = std::optional<int64_t>;

Size size_from(const Rearranged& recipe, Sizes sources) {
  const int64_t width = recipe.element_bytes;
  if (sources.size() != 1 || width < 1 || width > 8 || !check_shape(recipe.shape) ||
      recipe.steps.size() != recipe.shape.size()) {
    return std::nullopt;
  }
  const Interval source{0, std::min(sources[0] / width, kMaxElements)};
  int64_t lowest = recipe.start;
  int64_t highest = recipe.start;
  for (size_t axis = 0; lowest >= 0 && highest < source.end; ++axis) {
    if (axis == recipe.shape.size()) return element_count(recipe.shape) * width;
    const int64_t step = recipe.steps[axis];
    if (step < -source.end || step > source.end) break;
    (step < 0 ? lowest : highest) += step * (recipe.shape[axis] - 1);
  }
  return std::nullopt;
}

Size size_from(const Widened& recipe, Sizes sources) {
  if (sources.size() != 1 || recipe.count < 1 || recipe.count > kMaxElements) return std::nullopt;
  switch (recipe.from) {
    case Widened::From::kFloat16:
    case Widened::From::kBfloat16:
      return sources[0] == 2 * recipe.count ? Size(4 * recipe.count) : std::nullopt;
    case Widened::From::kInt4:
    case Widened::From::kUInt4:
      return sources[0] >= divide_up(recipe.count, 2) ? Size(recipe.count) : std::nullopt;
  }
  return std::nullopt;
}

Size size_from(const BlockScaled& recipe, Sizes sources) {
  const Shape shape = {recipe.outer, recipe.length, recipe.inner};
  if (sources.size() < 2 || sources.size() > 3 || !check_shape(shape) || recipe.block < 1 ||
      recipe.block > kMaxElements) {
    return std::nullopt;
  }
  const int64_t scales = recipe.outer * divide_up(recipe.length, recipe.block) * recipe.inner;
  const bool fits = sources[0] == element_count(shape) && sources[1] == 4 * scales &&
                    (sources.size() == 2 || sources[2] == scales);
  return fits ? Size(4 * sources[0]) : std::nullopt;
}

// Where the last loop would read one word from each row, the last two are done in tiles.
void copy_words(std::span<const kernels::CopyAxis> loops, const uint8_t* from, uint8_t* to) {
  const auto [count, from_step, to_step] = loops[0];
  if (loops.size() == 3) {
    return kernels::transpose_words(from, loops[1].source_step, to, to_step, loops[1].count, count);
  }
  for (int64_t i = 0; i < count; ++i)
    copy_words(loops.subspan(1), from + i * from_step, to + i * to_step);
}

void compute_from(const Rearranged& recipe, std::span<const Bytes> sources, uint8_t* result) {
  const int64_t width = recipe.element_bytes;
  const Shape strides = strides_of(recipe.shape);
  std::vector<kernels::CopyAxis> loops;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    loops.push_back({recipe.shape[axis], recipe.steps[axis] * width, strides[axis] * width});
  loops.push_back({width, 1, 1});
  loops = kernels::merge_axes(loops);
  const uint8_t* first = sources[0].data() + recipe.start * width;
  const bool transposes_words = width == 4 && loops.size() >= 3 && loops.back().count == 4 &&
                                loops[loops.size() - 3].source_step == 4;
  (transposes_words ? copy_words : kernels::strided_copy)(loops, first, result);
}

void compute_from(const Widened& recipe, std::span<const Bytes> sources, uint8_t* result) {
  const uint8_t* const from = sources[0].data();
  const auto each = [&]<typename Widen>(Widen widen) {
    auto* const to = reinterpret_cast<decltype(widen(0))*>(result);
    for (int64_t i = 0; i < recipe.count; ++i) to[i] = widen(i);
  };
  const auto half = [=](int64_t i) { return load_unaligned<uint16_t>(from + 2 * i); };
  const auto nibble = [=](int64_t i) {
    return static_cast<uint8_t>(from[i / 2] >> i % 2 * 4 & 15);
  };
  switch (recipe.from) {
    case Widened::From::kFloat16:
      return each([=](int64_t i) { return from_half(half(i)); });
    case Widened::From::kBfloat16:
      return each([=](int64_t i) { return std::bit_cast<float>(uint32_t{half(i)} << 16); });
    case Widened::From::kInt4:
      return each([=](int64_t i) { return static_cast<int8_t>((nibble(i) ^ 8) - 8); });
    case Widened::From::kUInt4:
      return each(nibble);
  }
}

void compute_from(const BlockScaled& recipe, std::span<const Bytes> sources, uint8_t* result) {
  const auto number = [&](size_t source, int64_t i) -> float {
    const uint8_t byte = source < sources.size() ? sources[source].data()[i] : 0;
    return static_cast<float>(recipe.is_signed ? int{static_cast<int8_t>(byte)} : int{byte});
  };
  const int64_t blocks = divide_up(recipe.length, recipe.block);
  for (int64_t row = 0, at = 0; row < recipe.outer * recipe.length; ++row) {
    const int64_t block = row / recipe.length * blocks + row % recipe.length / recipe.block;
    for (int64_t own = block * recipe.inner; own < (block + 1) * recipe.inner; ++own, ++at) {
      reinterpret_cast<float*>(result)[at] =
          (number(0, at) - number(2, own)) * load_unaligned<float>(sources[1].data() + 4 * own);
    }
  }
}

}  // namespace

Result<int64_t> checked_size(const Recipe& recipe, std::span<const int64_t> source_bytes) {
  const Size size =
      std::visit([&](const auto& own) { return size_from(own, source_bytes); }, recipe);
  if (size) return *size;
  return fail("an encoded constant does not fit its stored bytes");
}

void compute(const Recipe& recipe, std::span<const Bytes> sources, uint8_t* result) {
  std::visit([&](const auto& own) { compute_from(own, sources, result); }, recipe);
}

std::optional<Rearranged> inverse_of(const Recipe& recipe, int64_t source_bytes) {
  const auto* forward = std::get_if<Rearranged>(&recipe);
  if (forward == nullptr || forward->start != 0) return std::nullopt;
  std::vector<size_t> axes(forward->shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](size_t axis) { return forward->shape[axis] == 1; });
  std::ranges::sort(axes, std::greater(), [&](size_t axis) { return forward->steps[axis]; });
  const Shape strides = strides_of(forward->shape);
  Rearranged back{forward->element_bytes};
  Shape source_steps;
  for (const size_t axis : axes) {
    back.shape.push_back(forward->shape[axis]);
    back.steps.push_back(strides[axis]);
    source_steps.push_back(forward->steps[axis]);
  }
  const bool reads_each_once = source_steps == strides_of(back.shape) &&
                               element_count(back.shape) * back.element_bytes == source_bytes;
  return reads_each_once ? std::optional(back) : std::nullopt;
}

}  // namespace tegula
