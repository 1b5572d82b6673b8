#pragma once

#include "verify/capture.h"

// Dumps as a board, a framework or `run --dump` leaves them.
namespace tegula::verify {

/// The paths of `input_0`, `input_1` and so on, in the folder or in its `inputs`.
std::vector<std::string> dumped_inputs(const std::string& folder);

struct Dump {
  Capture values;  ///< In the types and shapes of the expected ones.
  std::vector<std::string> notes;
};

/// Reads the files whose names say which of `expected` they hold. It is an error if none does.
/// A note says if the folder has other inputs than `inputs`, which `expected` was made with.
Result<Dump> read_dump(const std::string& folder, const Capture& expected,
                       std::span<const Tensor> inputs);

}  // namespace tegula::verify
