#pragma once

#include <span>
#include <vector>

#include "base/arithmetic.h"

// A chain of layers that runs a few rows at a time, so that the maps between its layers never exist
// whole. No row is computed twice: each map has a line buffer with the rows that are still needed.
namespace tegula {

/// Which rows of an input a row of the output reads. Every output row must read some.
struct RowWindow {
  int64_t span = 1;  ///< From its first row to its last.
  int64_t stride = 1;
  int64_t before = 0;  ///< Padding.

  /// Of an input with that many.
  Interval rows_for(Interval outputs, int64_t rows) const;
};

struct Chain {
  struct Map {
    int64_t rows = 1;
    int64_t row_bytes = 0;
  };
  struct Read {
    size_t map = 0;
    RowWindow window;
  };
  struct Stage {
    std::vector<Read> reads;
    size_t writes = 0;
  };

  /// Those that no stage writes are whole, and so is the last stage's.
  std::vector<Map> maps;
  std::vector<Stage> stages;  ///< Each reads only whole maps, and those of earlier ones.
};

struct StripePlan {
  /// One stage makes some rows. Offsets are in bytes, within a line buffer or a whole map.
  struct Turn {
    size_t stage = 0;
    Interval rows;
    /// First, these bytes of the stage's line buffer move to its start, to make room.
    Interval moved;
    int64_t write_offset = 0;
    std::vector<int64_t> read_offsets;  ///< Of the first row that each read needs.
  };

  std::vector<Turn> turns;
  std::vector<int64_t> buffer_bytes;  ///< By map. 0 for a whole one.
  /// By map, for the chain's inputs: how far below it the chain's output must start to overlap it.
  std::vector<int64_t> leads;
};

/// Each turn makes at most `height` rows.
StripePlan plan_stripes(const Chain& chain, int64_t height);

}  // namespace tegula
