#pragma once

#include "kernels/generic/fetcher.h"

// The loops around every integer product kernel. A `Product` holds the operands as `op`. Its
// `survey` inspects a tile's input windows once, and its `add` accumulates their products. An
// `Epilogue` gives a tile's initial sums with `start`, and turns the final sums into outputs with
// `store`. A block here is the epilogue's `kLanes` channels.
//
// The loop in `add` tests its end before its first step, though there always is one. After a
// do-while loop, GCC keeps each sum that assembly computed in two registers, and runs out.
namespace tegula::kernels {

/// Six pixels of two blocks need twelve registers for sums. Two for weights, one for an input and
/// one for a product make sixteen.
inline constexpr int kTilePixels = 6;

/// Where a tile's pixels are read and written.
template <typename In, typename Out, int kPixels>
struct Tile {
  const In* windows[kPixels];
  Out* results[kPixels];
};

template <typename Product, typename Epilogue>
class Tiles {
 public:
  using In = typename Product::In;
  using Out = typename Epilogue::Out;

  TG_INLINE Tiles(const Product& product, const Epilogue& epilogue, Pixels<Out> out)
      : product_(product), epilogue_(epilogue), windows_(product.op.windows), out_(out) {}

  // Each size of tile costs much code, so three and five pixels take the next size, in which the
  // last pixel is computed twice.
  TG_INLINE void run() {
    const int64_t pixels = windows_.rows * windows_.columns;
    if (pixels >= kTilePixels - 1) all_channels<kTilePixels>((pixels + 1) / kTilePixels);
    const int64_t rest = pixels % kTilePixels;
    if (rest == 3 || rest == 4) all_channels<4>(1);
    if (rest == 2) all_channels<2>(1);
    if (rest == 1) all_channels<1>(1);
  }

 private:
  template <int kPixels>
  TG_INLINE Tile<In, Out, kPixels> next() {
    Tile<In, Out, kPixels> tile;
    const int64_t in_step = windows_.column_step;
    const int64_t out_step = out_.column_step;
    const In* in = windows_.input + column_ * in_step;
    Out* out = out_.start + column_ * out_step;
    if (column_ + kPixels <= windows_.columns) {
      TG_UNROLL for (int p = 0; p < kPixels; ++p) {
        tile.windows[p] = in + p * in_step;
        tile.results[p] = out + p * out_step;
      }
      column_ += kPixels;
      return tile;
    }
    TG_UNROLL for (int p = 0; p < kPixels; ++p, ++column_, in += in_step, out += out_step) {
      if (column_ == windows_.columns) {
        if (p == kPixels - 1 && p > 0 && windows_.rows == 1) {  // NOLINT(misc-redundant-expression)
          tile.windows[p] = in - in_step;
          tile.results[p] = out - out_step;
          continue;
        }
        --windows_.rows;
        column_ = 0;
        in = windows_.input += windows_.row_step;
        out = out_.start += out_.row_step;
      }
      tile.windows[p] = in;
      tile.results[p] = out;
    }
    return tile;
  }

  template <int kPixels>
  [[gnu::noinline]] void all_channels(int64_t tiles) {
    const int64_t blocks = (product_.op.channels + Epilogue::kLanes - 1) / Epilogue::kLanes;
    Fetcher fetcher(kPixels == kTilePixels ? windows_.upcoming : Upcoming(), tiles);
    for (; tiles > 0; --tiles) {
      fetcher.step();
      const Tile<In, Out, kPixels> tile = next<kPixels>();
      const auto survey = product_.survey(tile.windows);
      int64_t block = 0;
      if constexpr (kPixels == 1) {
        for (; block + 8 <= blocks; block += 8) one<kPixels, 8>(tile, survey, block);
      }
      constexpr int kWidest = Epilogue::kVectorsAtOnce;
      for (; block + kWidest <= blocks; block += kWidest)
        one<kPixels, kWidest>(tile, survey, block);
      if constexpr (kWidest == 4 && kPixels == kTilePixels) {
        if (block + 3 == blocks) one<kPixels, 3>(tile, survey, block);
        if (block + 2 == blocks) one<kPixels, 2>(tile, survey, block);
        if (block + 1 < blocks) continue;
      }
      for (; block < blocks; ++block) one<kPixels, 1>(tile, survey, block);
    }
  }

  template <int kPixels, int kBlocks, typename Survey>
  TG_INLINE void one(const Tile<In, Out, kPixels>& tile, const Survey& survey,
                     int64_t block) const {
    typename Epilogue::Sums sums[kPixels][kBlocks];
    TG_UNROLL for (int p = 0; p < kPixels; ++p) {
      TG_UNROLL for (int b = 0; b < kBlocks; ++b) {
        sums[p][b] = epilogue_.start(tile.results[p], block + b);
      }
    }
    product_.add(sums, tile.windows, survey, block);
    epilogue_.store(sums, tile.results, block);
  }

  const Product product_;
  const Epilogue epilogue_;
  Windows<In> windows_;  // `windows_` and `out_` both start at the current row.
  Pixels<Out> out_;
  int64_t column_ = 0;
};

/// The base of a product that needs no survey of a tile's windows.
template <typename Op, typename Value>
struct PlainProduct {
  using In = Value;
  Op op;

  template <int kPixels>
  TG_INLINE int survey(const In* const (&/*windows*/)[kPixels]) const {
    return 0;
  }
};

}  // namespace tegula::kernels
