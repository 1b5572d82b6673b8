#pragma once

#include "base/table.h"
#include "scores/accuracy.h"
#include "scores/agreement.h"

namespace tegula::report {

struct Evaluation {
  int64_t samples = 0;
  std::optional<scores::Accuracy> accuracy;
  /// Where there is another model: its own accuracy, and how near the first is to it.
  std::optional<scores::Accuracy> other_accuracy;
  std::optional<scores::Agreement> agreement;
};

std::string evaluation(const Evaluation& result, Format format);

}  // namespace tegula::report
