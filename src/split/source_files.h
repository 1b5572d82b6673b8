#pragma once

#include "split/files.h"

namespace tegula::aot {

/// A file of `embedded/` or `example/`, as it was when tegula was built.
std::string_view source_file(std::string_view name);

/// Changes whenever a file of `embedded/` does.
uint32_t hash_of_embedded_files();

/// Adds whatever of those the files include, and so on.
void add_included_files(Files& files);

}  // namespace tegula::aot
