#include "cli/parser.h"

namespace tegula::cli {

void add_split_command(Parser& /*parser*/) {}

}  // namespace tegula::cli
