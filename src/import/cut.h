#pragma once

#include <span>
#include <string>
#include <vector>

namespace tegula::importing {

/// One operator of the main graph, by the names of its tensors.
struct Step {
  std::string op;
  std::vector<std::string> reads, writes;
  bool is_refused = false;
};

/// Outputs that no refused step leads to, or none if they would be too many. They are as few as
/// still hold all that the sums of products have found, and then as late as can be. So a detector
/// is cut at its decoded boxes and its scores.
std::vector<std::string> cut_before_refused(std::span<const Step> steps,
                                            const std::vector<std::string>& inputs,
                                            const std::vector<std::string>& outputs);

}  // namespace tegula::importing
