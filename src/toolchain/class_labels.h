#pragma once

#include "data/label_file.h"
#include "toolchain/session.h"

namespace tegula::toolchain {

/// The names of a model's classes: those of the user's file, or else its own.
class ClassLabels {
 public:
  /// Reads the file at once, so that a bad one is refused before any work.
  static Result<ClassLabels> read(const std::optional<std::string>& path);

  /// As many as one of `class_counts`. It is empty if there is no file and none of the model's own
  /// fit.
  Result<std::vector<std::string>> for_counts(std::span<const int64_t> class_counts,
                                              const Session& session,
                                              const Listener& listener) const;

  /// The same for the results of a run, as a detector's or a classifier's.
  Result<std::vector<std::string>> for_outputs(std::span<const Tensor> outputs,
                                               const Session& session,
                                               const Listener& listener) const;

 private:
  using Counts = std::function<std::vector<int64_t>(const data::LabelLines&)>;
  Result<std::vector<std::string>> fitted(const Counts& counts_for, const Session& session,
                                          const Listener& listener) const;

  std::optional<std::string> path_;
  data::LabelLines lines_;
};

}  // namespace tegula::toolchain
