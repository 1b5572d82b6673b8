#pragma once

#include "toolchain/model_layers.h"
#include "verify/dump_reader.h"

// What `verify` and `profile` make of the log of a split model's run.
namespace tegula::toolchain {

/// Writes the inputs that the log has to the session.
Status take_logged_inputs(const std::string& path, const Session& session);

/// What the board did not compute, since it cannot change a result, is taken from `expected`.
Result<verify::Dump> logged_values(const std::string& path, const Graph& graph,
                                   const verify::Capture& expected);

/// With the board's counts as running cycles.
Result<Profile> logged_profile(const std::string& path, const Package& package, size_t group);

}  // namespace tegula::toolchain
