#pragma once

#include "package/package.h"
#include "split/files.h"

/// A model as blobs and C source, with an example project that checks them.
namespace tegula::aot {

struct ProjectOptions {
  std::string name = "model";  ///< The prefix of the model's symbols and source files.
  size_t group = 0;
  std::optional<int64_t> arena_limit;
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;  ///< What the inputs give when the state is fresh.
  std::string program_folder;  ///< Where the project's Makefile finds tegula's programs,
  std::string library_folder;  ///< and the emulator's library.
};

struct Project {
  Files files;
  int64_t arena_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t npu_bytes = 0;
  int64_t npu_jobs = 0;
  int64_t lean_nodes = 0;  ///< See mcu::Program.
};

/// Refuses what cannot start a C identifier and a file's name, or would clash with tegula's own.
Result<std::string> checked_name(std::string name);

/// Layers that the package does not put on the NPU get the microcontroller's kernels.
Result<Project> make_project(const Package& package, const ProjectOptions& options);

}  // namespace tegula::aot
