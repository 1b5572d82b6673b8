#pragma once

#include "kernels/generic/lanes.h"

namespace tegula::kernels {

/// The transforms for tiles of `kSide` by `kSide` outputs. They interpolate at 0, 1 and -1, and for
/// a side of 4 also at 2 and -2. The last vector of a pixel overlaps the one before it.
template <int kLanes, int kSide>
class Winograd {
 public:
  static void in(const float* const* pixels, int64_t channels, float* points, int64_t point_step) {
    for (int64_t next = 0; next < channels; next += kLanes) {
      const int64_t c = next + kLanes <= channels ? next : channels - kLanes;
      Vector columns[kSpan][kSpan];
      TG_UNROLL for (int y = 0; y < kSpan; ++y) {
        spread([&](int x) { return L::load(pixels[kSpan * y + x] + c); },
               [&](int x, Vector value) { columns[x][y] = value; });
      }
      TG_UNROLL for (int x = 0; x < kSpan; ++x) {
        spread([&](int y) { return columns[x][y]; },
               [&](int y, Vector value) {
                 L::store(points + (kSpan * y + x) * point_step + c, value);
               });
      }
    }
  }

  static bool out(const float* points, int64_t point_step, const float* bias, int64_t channels,
                  float low, float high, float* const* pixels) {
    Vector all = {};  // A sum is finite only if its terms are.
    for (int64_t next = 0; next < channels; next += kLanes) {
      const int64_t c = next + kLanes <= channels ? next : channels - kLanes;
      Vector columns[kSide][kSpan];
      TG_UNROLL for (int y = 0; y < kSpan; ++y) {
        gather([&](int x) { return L::load(points + (kSpan * y + x) * point_step + c); },
               [&](int x, Vector value) { columns[x][y] = value; });
      }
      TG_UNROLL for (int x = 0; x < kSide; ++x) {
        columns[x][1] += L::load(bias + c);  // Every output has this point once.
        Vector some = {};
        gather([&](int y) { return columns[x][y]; },
               [&](int y, Vector value) {
                 some += value;
                 L::store(pixels[kSide * y + x] + c, L::clamped(value, L::all(low), L::all(high)));
               });
        all += some;
      }
    }
    return __builtin_isfinite(L::total(all));
  }

 private:
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;
  static constexpr int kSpan = kSide + 2;

  template <typename Read, typename Write>
  [[gnu::flatten]] TG_INLINE static void spread(Read read, Write write) {
    Vector d[kSpan];
    TG_UNROLL for (int i = 0; i < kSpan; ++i) d[i] = read(i);
    if constexpr (kSide == 2) {
      write(0, d[0] - d[2]);
      write(1, d[1] + d[2]);
      write(2, d[2] - d[1]);
      write(3, d[1] - d[3]);
    } else {
      const Vector even = d[4] - 4 * d[2];
      const Vector odd = d[3] - 4 * d[1];
      const Vector far_even = d[4] - d[2];
      const Vector far_odd = d[3] - d[1];
      write(0, 4 * (d[0] - d[2]) + far_even);
      write(1, even + odd);
      write(2, even - odd);
      write(3, far_even + 2 * far_odd);
      write(4, far_even - 2 * far_odd);
      write(5, (d[5] - d[3]) - 4 * far_odd);
    }
  }

  template <typename Read, typename Write>
  [[gnu::flatten]] TG_INLINE static void gather(Read read, Write write) {
    const Vector even = read(1) + read(2);
    const Vector odd = read(1) - read(2);
    if constexpr (kSide == 2) {
      write(0, read(0) + even);
      write(1, odd - read(3));
    } else {
      const Vector far_even = read(3) + read(4);
      const Vector far_odd = read(3) - read(4);
      write(0, read(0) + even + far_even);
      write(1, odd + 2 * far_odd);
      write(2, even + 4 * far_even);
      write(3, odd + 8 * far_odd + read(5));
    }
  }
};

}  // namespace tegula::kernels
