#include "ethos/maps.h"

#include <algorithm>

namespace tegula::ethos {
namespace {

void for_each_tile(const Map& map, const Box& box, const std::function<void(const Box&)>& visit) {
  for (const bool is_right : {false, true}) {
    const int64_t height = is_right ? map.height1 : map.height0;
    const Interval x =
        box.x.within(is_right ? Interval{map.width0, map.size.x} : Interval{0, map.width0});
    for (const Interval y : {box.y.within({0, height}), box.y.within({height, map.size.y})}) {
      if (!y.empty() && !x.empty() && !box.c.empty()) visit({y, x, box.c});
    }
  }
}

Interval hull_of(std::span<const Span> spans) {
  Interval all = spans.empty() ? Interval() : spans[0].bytes;
  for (const Span& span : spans)
    all = {std::min(all.begin, span.bytes.begin), std::max(all.end, span.bytes.end)};
  return all;
}

}  // namespace

std::vector<Span> Map::hulls(const Box& box) const {
  std::vector<Span> all;
  for_each_tile(*this, box, [&](const Box& tile) {
    // Strides may be negative or small, so any corner may be an end, and so may the border of a
    // brick.
    const int64_t last = tile.c.end - 1;
    Interval hull{INT64_MAX, INT64_MIN};
    for (const int64_t y : {tile.y.begin, tile.y.end - 1}) {
      for (const int64_t x : {tile.x.begin, tile.x.end - 1}) {
        for (const int64_t c :
             {tile.c.begin, tile.c.begin | (kBrick - 1), round_up(tile.c.begin, kBrick),
              last - last % kBrick - 1, last - last % kBrick, last}) {
          const int64_t at = address(y, x, std::clamp(c, tile.c.begin, last));
          hull = {std::min(hull.begin, at), std::max(hull.end, at + element_bytes)};
        }
      }
    }
    all.push_back({region, hull});
  });
  return all;
}

void Map::for_each_run(const Box& box, const std::function<void(Interval)>& visit) const {
  for_each_tile(*this, box, [&](const Box& tile) {
    for (int64_t y = tile.y.begin; y < tile.y.end; ++y) {
      for (int64_t c = tile.c.begin, count = 0; c < tile.c.end; c += count) {
        count = in_bricks ? std::min(kBrick - c % kBrick, tile.c.end - c) : tile.c.size();
        const bool is_dense = in_bricks ? count == kBrick : strides.x == count * element_bytes;
        const int64_t pixels = is_dense ? tile.x.size() : 1;
        for (int64_t x = tile.x.begin; x < tile.x.end; x += pixels)
          visit({address(y, x, c), address(y, x, c) + pixels * count * element_bytes});
      }
    }
  });
}

Map as_map(const Span& span) {
  return {.region = span.region, .bases = {span.bytes.begin}, .size = {1, 1, span.bytes.size()}};
}

Marks::Marks(const Map& map)
    : map_(map), hull_(hull_of(map.hulls(map.whole()))), is_marked_(hull_.size()) {}

void Marks::add(const Box& box) {
  map_.for_each_run(
      box, [&](Interval run) { std::fill_n(&is_marked_[run.begin - hull_.begin], run.size(), 1); });
}

bool Marks::touch(const Map& other, const Box& box) const {
  bool touches = false;
  other.for_each_run(box, [&](Interval run) {
    if (run = run.within(hull_); touches || run.empty()) return;
    const auto first = is_marked_.begin() + (run.begin - hull_.begin);
    touches = std::count(first, first + run.size(), 1) > 0;
  });
  return touches && other.region == map_.region;
}

bool hulls_overlap(const Map& a, const Box& in_a, const Map& b, const Box& in_b) {
  if (a.region != b.region) return false;
  const std::vector<Span> others = b.hulls(in_b);
  return std::ranges::any_of(a.hulls(in_a), [&](const Span& own) {
    return std::ranges::any_of(others, [&](const Span& other) { return own.overlaps(other); });
  });
}

bool share_bytes(const Map& a, const Box& in_a, const Map& b, const Box& in_b) {
  if (!hulls_overlap(a, in_a, b, in_b)) return false;
  Marks marks(a);
  marks.add(in_a);
  return marks.touch(b, in_b);
}

}  // namespace tegula::ethos
