#include <filesystem>
#include <fstream>
#include <malloc.h>

#include "api/fixture.h"

namespace tegula::testing {
namespace {

uint64_t in_use(int32_t device) { return device_info(device).bytes_in_use; }

TEST(Models, DescribeTheirTensors) {
  const Model model(demo().path);
  EXPECT_EQ(model.info().device, 0);
  const tg_tensor_info input = model.tensor(TG_INPUT, model.find(TG_INPUT, "picture"));
  EXPECT_THAT(std::vector(input.shape, input.shape + input.rank),
              ::testing::ElementsAre(1, 28, 28, 1));
  EXPECT_EQ(input.type, TG_INT8);
  EXPECT_EQ(input.bytes, 784);
  EXPECT_FLOAT_EQ(input.scale, 1 / 255.0F);
  EXPECT_EQ(model.tensor(TG_OUTPUT, -1).zero_point, -128);
}

TEST(Models, LoadFromMemoryThatIsThenFreedOrIsBorrowedAtAnyAlignment) {
  const std::string shifted = "." + demo_package("cpu");
  for (const int borrows : {0, 1}) {
    std::string own = shifted;
    const Model model(
        tg_source{.data = own.data() + 1, .bytes = own.size() - 1, .borrows_data = borrows});
    if (borrows == 0) own.assign(own.size(), '\0');
    Context context(model);
    context.write(0, demo().input);
    context.run();
    EXPECT_EQ(read(context, 0, 10), demo().output);
  }
}

TEST(Models, MayBeUnloadedBeforeTheirContexts) {
  Context context(Model(demo().path, "npu"));
  context.write(0, demo().input);
  context.run();
  EXPECT_EQ(read(context, 0, 10), demo().output);
}

TEST(Models, TakeTheMemoryThatWasSaidBeforeLoading) {
  for (const char* backends : {"cpu", "npu,cpu"}) {
    const std::string package = filter(backends, {8, 20});
    const tg_context_options options{.threads = 2, .max_batch = 3};
    const auto both = [] { return std::pair{in_use(0), in_use(1)}; };
    const auto [host, npu] = both();
    const tg_memory_info said = memory_needed(source_of(package), options);
    EXPECT_EQ(both(), std::pair(host, npu));
    EXPECT_GT(said.model_host_bytes, 400 * 9 * 8);

    const Model model = load(package);
    EXPECT_EQ(both(), std::pair(host + said.model_host_bytes, npu + said.model_device_bytes));
    const Context first(model, options);
    const Context second(model, options);
    EXPECT_EQ(both(), std::pair(host + said.model_host_bytes + 2 * said.context_host_bytes,
                                npu + said.model_device_bytes + 2 * said.context_device_bytes));
  }
}

TEST(Models, ForAnotherTargetAreRefusedWithBothNames) {
  const std::pair<std::string, int32_t> cases[] = {
      {demo_package("npu"), 2}, {demo_package("npu"), 0}, {demo_package("cpu"), 1}};
  const char* const messages[] = {"compiled for npu1, but device 2 is npu2",
                                  "compiled for npu1, but device 0 is cpu",
                                  "compiled for cpu, but device 1 is npu1"};
  for (size_t i = 0; i < 3; ++i) {
    const tg_source source = source_of(cases[i].first);
    tg_model* model = nullptr;
    EXPECT_THAT(tg_model_load(&source, cases[i].second, &model),
                FailsWith(TG_WRONG_DEVICE, messages[i]));
    EXPECT_EQ(model, nullptr);
  }
}

TEST(Models, StateLastsFromRunToRunInEachContextUntilReset) {
  for (const char* backends : {"cpu", "npu"}) {
    const Model model = load(delay_line(backends));
    EXPECT_TRUE(model.info().has_state);
    Context context(model);
    Context other(model);
    const auto step = [](Context& own, int8_t value) {
      own.write(0, Values(4, value));
      own.run();
      return read(own, 0, 4);
    };
    EXPECT_EQ(step(context, 1), Values(4, 7));
    EXPECT_EQ(step(other, 9), Values(4, 7));
    EXPECT_EQ(step(context, 2), Values(4, 1));
    context.reset_state();
    EXPECT_EQ(step(context, 3), Values(4, 7));
  }
}

// Heap, open files and mappings: what a leak would grow.
std::array<size_t, 5> resources() {
  using std::filesystem::directory_iterator;
  size_t mappings = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) mappings += line.ends_with(".tgl") ? 1 : 0;
  const auto files = std::distance(directory_iterator("/proc/self/fd"), directory_iterator());
  return {mallinfo2().uordblks, static_cast<size_t>(files), mappings, in_use(0), in_use(1)};
}

TEST(Models, TenThousandLoadsRunsAndFailuresLeakNothing) {
  const std::string path = ::testing::TempDir() + "cycles " + std::to_string(getpid()) + ".tgl";
  for (const char* backends : {"cpu", "npu"}) {
    const std::string package = many_outputs(backends);
    std::ofstream(path, std::ios::binary) << package;
    const std::string truncated = package.substr(0, package.size() / 2);
    const auto cycle = [&] {
      Context context{Model(path)};
      context.run();
      EXPECT_THROW(load(truncated), Exception);
      EXPECT_THROW(load(package, 2), Exception);
    };
    for (int i = 0; i < 100; ++i) cycle();
    auto before = resources();
    for (int i = 0; i < 10'000; ++i) cycle();
    const auto after = resources();
    // The allocator counts its own caches as in use; a leak of one block would be 160,000 bytes.
    EXPECT_LT(after[0], before[0] + 50'000);
    before[0] = after[0];
    EXPECT_EQ(after, before);
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace tegula::testing
