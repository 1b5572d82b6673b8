#include "base/program.h"
#include "cli/parser.h"

int main(int argc, char** argv) {
  const auto body = [](int count, char** words) {
    tegula::cli::Parser parser;
    add_model_commands(parser);
    add_analysis_commands(parser);
    add_split_command(parser);
    return parser.run(count, words);
  };
  return tegula::run_program(body, argc, argv);
}
