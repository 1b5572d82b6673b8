#pragma once

#include <string_view>

namespace tegula::report {

/// The files of `page/` as one document, which the build writes. `@DATA@` stands for the figures.
extern const std::string_view kPageTemplate;

}  // namespace tegula::report
