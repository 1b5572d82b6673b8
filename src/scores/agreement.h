#pragma once

#include "graph/picture_axes.h"
#include "scores/values.h"

namespace tegula::scores {

/// How near one model's outputs are to another's.
struct Agreement {
  struct Output {
    std::string name;
    double agreement = 0;  ///< The share of its rows whose highest value is in the same place.
    double error =
        0;  ///< The root mean square of the differences, over that of the other's values.
    double cosine = 0;  ///< The mean over the runs.
  };
  std::vector<Output> outputs;
};

class AgreementCounter {
 public:
  /// The layouts of the two models' pictures, which are taken to be those of outputs of rank 4.
  AgreementCounter(Layout own, Layout other) : own_layout_(own), other_layout_(other) {}

  /// Of one run. Outputs are paired by their names if the models share them all, or else in order.
  Status add(std::span<const Tensor> own, std::span<const Tensor> other);
  Agreement build() const;

 private:
  struct Sums {
    std::string name;
    double squared_error = 0, squared_value = 0, cosines = 0;
    int64_t rows = 0, same_rows = 0;
    /// For an output of one value, whose two sides are known only at the end.
    std::vector<double> own_lone, other_lone;

    void add(std::span<const double> own, std::span<const double> other, int64_t row_length);
  };

  Layout own_layout_, other_layout_;
  std::vector<Sums> sums_;
  int64_t runs_ = 0;
};

/// For each of `own`, the position of its counterpart among `other`, which has as many.
std::vector<size_t> counterparts(std::span<const Tensor> own, std::span<const Tensor> other);

}  // namespace tegula::scores
