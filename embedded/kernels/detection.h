/* SSD post-processing: decodes the boxes and applies non-maximum suppression. */
#ifndef TEGULA_EMBEDDED_KERNELS_DETECTION_H
#define TEGULA_EMBEDDED_KERNELS_DETECTION_H

#include "embedded/kernels/elements.h"
#include "embedded/kernels/real_functions.h"

typedef struct {
  int32_t boxes, code_step, score_step;
  int32_t classes, max_detections, classes_per_detection;
  int32_t detections_per_class; /* 0 unless suppression is done per class. */
  float score_threshold, overlap_threshold;
  float scales[4];
} tg_detection;

typedef struct {
  float corners[4]; /* Top, left, bottom, right. */
  float score;      /* NaN once the box is selected or suppressed. */
} tg_box;

static inline float tg_box_area(const float* corners) {
  return (corners[2] - corners[0]) * (corners[3] - corners[1]);
}

static inline float tg_box_overlap(const float* a, const float* b) {
  if (tg_box_area(a) <= 0 || tg_box_area(b) <= 0) return 0;
  float shared = 1;
  for (int i = 0; i < 2; ++i) {
    const float side = (b[i + 2] < a[i + 2] ? b[i + 2] : a[i + 2]) - (a[i] < b[i] ? b[i] : a[i]);
    shared *= side < 0 ? 0 : side;
  }
  return shared / (tg_box_area(a) + tg_box_area(b) - shared);
}

/* Selects the best remaining box, and suppresses those that overlap it too much. Returns its index,
 * or -1 if none is left. */
static inline int32_t tg_take_best_box(const tg_detection* op, tg_box* boxes) {
  int32_t best = -1;
  for (int32_t i = 0; i < op->boxes; ++i) {
    if (best < 0 ? boxes[i].score >= op->score_threshold : boxes[i].score > boxes[best].score) {
      best = i;
    }
  }
  for (int32_t i = 0; i < op->boxes && best >= 0; ++i) {
    if (i == best ||
        (boxes[i].score >= op->score_threshold &&
         tg_box_overlap(boxes[best].corners, boxes[i].corners) > op->overlap_threshold)) {
      boxes[i].score = TG_NAN;
    }
  }
  return best;
}

/* The output has each slot's corners, then the classes, then the scores, then the count. */
static inline void tg_fill_slot(float* out, int32_t slots, int32_t slot, const float* corners,
                                float label, float score) {
  for (int i = 0; i < 4; ++i) out[4 * slot + i] = corners[i];
  out[4 * slots + slot] = label;
  out[5 * slots + slot] = score;
}

/* The class that ranks next after `previous`, which is -1 at first. */
static inline int32_t tg_next_class(const float* scores, int32_t classes, int32_t previous) {
  int32_t best = -1;
  for (int32_t i = 0; i < classes; ++i) {
    const int is_left = previous < 0 || scores[i] < scores[previous] ||
                        (scores[i] == scores[previous] && i > previous);
    if (is_left && !tg_is_nan(scores[i]) && (best < 0 || scores[i] > scores[best])) best = i;
  }
  return best;
}

static inline int32_t tg_detect_by_box(const tg_detection* op, const float* scores, tg_box* boxes,
                                       int32_t slots, float* out) {
  for (int32_t i = 0; i < op->boxes; ++i) {
    const float* row = scores + i * op->score_step;
    const int32_t label = tg_next_class(row, op->classes, -1);
    boxes[i].score = label < 0 ? TG_NAN : row[label];
  }
  int32_t found = 0;
  for (; found < op->max_detections; ++found) {
    const int32_t box = tg_take_best_box(op, boxes);
    if (box < 0) break;
    const float* row = scores + box * op->score_step;
    for (int32_t i = 0, label = -1; i < op->classes_per_detection; ++i) {
      label = tg_next_class(row, op->classes, label);
      if (label < 0) break;
      tg_fill_slot(out, slots, found * op->classes_per_detection + i, boxes[box].corners,
                   (float)label, row[label]);
    }
  }
  return found;
}

/* The slots stay sorted by score, and a new box goes after those with an equal score. */
static inline int32_t tg_detect_by_class(const tg_detection* op, const float* scores, tg_box* boxes,
                                         int32_t slots, float* out) {
  int32_t found = 0;
  for (int32_t label = 0; label < op->classes; ++label) {
    for (int32_t i = 0; i < op->boxes; ++i) boxes[i].score = scores[i * op->score_step + label];
    for (int32_t taken = 0; taken < op->detections_per_class; ++taken) {
      const int32_t box = tg_take_best_box(op, boxes);
      if (box < 0) break;
      const float score = scores[box * op->score_step + label];
      if (found == op->max_detections && !(score > out[5 * slots + found - 1])) break;
      found = tg_least(found + 1, op->max_detections);
      int32_t slot = found - 1;
      for (; slot > 0 && out[5 * slots + slot - 1] < score; --slot) {
        tg_fill_slot(out, slots, slot, out + 4 * (slot - 1), out[4 * slots + slot - 1],
                     out[5 * slots + slot - 1]);
      }
      tg_fill_slot(out, slots, slot, boxes[box].corners, (float)label, score);
    }
  }
  return found;
}

/* `boxes` is scratch for `op->boxes` entries. */
TG_KERNEL void tg_detect(const tg_detection* op, const float* codes, const float* scores,
                         const float* anchors, float* out, tg_box* boxes) {
  for (int32_t box = 0; box < op->boxes; ++box, codes += op->code_step, anchors += 4) {
    for (int i = 0; i < 2; ++i) {
      const double side = anchors[i + 2];
      const float centre = (float)((double)codes[i] / op->scales[i] * side + anchors[i]);
      const float half = (float)(0.5 * tg_exp((double)codes[i + 2] / op->scales[i + 2]) * side);
      boxes[box].corners[i] = centre - half;
      boxes[box].corners[i + 2] = centre + half;
    }
  }
  const int32_t slots = op->max_detections * op->classes_per_detection;
  for (int32_t i = 0; i < 6 * slots; ++i) out[i] = 0;
  scores += op->score_step - op->classes; /* Past any background class. */
  out[6 * slots] = (float)(op->detections_per_class > 0 ? tg_detect_by_class : tg_detect_by_box)(
      op, scores, boxes, slots, out);
}

#endif
