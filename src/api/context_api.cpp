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
  TG_ASSIGN(TensorPort * port, context->context->port(side, index));
  return act(*port);
}

// Checks every port before it acts on any, so that a failure changes nothing.
template <typename Check, typename Act>
tg_status on_all_ports(tg_context* context, const tg_direction& direction, const void* const* data,
                       const size_t* bytes, size_t count, const Check& check, const Act& act) {
  return guarded({{"context", context}, {"data", data}, {"bytes", bytes}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(const std::span<TensorPort> ports, context->context->ports(side));
    if (count != ports.size()) {
      return fail(Cause::kBadArgument, "too {} buffers: {} for the model's {} {}{}",
                  count < ports.size() ? "few" : "many", count, ports.size(), name_of(side),
                  ports.size() == 1 ? "" : "s");
    }
    for (size_t i = 0; i < count; ++i) {
      if (data[i] == nullptr) return fail(Cause::kBadArgument, "'data[{}]' is null", i);
      TG_TRY(check(ports[i], span_of(data[i], bytes[i])));
    }
    for (size_t i = 0; i < count; ++i) TG_TRY(act(ports[i], span_of(data[i], bytes[i])));
    return {};
  });
}

}  // namespace

tg_status tg_context_create(const tg_model* model, const tg_context_options* options,
                            tg_context** context) {
  return guarded({{"model", model}, {"context", context}}, [&]() -> Status {
    TG_ASSIGN(const ContextOptions own, model->options_for(options));
    TG_ASSIGN(auto made, Context::create(model->model, own));
    *context = new tg_context{std::move(made)};
    return {};
  });
}

void tg_context_destroy(tg_context* context) {
  // A callback may still use the handle, so it stays whole until the last has returned.
  if (context != nullptr) context->context->close();
  delete context;
}

tg_status tg_context_write(tg_context* context, int32_t input, const void* data, size_t bytes) {
  return guarded({{"context", context}, {"data", data}}, [&] {
    return on_port(context, TG_INPUT, input,
                   [&](TensorPort& p) { return p.write(span_of(data, bytes)); });
  });
}

tg_status tg_context_read(tg_context* context, int32_t output, void* data, size_t bytes) {
  return guarded({{"context", context}, {"data", data}}, [&] {
    return on_port(context, TG_OUTPUT, output,
                   [&](TensorPort& p) { return p.read(span_of(data, bytes)); });
  });
}

tg_status tg_context_bind(tg_context* context, tg_direction direction, int32_t index, void* data,
                          size_t bytes) {
  return guarded({{"context", context}, {"data", data}}, [&] {
    return on_port(context, direction, index,
                   [&](TensorPort& p) { return p.bind(span_of(data, bytes)); });
  });
}

tg_status tg_context_write_all(tg_context* context, const void* const* data, const size_t* bytes,
                               size_t count) {
  return on_all_ports(
      context, TG_INPUT, data, bytes, count,
      [](TensorPort& port, ByteSpan from) { return port.check_size(std::ssize(from)); },
      [](TensorPort& port, ByteSpan from) { return port.write(from); });
}

tg_status tg_context_read_all(tg_context* context, void* const* data, const size_t* bytes,
                              size_t count) {
  return on_all_ports(
      context, TG_OUTPUT, data, bytes, count,
      [](TensorPort& port, ByteSpan to) { return port.check_read(std::ssize(to)); },
      [](TensorPort& port, std::span<uint8_t> to) { return port.read(to); });
}

tg_status tg_context_bind_all(tg_context* context, tg_direction direction, void* const* data,
                              const size_t* bytes, size_t count) {
  return on_all_ports(
      context, direction, data, bytes, count,
      [](TensorPort& port, std::span<uint8_t> memory) { return port.check_binding(memory); },
      [](TensorPort& port, std::span<uint8_t> memory) { return port.bind(memory); });
}

tg_status tg_context_bind_buffer(tg_context* context, tg_direction direction, int32_t index,
                                 tg_buffer* buffer) {
  return guarded({{"context", context}, {"buffer", buffer}}, [&] {
    return on_port(context, direction, index,
                   [&](TensorPort& p) { return p.bind(buffer->buffer); });
  });
}

tg_status tg_context_chain(tg_context* context, int32_t input, tg_context* producer,
                           int32_t output) {
  return guarded({{"context", context}, {"producer", producer}}, [&] {
    return on_port(producer, TG_OUTPUT, output, [&](const TensorPort& from) -> Status {
      if (context == producer) {
        return fail(Cause::kBadArgument, "a context cannot follow itself; take turns with two");
      }
      return on_port(context, TG_INPUT, input, [&](TensorPort& to) { return to.follow(from); });
    });
  });
}

tg_status tg_context_unbind(tg_context* context, tg_direction direction, int32_t index) {
  return guarded({{"context", context}}, [&] {
    return on_port(context, direction, index, [](TensorPort& port) {
      port.unbind();
      return Status();
    });
  });
}

tg_status tg_context_reset_state(tg_context* context) {
  return guarded({{"context", context}}, [&] { return context->context->reset_state(); });
}

tg_status tg_context_copy_state(tg_context* context, tg_context* from) {
  return guarded({{"context", context}, {"from", from}},
                 [&] { return context->context->copy_state(*from->context); });
}
