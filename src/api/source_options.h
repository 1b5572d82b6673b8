#pragma once

#include <tegula/tegula.h>

#include "toolchain/options.h"

namespace tegula::api {

/// `name` is what errors call the list.
Result<std::vector<std::string>> texts_of(const char* const* list, size_t count,
                                          std::string_view name);

/// All but the model's bytes.
Result<toolchain::Options> options_from(const tg_source& source);

}  // namespace tegula::api
