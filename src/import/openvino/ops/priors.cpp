// The fixed boxes that an SSD's results are offsets from.

#include <algorithm>

#include "import/openvino/ops/table.h"

namespace tegula::openvino {
namespace {

using Size = std::array<float, 2>;  // Width and height, in pixels.

std::vector<float> reals_of(Op op, std::string_view name) {
  return op.has(name) ? op.attribute(name).reals : std::vector<float>();
}

// The corners of each size at each place of the map, as shares of the picture, and then their
// variances. A step of 0 spreads the places over the picture.
Value priors(Op op, const std::vector<Size>& sizes, Size steps, float offset) {
  const Shape map = op.list(0, "output size");
  const Shape picture = op.list(1, "image size");
  if (map.size() != 2 || picture.size() != 2 || sizes.empty())
    refuse("it needs two heights and widths, and a box");
  const Shape shape = {map[0], map[1], std::ssize(sizes), 4};
  must(check_shape(shape));
  const Size whole = {static_cast<float>(picture[1]), static_cast<float>(picture[0])};
  if (steps == Size{})
    steps = {whole[0] / static_cast<float>(map[1]), whole[1] / static_cast<float>(map[0])};
  const Value like = kind(DType::kFloat32);
  const Value corners = constant(like, shape, [&](int64_t i) {
    const size_t axis = i % 2;
    const int64_t place = i / 4 / shape[2];
    const float centre =
        (static_cast<float>(axis == 0 ? place % map[1] : place / map[1]) + offset) * steps[axis];
    const float half = sizes[i / 4 % shape[2]][axis] / 2;
    return (i % 4 < 2 ? centre - half : centre + half) / whole[axis];
  });
  std::vector<float> variances = reals_of(op, "variance");
  if (variances.empty()) variances = {0.1F};
  if (variances.size() != 1 && variances.size() != 4)
    refuse("it has {} variances", variances.size());
  return reshape(
      stack({op.flag("clip") ? clamp(corners, {0, 1}) : corners,
             constant(like, shape, [&](int64_t i) { return variances[i % variances.size()]; })},
            0),
      {2, -1});
}

Results lower_prior_box(Op op) {
  if (!op.flag("scale_all_sizes", true) || !reals_of(op, "fixed_size").empty())
    refuse("fixed sizes, and sizes that are not all scaled, are not supported");
  std::vector<float> ratios = {1};
  const std::vector<float> asked = reals_of(op, "aspect_ratio");
  const std::vector<float> least = reals_of(op, "min_size");
  const std::vector<float> most = reals_of(op, "max_size");
  Budget::spend(std::ssize(asked) * (std::ssize(asked) + std::ssize(least)), kItemWork);
  for (const float ratio : asked) {
    if (std::ranges::any_of(ratios, [&](float own) { return std::abs(own - ratio) < 1e-6F; }))
      continue;
    ratios.push_back(ratio);
    if (op.flag("flip")) ratios.push_back(1 / ratio);
  }
  std::vector<Size> sizes;
  for (size_t i = 0; i < least.size(); ++i) {
    const int64_t first = std::ssize(sizes);
    for (const float ratio : ratios)
      sizes.push_back({least[i] * std::sqrt(ratio), least[i] / std::sqrt(ratio)});
    if (i >= most.size()) continue;
    const float side = std::sqrt(least[i] * most[i]);
    sizes.insert(
        op.flag("min_max_aspect_ratios_order", true) ? sizes.begin() + first + 1 : sizes.end(),
        {side, side});
  }
  const float step = op.real("step", 0);
  return priors(op, sizes, {step, step}, step == 0 ? 0.5F : op.real("offset", 0));
}

Results lower_clustered(Op op) {
  const std::vector<float> widths = reals_of(op, "width");
  const std::vector<float> heights = reals_of(op, "height");
  if (widths.size() != heights.size())
    refuse("it has {} widths and {} heights", widths.size(), heights.size());
  std::vector<Size> sizes;
  for (size_t i = 0; i < widths.size(); ++i) sizes.push_back({widths[i], heights[i]});
  const auto step = [&](const char* name) {
    return op.real(name, 0) != 0 ? op.real(name, 0) : op.real("step", 0);
  };
  return priors(op, sizes, {step("step_w"), step("step_h")}, op.real("offset", 0));
}

}  // namespace

// Files from Caffe keep attributes that OpenVINO does not read.
Lowerings prior_layers() {
  return {
      {"PriorBox",
       {lower_prior_box,
        "aspect_ratio clip density fixed_ratio fixed_size flip img_h img_size img_w max_size "
        "min_max_aspect_ratios_order min_size offset scale_all_sizes step step_h step_w variance"}},
      {"PriorBoxClustered",
       {lower_clustered,
        "clip flip height img_h img_size img_w offset step step_h step_w variance width"}},
  };
}

}  // namespace tegula::openvino
