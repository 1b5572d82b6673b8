#include <cstdio>

#include "cli/parser.h"

int main(int argc, char** argv) {
  try {
    tegula::cli::Parser parser;
    add_model_commands(parser);
    add_analysis_commands(parser);
    add_split_command(parser);
    return parser.run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory; the model's tensors are larger than this machine can hold\n",
               stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return tegula::cli::kFailed;
}
