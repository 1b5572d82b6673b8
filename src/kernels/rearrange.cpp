#include "kernels/rearrange.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/transpose.h"
#include "kernels/vectorised.h"

// A *unit* is the run of bytes that is contiguous on both sides.
namespace tegula::kernels {
namespace {

// Calls `visit(from, to)` at each position of the axes.
template <typename Visit>
void walk(std::span<const CopyAxis> axes, const uint8_t* from, uint8_t* to, const Visit& visit) {
  if (axes.empty()) return visit(from, to);
  const CopyAxis axis = axes[0];
  for (int64_t i = 0; i < axis.count; ++i, from += axis.source_step, to += axis.target_step) {
    axes.size() == 1 ? visit(from, to) : walk(axes.subspan(1), from, to, visit);
  }
}

// Each unit is copied in pieces of this size, of which the last may overlap.
template <int64_t kPiece, bool kIsOnePiece = false>
void copy_units(std::span<const CopyAxis> axes, int64_t unit, const uint8_t* source,
                uint8_t* target) {
  walk(axes.first(axes.size() - 1), source, target,
       [last = axes.back(), unit](const uint8_t* from, uint8_t* to) {
         const CopyAxis axis = last;  // A store could otherwise change them.
         const int64_t rest = kIsOnePiece ? 0 : unit - kPiece;
         for (int64_t i = 0; i < axis.count;
              ++i, from += axis.source_step, to += axis.target_step) {
           if constexpr (kPiece < 16 && !kIsOnePiece) std::memcpy(to, from, kPiece);
           for (int64_t at = 0; kPiece >= 16 && at < rest; at += kPiece) {
             std::memcpy(to + at, from + at, kPiece);
             asm("");  // Or GCC makes one call of the loop.
           }
           std::memcpy(to + rest, from + rest, kPiece);
         }
       });
}

void copy_by_units(std::span<const CopyAxis> axes, int64_t unit, const uint8_t* source,
                   uint8_t* target) {
  constexpr int64_t kInlineBytes = 256;  // These take less time than a call of memcpy.
  if (unit > kInlineBytes)
    return walk(axes, source, target,
                [unit](const uint8_t* from, uint8_t* to) { std::memcpy(to, from, unit); });
  (unit >= 16  ? copy_units<16>
   : unit > 8  ? copy_units<8>
   : unit == 8 ? copy_units<8, true>
   : unit > 4  ? copy_units<4>
   : unit == 4 ? copy_units<4, true>
   : unit == 3 ? copy_units<2>
   : unit == 2 ? copy_units<2, true>
               : copy_units<1, true>)(axes, unit, source, target);
}

// The last axis that repeats a whole block of the target, where that makes a long run.
size_t repeating_axis(std::span<const CopyAxis> axes, int64_t unit) {
  constexpr int64_t kLeastBytes = 128;
  int64_t block = unit;
  for (size_t i = axes.size(); i-- > 0 && axes[i].target_step == block; block *= axes[i].count) {
    if (axes[i].source_step == 0 && block * axes[i].count >= kLeastBytes) return i;
  }
  return axes.size();
}

void make_last(std::span<CopyAxis> axes, std::span<CopyAxis>::iterator axis) {
  std::rotate(axis, axis + 1, axes.end());
}

bool transposes(std::span<CopyAxis> axes, int64_t unit, const uint8_t* source, uint8_t* target) {
  if ((unit != 1 && unit != 4) || axes.size() < 2 || axes.back().target_step != unit) return false;
  const auto columns = std::ranges::find(axes, unit, &CopyAxis::source_step);
  if (columns >= axes.end() - 1 || columns->count < (unit == 1 ? 16 : 4) ||
      axes.back().count < (unit == 1 ? 16 : 3))
    return false;
  make_last(axes, columns);
  walk(axes.first(axes.size() - 2), source, target,
       [across = axes.back(), down = axes.end()[-2], unit](const uint8_t* from, uint8_t* to) {
         (unit == 1 ? transpose_bytes : transpose_words)(
             from, down.source_step, to, across.target_step, down.count, across.count);
       });
  return true;
}

// With a count that the compiler knows, it moves the units in vectors.
template <typename Unit, int64_t kCount>
void weave(bool spreads, int64_t length, int64_t row_step, const uint8_t* from, uint8_t* to) {
  const Vectorised all([=](const uint8_t* __restrict in, uint8_t* __restrict out) {
    constexpr int64_t kUnit = sizeof(Unit);
    const auto move = [=](int64_t target, int64_t source) {
      Unit value;
      std::memcpy(&value, in + source, kUnit);
      std::memcpy(out + target, &value, kUnit);
    };
    for (int64_t row = 0; spreads && row < kCount; ++row) {
      for (int64_t i = 0; i < length; ++i)
        move(row * row_step + i * kUnit, (i * kCount + row) * kUnit);
    }
    for (int64_t i = 0; !spreads && i < length; ++i) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < kCount; ++row)
        move((i * kCount + row) * kUnit, row * row_step + i * kUnit);
    }
  });
  all(from, to);
}

// Between pixels of two to four channels and their planes.
bool weaves(std::span<CopyAxis> axes, int64_t unit, const uint8_t* source, uint8_t* target) {
  constexpr int64_t kLeastLength = 32;
  if ((unit != 1 && unit != 4) || axes.size() < 2 || axes.back().target_step != unit) return false;
  const auto along = std::ranges::find(axes, unit, &CopyAxis::source_step);
  if (along >= axes.end() - 1) return false;
  const bool spreads = along->count < axes.back().count;
  const CopyAxis few = spreads ? *along : axes.back();
  const CopyAxis many = spreads ? axes.back() : *along;
  if (few.count < 2 || few.count > 4 || many.count < kLeastLength ||
      (spreads ? many.source_step : many.target_step) != few.count * unit)
    return false;
  static constexpr std::array kOfBytes = {weave<uint8_t, 2>, weave<uint8_t, 3>, weave<uint8_t, 4>};
  static constexpr std::array kOfWords = {weave<uint32_t, 2>, weave<uint32_t, 3>,
                                          weave<uint32_t, 4>};
  make_last(axes, along);
  walk(axes.first(axes.size() - 2), source, target, [=](const uint8_t* from, uint8_t* to) {
    (unit == 1 ? kOfBytes : kOfWords)[few.count - 2](
        spreads, many.count, spreads ? few.target_step : few.source_step, from, to);
  });
  return true;
}

void rearrange_units(std::span<CopyAxis> axes, int64_t unit, const uint8_t* source,
                     uint8_t* target) {
  if (axes.empty()) {
    std::memcpy(target, source, unit);
  } else if (const size_t i = repeating_axis(axes, unit); i < axes.size()) {
    const CopyAxis repeats = axes[i];
    std::rotate(axes.begin(), axes.begin() + static_cast<int64_t>(i),
                axes.begin() + static_cast<int64_t>(i) + 1);
    constexpr size_t kMostAxes = 16;
    CopyAxis outer[kMostAxes];
    std::ranges::copy(axes.subspan(1, i), outer);
    rearrange_units(axes.subspan(1), unit, source, target);
    walk({outer, i}, source, target, [repeats](const uint8_t* /*from*/, uint8_t* to) {
      const int64_t bytes = repeats.count * repeats.target_step;
      for (int64_t done = repeats.target_step; done < bytes; done *= 2)
        std::memcpy(to + done, to, std::min(done, bytes - done));
    });
  } else if (!weaves(axes, unit, source, target) && !transposes(axes, unit, source, target)) {
    // A short innermost loop costs more than its copies.
    constexpr int64_t kShort = 8;
    const auto is_long = [](const CopyAxis& axis) { return axis.count >= kShort; };
    if (const auto own = std::find_if(axes.rbegin(), axes.rend(), is_long); own != axes.rend())
      make_last(axes, own.base() - 1);
    copy_by_units(axes, unit, source, target);
  }
}

}  // namespace

void rearrange(std::span<CopyAxis> axes, const uint8_t* source, uint8_t* target) {
  const CopyAxis last = axes.back();
  if (last.source_step != 1 || last.target_step != 1)
    return rearrange_units(axes, 1, source, target);
  rearrange_units(axes.first(axes.size() - 1), last.count, source, target);
}

}  // namespace tegula::kernels
