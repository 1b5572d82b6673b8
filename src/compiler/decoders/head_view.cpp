#include "compiler/decoders/head_view.h"

namespace tegula {
namespace {

// An axis of a view may lie across several of a tensor's, and so is a list of digits: the most
// significant first.
struct Digit {
  int64_t size, step;
};
struct Digits {
  int64_t start = 0;
  std::array<std::vector<Digit>, 4> axes;
};

Digits digits_of(const Rearranged& view) {
  Digits digits{view.start};
  for (size_t axis = 0; axis < digits.axes.size(); ++axis) {
    if (view.shape[axis] > 1) digits.axes[axis] = {{view.shape[axis], view.steps[axis]}};
  }
  return digits;
}

// The same elements in the source of a box that starts where its output does.
std::optional<Digits> before_copy(const Digits& digits, const StridedCopy& copy,
                                  const StridedCopy::Box& box, const Shape& source) {
  const Shape strides = strides_of(copy.shape);
  const Shape source_strides = strides_of(source);
  Digits result;
  Shape reach;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    reach.push_back(digits.start / strides[axis] % copy.shape[axis]);
    if (box.source_step[axis] < 0) return std::nullopt;
    result.start += (box.source_start[axis] + reach[axis] * box.source_step[axis]) *
                    source_strides[copy.source_axes[axis]];
  }
  for (size_t own = 0; own < digits.axes.size(); ++own) {
    std::vector<Digit> left = digits.axes[own];
    while (!left.empty()) {
      Digit digit = left.back();
      left.pop_back();
      if (digit.step != 0) {
        const size_t axis =
            std::ranges::find_if(strides, [&](int64_t stride) { return stride <= digit.step; }) -
            strides.begin();
        const int64_t apart = digit.step / strides[axis];
        if (digit.step % strides[axis] != 0) return std::nullopt;
        if (apart * (digit.size - 1) >= copy.shape[axis]) {
          const int64_t inner = copy.shape[axis] / apart;
          if (inner < 2 || copy.shape[axis] % apart != 0 || digit.size % inner != 0)
            return std::nullopt;
          left.push_back({digit.size / inner, digit.step * inner});
          digit.size = inner;
        }
        reach[axis] += apart * (digit.size - 1);
        if (reach[axis] >= box.size[axis]) return std::nullopt;
        digit.step = apart * box.source_step[axis] * source_strides[copy.source_axes[axis]];
      }
      result.axes[own].insert(result.axes[own].begin(), digit);
    }
  }
  return result;
}

// Nothing unless each axis has one step, once the repeats of the heads are taken out.
std::optional<HeadView> as_view(Digits digits, TensorId tensor, float factor) {
  HeadView result{tensor, {sizeof(float), {}, {}, digits.start}, 1, factor};
  for (std::vector<Digit>& heads = digits.axes[1]; !heads.empty() && heads.back().step == 0;
       heads.pop_back())
    result.repeats *= heads.back().size;
  for (const std::vector<Digit>& axis : digits.axes) {
    Digit all{1, 0};
    for (const Digit digit : axis) {
      if (all.size > 1 && all.step != digit.size * digit.step) return std::nullopt;
      all = {all.size * digit.size, digit.step};
    }
    result.view.shape.push_back(all.size);
    result.view.steps.push_back(all.step);
  }
  return result;
}

}  // namespace

HeadView earliest(const Graph& graph, const Matcher& matcher, const Editor& editor, HeadView from,
                  bool takes_factors) {
  std::optional<Digits> digits = digits_of(from.view);
  float factor = from.factor;
  for (TensorId id = from.tensor; digits;) {
    id = matcher.origin(id, true);
    from = as_view(*digits, id, factor).value_or(from);
    if (const auto multiple = takes_factors ? matcher.as_multiple(id) : std::nullopt) {
      id = multiple->first;
      factor *= multiple->second;
      continue;
    }
    const Node* node = editor.maker_of(id);
    const auto* copy = node != nullptr ? std::get_if<StridedCopy>(&node->op) : nullptr;
    if (copy == nullptr || copy->boxes[0].size != copy->shape) break;
    digits = before_copy(*digits, *copy, copy->boxes[0], graph.input(*node).shape);
    id = node->inputs[0];
  }
  return from;
}

std::optional<std::array<HeadView, 2>> joined_parts(const Graph& graph, const Editor& editor,
                                                    const HeadView& whole) {
  const Node* node = editor.maker_of(whole.tensor);
  const auto* copy = node != nullptr ? std::get_if<StridedCopy>(&node->op) : nullptr;
  if (copy == nullptr || copy->boxes.size() != 2 || copy->fill ||
      element_count(whole.view.shape) != element_count(copy->shape))
    return std::nullopt;
  const Shape& second = copy->boxes[1].target_start;
  const size_t axis = std::ranges::max_element(second) - second.begin();
  if (second[axis] == 0 || whole.view.steps[2] != strides_of(copy->shape)[axis] ||
      whole.view.shape[2] != copy->shape[axis])
    return std::nullopt;
  std::array<HeadView, 2> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    Rearranged view = whole.view;
    view.shape[2] = copy->boxes[i].size[axis];
    const std::optional<Digits> digits =
        before_copy(digits_of(view), *copy, copy->boxes[i], graph.input(*node, i).shape);
    const auto part = digits ? as_view(*digits, node->inputs[i], whole.factor) : std::nullopt;
    if (!part || part->repeats > 1) return std::nullopt;
    parts[i] = *part;
  }
  return parts;
}

}  // namespace tegula
