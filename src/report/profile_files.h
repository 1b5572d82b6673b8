#pragma once

#include "report/timeline.h"

// A profile in the forms that other programs open.
namespace tegula::report {

/// One line per row. No cell can be taken for a formula.
std::string profile_csv(const Profile& profile);

/// In the Trace Event Format, which Perfetto reads.
std::string profile_trace(const Profile& by_layer, const Timeline& timeline);

/// One HTML page that needs no other file.
std::string profile_page(std::string_view model, const Profile& by_layer, Timeline timeline);

}  // namespace tegula::report
