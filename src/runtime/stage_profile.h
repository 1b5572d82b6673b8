#pragma once

#include "runtime/model.h"
#include "runtime/profile.h"

namespace tegula {

/// What the programs of one request measured, and the layers between them, in the order of the run.
class StageProfile {
 public:
  bool empty() const { return parts_.empty(); }
  void clear() { parts_.clear(); }

  void add(std::shared_ptr<const Model> model, size_t group,
           std::span<const std::vector<Measurement>> samples);
  void add(const Layer& layer, double milliseconds);

  /// A layer that ran several times, as in a loop, has one row with the sums.
  Result<Profile> build(const NpuTarget& target, ProfileRows kind) const;

 private:
  struct Part {
    std::shared_ptr<const Model> model;  // Null for a layer between programs.
    size_t group = 0;
    std::vector<std::vector<Measurement>> samples;
    Layer layer;
    double milliseconds = 0;
  };

  std::vector<Part> parts_;
};

}  // namespace tegula
