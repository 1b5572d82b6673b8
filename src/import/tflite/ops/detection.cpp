#include <flatbuffers/flexbuffers.h>

#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

Detection read_options(const Operator& op) {
  constexpr int32_t kDefaultDetectionsPerClass = 100;
  const std::vector<uint8_t> bytes = values_of(op.source().custom_options());
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size())) refuse("its options are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  Detection detection{.classes = map["num_classes"].AsInt32(),
                      .max_detections = map["max_detections"].AsInt32(),
                      .classes_per_detection = map["max_classes_per_detection"].AsInt32(),
                      .score_threshold = map["nms_score_threshold"].AsFloat(),
                      .overlap_threshold = map["nms_iou_threshold"].AsFloat(),
                      .scales = {map["y_scale"].AsFloat(), map["x_scale"].AsFloat(),
                                 map["h_scale"].AsFloat(), map["w_scale"].AsFloat()}};
  if (map["use_regular_nms"].AsBool()) {
    const flexbuffers::Reference count = map["detections_per_class"];
    detection.detections_per_class = count.IsNull() ? kDefaultDetectionsPerClass : count.AsInt32();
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

}  // namespace

Lowerings detection_lowerings() { return {{"TFLite_Detection_PostProcess", lower_detection}}; }

}  // namespace tegula::tflite
