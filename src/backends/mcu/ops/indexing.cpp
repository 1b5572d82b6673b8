#include "backends/mcu/lowering.h"
#include "embedded/kernels/detection.h"
#include "embedded/kernels/resize.h"
#include "embedded/kernels/top_k.h"

namespace tegula::mcu {

static_assert(static_cast<int>(Resize::Arithmetic::kFixed) == TG_RESIZE_FIXED &&
              sizeof(Resize::Sample) == sizeof(tg_sample));

Lowered lower(const TopK& op, const Site& site) {
  const Shape& in = site.input().shape;
  const tg_ranking shape{narrow(element_count(in, 0, op.axis)),
                         narrow(in[op.axis]),
                         narrow(element_count(in, op.axis + 1)),
                         narrow(op.count),
                         op.takes_smallest,
                         op.only_compares,
                         type_of(site.input()),
                         type_of(site.output())};
  return {{{TG_KERNEL_IN("top_k.h", tg_top_k), {parameters(shape), site.in(), site.out()}}}};
}

Lowered lower(const Resize& op, const Site& site) {
  const Shape& in = site.input().shape;
  const Shape& out = site.output().shape;
  const tg_resizing shape{narrow(in[0]),
                          narrow(in[1]),
                          narrow(in[2]),
                          narrow(out[1]),
                          narrow(out[2]),
                          narrow(in[3]),
                          static_cast<int32_t>(op.arithmetic),
                          type_of(site.input())};
  return {{{TG_KERNEL_IN("resize.h", tg_resize),
            {parameters(shape), site.in(), constant(op.rows), constant(op.columns), site.out()}}}};
}

Lowered lower(const Detection& op, const Site& site) {
  const int64_t boxes = site.input().shape[1];
  const tg_detection shape{narrow(boxes),
                           narrow(site.input(0).channels()),
                           narrow(site.input(1).channels()),
                           op.classes,
                           op.max_detections,
                           op.classes_per_detection,
                           op.detections_per_class.value_or(0),
                           op.score_threshold,
                           op.overlap_threshold,
                           {op.scales[0], op.scales[1], op.scales[2], op.scales[3]}};
  return {
      .calls = {{TG_KERNEL_IN("detection.h", tg_detect),
                 {parameters(shape), site.in(0), site.in(1), site.in(2), site.out(), scratch()}}},
      .scratch_bytes = boxes * int64_t{sizeof(tg_box)}};
}

}  // namespace tegula::mcu
