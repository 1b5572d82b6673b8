#pragma once

#include "base/result.h"
#include "target/target.h"

// The int8 GEMM design of Taka et al., written for the emulator.
namespace tegula::calibration {

struct Sizes {
  int64_t m;
  int64_t k;
  int64_t n;

  double macs() const { return static_cast<double>(m * k * n); }
};

/// A is broadcast along rows and B up columns. Both are double-buffered in the cores, and also in
/// the memory tiles, which hold `staged_k` of the K dimension at a time. C accumulates in its core,
/// in its output type, in a single buffer.
struct Gemm {
  Sizes tile;
  int64_t output_bytes;
  int64_t staged_k;
  Sizes problem;
};

/// One core's cycles for one tile.
Result<uint64_t> run_one_tile(const Target& target, Sizes tile, int64_t output_bytes);

/// The whole array's cycles, on random matrices. Fails if a sample of the products is wrong.
Result<uint64_t> run_on_array(const Target& target, const Gemm& gemm);

}  // namespace tegula::calibration
