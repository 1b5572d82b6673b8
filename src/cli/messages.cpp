#include "cli/messages.h"

#include <unistd.h>

#include "base/program.h"

namespace tegula::cli {
namespace {

// A terminal's line is drawn over; a log gets a line for each quarter.
void show_progress(std::string_view action, int64_t done, int64_t all) {
  constexpr int64_t kWidth = 32;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const int64_t stages = is_terminal ? 100 : 4;
  if (done * stages / all == (done - 1) * stages / all) return;
  fmt::print(stderr, "{}{} [{:<{}}] {:3}%{}", is_terminal ? "\r" : "", action,
             std::string(done * kWidth / all, '#'), kWidth, done * 100 / all,
             is_terminal && done < all ? "" : "\n");
}

// A log gets nothing, since most evaluations take seconds.
void show_evaluation(int64_t done, int64_t all) {
  if (isatty(STDERR_FILENO) == 0 || done * 100 / all == (done - 1) * 100 / all) return;
  // The cursor stays at the start, so that a note writes over the line.
  fmt::print(stderr, "{:<15}\r", done < all ? fmt::format("evaluating {}%", done * 100 / all) : "");
}

}  // namespace

toolchain::Listener printing_listener() {
  return {[](std::string_view text) { print_message("note", text); },
          [](std::string_view text) { print_message("warning", text); },
          [](std::string_view text) { fmt::print(stderr, "{}", text); },
          std::bind_front(show_progress, "calibrating"),
          show_evaluation,
          std::bind_front(show_progress, "tuning")};
}

}  // namespace tegula::cli
