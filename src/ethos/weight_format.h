#pragma once

#include <cstdint>

// Weights of 9 bits are compressed in slices. A slice has a header, perhaps a new palette, and then
// the weights' indices and, if it wants, the runs of zeros between them. Both are Golomb-Rice
// codes: a quotient in unary, and a remainder of a fixed width. They come in chunks, each with a
// fixed room for the unary parts, and then the remainders of the chunk before. An index past the
// palette is the weight itself: its size, and then its sign.
namespace tegula::ethos::weight_format {

// The first field is the width of a run's remainder, or one of these.
inline constexpr uint32_t kNoRuns = 6, kEndOfStream = 7;
inline constexpr uint32_t kWidestRunRemainder = 3, kWidestRemainder = 5;
/// In place of the width of an index's remainder: there are no quotients.
inline constexpr uint32_t kUncompressed = 7;
inline constexpr int64_t kLongestSlice = 1 << 15;
inline constexpr uint32_t kMostIndex = 511;
inline constexpr int kLargestPalette = 32;

/// A chunk has so many places for indices. Each counts 0, 1 or 2, in one bit and then another if
/// that is set. A 2 carries on to the next place, unless the slice is truncated.
inline int places_for_indices(bool is_uncompressed, uint32_t width) {
  return is_uncompressed && width > 5 ? 8 : 12;
}
/// And so many bits for runs.
inline int places_for_runs(uint32_t width) { return width < 3 ? 12 : 8; }

/// The two lists keep in step: a chunk leaves out the one that is ahead.
inline bool takes_indices(int64_t indices_ahead) { return indices_ahead < 8; }
inline bool takes_runs(int64_t indices_ahead) { return indices_ahead >= 0; }

}  // namespace tegula::ethos::weight_format
