// Layers that choose among boxes, or read regions.

#include "base/text.h"
#include "import/indexing.h"
#include "import/openvino/ops/table.h"

namespace tegula::openvino {
namespace {

using enum Binary::Kind;

Value first_half(const Value& boxes) { return take(boxes, -1, {0, 2}); }
Value second_half(const Value& boxes) { return take(boxes, -1, {2, 2}); }

// Gives [picture, set, prior, corner]. There is one set of boxes, or one for each class.
Value decoded_boxes(Op op, int64_t count) {
  const Value given = op.input(2);
  const auto row = [&](int64_t i) {
    return reshape(take(given, 1, {i, 1}), {given.size(0), 1, count, 4});
  };
  const Value priors = row(0);
  Value offsets =
      transpose(reshape(op.input(0), {op.operand().size(0), count, -1, 4}), {0, 2, 1, 3});
  if (!op.flag("variance_encoded_in_target")) offsets = offsets * row(1);
  Value boxes = priors + offsets;
  if (lowered(op.text("code_type", "corner")).ends_with("center_size")) {
    const Value two = number(priors, 2);
    const Value sizes = second_half(priors) - first_half(priors);
    const Value centres =
        first_half(offsets) * sizes + (first_half(priors) + second_half(priors)) / two;
    const Value halves = unary(Unary::Kind::kExp, second_half(offsets)) * sizes / two;
    boxes = concatenate({centres - halves, centres + halves}, -1);
  } else if (!lowered(op.text("code_type", "corner")).ends_with("corner")) {
    refuse("its code type '{}' is not supported", printable(op.text("code_type", "")));
  }
  return op.flag("clip_before_nms") ? clamp(boxes, {0, 1}) : boxes;
}

// Rows of picture, class, score and corners, by picture, by class, and then the best first. The row
// after the last has the picture -1.
Results lower_detection_output(Op op) {
  if (op.has_input(3) || op.flag("decrease_label_id") || !op.flag("normalized") ||
      op.real("eta", 1) != 1)
    refuse(
        "refined boxes, boxes in pixels, MXNet's suppression and an adaptive threshold are not "
        "supported");
  op.operand(2).stored().expect_rank(3);
  const Value real = kind(DType::kFloat32);
  const Value whole = kind(DType::kInt32);
  const auto k = [](const Value& like, int64_t value) {
    return number(like, static_cast<double>(value));
  };
  const int64_t count = divided(op.operand(2).size(2), 4);
  const Value boxes = decoded_boxes(op, count);
  const int64_t pictures = boxes.size(0);
  const int64_t sets = boxes.size(1);
  Value scores = transpose(reshape(op.input(1), {pictures, count, -1}), {0, 2, 1});
  const int64_t classes = scores.size(1);
  const Value labels = counting(DType::kInt32, {classes, 1});
  scores = select(binary(kEqual, labels, k(whole, op.integer("background_label_id", 0))),
                  number(real, NAN), scores);

  const int64_t top = op.integer("top_k", -1);
  const int64_t keep = op.integers("keep_top_k", 1, -1)[0];
  const int64_t most = std::min({count, top > 0 ? top : count, keep > 0 ? keep : count});
  const std::array limits = {op.real("nms_threshold", 0), op.real("confidence_threshold", 0), 0.0F};
  const std::vector<Value> found =
      apply_for_all(Suppress{.most = most,
                             .candidates = top > 0 ? std::optional(top) : std::nullopt,
                             .sorts_corners = false},
                    {reshape(boxes, {-1, count, 4}),
                     reshape(scores, {pictures * sets, divided(classes, sets), count}),
                     constant(real, {3}, [&](int64_t i) { return limits[i]; })},
                    {whole, real});

  // A slot is a place among all that was found. Past the last of them lies one for no detection.
  const int64_t each = classes * most;
  const Value none = k(whole, pictures * each);
  const Value is_found = binary(kLessEqual, k(whole, 0), reshape(found[0], {pictures, each}));
  Value slots = select(is_found, counting(DType::kInt32, {pictures, each}), none);
  if (keep > 0 && keep < each) {
    const Value ranked =
        select(is_found, reshape(found[1], {pictures, each}), number(real, -INFINITY));
    slots = gather(slots, apply(TopK{1, keep}, {ranked}, whole), 1, 1);
  }
  slots = reshape(slots, {-1});
  slots = gather(slots, apply(TopK{0, slots.elements(), true}, {slots}, whole), 0);
  const int64_t rows = pictures * (keep > 0 ? keep : classes * (top > 0 ? top : count));
  slots = pad(slots, {0}, {rows - slots.elements()}, none);

  const Value is_used = binary(kLess, slots, none);
  const Value slot = select(is_used, slots, k(whole, 0));
  const Value picture = slot / k(whole, each);
  const Value label = binary(kFloorModulo, slot / k(whole, most), k(whole, classes));
  const Value prior = clamp(gather(reshape(found[0], {-1}), slot, 0), {.low = 0});
  Value corners = gather(reshape(boxes, {-1, 4}),
                         (sets > 1 ? slot / k(whole, most) : picture) * k(whole, count) + prior, 0);
  if (op.flag("clip_after_nms")) corners = clamp(corners, {0, 1});
  const Value used = concatenate(
      {stack({cast(picture, real), cast(label, real), gather(reshape(found[1], {-1}), slot, 0)}, 1),
       corners},
      1);
  const Value is_end = binary(kEqual, counting(DType::kInt32, {rows, 7}),
                              reduce(Reduce::Kind::kSum, cast(is_used, whole), {0}) * k(whole, 7));
  return reshape(select(with_axis(is_used, 1), used, select(is_end, k(real, -1), k(real, 0))),
                 {1, 1, rows, 7});
}

// From version 5 on, it gives as many rows as it keeps, with their scores and their count.
Results lower_suppression(Op op) {
  if (op.outputs.size() < 3) refuse("versions before 5 are not supported; convert the model again");
  op.require_values();
  if (op.has_input(5) && number_of(op.input(5)) != 0) refuse("soft suppression is not supported");
  const Value zero = number(kind(DType::kFloat32), 0);
  Value kept =
      op.call(
            "NonMaxSuppression",
            {op.operand(0), op.operand(1), op.optional(2), op.optional(3),
             op.optional(4).value_or(zero)},
            {{"center_point_box", flag_setting(op.text("box_encoding", "corner") == "center")}})[0]
          .value();
  const int64_t count = kept.size(0);
  Value scores = count > 0 ? cast(gather_points(op.input(1), kept), zero) : empty(zero, {0});
  if (op.flag("sort_result_descending", true) && count > 1) {
    const Value order = apply(TopK{0, count}, {scores}, kept);
    kept = gather(kept, order, 0);
    scores = gather(scores, order, 0);
  }
  const auto as_asked = [&](const Value& x) {
    return converted(op, as_indices(x), "output_type", "i64");
  };
  return {{as_asked(kept),
           concatenate({cast(take(kept, 1, {0, 2}), zero), with_axis(scores, 1)}, 1),
           as_asked(integer_list({count}, DType::kInt64))}};
}

Results lower_roi_align(Op op) {
  const std::string aligned = op.text("aligned_mode", "asymmetric");
  if (op.text("mode", "avg") != "avg") refuse("only averages are supported");
  // OpenVINO's half pixel shifts a box before it is scaled too.
  const Value boxes =
      aligned == "half_pixel" ? op.input(1) + number(op.input(1), 0.5) : op.input(1);
  return op.call("RoiAlign", {op.operand(0), boxes, op.operand(2)},
                 {{"coordinate_transformation_mode",
                   text_setting(aligned == "asymmetric" ? "output_half_pixel" : "half_pixel")},
                  {"output_height", op.attribute("pooled_h")},
                  {"output_width", op.attribute("pooled_w")},
                  {"sampling_ratio", op.attribute("sampling_ratio")},
                  {"spatial_scale", op.attribute("spatial_scale")}});
}

}  // namespace

Lowerings detection_layers() {
  return {
      {"DetectionOutput",
       {lower_detection_output,
        "background_label_id clip_after_nms clip_before_nms code_type confidence_threshold "
        "decrease_label_id eta height height_scale input_height input_width interp_mode keep_top_k "
        "nms_threshold normalized num_classes objectness_score pad_mode pad_value prob resize_mode "
        "share_location top_k variance_encoded_in_target visualize visualize_threshold width "
        "width_scale"}},
      {"NonMaxSuppression", {lower_suppression, "box_encoding output_type sort_result_descending"}},
      {"ROIAlign",
       {lower_roi_align, "aligned_mode mode pooled_h pooled_w sampling_ratio spatial_scale"}},
  };
}

}  // namespace tegula::openvino
