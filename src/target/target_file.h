#pragma once

#include "base/result.h"
#include "target/target.h"

// A target as a flat JSON object.
namespace tegula {

/// One numeric key of a target file.
struct TargetSetting {
  std::string key;
  double value = 0;
  std::string_view
      source;  ///< Set only for timing keys. It starts with "assumed" if no figure is published.
};

std::vector<TargetSetting> settings_of(const Target& target);

enum class Sources { kOmit, kInclude };
std::string to_json(const Target& target, Sources sources);

/// Keys that the text leaves out come from the target that its `base` key names, or the default.
Result<Target> parse_target(std::string_view text);

/// A built-in target's name, or else the path of a target file.
Result<Target> find_target(const std::string& name_or_path);

/// Equal for targets that run the same programs, whatever their names and timing.
uint64_t architecture_hash(const Target& target);

}  // namespace tegula
