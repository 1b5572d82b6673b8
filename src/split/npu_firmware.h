#pragma once

#include <functional>

#include "package/package.h"
#include "split/files.h"

namespace tegula::aot {

/// One start of the NPU in a split model.
struct NpuJob {
  const Partition* partition = nullptr;
  Border border;
};

/// It and all that it refers to outlive the firmware.
struct NpuFirmwareRequest {
  const Package& package;
  const ShapeGroup& group;
  const Graph& graph;
  std::string name;          ///< The prefix of the model's symbols,
  std::string macro;         ///< and of its macros.
  std::vector<NpuJob> jobs;  ///< In the order in which they run. There may be none.
};

/// What a family of NPUs adds to a split. The processor's backend writes the rest, and puts these
/// pieces of C where they belong. With no jobs, they are all empty.
class NpuFirmware {
 public:
  struct Source {
    std::string includes;      ///< For the header.
    std::string declarations;  ///< For the header.
    std::string parameters;    ///< Of the run function after the arena, each after a comma.
    std::string blobs;
    std::string tables;
    std::string functions;
    std::string locals;  ///< Of the run function.
  };

  virtual ~NpuFirmware() = default;

  virtual Source source() const = 0;

  /// Statements that do the job, and return a failure. `address` gives a tensor's place in C.
  virtual std::string run_job(size_t job,
                              const std::function<std::string(TensorId)>& address) const = 0;

  /// Its blobs, its target file and its drivers.
  virtual void add_files(Files& files) const = 0;

  /// The manifest's `npu`, as JSON.
  virtual std::string manifest() const = 0;

  /// What names its target to `tegula split`, in the split's folder.
  virtual std::string_view target_option() const { return "target.json"; }
  /// Whether its memory is the processor's, and so counts against the arena's limit.
  virtual bool shares_ram() const { return false; }
  virtual int64_t memory_bytes() const = 0;
  /// Where the model's part of the NPU's memory ends.
  virtual int64_t memory_end() const = 0;
  /// Of that memory, for activations.
  virtual int64_t working_bytes() const = 0;
};

using MakeNpuFirmware =
    std::function<Result<std::unique_ptr<NpuFirmware>>(const NpuFirmwareRequest&)>;

}  // namespace tegula::aot
