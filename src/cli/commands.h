#pragma once

#include "import/options.h"
#include "io/input.h"
#include "package/package.h"

namespace tegula::cli {

struct Options {
  std::string model;
  std::optional<std::vector<Backend>> backends;
  std::optional<std::string> target;
  std::vector<ShapeSet> shapes;
  std::optional<Numerics> numerics;
  std::vector<std::string> outputs;
  bool wants_int8_io = false;
  std::optional<int> device;
  bool prefers_npu = false;  ///< For a source model, where no backends are given.
  int threads = 1;
  bool json = false;
  std::vector<std::string> inputs;
  InputOptions input_options;
  std::optional<std::string> save_input;
  std::optional<std::string> output;
  std::optional<std::string> labels;
  bool disassemble = false;
  std::string by = "layer";
  std::optional<int> runs;
};

// Each gives what goes to standard output.
Result<std::string> compile_command(const Options& options);
Result<std::string> run_command(const Options& options);
Result<std::string> inspect_command(const Options& options);
Result<std::string> profile_command(const Options& options);
Result<std::string> bench_command(const Options& options);
Result<std::string> devices_command(const Options& options);
Result<std::string> ops_command(const Options& options);
Result<std::string> targets_command(const Options& options);

}  // namespace tegula::cli
