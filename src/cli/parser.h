#pragma once

#include <algorithm>
#include <functional>

#include <CLI/App.hpp>

#include "cli/options.h"
#include "report/report.h"

namespace tegula::cli {

/// Gives what goes to standard output.
using Command = std::function<Result<std::string>(const Options&)>;

/// Each `add` gives the new command, to which the caller adds options of its own.
class Parser {
 public:
  Parser();

  CLI::App* add(const char* name, const char* help, Command command);
  CLI::App* add_for_model(const char* name, const char* help, Command command);
  CLI::App* add_with_inputs(const char* name, const char* help, Command command);

  /// Gives the exit status.
  Result<int> run(int argc, char** argv);

 private:
  CLI::App* add_with_model_options(const char* name, const char* help, Command command);

  CLI::App app_;
  Options options_;
  Command command_;
};

void add_model_commands(Parser& parser);
void add_analysis_commands(Parser& parser);
void add_split_command(Parser& parser);

inline report::Format format_of(const Options& options) {
  return options.json ? report::Format::kJson : report::Format::kText;
}

/// A finite number from 0 up, which `unit` may follow.
Result<double> parse_amount(const std::string& text, std::string_view unit);

/// The value, or else wrong usage.
template <typename T>
T usable(const char* option, Result<T> value) {
  if (!value) throw CLI::ValidationError(option, value.error().message);
  return std::move(*value);
}

template <typename T, typename Field>
void add_choice(CLI::App& app, const char* name, Field& field,
                const std::vector<std::pair<std::string, T>>& choices, const char* help) {
  std::vector<std::string> words;
  for (const auto& choice : choices) words.push_back(choice.first);
  app.add_option_function<std::string>(
         name,
         [=, &field](const std::string& word) {
           field = choices[std::ranges::find(words, word) - words.begin()].second;
         },
         help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

}  // namespace tegula::cli
