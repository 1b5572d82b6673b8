#pragma once

#include "report/report.h"
#include "verify/capture.h"
#include "verify/difference.h"

namespace tegula::verify {

/// One output of a layer that is not the reference's.
struct Finding {
  LayerValue value;
  Difference difference;
  /// How many elements still differ when both sides compute the layer from the same inputs.
  std::optional<int64_t> count_alone;
};

/// How some backends, or a folder of dumps, compare with `reference`.
struct Verdict {
  std::string subject;
  int64_t layers = 0;  ///< That were compared.
  std::vector<Finding> findings;
  /// Layers that differ only because rounding in earlier floats tipped a value over.
  int64_t tipped = 0;
  std::vector<Numerics> matching_numerics;  ///< Under which a dump that differs would not.
};

/// Gives the expected and the actual values with each layer computed from the same inputs.
using RunAlone = std::function<Result<std::pair<Capture, Capture>>()>;

/// Compares the values that both have. `run_alone` is called only if some differ.
Result<Verdict> judge(std::string subject, const Capture& expected, const Capture& actual,
                      double tolerance, const RunAlone& run_alone);

/// Capturing changes the program, so a fault may show only in the outputs of the real one. Adds a
/// finding for each of those that is not as captured, unless a layer is to blame already.
void check_outputs(Verdict& verdict, const Capture& captured, std::span<const Tensor> outputs,
                   double tolerance);

/// As in "layer 3 'pool' (MEAN on npu): 2 of 64 values differ, by up to 1 at [0, 5]: 7, not 6".
std::string describe(const Finding& finding);

/// `steps` is how many runs in a row were compared, with state carried.
std::string verdict_report(std::span<const Verdict> verdicts, Numerics numerics, int64_t steps,
                           Format format);

}  // namespace tegula::verify
