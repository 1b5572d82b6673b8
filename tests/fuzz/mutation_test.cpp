// A quick, blind turn of each fuzzer. `make fuzz` is the guided one.
#include "fuzz/mutate.h"
#include "fuzz/readers.h"

namespace tegula::testing {
namespace {

class DamagedFiles : public ::testing::TestWithParam<Reader> {};

TEST_P(DamagedFiles, GiveAResultOrAnError) {
  const Reader& reader = GetParam();
  const Buffers seeds = reader.seeds();
  std::mt19937 random(1);
  int results = 0;
  int errors = 0;
  for (int turn = 0; turn < 200 * sweep_factor(); ++turn) {
    Buffer file = seeds[random() % seeds.size()];
    mutate(file, reader.is_text, random);
    if (turn % 10 == 0) file.resize(random() % file.size());
    const Status status = reader.read(file);
    ++(status ? results : errors);
    EXPECT_NE(error_of(status), "") << "turn " << turn;
  }
  // Otherwise the damage is too light or too heavy to reach much.
  EXPECT_GT(results, 2);
  EXPECT_GT(errors, 2);
}

INSTANTIATE_TEST_SUITE_P(Readers, DamagedFiles,
                         ::testing::ValuesIn(readers().begin(), readers().end()),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace tegula::testing
