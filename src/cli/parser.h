#pragma once

#include <functional>

#include <CLI/App.hpp>

#include "report/report.h"
#include "toolchain/commands.h"

namespace tegula::cli {

struct Options : toolchain::Options {
  bool json = false;
};

/// Gives what goes to standard output.
using Command = std::function<Result<std::string>(const Options&)>;

/// Each `add` gives the new command, to which the caller adds options of its own.
class Parser {
 public:
  Parser();

  CLI::App* add(const char* name, const char* help, Command command);
  CLI::App* add_for_model(const char* name, const char* help, Command command);
  CLI::App* add_with_inputs(const char* name, const char* help, Command command);
  /// For a command that finds its inputs by an option of its own.
  CLI::App* add_with_model_options(const char* name, const char* help, Command command);

  /// Gives the exit status.
  Result<int> run(int argc, char** argv);

 private:
  /// The toolchain reads its value, and knows its words if it is a choice.
  CLI::Option* add_setting(CLI::App& app, const std::string& name, const std::string& help);
  CLI::Option* add_repeated(CLI::App& app, const std::string& name, const char* help);
  void add_input_options(CLI::App& app);

  CLI::App app_;
  Options options_;
  Command command_;
};

void add_model_commands(Parser& parser);
void add_analysis_commands(Parser& parser);
void add_split_command(Parser& parser);

inline Format format_of(const Options& options) {
  return options.json ? Format::kJson : Format::kText;
}

/// Bad news is printed like any answer, and then fails the command.
Result<std::string> text_of(Result<toolchain::Answer> answer);

template <typename Own>
Command command_for(std::shared_ptr<Own> own,
                    Result<toolchain::Answer> (*call)(const toolchain::Options&, const Own&,
                                                      Format)) {
  return [=](const Options& options) { return text_of(call(options, *own, format_of(options))); };
}

/// The value, or else wrong usage.
template <typename T>
T usable(const char* option, Result<T> value) {
  if (!value) throw CLI::ValidationError(option, value.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*value);
}

void add_cache_length(CLI::App& app, std::optional<int64_t>& length);

}  // namespace tegula::cli
