#include "api/boundary.h"

using namespace tegula;
using namespace tegula::api;

namespace {

std::span<uint8_t> span_of(const void* data, size_t bytes) {
  return {static_cast<uint8_t*>(const_cast<void*>(data)), bytes};
}

template <typename Act>
Status on_port(tg_context* context, const tg_direction& direction, int32_t index, const Act& act) {
  TG_ASSIGN(const PortKind side, direction_of(direction));
  return context->visit([&](auto& either) -> Status {
    TG_ASSIGN(auto* const port, either.port(side, index));
    return act(*port);
  });
}

Status expect_flexible(const tg_context& context) {
  if (context.flexible) return {};
  return fail(Cause::kBadArgument,
              "the context has the fixed shapes of its model; create one with 'is_flexible'");
}

Result<FollowedOutput> as_followed(const tg_context& producer, int32_t output) {
  if (producer.flexible) return producer.flexible->as_followed(output);
  TG_ASSIGN(const TensorPort* port, producer.fixed->port(PortKind::kOutput, output));
  return port->as_followed(producer.fixed->shared_model());
}

// Checks every port before it acts on any, so that a failure changes nothing.
template <typename Check, typename Act>
tg_status on_all_ports(tg_context* context, const tg_direction& direction, const void* const* data,
                       const size_t* bytes, size_t count, const Check& check, const Act& act) {
  return guarded({{"context", context}, {"data", data}, {"bytes", bytes}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    return context->visit([&](auto& either) -> Status {
      TG_ASSIGN(const auto ports, either.ports(side));
      if (count != ports.size()) {
        return fail(Cause::kBadArgument, "too {} buffers: {} for the model's {} {}{}",
                    count < ports.size() ? "few" : "many", count, ports.size(), name_of(side),
                    ports.size() == 1 ? "" : "s");
      }
      for (size_t i = 0; i < count; ++i) {
        if (data[i] == nullptr && bytes[i] != 0)
          return fail(Cause::kBadArgument, "'data[{}]' is null", i);
        TG_TRY(check(ports[i], span_of(data[i], bytes[i])));
      }
      for (size_t i = 0; i < count; ++i) TG_TRY(act(ports[i], span_of(data[i], bytes[i])));
      return {};
    });
  });
}

}  // namespace

tg_status tg_context_create(const tg_model* model, const tg_context_options* options,
                            tg_context** context) {
  return guarded({{"model", model}, {"context", context}}, [&]() -> Status {
    TG_ASSIGN(const tg_context_options given, read_struct(options));
    TG_ASSIGN(const std::optional<ContextOptions> own, model->fixed_options(given));
    tg_context made;
    if (own) {
      TG_ASSIGN(made.fixed, Context::create(model->fixed, *own));
    } else {
      TG_ASSIGN(made.flexible,
                FlexibleContext::create(model->flexible, given.threads != 0 ? given.threads : 1));
    }
    *context = new tg_context(std::move(made));

    return {};
  });
}

void tg_context_destroy(tg_context* context) {
  // A callback may still use the handle, so it stays whole until the last has returned.
  if (context != nullptr) context->visit([](auto& either) { either.close(); });
  delete context;
}

tg_status tg_context_set_shape(tg_context* context, int32_t input, const int64_t* shape,
                               int32_t rank) {
  return guarded(
      {{"context", context}, {"shape", rank != 0 ? static_cast<const void*>(shape) : context}},
      [&]() -> Status {
        TG_TRY(expect_flexible(*context));
        if (rank < 0 || rank > static_cast<int32_t>(kMaxRank))
          return fail(Cause::kBadArgument, "the rank must be from 0 to {}, not {}", kMaxRank, rank);
        return context->flexible->set_shape(input, {shape, static_cast<size_t>(rank)});
      });
}

tg_status tg_context_get_tensor(tg_context* context, tg_direction direction, int32_t index,
                                tg_tensor_info* info) {
  return guarded({{"context", context}, {"info", info}}, [&]() -> Status {
    TG_TRY(expect_flexible(*context));
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(const FlexiblePort* port, context->flexible->port(side, index));
    TG_TRY(port->check_shaped());
    return write_struct(info, info_of(port->tensor()));
  });
}

tg_status tg_context_write(tg_context* context, int32_t input, const void* data, size_t bytes) {
  return guarded({{"context", context}, {"data", bytes != 0 ? data : context}}, [&] {
    return on_port(context, TG_INPUT, input,
                   [&](auto& p) { return p.write(span_of(data, bytes)); });
  });
}

tg_status tg_context_read(tg_context* context, int32_t output, void* data, size_t bytes) {
  return guarded({{"context", context}, {"data", bytes != 0 ? data : context}}, [&] {
    return on_port(context, TG_OUTPUT, output,
                   [&](auto& p) { return p.read(span_of(data, bytes)); });
  });
}

tg_status tg_context_bind(tg_context* context, tg_direction direction, int32_t index, void* data,
                          size_t bytes) {
  return guarded({{"context", context}, {"data", bytes != 0 ? data : context}}, [&] {
    return on_port(context, direction, index,
                   [&](auto& p) { return p.bind(span_of(data, bytes)); });
  });
}

tg_status tg_context_write_all(tg_context* context, const void* const* data, const size_t* bytes,
                               size_t count) {
  return on_all_ports(
      context, TG_INPUT, data, bytes, count,
      [](auto& port, ByteSpan from) { return port.check_size(std::ssize(from)); },
      [](auto& port, ByteSpan from) { return port.write(from); });
}

tg_status tg_context_read_all(tg_context* context, void* const* data, const size_t* bytes,
                              size_t count) {
  return on_all_ports(
      context, TG_OUTPUT, data, bytes, count,
      [](auto& port, ByteSpan to) { return port.check_read(std::ssize(to)); },
      [](auto& port, std::span<uint8_t> to) { return port.read(to); });
}

tg_status tg_context_bind_all(tg_context* context, tg_direction direction, void* const* data,
                              const size_t* bytes, size_t count) {
  return on_all_ports(
      context, direction, data, bytes, count,
      [](auto& port, std::span<uint8_t> memory) { return port.check_binding(memory); },
      [](auto& port, std::span<uint8_t> memory) { return port.bind(memory); });
}

tg_status tg_context_bind_buffer(tg_context* context, tg_direction direction, int32_t index,
                                 tg_buffer* buffer) {
  return guarded({{"context", context}, {"buffer", buffer}}, [&] {
    return on_port(context, direction, index, [&](auto& p) { return p.bind(buffer->buffer); });
  });
}

tg_status tg_context_chain(tg_context* context, int32_t input, tg_context* producer,
                           int32_t output) {
  return guarded({{"context", context}, {"producer", producer}}, [&]() -> Status {
    if (context == producer)
      return fail(Cause::kBadArgument, "a context cannot follow itself; take turns with two");
    if (context->flexible) {
      TG_ASSIGN(FollowedOutput from, as_followed(*producer, output));
      TG_ASSIGN(FlexiblePort* const to, context->flexible->port(PortKind::kInput, input));
      to->follow(std::move(from));
      return {};
    }
    if (producer->flexible) {
      return fail(Cause::kBadArgument,
                  "only a flexible context can be chained to a flexible one; resize the model, or "
                  "bind both to one buffer");
    }
    TG_ASSIGN(const TensorPort* from, producer->fixed->port(PortKind::kOutput, output));
    TG_ASSIGN(TensorPort* const to, context->fixed->port(PortKind::kInput, input));
    return to->follow(*from);
  });
}

tg_status tg_context_unbind(tg_context* context, tg_direction direction, int32_t index) {
  return guarded({{"context", context}}, [&] {
    return on_port(context, direction, index, [](auto& port) {
      port.unbind();
      return Status();
    });
  });
}

tg_status tg_context_reset_state(tg_context* context) {
  return guarded({{"context", context}},
                 [&] { return context->visit([](auto& either) { return either.reset_state(); }); });
}

tg_status tg_context_copy_state(tg_context* context, tg_context* from) {
  return guarded({{"context", context}, {"from", from}}, [&]() -> Status {
    if (context->flexible && from->flexible) return context->flexible->copy_state(*from->flexible);
    if (const FlexibleContext* own = (from->flexible ? from : context)->flexible.get();
        own != nullptr && own->has_cache())
      return no_cache_in_context();
    TG_ASSIGN(const Context* holder, from->fixed ? Result<const Context*>(from->fixed.get())
                                                 : from->flexible->state_holder());
    return context->visit([&](auto& either) {
      return holder != nullptr ? either.copy_state(*holder) : either.reset_state();
    });
  });
}

tg_status tg_context_get_cache(tg_context* context, tg_cache_info* info) {
  return guarded({{"context", context}, {"info", info}}, [&]() -> Status {
    if (!context->flexible) return no_cache_in_context();
    TG_ASSIGN(const Cache* cache, context->flexible->cache());
    const std::string& why = cache->why_copied();
    return write_struct(info, {.length = cache->length(),
                               .limit = context->flexible->model().cache_limit(),
                               .why_copied = why.empty() ? nullptr : why.c_str()});
  });
}

tg_status tg_context_truncate_cache(tg_context* context, int64_t length) {
  return guarded({{"context", context}}, [&]() -> Status {
    if (!context->flexible) return no_cache_in_context();
    return context->flexible->truncate_cache(length);
  });
}
