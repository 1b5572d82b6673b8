#pragma once

#include "kernels/generic/lanes.h"

namespace tegula::kernels {

/// The transforms of F(2x2, 3x3). The last vector of a pixel overlaps the one before it.
template <int kLanes>
class Winograd {
 public:
  static void in(const float* const* pixels, int64_t channels, float* points, int64_t point_step) {
    for (int64_t next = 0; next < channels; next += kLanes) {
      const int64_t c = next + kLanes <= channels ? next : channels - kLanes;
      Vector rows[4][4];
      TG_UNROLL for (int y = 0; y < 4; ++y) {
        Vector d[4];
        TG_UNROLL for (int x = 0; x < 4; ++x) d[x] = L::load(pixels[4 * y + x] + c);
        rows[y][0] = d[0] - d[2];
        rows[y][1] = d[1] + d[2];
        rows[y][2] = d[2] - d[1];
        rows[y][3] = d[1] - d[3];
      }
      TG_UNROLL for (int x = 0; x < 4; ++x) {
        L::store(points + x * point_step + c, rows[0][x] - rows[2][x]);
        L::store(points + (4 + x) * point_step + c, rows[1][x] + rows[2][x]);
        L::store(points + (8 + x) * point_step + c, rows[2][x] - rows[1][x]);
        L::store(points + (12 + x) * point_step + c, rows[1][x] - rows[3][x]);
      }
    }
  }

  static bool out(const float* points, int64_t point_step, const float* bias, int64_t channels,
                  float low, float high, float* const* pixels) {
    Vector all = {};  // A sum is finite only if its terms are.
    for (int64_t next = 0; next < channels; next += kLanes) {
      const int64_t c = next + kLanes <= channels ? next : channels - kLanes;
      Vector rows[4][2];
      TG_UNROLL for (int y = 0; y < 4; ++y) {
        Vector m[4];
        TG_UNROLL for (int x = 0; x < 4; ++x) m[x] = L::load(points + (4 * y + x) * point_step + c);
        rows[y][0] = m[0] + m[1] + m[2];
        rows[y][1] = m[1] - m[2] - m[3];
      }
      TG_UNROLL for (int x = 0; x < 2; ++x) {
        const Vector middle = rows[1][x] + L::load(bias + c);
        const Vector upper = rows[0][x] + middle + rows[2][x];
        const Vector lower = middle - rows[2][x] - rows[3][x];
        all += upper + lower;
        L::store(pixels[x] + c, L::clamped(upper, L::all(low), L::all(high)));
        L::store(pixels[2 + x] + c, L::clamped(lower, L::all(low), L::all(high)));
      }
    }
    return __builtin_isfinite(L::total(all));
  }

 private:
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
};

}  // namespace tegula::kernels
