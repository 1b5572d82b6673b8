#include "base/file.h"
#include "import/tflite/import.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

TEST(Import, RefusesByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"tests/data/refused/split_v_computed_axis.tflite",
       "layer 'left' (SPLIT_V): its input 'axis' depends on the data"},
      {"tests/data/refused/split_v_computed_sizes.tflite",
       "layer 'left' (SPLIT_V): its input 'sizes' depends on the data"},
      {"tests/data/refused/unsupported_operators.tflite",
       "not supported: LSH_PROJECTION (version 1), SKIP_GRAM (version 1);"},
  };
  for (const auto& [path, message] : cases) {
    EXPECT_THAT(error_of(tflite::import(must(read_file(source_path(path))))), HasSubstr(message));
  }
}

TEST(Import, RefusesATruncatedFile) {
  const Bytes file = must(read_file(source_path("demo/fashion_int8.tflite")));
  for (size_t size = 8; size < file.size() - 64; size += 997) {
    EXPECT_THAT(error_of(tflite::import(file.share(file.span().first(size)))),
                HasSubstr("truncated"))
        << size;
  }
}

}  // namespace
}  // namespace tegula::testing
