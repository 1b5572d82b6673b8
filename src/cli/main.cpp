#include "base/program.h"
#include "cli/parser.h"

namespace tegula::cli {
namespace {

Result<int> run_command_line(int argc, char** argv) {
  Parser parser;
  add_model_commands(parser);
  add_analysis_commands(parser);
  add_split_command(parser);
  return parser.run(argc, argv);
}

}  // namespace
}  // namespace tegula::cli

int main(int argc, char** argv) {
  return tegula::run_program(tegula::cli::run_command_line, argc, argv);
}
