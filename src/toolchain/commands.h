#pragma once

#include "report/comparison.h"
#include "toolchain/options.h"

// What the command line, the C API and Python can ask of a model. Each call is safe from any
// thread, and writes its files whole or not at all.
namespace tegula::toolchain {

struct Answer {
  std::string text;     ///< In the format that was asked for.
  std::string failure;  ///< Set where the answer is bad news, so that scripts see it fail.
};

struct CompileOptions {
  std::string output;  ///< The package to write.
};
Result<Answer> compile_model(const Options& options, const CompileOptions& own, Format format);

struct ExportOptions {
  std::string output;  ///< Its name's ending chooses TFLite or ONNX.
};
Result<Answer> export_model(const Options& given, const ExportOptions& own, Format format);

struct InspectOptions {
  bool disassembles = false;
};
Result<Answer> inspect_model(const Options& given, const InspectOptions& own, Format format);

struct RunOptions {
  std::optional<std::string> output, labels, dump;
};
Result<Answer> run_model(const Options& options, const RunOptions& own, Format format);

struct EvalOptions {
  std::optional<std::string> data;  ///< A folder or a file. Without it, the options' `input_data`.
  std::optional<std::string> against, labels, truth;
  std::vector<std::string> true_classes;  ///< In place of `truth`: by sample, an index or a label.
};
Result<Answer> evaluate_model(const Options& options, const EvalOptions& given, Format format);

struct BenchOptions {
  std::optional<int> runs;  ///< Default: as many as fit a second.
  std::optional<int64_t> cache_length;
};
Result<Answer> bench_model(const Options& options, const BenchOptions& own, Format format);

struct TuneOptions {
  double seconds = 60;
};
Result<Answer> tune_model(const Options& given, const TuneOptions& own, Format format);

struct ProfileOptions {
  std::string by = "layer";
  std::optional<std::string> html, trace, csv;
  std::optional<std::string> against;  ///< The log of a split model's run.
  std::optional<int64_t> cache_length;
};
Result<Answer> profile_model(const Options& options, const ProfileOptions& own, Format format);

struct CompareOptions {
  std::string older, newer;
  report::ComparisonRules rules;
};
Result<Answer> compare_saved_profiles(const Options& options, const CompareOptions& own,
                                      Format format);

struct VerifyOptions {
  std::optional<std::string> against;
  double tolerance = 1e-4;
};
Result<Answer> verify_model(const Options& options, const VerifyOptions& own, Format format);

struct SplitOptions {
  std::string folder = ".";
  std::string name = "model";  ///< The prefix of the model's symbols and source files.

  std::optional<int64_t> fast_ram;
  bool has_replaceable_weights = false;
  /// A program or library of tegula's. The example's Makefile finds the emulator from there.
  std::string installed_file;
};
Result<Answer> split_model(const Options& given, const SplitOptions& own, Format format);

struct ListOptions {
  std::optional<std::string> target;
};
Result<Answer> list_devices(const Options& options, const ListOptions& own, Format format);
Result<Answer> list_operators(const Options& options, const ListOptions& own, Format format);
/// Or shows the one that is named.
Result<Answer> list_targets(const Options& options, const ListOptions& own, Format format);

}  // namespace tegula::toolchain
