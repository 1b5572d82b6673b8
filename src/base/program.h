#pragma once

#include <string_view>

#include "base/result.h"

// What the programs have in common. It changes the whole process, so no library may call it.
namespace tegula {

inline constexpr int kWrongUsage = 2;

/// The whole of a `main`: gives the exit status of `body`. An error, an exception or a failed write
/// to standard output makes that 1, with a message. An interrupt ends the process by its signal,
/// though not before the main thread's `FileSet` is done.
int run_program(Result<int> (*body)(int argc, char** argv), int argc, char** argv) noexcept;

/// `printable`, but for its line breaks.
std::string printable_lines(std::string_view text);

Status print_output(std::string_view text);
/// To standard error, as in "note: text". The text may come from a file.
void print_message(std::string_view kind, std::string_view text);

}  // namespace tegula
