// Contexts beside what else happens to a process: forks, signals and affinity masks.
#include <csignal>
#include <filesystem>
#include <sched.h>
#include <sys/wait.h>
#include <thread>

#include "api/fixture.h"

namespace tegula::testing {
namespace {

constexpr size_t kSlowBytes = 96 * 96 * 16;
// It lasts many seconds unless it is stopped.
constexpr tg_request kLongRequest{.size = sizeof(tg_request), .batch = 400};

// A child that hangs is ended by the alarm.
template <typename Body>
void expect_in_child(const Body& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

class Forks : public ::testing::Test {
  void SetUp() override {
#ifdef __SANITIZE_THREAD__
    GTEST_SKIP() << "ThreadSanitizer lets no child of a process with threads start one";
#endif
  }
};

void expect_right_runs(Context& context, const Values& input, const Values& output) {
  context.write(0, input);
  context.run();
  EXPECT_EQ(read(context, 0, output.size()), output);
  bool is_called = false;
  context.submit({}, [&](tg_status status) { is_called = status == TG_OK; });
  context.wait();
  EXPECT_TRUE(is_called);
  EXPECT_EQ(read(context, 0, output.size()), output);
}

TEST_F(Forks, AContextWithThreadsWorksInAChildAndAGrandchild) {
  for (const char* backends : {"cpu", "npu"}) {
    std::optional<Context> context(std::in_place, Model(demo().path, backends),
                                   tg_context_options{.threads = 2});
    const auto use = [&] { expect_right_runs(*context, demo().input, demo().output); };
    use();
    expect_in_child([&] { context.reset(); });
    expect_in_child([&] {
      EXPECT_EQ(tg_context_wait(context->handle(), TG_FOREVER), TG_OK);
      expect_in_child(use);
      use();
      expect_in_child(use);
      context.reset();
    });
    use();
  }
}

TEST_F(Forks, AnUnfinishedRequestGoesOnInTheParentAlone) {
  const Values input = noise(kSlowBytes);
  const Values output = run_once(slow("cpu"), input);
  for (const char* backends : {"cpu", "npu"}) {
    const Model model = load(slow(backends));
    const tg_context_options options{.threads = 2, .max_batch = kLongRequest.batch};
    std::optional<Context> first(std::in_place, model, options);
    Context second(model, options);
    first->submit(kLongRequest);
    second.submit(kLongRequest);
    EXPECT_FALSE(first->wait(20));
    expect_in_child([&] {
      EXPECT_EQ(device_info(model.info().device).active_requests, 0);
      EXPECT_THAT(tg_context_wait(second.handle(), TG_FOREVER), FailsWith(TG_STOPPED, "parent"));
      first.reset();
      expect_right_runs(second, input, output);
    });
    EXPECT_FALSE(first->wait(0));
  }
}

TEST_F(Forks, NoLockStaysWithAnotherThread) {
  const Model model(demo().path, "npu");
  const int32_t device = model.info().device;
  Context shared(model);
  const auto repeat = [](auto act) {
    return std::jthread([act](const std::stop_token& token) {
      while (!token.stop_requested()) act();
    });
  };
  const std::array threads = {
      repeat([&] { shared.submit(), shared.wait(); }), repeat([&] { Context(model).run(); }),
      repeat([&] { return Buffer(device, 1 << 20); }), repeat([&] { return device_count(); })};
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    expect_in_child([&] {
      EXPECT_EQ(Buffer(device, 64).info().bytes, 64);
      expect_right_runs(shared, demo().input, demo().output);
    });
  }
}

TEST_F(Forks, OpenClIsRefusedInAChild) {
  tg_model* handle = nullptr;
  const tg_source source{.size = sizeof source, .path = demo().path.c_str(), .backends = "opencl"};
  if (tg_model_load(&source, TG_ANY_DEVICE, &handle) != TG_OK) GTEST_SKIP() << tg_last_error();
  tg_model_unload(handle);
  std::optional<Context> context(std::in_place, Model(source));
  expect_right_runs(*context, demo().input, demo().output);
  expect_in_child([&] {
    const char* cause = "does not survive a fork";
    EXPECT_THAT(tg_context_run(context->handle(), nullptr), FailsWith(TG_WRONG_DEVICE, cause));
    context.reset();
    EXPECT_NE(tg_model_load(&source, TG_ANY_DEVICE, &handle), TG_OK);
    EXPECT_THAT(tg_last_error(), HasSubstr(cause));
    Context on_cpu(Model(demo().path, "opencl,cpu"));
    expect_right_runs(on_cpu, demo().input, demo().output);
  });
  expect_right_runs(*context, demo().input, demo().output);
}

TEST(Cores, NoMoreThreadsStartThanTheMaskAllows) {
  const Model model(demo().path);
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    const auto threads = [] {
      return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const int64_t before = threads();
    Context context(model, {.threads = 8});
    context.write(0, demo().input);
    context.run();
    EXPECT_EQ(read(context, 0, 10), demo().output);
    EXPECT_LE(threads(), before);
  }).join();
}

TEST(StopCallback, IsAskedUntilItSaysYesWhileARequestRunsOrWaits) {
  for (const char* backends : {"cpu", "npu"}) {
    const Model model = load(slow(backends));
    Context context(model, {.threads = 2, .max_batch = kLongRequest.batch});
    int questions = 0;
    tg_request request = kLongRequest;
    request.should_stop = [](void* count) -> int32_t { return ++*static_cast<int*>(count) == 3; };
    request.should_stop_data = &questions;
    EXPECT_THAT(tg_context_run(context.handle(), &request), FailsWith(TG_STOPPED, "stopped"));
    EXPECT_EQ(std::exchange(questions, 0), 3);

    Context ahead(model, {.max_batch = kLongRequest.batch});
    ahead.submit(kLongRequest);
    EXPECT_EQ(tg_context_run(context.handle(), &request), TG_STOPPED);
    EXPECT_EQ(questions, 3);
  }
}

TEST(StopCallback, CannotWaitForTheDeviceOfItsOwnRequest) {
  const Model model = load(slow("npu"));
  Context outer(model, {.max_batch = kLongRequest.batch});
  const Context inner(model);
  tg_request request = kLongRequest;
  request.should_stop_data = inner.handle();
  request.should_stop = [](void* context) -> int32_t {
    EXPECT_THAT(tg_context_run(static_cast<tg_context*>(context), nullptr),
                FailsWith(TG_WRONG_ORDER, "cannot wait"));
    return 1;
  };
  EXPECT_EQ(tg_context_run(outer.handle(), &request), TG_STOPPED);
}

}  // namespace
}  // namespace tegula::testing
