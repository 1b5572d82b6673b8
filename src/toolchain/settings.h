#pragma once

#include "toolchain/options.h"

// Options by name and as text, so that every face reads them alike. A name is the command line's
// flag without its dashes, such as "max-error".
namespace tegula::toolchain {

/// A switch, such as "bgr", takes no value. One that may be repeated adds to a list.
Status apply_setting(Options& options, std::string_view name, const std::string& value);

/// The words that a setting takes, if it is a choice.
std::vector<std::string> words_of_setting(std::string_view name);

/// Refuses settings that need, or exclude, each other.
Status check_settings(const Options& options);

/// As in "49152" or "48K".
Result<int64_t> parse_bytes(const std::string& text);

/// A finite number from 0 up, which `unit` may follow.
Result<double> parse_amount(const std::string& text, std::string_view unit);

}  // namespace tegula::toolchain
