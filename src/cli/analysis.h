#pragma once

#include "cli/options.h"
#include "report/comparison.h"

// The commands that run a model to answer a question about it.
namespace tegula::cli {

struct Answer {
  std::string text;     ///< For standard output.
  std::string failure;  ///< Set where the answer is bad news, so that scripts see it fail.
};

struct RunOptions {
  std::optional<std::string> output, labels, dump;
};
Result<Answer> run_command(const Options& options, const RunOptions& own, report::Format format);

struct ProfileOptions {
  std::string by = "layer";
  std::optional<std::string> html, trace, csv;
};
Result<Answer> profile_command(const Options& options, const ProfileOptions& own,
                               report::Format format);

struct CompareOptions {
  std::string older, newer;
  report::ComparisonRules rules;
};
Result<Answer> compare_command(const Options& options, const CompareOptions& own,
                               report::Format format);

struct VerifyOptions {
  std::optional<std::string> against;
  double tolerance = 1e-4;
};
Result<Answer> verify_command(const Options& options, const VerifyOptions& own,
                              report::Format format);

}  // namespace tegula::cli
