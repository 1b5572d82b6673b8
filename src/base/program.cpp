#include "base/program.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/shortage.h"
#include "base/text.h"

namespace tegula {
namespace {

constexpr int kFailed = 1;

pthread_t main_thread;

// The main thread holds signals back while it moves files, so no other may act on one. Ending by
// the signal, and not with a status, is what lets a shell stop its own loop.
void on_interrupt(int number) {
  if (pthread_equal(pthread_self(), main_thread) == 0) {
    pthread_kill(main_thread, number);
    return;
  }
  constexpr std::string_view kMessage = "error: interrupted\n";
  [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// Gives whether it was a shortage. It allocates nothing.
bool report_current_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    if (const char* shortage = shortage_in(error)) {
      std::fprintf(stderr, "error: %s; this needs more than the process may have\n", shortage);
      return true;
    }
    std::fprintf(stderr, "error: %s\n", error.what());
  } catch (...) {
    std::fputs("error: an unknown exception was thrown\n", stderr);
  }
  return false;
}

// Memory can also run out where nothing can catch it: in a destructor, or on a worker thread.
[[noreturn]] void on_terminate() {
  if (std::current_exception() && report_current_exception()) std::_Exit(kFailed);
  std::abort();
}

void prepare_process() {
  std::set_terminate(on_terminate);
  main_thread = pthread_self();
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(number, on_interrupt) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A dump keeps a draft open for each layer.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

Status flush_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
  return fail(Cause::kCannotWrite, "cannot write to standard output: {}",
              std::generic_category().message(errno));
}

}  // namespace

int run_program(Result<int> (*body)(int argc, char** argv), int argc, char** argv) noexcept {
  prepare_process();
  try {
    const Result<int> status =
        body(argc, argv).and_then([](int own) { return flush_output().map([=] { return own; }); });
    if (status) return *status;
    print_message("error", status.error().message);
  } catch (...) {
    report_current_exception();
  }
  return kFailed;
}

std::string printable_lines(std::string_view text) {
  std::string safe;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    safe += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return safe + printable(text);
}

Status print_output(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  return flush_output();
}

void print_message(std::string_view kind, std::string_view text) {
  std::fputs(
      fmt::format("{}: {}\n", kind, printable_lines(spell_options(text, Spelling::kFlags))).c_str(),
      stderr);
}

}  // namespace tegula
