#pragma once

#include <algorithm>
#include <array>

#include "kernels/vectorised.h"

// Loops over floats whose steps would otherwise each wait for the one before. They are meant for
// `kernels::Vectorised`, and their results do not depend on its width.
namespace tegula::plain {

/// Joins `term(i)` for each i below the count, in no particular order.
template <typename T, typename Term, typename Join>
T in_lanes(int64_t count, T start, Term term, Join join) {
  constexpr int64_t kLanes = 64 / sizeof(T);
  if (count < kLanes) {
    TG_ROLLED for (int64_t i = 0; i < count; ++i) start = join(term(i), start);
    return start;
  }
  std::array<T, 2 * kLanes> lanes;
  lanes.fill(start);
  int64_t at = 0;
  const auto take = [&](int64_t width) {
    TG_ROLLED for (int64_t i = 0; i < width; ++i) lanes[i] = join(term(at + i), lanes[i]);
    return width;
  };
  while (at + 2 * kLanes <= count) at += take(2 * kLanes);
  if (at + kLanes <= count) at += take(kLanes);
  TG_ROLLED for (; at < count; ++at) start = join(term(at), start);
#pragma GCC unroll 8
  for (int64_t width = kLanes; width > 0; width /= 2) {
    TG_ROLLED for (int64_t i = 0; i < width; ++i) lanes[i] = join(lanes[width + i], lanes[i]);
  }
  return join(lanes[0], start);
}

/// Joins each of some rows, which lie end to end, to its total. Each is taken in order, several
/// side by side.
template <typename T, typename Total, typename Join>
void along_rows(const T* values, int64_t rows, int64_t count, Total* totals, Join join) {
  const auto in_vectors = [&]<int64_t kLength>() {
    for (int64_t row = 0; row < rows; ++row) {
      Total total = totals[row];
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLength; ++i) total = join(values[row * kLength + i], total);
      totals[row] = total;
    }
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (count == 2) return in_vectors.template operator()<2>();
    if (count == 3) return in_vectors.template operator()<3>();
    if (count == 4) return in_vectors.template operator()<4>();
  }
  constexpr int64_t kAtOnce = 8;
  for (; rows >= kAtOnce; rows -= kAtOnce, values += kAtOnce * count, totals += kAtOnce) {
    std::array<Total, kAtOnce> own;
    std::copy_n(totals, kAtOnce, own.begin());
    for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
      for (int64_t row = 0; row < kAtOnce; ++row)
        own[row] = join(values[row * count + i], own[row]);
    }
    std::ranges::copy(own, totals);
  }
  for (; rows > 0; --rows, values += count, ++totals) {
    Total total = *totals;
    TG_ROLLED for (int64_t i = 0; i < count; ++i) total = join(values[i], total);
    *totals = total;
  }
}

}  // namespace tegula::plain
