#pragma once

#include "backends/opencl/opencl.h"

// The kernels that can do one job, and their names.
namespace tegula::opencl {

enum class Family : uint8_t {
  kProduct,  ///< Convolutions and matrix products.
  kDepthwise,
  kRows,  ///< Softmax, normalisation, attention and arg-max, where a team of items shares a row.
};

/// A layer, as far as the choice of its kernel goes.
struct Problem {
  Family family = Family::kProduct;
  bool is_float = false;
  int64_t rows = 1;     ///< Pixels.
  int64_t columns = 1;  ///< Output channels of one group, or the length of a row.
  int64_t depth = 1;    ///< Products in each sum.
  int64_t repeats = 1;  ///< Groups, or matrices.
  Shape details;        ///< What else tells it from layers with the same tensors.
};

/// How work items share a layer's outputs.
struct Tiling {
  enum class Memory : uint8_t { kBuffers, kImages, kLocal };

  Family family = Family::kProduct;
  int rows = 1;  ///< Each item has that many pixels by that many channels.
  int columns = 1;
  int across = 1;  ///< A work group has that many items along the channels, and along the pixels,
  int down = 1;
  int slices = 1;  ///< and that many along the depth, whose sums it adds up at the end.
  Memory memory = Memory::kBuffers;

  int group_items() const { return across * down * slices; }
  int panel() const { return columns * across; }  ///< A work group's channels,
  int band() const { return rows * down; }        ///< and its pixels.

  /// As in "product-4x8-by-8x16-local".
  std::string name() const;
  bool fits(const Limits& limits) const;
  bool operator==(const Tiling&) const = default;
};

/// Words of depth that a tiling in local memory stages at a time.
inline constexpr int kStagedWords = 8;

struct Choice {
  Tiling tiling;
  Multiplication multiplication = Multiplication::kFloats;
  bool has_fixed_sizes = false;

  /// The names of the parts that matter to the problem, with commas between them.
  std::string name(const Problem& problem) const;

  /// Takes over each named part that suits the problem and the device. The error names a part that
  /// does not exist.
  Status adopt(std::string_view names, const Limits& limits);
};

/// Every candidate, for any device.
std::span<const Tiling> all_tilings();
std::string_view name_of(Multiplication multiplication);

/// What a device of that design starts with.
Tiling default_tiling(const Problem& problem, const Limits& limits);

/// The one that pads least and asks least of a device.
Tiling plainest_tiling(Family family);

}  // namespace tegula::opencl
