#include <flatbuffers/flexbuffers.h>

#include "base/elements.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

// Does not use FlexBuffers' own verifier, which takes quadratic time, does not find the end of a
// key, and reads the root before checking its alignment. The map points into `bytes`.
flexbuffers::Map verified_map(std::vector<uint8_t>& bytes) {
  constexpr size_t kMostBytes = 1024;
  const size_t size = bytes.size();
  if (size > kMostBytes) refuse("its options are past the limit of {} bytes", kMostBytes);
  const bool is_aligned = size > 2 && bytes.back() != 0 && (size - 2) % bytes.back() == 0;
  bytes.push_back(0);
  Budget::spend(std::ssize(bytes), std::ssize(bytes));
  if (!is_aligned || !flexbuffers::VerifyBuffer(bytes.data(), size))
    refuse("its options are damaged");
  return flexbuffers::GetRoot(bytes.data(), size).AsMap();
}

Detection read_options(const Operator& op) {
  constexpr int32_t kDefaultDetectionsPerClass = 100;
  std::vector<uint8_t> bytes = copy_of(op.source().custom_options());
  const flexbuffers::Map map = verified_map(bytes);
  const auto count = [&](const char* key) { return cast_element<int32_t>(map[key].AsDouble()); };
  Detection detection{.classes = count("num_classes"),
                      .max_detections = count("max_detections"),
                      .classes_per_detection = count("max_classes_per_detection"),
                      .score_threshold = map["nms_score_threshold"].AsFloat(),
                      .overlap_threshold = map["nms_iou_threshold"].AsFloat(),
                      .scales = {map["y_scale"].AsFloat(), map["x_scale"].AsFloat(),
                                 map["h_scale"].AsFloat(), map["w_scale"].AsFloat()}};
  if (count("use_regular_nms") != 0) {
    detection.detections_per_class = map["detections_per_class"].IsNull()
                                         ? kDefaultDetectionsPerClass
                                         : count("detections_per_class");
  }
  return detection;
}

void lower_detection(const Operator& op) {
  const Detection detection = read_options(op);
  const Value all =
      apply(detection, {dequantize(op.input(0)), dequantize(op.input(1)), dequantize(op.input(2))},
            kind(DType::kFloat32));
  const int64_t slots = detection.slots();
  op.produce_all({reshape(take(all, 0, {0, 4 * slots}), {1, slots, 4}),
                  reshape(take(all, 0, {4 * slots, slots}), {1, slots}),
                  reshape(take(all, 0, {5 * slots, slots}), {1, slots}),
                  take(all, 0, {6 * slots, 1})});
}

// Version 5 can lower scores softly, and gives them too. Unused places hold zeros.
void lower_suppression(const Operator& op, bool has_scores) {
  const Value scores = op.input(1);
  const Value indices = kind(DType::kInt32);
  const int64_t most = op.integer(2, "count");
  std::vector<Value> found = {broadcast(number(indices, -1), {most}),
                              broadcast(number(scores, 0), {most})};
  if (most > 0 && !scores.is_empty()) {
    const Value limits = stack({reshape(op.input(3), {}), reshape(op.input(4), {}),
                                has_scores ? reshape(op.input(5), {}) : number(scores, 0)},
                               0);
    found = apply_for_all(Suppress{.most = most, .hides_at_limit = true},
                          {with_axis(op.input(0), 0), reshape(scores, {1, 1, -1}), limits},
                          {indices, scores});
  }
  const Value chosen = reshape(found[0], {most});
  const Value count = reshape(
      reduce(Reduce::Kind::kSum,
             cast(binary(Binary::Kind::kLessEqual, number(indices, 0), chosen), indices), {0}),
      {});
  std::vector<Value> results = {clamp(chosen, {.low = 0}), count};
  if (has_scores) results.insert(results.begin() + 1, reshape(found[1], {most}));
  op.produce_all(results);
}

}  // namespace

Lowerings detection_lowerings() {
  return {{"NON_MAX_SUPPRESSION_V4", [](const Operator& op) { lower_suppression(op, false); }},
          {"NON_MAX_SUPPRESSION_V5", [](const Operator& op) { lower_suppression(op, true); }},
          {"TFLite_Detection_PostProcess", lower_detection}};
}

}  // namespace tegula::tflite
