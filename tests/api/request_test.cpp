#include <future>
#include <thread>

#include "api/fixture.h"

namespace tegula::testing {
namespace {

TEST(Requests, EightThreadsWithEightContextsGiveExactResults) {
  for (const char* backends : {"cpu", "npu"}) {
    const Model model(demo().path, backends);
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&model, thread] {
        Context context(model);
        for (int round = 0; round < 6; ++round) {
          // Other values in between, so that a shared buffer would show.
          const bool is_golden = (thread + round) % 2 == 0;
          context.write(0, is_golden ? demo().input : noise(784, thread));
          if (round < 3) {
            context.run();
          } else {
            context.submit();
            context.wait();
          }
          EXPECT_EQ(read(context, 0, 10) == demo().output, is_golden);
        }
      });
    }
  }
}

TEST(Requests, ACallbackMayReadSubmitAgainAndDestroy) {
  const Model model(demo().path);
  auto context = std::make_unique<Context>(model);
  context->write(0, demo().input);
  std::promise<void> done;
  int runs = 0;
  std::function<void(tg_status)> callback = [&](tg_status status) {
    EXPECT_EQ(status, TG_OK);
    EXPECT_EQ(read(*context, 0, 10), demo().output);
    EXPECT_EQ(tg_context_wait(context->handle(), TG_FOREVER), TG_WRONG_ORDER);
    if (++runs < 3) return context->submit({}, callback);
    context.reset();
    done.set_value();
  };
  context->submit({}, callback);
  done.get_future().wait();
  EXPECT_EQ(runs, 3);
}

TEST(Requests, AProfileGivesLayersOrInstructionsThatAddUp) {
  Context context(Model(demo().path, "npu"));
  context.submit({.is_profiled = 1});
  context.wait();
  for (const tg_profile_rows kind : {TG_BY_LAYER, TG_BY_INSTRUCTION}) {
    const Profile profile = context.profile(kind);
    uint64_t cycles = 0;
    uint64_t stem_macs = 0;
    for (const tg_profile_row& row : profile.rows()) {
      cycles += row.running_cycles;
      stem_macs += std::string(row.name) == "stem" ? row.macs : 0;
      EXPECT_EQ(row.instruction[0] != '\0', kind == TG_BY_INSTRUCTION);
    }
    EXPECT_EQ(stem_macs, 28 * 28 * 9 * 16);
    EXPECT_EQ(cycles, profile.total().running_cycles);
    EXPECT_THAT(profile.json(), HasSubstr("\"running_cycles\": " + std::to_string(cycles)));
  }
}

// Its request lasts many seconds unless it is stopped, so that no test races with its end.
class Hog {
 public:
  Hog(const char* backends, int32_t device)
      : model_(load(slow(backends), device)), context(model_, {.max_batch = kEndless.batch}) {}

  static constexpr tg_request kEndless{.size = sizeof(tg_request), .batch = 400};

 private:
  Model model_;

 public:
  Context context;
};

TEST(Requests, AStoppedOrTimedOutContextRunsAgainCorrectly) {
  const Values input = noise(96 * 96 * 16);
  const Values expected = run_once(slow("cpu"), input);
  for (const char* backends : {"cpu", "npu"}) {
    Hog hog(backends, TG_ANY_DEVICE);
    tg_context* context = hog.context.handle();
    hog.context.submit(Hog::kEndless);
    EXPECT_EQ(tg_context_wait(context, 5), TG_PENDING);
    const auto busy = FailsWith(TG_WRONG_ORDER, "serving a request");
    EXPECT_THAT(tg_context_run(context, nullptr), busy);
    EXPECT_THAT(tg_context_write(context, 0, input.data(), input.size()), busy);
    hog.context.stop();
    EXPECT_THAT(tg_context_wait(context, TG_FOREVER), FailsWith(TG_STOPPED, "was stopped"));
    EXPECT_THROW(read(hog.context, 0, input.size()), Exception);

    tg_request hurried = Hog::kEndless;
    hurried.timeout_ms = 5;
    EXPECT_THAT(tg_context_run(context, &hurried), FailsWith(TG_TIMED_OUT, "timeout"));

    hog.context.stop();  // With no request, it must not stop the next one.
    hog.context.write(0, input);
    hog.context.run();
    EXPECT_EQ(read(hog.context, 0, input.size()), expected);
  }
}

TEST(Requests, WaitForAnNpuByPriorityAndThenInOrder) {
  const int32_t device = add_npu("npu1");
  const Model model = load(filter("npu"), device);
  Hog hog("npu", device);
  hog.context.submit(Hog::kEndless);

  // Each request makes the next link from the one before, so the last link
  // is right only if they ran in this order.
  const tg_priority by_turn[] = {TG_PRIORITY_HIGH, TG_PRIORITY_NORMAL, TG_PRIORITY_NORMAL,
                                 TG_PRIORITY_LOW};
  std::vector<Values> links(5, noise(512));
  std::vector<Context> contexts;
  Values expected = links[0];
  for (size_t turn = 0; turn < 4; ++turn) {
    contexts.emplace_back(model).bind(TG_INPUT, 0, links[turn]);
    contexts[turn].bind(TG_OUTPUT, 0, links[turn + 1]);
    expected = run_once(filter("reference"), expected);
  }
  for (const size_t turn : {3, 1, 0, 2}) contexts[turn].submit({.priority = by_turn[turn]});
  EXPECT_EQ(device_info(device).active_requests, 5);
  hog.context.stop();
  for (Context& context : contexts) context.wait();
  EXPECT_EQ(links[4], expected);
}

TEST(Requests, StoppingADeviceEndsThoseThatRunAndThoseThatWait) {
  const int32_t device = add_npu("npu1");
  Hog hog("npu", device);
  const Model model = load(filter("npu"), device);
  Context waiting(model);
  hog.context.submit(Hog::kEndless);
  const tg_request hurried{.size = sizeof hurried, .timeout_ms = 2};
  EXPECT_EQ(tg_context_run(waiting.handle(), &hurried), TG_TIMED_OUT);

  std::string message;
  waiting.submit({}, [&](tg_status /*status*/) { message = tg_last_error(); });
  stop_device(device);
  for (Context* context : {&hog.context, &waiting}) {
    EXPECT_EQ(tg_context_wait(context->handle(), TG_FOREVER), TG_STOPPED);
  }
  EXPECT_EQ(message, "the request was stopped");
  waiting.run();
  const tg_device_info info = device_info(device);
  EXPECT_EQ((std::array{info.active_requests, info.completed_requests, info.stopped_requests,
                        info.timed_out_requests}),
            (std::array<uint64_t, 4>{0, 1, 2, 1}));
}

TEST(Requests, DestroyingAContextStopsItsRequest) {
  tg_status seen = TG_OK;
  Hog("cpu", 0).context.submit(Hog::kEndless, [&](tg_status status) { seen = status; });
  EXPECT_EQ(seen, TG_STOPPED);
}

}  // namespace
}  // namespace tegula::testing
