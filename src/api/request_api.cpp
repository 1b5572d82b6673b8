#include "api/boundary.h"

using namespace tegula;
using namespace tegula::api;

namespace {

Result<Request> request_of(const tg_request* from) {
  TG_ASSIGN(const tg_request own, read_struct(from));
  TG_ASSIGN(const int priority,
            checked_enum(own.priority, TG_PRIORITY_LOW, TG_PRIORITY_HIGH, "tg_priority"));
  Request request{.group = own.shape_group,
                  .batch = own.batch != 0 ? own.batch : 1,
                  .priority = static_cast<Priority>(priority),
                  .is_profiled = own.is_profiled != 0,
                  .should_stop = {own.should_stop, own.should_stop_data},
                  .keeps_state = own.keeps_state != 0};
  if (own.timeout_ms != 0) request.timeout = std::chrono::milliseconds(own.timeout_ms);
  return request;
}

}  // namespace

tg_status tg_context_run(tg_context* context, const tg_request* request) {
  return guarded({{"context", context}}, [&]() -> Status {
    TG_ASSIGN(const Request own, request_of(request));
    return context->visit([&](auto& either) { return either.run(own); });
  });
}

tg_status tg_context_submit(tg_context* context, const tg_request* request, tg_callback callback,
                            void* user_data) {
  return guarded({{"context", context}}, [&]() -> Status {
    TG_ASSIGN(const Request own, request_of(request));
    const auto when_done = [=](const Status& status) {
      if (callback != nullptr) callback(context, to_code(status), user_data);
    };
    return context->visit([&](auto& either) { return either.submit(own, when_done); });
  });
}

tg_status tg_context_wait(tg_context* context, int32_t timeout_ms) {
  bool is_pending = false;
  const tg_status code = guarded({{"context", context}}, [&]() -> Status {
    const auto limit =
        timeout_ms < 0 ? std::nullopt : std::optional(std::chrono::milliseconds(timeout_ms));
    const std::optional<Status> outcome =
        context->visit([&](auto& either) { return either.wait(limit); });
    is_pending = !outcome;
    return outcome.value_or(fail("the request has not ended yet"));
  });
  return is_pending ? TG_PENDING : code;
}

tg_status tg_context_stop(tg_context* context) {
  return guarded({{"context", context}}, [&] {
    context->visit([](auto& either) { either.stop(); });
    return Status();
  });
}
