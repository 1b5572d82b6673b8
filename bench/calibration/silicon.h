#pragma once

#include <functional>

#include "base/result.h"
#include "target/target.h"

// Published measurements of real devices, and the emulator's result for each.
namespace tegula::calibration {

struct Comparison {
  std::string device;
  std::string workload;
  std::string unit;
  double silicon = 0;
  bool is_fitted = false;  ///< Whether some figure of the cycle model was fitted to it.
  std::function<Result<double>()> emulate;
};

std::vector<Comparison> single_core_gemms();
std::vector<Comparison> whole_array_gemms();
std::vector<Comparison> shim_transfers();

/// The two fitted figures of `Timing`. They minimize the squared relative error in cycles over the
/// single-core measurements, which include the core of the int8-int8 whole-array design. Neither
/// may be negative.
struct SumCost {
  double cycles;
  double cycles_per_byte;
};
SumCost fit_sum_cost(const Target& target);

}  // namespace tegula::calibration
