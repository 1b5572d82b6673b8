// tegula-emulator: serves an emulated NPU through a mapped file.
#include <csignal>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "backends/npu/card/window.h"
#include "base/file.h"
#include "base/program.h"
#include "base/version.h"
#include "ethos/job_file.h"
#include "target/devices.h"
#include "target/target_file.h"

namespace tegula::aot {
namespace {

constexpr std::chrono::microseconds kIdlePause(200);

volatile std::sig_atomic_t ending_signal = 0;

struct Options {
  std::string path;
  std::string target{kDefaultTarget};
  uint32_t memory_end = 256 << 20;
  std::vector<std::string> command;
  bool is_ethos_job = false;
};

Result<pid_t> spawn(std::vector<std::string> command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ);
  if (error == 0) return child;
  return fail("cannot run {}: {}", command[0], std::generic_category().message(error));
}

// Gives the exit status.
Result<int> serve(const Options& options) {
  TG_ASSIGN(const Target target, find_target(options.target));
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int caught) { ending_signal = caught; });
  }
  TG_ASSIGN(const auto window, Window::create(options.path, target, options.memory_end));
  pid_t child = 0;
  if (!options.command.empty()) {
    TG_ASSIGN(child, spawn(options.command));
  }
  while (ending_signal == 0) {
    if (!window->serve()) std::this_thread::sleep_for(kIdlePause);
    if (int status = 0; child != 0 && waitpid(child, &status, WNOHANG) == child) {
      return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
    }
  }
  if (child == 0) return 0;
  kill(child, ending_signal);
  return 1;
}

Result<int> run_ethos_job(const std::string& path) {
  TG_ASSIGN(const Bytes job, read_file(path));
  TG_ASSIGN(const std::vector<uint8_t> regions, about(path, ethos::run_job_file(job.span())));
  TG_TRY(write_file(path, regions));
  return 0;
}

Result<int> run(int argc, char** argv) {
  Options options;
  CLI::App app("Serves an emulated NPU through a file that a driver maps.", "tegula-emulator");
  app.add_option("FILE", options.path, "Created when the NPU is ready, and removed at the end")
      ->required();
  app.add_option("COMMAND", options.command, "After --: serve until it ends, and exit as it does");
  app.add_option("--target", options.target, "The NPU. Default: npu1")->type_name("NAME|FILE.json");
  app.add_option("--memory", options.memory_end, "Its DRAM, as in 4096 or 64M. Default: 256M")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("BYTES");
  app.add_flag("--ethos-job", options.is_ethos_job,
               "FILE is a job for an Ethos-U: replace it with its results");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    print_message("error", fmt::format("{}\nRun with --help for usage.", error.what()));
    return kWrongUsage;
  }
  return options.is_ethos_job ? run_ethos_job(options.path) : serve(options);
}

}  // namespace
}  // namespace tegula::aot

int main(int argc, char** argv) { return tegula::run_program(tegula::aot::run, argc, argv); }
