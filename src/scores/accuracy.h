#pragma once

#include "data/class_names.h"
#include "scores/values.h"

namespace tegula::scores {

struct Accuracy {
  struct Class {
    int64_t index = 0;
    std::string label;
    int64_t samples = 0;
    double top1 = 0;
  };

  double top1 = 0;  ///< As a share of 1.
  double top5 = 0;
  std::vector<Class> classes;  ///< Those that have samples.
  std::string note;            ///< How the data's classes were matched, where that is not certain.
};

/// Counts how often a classifier is right.
class AccuracyCounter {
 public:
  /// `truth` has each sample's class, by name or index. `labels` are the model's, if it has any.
  static Result<AccuracyCounter> create(std::span<const std::string> truth,
                                        std::vector<std::string> labels, int64_t classes,
                                        bool prefers_indices);

  /// Of the next sample: a score for each class, or one score for the second of two.
  void add(std::span<const double> scores);

  /// It fails if the answers show that the data's classes are not in the order that was assumed.
  Result<Accuracy> build() &&;

 private:
  int64_t right_answers(int64_t shift, size_t guesses) const;
  Status check_order() const;

  data::ClassMatch match_;
  std::vector<std::string> labels_;
  int64_t classes_ = 0;
  std::vector<int64_t> truth_;
  std::vector<std::vector<Ranked>> guesses_;
  std::vector<double> lone_scores_;
};

}  // namespace tegula::scores
