#include "scores/detections.h"

#include <algorithm>
#include <cmath>

namespace tegula::scores {
namespace {

using Detections = std::optional<std::vector<Found>>;

constexpr int64_t kCorners = 4;

bool are_class_indices(std::span<const double> values) {
  return std::ranges::all_of(
      values, [](double x) { return x >= -1 && x <= INT32_MAX && x == std::floor(x); });
}

bool are_probabilities(std::span<const double> values) {
  // A quantized one may round to just past its range.
  return std::ranges::all_of(values, [](double x) { return x >= -0.01 && x <= 1.01; });
}

std::array<double, 4> box_at(const RealValues& values, int64_t first, int64_t step = 1) {
  return {values[first], values[first + step], values[first + 2 * step], values[first + 3 * step]};
}

// Boxes, classes, scores and perhaps a count, in any order: TFLite's SSDs and torchvision's models.
Detections in_separate_outputs(std::span<const Tensor> outputs, const Tensor& boxes) {
  const Shape& shape = boxes.shape;
  if (shape.size() < 2 || shape.back() != kCorners ||
      element_count(shape, 0, shape.size() - 2) != 1)
    return std::nullopt;
  const Shape one_for_each(shape.begin(), shape.end() - 1);
  int64_t count = one_for_each.back();
  std::vector<std::vector<double>> lists;
  for (const Tensor& output : outputs) {
    const std::vector<double> values =
        output.elements() <= one_for_each.back() ? RealValues(output).all() : std::vector<double>();
    if (output.shape == one_for_each) {
      lists.push_back(values);
    } else if (values.size() == 1 && are_class_indices(values)) {
      count = std::min(count, static_cast<int64_t>(values[0]));
    }
  }
  if (lists.size() != 2) return std::nullopt;
  // Where both orders fit, the classes are first only in a model that starts with its boxes.
  if (&boxes != outputs.data()) std::swap(lists[0], lists[1]);
  if (!are_class_indices(lists[0]) || !are_probabilities(lists[1])) std::swap(lists[0], lists[1]);
  if (!are_class_indices(lists[0]) || !are_probabilities(lists[1])) return std::nullopt;
  std::vector<Found> found;
  for (int64_t i = 0; i < count; ++i) {
    found.push_back(
        {static_cast<int64_t>(lists[0][i]), lists[1][i], box_at(RealValues(boxes), kCorners * i)});
  }
  return found;
}

// A row for each object. YOLO's end-to-end models have the box, the score and the class, and
// OpenVINO's DetectionOutput has the picture's number, the class, the score and the box.
Detections in_rows(const Tensor& output, int64_t classes) {
  struct Columns {
    int64_t width, box, score, index;
  };
  const Shape& shape = output.shape;
  const Columns columns = shape.size() == 3 ? Columns{6, 0, 4, 5} : Columns{7, 3, 2, 1};
  if (shape.size() < 3 || shape.size() > 4 || shape.back() != columns.width ||
      classes == columns.width * shape.end()[-2] ||
      element_count(shape, 0, shape.size() - 2) != 1) {
    return std::nullopt;
  }
  const RealValues values(output);
  const std::vector<double> indices = values.part(columns.index, shape.end()[-2], columns.width);
  const std::vector<double> scores = values.part(columns.score, shape.end()[-2], columns.width);
  if (!are_class_indices(indices) || !are_probabilities(scores)) return std::nullopt;
  std::vector<Found> found;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    found.push_back({static_cast<int64_t>(indices[i]), scores[i],
                     box_at(values, i * columns.width + columns.box)});
  }
  return found;
}

// YOLO's other models give a box and a score for each class at every place, and YOLOv5 a score for
// any object between them. Nothing has thinned the boxes out, so this takes each class's best.
Detections in_candidates(const Tensor& output, int64_t classes) {
  constexpr int64_t kFewestPlaces = 256;
  if (output.shape.size() != 3 || output.shape[0] != 1) return std::nullopt;
  const int64_t places = std::max(output.shape[1], output.shape[2]);
  const int64_t width = std::min(output.shape[1], output.shape[2]);
  const int64_t first_class = width - classes;
  if (places < kFewestPlaces || (first_class != kCorners && first_class != kCorners + 1))
    return std::nullopt;
  const int64_t place_step = places == output.shape[1] ? width : 1;
  const int64_t field_step = places == output.shape[1] ? 1 : places;
  const RealValues values(output);
  std::vector<Found> found;
  for (int64_t index = 0; index < classes; ++index) {
    std::vector<double> scores =
        values.part((first_class + index) * field_step, places, place_step);
    if (!are_probabilities(scores)) return std::nullopt;
    for (int64_t i = 0; first_class > kCorners && i < places; ++i)
      scores[i] *= values[kCorners * field_step + i * place_step];
    for (const Ranked& best : highest_of(scores, 1)) {
      found.push_back({index, best.score, box_at(values, best.index * place_step, field_step)});
    }
  }
  return found;
}

}  // namespace

Detections detections_in(std::span<const Tensor> outputs, int64_t classes) {
  if (outputs.empty()) return std::nullopt;
  Detections found;
  for (const Tensor& boxes : outputs) {
    if (!found) found = in_separate_outputs(outputs, boxes);
  }
  if (!found) found = in_rows(outputs[0], classes);
  if (!found) found = in_candidates(outputs[0], classes);
  if (!found) return std::nullopt;
  // Unused places have a score of 0, or a class of -1.
  std::erase_if(*found, [](const Found& one) { return !(one.score > 0) || one.index < 0; });
  std::ranges::stable_sort(*found, std::greater(), &Found::score);
  return found;
}

}  // namespace tegula::scores
