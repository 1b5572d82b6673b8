#pragma once

#include "toolchain/options.h"

namespace tegula::cli {

/// Prints to standard error, which is free even when standard output is JSON.
toolchain::Listener printing_listener();

}  // namespace tegula::cli
