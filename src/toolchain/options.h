#pragma once

#include <functional>

#include "compiler/pins.h"
#include "compiler/quantize/quantize.h"
#include "import/options.h"
#include "io/input.h"

namespace tegula::toolchain {

/// An input or a calibration sample in memory: the content of a .npy file or a picture.
struct InputData {
  std::string name;   ///< Of the model's input.
  int64_t index = 0;  ///< The same by position, where there is no name.
  Bytes content;
};

/// Where remarks go while a command works. The toolchain itself prints nothing.
struct Listener {
  using Text = std::function<void(std::string_view)>;
  static void ignore(std::string_view /*text*/) {}

  Text note = ignore;
  Text warning = ignore;
  Text error_table = ignore;  ///< Of quantizing, unless that is part of the command's answer.
  std::function<void(int64_t done, int64_t all)> calibration_progress = [](int64_t, int64_t) {};
  std::function<void(int64_t done, int64_t all)> evaluation_progress = [](int64_t, int64_t) {};
  std::function<void(int64_t done, int64_t all)> tuning_progress = [](int64_t, int64_t) {};
};

/// What the commands that take a model have in common.
struct Options {
  std::string model;                 ///< A path. Empty for a model in memory.
  std::optional<Bytes> model_bytes;  ///< If set, the path is not read.
  /// Belongs with `model_bytes`: a copy of the options that keeps the one must keep the other.
  std::shared_ptr<SourceMemory> memory;
  bool may_import_again = true;    ///< As in `CompileRequest`.
  bool may_run_in_stages = false;  ///< The command can do without a fixed program.
  std::optional<BackendList> backends;
  std::vector<Pin> pins;
  std::optional<std::string> target;
  std::optional<int64_t> arena_limit;  ///< Of a split, or of an NPU that works in the arena.
  bool is_for_split = false;
  std::vector<ShapeSet> shapes;
  std::optional<Numerics> numerics;
  std::string signature;
  std::vector<std::string> ties;  ///< Each is OUTPUT=INPUT.
  std::optional<int64_t> cache_limit;
  bool keeps_last_position = false;
  std::vector<std::string> outputs;
  bool wants_int8_io = false;

  std::optional<quantize::Scheme> scheme;
  std::vector<std::string> keep_float;      ///< Layers, named as for `pins`.
  std::optional<std::string> calibration;   ///< A folder of samples,
  std::vector<InputData> samples;           ///< or the samples themselves.
  std::optional<double> max_error_percent;  ///< At any output, once quantized.

  std::optional<int> device;
  bool prefers_npu = false;  ///< For a source model, where no backends are given.
  int threads = 1;

  std::vector<std::string> inputs;    ///< Each is `PATH` or `NAME=PATH`,
  std::vector<InputData> input_data;  ///< or the inputs themselves.
  InputOptions input_options;
  std::optional<std::string> save_input;

  Listener listener;

  /// What errors call the model.
  std::string subject() const { return model.empty() ? "the model in memory" : model; }
  bool quantizes() const { return scheme.has_value(); }
  bool has_samples() const { return calibration || !samples.empty(); }
  bool has_inputs() const { return !inputs.empty() || !input_data.empty(); }
};

/// With `model_bytes` and `memory` set. A command reads its model once, since a pipe cannot be read
/// again and a file may change.
Result<Options> with_model_read(Options options);

/// The position of the input that the data is for.
Result<size_t> input_of(const InputData& data, const Graph& graph);

}  // namespace tegula::toolchain
