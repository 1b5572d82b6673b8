// A program of its own, since it replaces the global allocation functions.
#include <atomic>

#include <gtest/gtest.h>
#include <tegula/tegula.hpp>

#include "api/fixture.h"

namespace {

std::atomic<int64_t> allocations = 0;

}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(std::max<size_t>(bytes, 1));
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace tegula::testing {
namespace {

TEST(Cpu, ARunAllocatesNothing) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const std::string package = random_package(seed);
    const int64_t at_start = allocations;
    const Model model = load(package);
    Context context(model, {.threads = seed % 2 == 0 ? 1 : 2});
    std::vector<uint8_t> input(model.tensor(TG_INPUT, 0).bytes);
    std::vector<uint8_t> output(model.tensor(TG_OUTPUT, 0).bytes);
    const int64_t before = allocations;
    ASSERT_GT(before, at_start + 10) << "the library's allocations are not being counted";
    context.write(0, input);
    context.run();
    context.read(0, output);
    context.bind(TG_INPUT, 0, input);
    context.bind(TG_OUTPUT, 0, output);
    context.run({.timeout_ms = 60'000});
    ASSERT_EQ(allocations, before) << seed;
  }
}

TEST(Cpu, ARunAtAKnownSizeAllocatesNothing) {
  Context context(load(sum_with_free_sizes()));
  const std::array<std::vector<int64_t>, 3> shapes = {{{1, 3}, {4, 50}, {2, 7}}};
  std::array<float, 200> values{};
  const auto allocations_of_each_size = [&] {
    const int64_t before = allocations;
    for (const std::vector<int64_t>& shape : shapes) {
      const size_t bytes = shape[0] * shape[1] * sizeof(float);
      for (const int32_t input : {0, 1}) {
        context.set_shape(input, shape);
        context.write(input, values.data(), bytes);
      }
      context.run();
      context.read(0, values.data(), bytes);
    }
    return allocations - before;
  };
  EXPECT_GT(allocations_of_each_size(), 0);
  EXPECT_EQ(allocations_of_each_size(), 0);
}

TEST(Cpu, ADecodeStepAllocatesNothing) {
  const char* const tie = "present.*=past_key_values.*";
  for (const std::string form : {"blocks", "plain"}) {
    const std::string path = TEGULA_DATA "/decoders/" + form + ".onnx";
    const Model model(tg_source{.path = path.c_str(), .states = &tie, .state_count = 1});
    Context context(model, {.threads = 2});
    const std::vector<int64_t> ones(100, 1);
    std::array<float, 45> logits{};
    std::vector<int64_t> shape = {1, 1};
    int64_t after_first = 0;
    for (int64_t length = 0; length < std::ssize(ones); ++length) {
      for (int32_t input = 0; input < model.info().input_count; ++input) {
        shape[1] = input == 1 ? length + 1 : 1;
        context.set_shape(input, shape);
        context.write(input, ones.data(), shape[1] * sizeof(int64_t));
      }
      context.run();
      context.read(0, logits.data(), sizeof logits);
      if (length == 0) after_first = allocations;
    }
    EXPECT_EQ(context.cache().length, std::ssize(ones));
    EXPECT_EQ(allocations, after_first) << form;
  }
}

}  // namespace
}  // namespace tegula::testing
