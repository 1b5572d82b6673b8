#pragma once

#include <string>

#include "base/bytes.h"

namespace tegula {

/// For a file that no importer takes: what its content shows it to be, and what to do about it.
std::string explain_unreadable_model(ByteSpan file);

}  // namespace tegula
