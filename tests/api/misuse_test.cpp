#include "api/fixture.h"

namespace tegula::testing {
namespace {

class Misuse : public ::testing::TestWithParam<const char*> {
 protected:
  const Model owner_ = load(many_outputs(GetParam()));
  Context context_owner_{owner_};
  tg_model* const model_ = owner_.handle();
  tg_context* const context_ = context_owner_.handle();
  Values input_ = noise(108);
  std::array<Values, 5> outputs_ = {Values(180), Values(5), Values(180), Values(108), Values(1)};
  std::array<void*, 5> pointers_ = {outputs_[0].data(), outputs_[1].data(), outputs_[2].data(),
                                    outputs_[3].data(), outputs_[4].data()};
  const std::array<size_t, 5> sizes_ = {180, 5, 180, 108, 1};
};

TEST_P(Misuse, MoreOutputsThanInputsIsNone) {
  const std::string reference = many_outputs("reference");
  const auto expect_outputs = [&] {
    for (int i = 0; i < 4; ++i) EXPECT_EQ(outputs_[i], run_once(reference, input_, i)) << i;
    EXPECT_EQ(outputs_[3], input_);
  };
  const void* data = input_.data();
  ASSERT_EQ(tg_context_write_all(context_, &data, &sizes_[3], 1), TG_OK);
  context_owner_.run();
  ASSERT_EQ(tg_context_read_all(context_, pointers_.data(), sizes_.data(), 4), TG_OK);
  expect_outputs();
  EXPECT_EQ(read(context_owner_, -3, 5), outputs_[1]);

  context_owner_.bind(TG_INPUT, -1, input_);
  ASSERT_EQ(tg_context_bind_all(context_, TG_OUTPUT, pointers_.data(), sizes_.data(), 4), TG_OK);
  input_[0] = static_cast<int8_t>(~input_[0]);
  context_owner_.run();
  expect_outputs();
}

TEST_P(Misuse, InputsStartZeroed) {
  context_owner_.run();
  EXPECT_EQ(read(context_owner_, 3, 108), Values(108));
  EXPECT_EQ(read(context_owner_, 0, 180), run_once(many_outputs("reference"), Values(108)));
}

TEST_P(Misuse, TooFewOrTooManyBuffersOrBytes) {
  context_owner_.run();
  const auto bad = [](const char* text) { return FailsWith(TG_BAD_ARGUMENT, text); };
  EXPECT_THAT(tg_context_read_all(context_, pointers_.data(), sizes_.data(), 3),
              bad("too few buffers: 3 for the model's 4 outputs"));
  EXPECT_THAT(tg_context_bind_all(context_, TG_OUTPUT, pointers_.data(), sizes_.data(), 5),
              bad("too many buffers: 5"));
  EXPECT_THAT(tg_context_write_all(context_, pointers_.data(), sizes_.data(), 0), bad("too few"));
  EXPECT_THAT(tg_context_write(context_, 0, input_.data(), 107), bad("takes 108 bytes, not 107"));
  EXPECT_THAT(tg_context_write(context_, 0, input_.data(), 216), bad("takes 108 bytes, not 216"));
  EXPECT_THAT(tg_context_read(context_, 1, pointers_[0], 6), bad("has 5 bytes, not 6"));
  EXPECT_THAT(tg_context_bind(context_, TG_OUTPUT, 0, pointers_[1], 5), bad("needs 180 bytes"));

  // A refusal halfway through a list has bound nothing.
  const std::array<size_t, 4> short_last = {180, 5, 180, 1};
  EXPECT_THAT(tg_context_bind_all(context_, TG_OUTPUT, pointers_.data(), short_last.data(), 4),
              bad("output 3"));
  context_owner_.run();
  EXPECT_EQ(outputs_[0], Values(180));
}

TEST_P(Misuse, IndicesOutOfRangeEitherWay) {
  tg_tensor_info info{sizeof info};
  for (const int32_t index : {4, -5, INT32_MAX, INT32_MIN}) {
    const auto bad = FailsWith(TG_BAD_ARGUMENT, "there is no output " + std::to_string(index));
    EXPECT_THAT(tg_model_get_tensor(model_, TG_OUTPUT, index, 0, &info), bad);
    EXPECT_THAT(tg_context_read(context_, index, pointers_[0], 180), bad);
    EXPECT_THAT(tg_context_bind(context_, TG_OUTPUT, index, pointers_[0], 180), bad);
    EXPECT_THAT(tg_context_unbind(context_, TG_OUTPUT, index), bad);
  }
  // Each is an output's index, and must not pass for an input's.
  for (const int32_t index : {1, -2}) {
    EXPECT_THAT(tg_context_write(context_, index, input_.data(), 108),
                FailsWith(TG_BAD_ARGUMENT, "the model has 1"));
  }
  int32_t index = 0;
  EXPECT_THAT(tg_model_find(model_, TG_OUTPUT, "absent", &index),
              FailsWith(TG_BAD_ARGUMENT, "no output named 'absent'; its outputs are 'layer_0'"));
}

TEST_P(Misuse, ABadGroupDeviceOrOption) {
  tg_tensor_info info{sizeof info};
  for (const int32_t group : {1, -1}) {
    const tg_request request{.size = sizeof request, .shape_group = group};
    const auto bad = FailsWith(TG_BAD_ARGUMENT, "no shape group " + std::to_string(group));
    EXPECT_THAT(tg_context_run(context_, &request), bad);
    EXPECT_THAT(tg_model_get_tensor(model_, TG_INPUT, 0, group, &info), bad);
  }
  const tg_source source{.size = sizeof source, .path = demo().path.c_str()};
  for (const int32_t device : {device_count(), -2}) {
    const auto bad = FailsWith(TG_WRONG_DEVICE, "there is no device " + std::to_string(device));
    tg_model* model = nullptr;
    tg_buffer* buffer = nullptr;
    EXPECT_THAT(tg_model_load(&source, device, &model), bad);
    EXPECT_THAT(tg_buffer_create(device, 4, TG_UNCACHED, &buffer), bad);
    EXPECT_THAT(tg_device_stop(device), bad);
  }
  tg_context* context = nullptr;
  const tg_context_options options{.size = sizeof options, .threads = -1};
  EXPECT_THAT(tg_context_create(model_, &options, &context), FailsWith(TG_BAD_ARGUMENT, "thread"));
  const tg_request request{.size = sizeof request, .batch = 2};
  EXPECT_THAT(tg_context_run(context_, &request),
              FailsWith(TG_BAD_ARGUMENT, "maximum of 1, not 2"));
}

TEST_P(Misuse, NullPointers) {
  const tg_source source{sizeof source};
  tg_model* model = nullptr;
  tg_context* context = nullptr;
  tg_profile* profile = nullptr;
  int32_t index = 0;
  pointers_[2] = nullptr;
  const auto null = [](const char* name) {
    return FailsWith(TG_BAD_ARGUMENT, "'" + std::string(name) + "' is null");
  };
  EXPECT_THAT(tg_device_count(nullptr), null("count"));
  EXPECT_THAT(tg_device_get_info(0, nullptr), null("info"));
  EXPECT_THAT(tg_device_add_npu(nullptr, &index), null("target"));
  EXPECT_THAT(tg_buffer_create(0, 4, TG_CACHED, nullptr), null("buffer"));
  EXPECT_THAT(tg_buffer_flush(nullptr, 0, 0), null("buffer"));
  EXPECT_THAT(tg_model_load(nullptr, 0, &model), null("source"));
  EXPECT_THAT(tg_model_load(&source, 0, nullptr), null("model"));
  EXPECT_THAT(tg_model_load(&source, 0, &model), FailsWith(TG_BAD_ARGUMENT, "'path' or 'data'"));
  EXPECT_THAT(tg_model_find(model_, TG_INPUT, nullptr, &index), null("name"));
  EXPECT_THAT(tg_context_create(nullptr, nullptr, &context), null("model"));
  EXPECT_THAT(tg_context_write(context_, 0, nullptr, 108), null("data"));
  EXPECT_THAT(tg_context_bind(context_, TG_INPUT, 0, nullptr, 108), null("data"));
  EXPECT_THAT(tg_context_bind_all(context_, TG_OUTPUT, pointers_.data(), sizes_.data(), 4),
              null("data[2]"));
  EXPECT_THAT(tg_context_bind_buffer(context_, TG_INPUT, 0, nullptr), null("buffer"));
  EXPECT_THAT(tg_context_chain(context_, 0, nullptr, 0), null("producer"));
  EXPECT_THAT(tg_context_run(nullptr, nullptr), null("context"));
  EXPECT_THAT(tg_context_submit(nullptr, nullptr, nullptr, nullptr), null("context"));
  EXPECT_THAT(tg_context_wait(nullptr, 0), null("context"));
  EXPECT_THAT(tg_profile_create(nullptr, TG_BY_LAYER, &profile), null("context"));
  tg_model_unload(nullptr);
  tg_context_destroy(nullptr);
  tg_buffer_destroy(nullptr);
  tg_profile_destroy(nullptr);
}

TEST_P(Misuse, TheWrongOrder) {
  tg_profile* profile = nullptr;
  EXPECT_THAT(tg_context_read(context_, 0, pointers_[0], 180),
              FailsWith(TG_WRONG_ORDER, "read it after a run"));
  EXPECT_THAT(tg_context_wait(context_, TG_FOREVER), FailsWith(TG_WRONG_ORDER, "submit a request"));
  context_owner_.run();
  EXPECT_THAT(tg_profile_create(context_, TG_BY_LAYER, &profile),
              FailsWith(TG_WRONG_ORDER, "there is no profile"));
}

TEST_P(Misuse, AnOutputOverAnInput) {
  context_owner_.bind(TG_INPUT, 0, outputs_[0]);
  context_owner_.bind(TG_OUTPUT, 1, &outputs_[0][107], 5);
  EXPECT_THAT(tg_context_run(context_, nullptr), FailsWith(TG_BAD_ARGUMENT, "share memory"));
  context_owner_.bind(TG_OUTPUT, 1, &outputs_[0][108], 5);
  EXPECT_EQ(tg_context_run(context_, nullptr), TG_OK);
}

TEST_P(Misuse, StructsOfOtherReleasesWorkAndAnUnsetSizeDoesNot) {
  const tg_request earlier{.size = offsetof(tg_request, batch), .batch = 99};
  EXPECT_EQ(tg_context_run(context_, &earlier), TG_OK);
  struct {
    tg_request known;
    int64_t added;
  } later{{sizeof later}, 0};
  EXPECT_EQ(tg_context_run(context_, &later.known), TG_OK);
  later.added = 1;
  EXPECT_THAT(tg_context_run(context_, &later.known), FailsWith(TG_BAD_ARGUMENT, "does not have"));

  tg_model_info info{.size = offsetof(tg_model_info, output_count), .output_count = -7};
  EXPECT_EQ(tg_model_get_info(model_, &info), TG_OK);
  EXPECT_EQ(std::pair(info.input_count, info.output_count), std::pair(1, -7));
  info.size = 0;
  EXPECT_THAT(tg_model_get_info(model_, &info), FailsWith(TG_BAD_ARGUMENT, "its sizeof"));
}

INSTANTIATE_TEST_SUITE_P(On, Misuse, ::testing::Values("cpu", "npu"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace tegula::testing
