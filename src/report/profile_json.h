#pragma once

#include "base/json.h"
#include "runtime/profile.h"

namespace tegula::report {

/// What `profile --json` prints. The page and the CSV file take their figures from it too.
Json profile_json(const Profile& profile);

}  // namespace tegula::report
