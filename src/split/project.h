#pragma once

#include "package/package.h"
#include "split/files.h"
#include "split/npu_firmware.h"

/// A model as blobs and C source, with an example project that checks them.
namespace tegula::aot {

struct ProjectOptions {
  std::string name = "model";  ///< The prefix of the model's symbols and source files.
  size_t group = 0;
  std::optional<int64_t> arena_limit;
  std::optional<int64_t> fast_ram;  ///< The most bytes of a second arena, for what is used most.
  /// Nothing depends on the weights' values that need not, so that other weights fit the same code.
  bool has_replaceable_weights = false;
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
  int64_t fast_bytes = 0;
  int64_t striped_layers = 0;
  int64_t lean_nodes = 0;  ///< How many gave up their scratch to meet the arena's limit.
  bool npu_shares_ram = false;
};

/// Refuses what cannot start a C identifier and a file's name, or would clash with tegula's own.
Result<std::string> checked_name(std::string name);

/// In whole words.
int64_t word_bytes(const Tensor& tensor);

/// Where each tensor starts when each is padded to a whole word, and then where they end.
std::vector<int64_t> word_offsets(const Graph& graph, std::span<const TensorId> ids);

}  // namespace tegula::aot
