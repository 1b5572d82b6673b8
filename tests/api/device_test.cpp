#include "api/fixture.h"

namespace tegula::testing {
namespace {

Values contents(const Buffer& buffer) {
  const auto* start = static_cast<const int8_t*>(buffer.info().pointer);
  return {start, start + buffer.info().bytes};
}

void fill(Buffer& buffer, const Values& values) {
  std::copy(values.begin(), values.end(), static_cast<int8_t*>(buffer.info().pointer));
}

std::pair<uint64_t, uint64_t> traffic(int32_t device) {
  return {device_info(device).bytes_from_host, device_info(device).bytes_to_host};
}

TEST(Devices, EachEmulatedNpuHasItsOwnMemoryAndStatistics) {
  EXPECT_STREQ(device_info(0).name, "cpu");
  const int32_t first = add_npu("npu1");
  const int32_t second = add_npu("npu1");
  EXPECT_EQ(device_count(), second + 1);
  {
    Context context(Model(demo().path, nullptr, second));
    context.run();
    context.run();
    EXPECT_GT(device_info(second).bytes_in_use, 0);
    EXPECT_EQ(device_info(first).bytes_in_use, 0);
  }
  const tg_device_info info = device_info(second);
  EXPECT_TRUE(info.is_emulated);
  EXPECT_EQ(info.bytes_in_use, 0);
  EXPECT_EQ(info.completed_requests, 2);
  EXPECT_GT(info.running_ms, 0);
  EXPECT_EQ(device_info(first).completed_requests, 0);
}

TEST(Devices, AModelForAnUnlistedTargetGetsOneDevice) {
  const std::string package = demo_package("npu", R"({"name": "mine", "columns": 2})");
  const int32_t device = load(package).info().device;
  EXPECT_STREQ(device_info(device).name, "mine");
  EXPECT_EQ(load(package).info().device, device);
}

TEST(Buffers, OfAnyDeviceServeAnyModel) {
  for (const char* backends : {"cpu", "npu"}) {
    for (const int32_t device : {0, 1, 2}) {
      Context context(Model(demo().path, backends));
      Buffer input(device, 784);
      Buffer output(device, 10);
      EXPECT_EQ(contents(input), Values(784));
      EXPECT_NE(input.info().device_address, output.info().device_address);
      fill(input, demo().input);
      context.bind(TG_INPUT, 0, input);
      context.bind(TG_OUTPUT, 0, output);
      const auto before = traffic(1);
      context.run();
      EXPECT_EQ(contents(output), demo().output) << backends << device;
      const bool is_in_place = (backends[0] == 'n') == (device == 1);
      EXPECT_EQ(traffic(1) == before, is_in_place) << backends << device;
    }
  }
}

TEST(Buffers, ACachedOneNeedsItsFlushAndItsInvalidation) {
  Context context(Model(demo().path, "npu"));
  Buffer input(1, 784, TG_CACHED);
  Buffer output(1, 10, TG_CACHED);
  context.bind(TG_INPUT, 0, input);
  context.bind(TG_OUTPUT, 0, output);
  fill(input, demo().input);
  input.flush(0, 640);
  EXPECT_THAT(tg_context_run(context.handle(), nullptr),
              FailsWith(TG_WRONG_ORDER,
                        "('picture'): byte 640 of its cached buffer was written and not flushed"));
  input.flush();
  context.run();
  EXPECT_EQ(contents(output), Values(10));
  output.invalidate();
  EXPECT_EQ(contents(output), demo().output);
  EXPECT_THAT(tg_buffer_flush(input.handle(), 700, 85), FailsWith(TG_BAD_ARGUMENT, "784 bytes"));
  EXPECT_THAT(tg_buffer_flush(input.handle(), 1, SIZE_MAX),
              FailsWith(TG_BAD_ARGUMENT, "784 bytes"));
}

TEST(Buffers, PastTheDevicesMemoryAreRefused) {
  tg_buffer* buffer = nullptr;
  EXPECT_THAT(tg_buffer_create(1, size_t{1} << 32, TG_UNCACHED, &buffer),
              FailsWith(TG_OUT_OF_MEMORY, "4 GiB"));
}

class Chain : public ::testing::Test {
 protected:
  const Values input_ = noise(512);
  const Values twice_ = run_once(filter("reference"), run_once(filter("reference"), input_));
};

TEST_F(Chain, OnOneNpuCopiesNoByteToTheHost) {
  const int32_t device = add_npu("npu1");
  Context first(load(filter("npu"), device));
  Context second(load(filter("npu"), device));
  second.chain(0, first, 0);
  first.write(0, input_);
  const uint64_t uploaded = traffic(device).first;
  first.run();
  second.run();
  EXPECT_EQ(traffic(device), std::pair(uploaded, uint64_t{0}));
  EXPECT_EQ(read(second, 0, 512), twice_);
  EXPECT_EQ(traffic(device).second, 512);
}

TEST_F(Chain, BetweenDevicesPassesThroughTheHost) {
  const std::string packages[] = {filter("cpu"), filter("npu"), filter("npu", {8}, "npu2")};
  for (const std::string& from : packages) {
    for (const std::string& to : packages) {
      Context second(load(to));
      {
        Context first(load(from));
        second.chain(0, first, -1);
        first.write(0, input_);
        first.run();
      }
      second.run();
      EXPECT_EQ(read(second, 0, 512), twice_);
    }
  }
}

TEST_F(Chain, ChecksSizesAndOrder) {
  Context first(load(filter("cpu", {8, 4})));
  Context second(load(filter("cpu")));
  Context other(load(filter("cpu", {5})));
  EXPECT_THAT(tg_context_chain(other.handle(), 0, first.handle(), 0),
              FailsWith(TG_BAD_ARGUMENT, "is 1x8x8x8 int8 (512 bytes), but input 0"));
  EXPECT_THAT(tg_context_chain(first.handle(), 0, first.handle(), 0),
              FailsWith(TG_BAD_ARGUMENT, "cannot follow itself"));
  second.chain(0, first, 0);
  EXPECT_THAT(tg_context_run(second.handle(), nullptr),
              FailsWith(TG_WRONG_ORDER, "run that context first"));
  first.run({.shape_group = 1});
  EXPECT_THAT(tg_context_run(second.handle(), nullptr),
              FailsWith(TG_BAD_ARGUMENT, "has 128 bytes"));
}

}  // namespace
}  // namespace tegula::testing
