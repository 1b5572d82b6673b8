#include "api/boundary.h"

using namespace tegula;
using namespace tegula::api;

tg_status tg_buffer_create(int32_t device, size_t bytes, tg_caching caching, tg_buffer** buffer) {
  return guarded({{"buffer", buffer}}, [&]() -> Status {
    TG_ASSIGN(Device * found, Device::at(device));
    TG_ASSIGN(const int kind, checked_enum(caching, TG_UNCACHED, TG_CACHED, "tg_caching"));
    TG_ASSIGN(auto made, Buffer::create(*found, static_cast<int64_t>(bytes),
                                        static_cast<Buffer::Caching>(kind)));
    *buffer = new tg_buffer{std::move(made)};
    return {};
  });
}

void tg_buffer_destroy(tg_buffer* buffer) { delete buffer; }

tg_status tg_buffer_get_info(const tg_buffer* buffer, tg_buffer_info* info) {
  return guarded({{"buffer", buffer}, {"info", info}}, [&] {
    const Buffer& own = *buffer->buffer;
    const bool is_on_npu = own.device().npu() != nullptr;
    return write_struct(
        info, {.pointer = own.pointer(),
               .device_address =
                   is_on_npu ? own.device_address() : reinterpret_cast<uintptr_t>(own.pointer()),
               .bytes = static_cast<size_t>(own.size()),
               .device = own.device().index()});
  });
}

tg_status tg_buffer_flush(tg_buffer* buffer, size_t offset, size_t bytes) {
  return guarded({{"buffer", buffer}}, [&] { return buffer->buffer->flush(offset, bytes); });
}

tg_status tg_buffer_invalidate(tg_buffer* buffer, size_t offset, size_t bytes) {
  return guarded({{"buffer", buffer}}, [&] { return buffer->buffer->invalidate(offset, bytes); });
}
