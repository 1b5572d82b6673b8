#pragma once

#include <functional>
#include <vector>

#include "base/arithmetic.h"
#include "ethos/chip.h"

namespace tegula::ethos {

/// An address is an offset in a region. By convention the first has the constants, and the second
/// the tensors.
inline constexpr int kConstantRegion = 0, kScratchRegion = 1, kFastRegion = 2, kRegions = 8;
inline constexpr int kOnChip = 0x103;
inline constexpr int64_t kBrick = 16;

struct Span {
  int region = 0;
  Interval bytes;

  bool overlaps(const Span& other) const {
    return region == other.region && bytes.overlaps(other.bytes);
  }
};

/// A part of a feature map.
struct Box {
  Interval y, x, c;
};

/// A feature map. It has up to four tiles, so that it can wrap round in a line buffer.
struct Map {
  int region = kScratchRegion;
  std::array<int64_t, 4> bases{};    ///< Top left, top right, bottom left, bottom right.
  int64_t width0 = 1;                ///< Of the tiles on the left.
  int64_t height0 = 1, height1 = 1;  ///< Of the upper tile on the left, and on the right.
  Volume size;
  Volume strides;  ///< In bytes. Only bricks use `c`, and they do not use `x`.
  int64_t element_bytes = 1;
  bool is_signed = true;
  bool in_bricks = false;  ///< A row has all its pixels' first 16 channels, and then their next.
  int32_t zero_point = 0;

  Box whole() const { return {{0, size.y}, {0, size.x}, {0, size.c}}; }
  int64_t address(int64_t y, int64_t x, int64_t c) const {
    const bool is_right = x >= width0;
    const int64_t height = is_right ? height1 : height0;
    const int64_t row = bases[(is_right ? 1 : 0) + (y >= height ? 2 : 0)] +
                        (y >= height ? y - height : y) * strides.y;
    x -= is_right ? width0 : 0;
    return in_bricks ? row + c / kBrick * strides.c + (x * kBrick + c % kBrick) * element_bytes
                     : row + x * strides.x + c * element_bytes;
  }

  /// For each tile that the box touches, from its lowest byte there to its highest.
  std::vector<Span> hulls(const Box& box) const;
  /// The very bytes of the box.
  void for_each_run(const Box& box, const std::function<void(Interval)>& visit) const;
};

/// A plain range of bytes.
Map as_map(const Span& span);

/// Some bytes of one region, to test others against.
class Marks {
 public:
  /// There is room for any part of that map, and nothing is marked.
  explicit Marks(const Map& map);

  void add(const Box& box);
  bool touch(const Map& other, const Box& box) const;

 private:
  const Map& map_;
  Interval hull_;
  std::vector<uint8_t> is_marked_;
};

bool hulls_overlap(const Map& a, const Box& in_a, const Map& b, const Box& in_b);
bool share_bytes(const Map& a, const Box& in_a, const Map& b, const Box& in_b);

}  // namespace tegula::ethos
