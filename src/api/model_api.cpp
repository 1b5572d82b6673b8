#include "api/boundary.h"
#include "base/file.h"

using namespace tegula;
using namespace tegula::api;

namespace {

constexpr size_t kFileAlignment = 16;

static_assert(static_cast<int>(DType::kInt8) == TG_INT8 &&
              static_cast<int>(DType::kFloat32) == TG_FLOAT32);

Result<Bytes> bytes_of(const tg_source& source) {
  if ((source.path == nullptr) == (source.data == nullptr)) {
    return fail(Cause::kBadArgument, "a source needs either 'path' or 'data', and not both");
  }
  if (source.path != nullptr) return map_file(source.path);
  if (source.bytes > kMaxFileBytes) {
    return fail("the model is larger than the limit of {} bytes", kMaxFileBytes);
  }
  const ByteSpan data(static_cast<const uint8_t*>(source.data), source.bytes);
  if (source.borrows_data != 0) return Bytes(nullptr, data).share(data, kFileAlignment);
  return Bytes(std::vector(data.begin(), data.end()));
}

// Errors name the file.
template <typename Prepare>
Result<std::shared_ptr<const Model>> with_package(const tg_source* from, const Target* npu,
                                                  const Prepare& prepare) {
  TG_ASSIGN(const tg_source source, read_struct(from));
  TG_ASSIGN(const Bytes file, bytes_of(source));
  return about(source.path != nullptr ? source.path : "the model in memory",
               open_package(file, source, npu).and_then(prepare));
}

}  // namespace

tg_status tg_memory_needed(const tg_source* source, const tg_context_options* options,
                           tg_memory_info* info) {
  return guarded({{"source", source}, {"info", info}}, [&]() -> Status {
    TG_ASSIGN(const ContextOptions own, options_of(options));
    TG_ASSIGN(const auto model, with_package(source, nullptr, Model::outline));
    TG_ASSIGN(const Footprint context, Context::footprint(*model, own));
    return write_struct(
        info, {0, static_cast<uint64_t>(model->footprint().host),
               static_cast<uint64_t>(model->footprint().device),
               static_cast<uint64_t>(context.host), static_cast<uint64_t>(context.device)});
  });
}

tg_status tg_model_load(const tg_source* source, int32_t device, tg_model** model) {
  return guarded({{"source", source}, {"model", model}}, [&]() -> Status {
    const auto index = device == TG_ANY_DEVICE ? std::nullopt : std::optional(device);
    TG_ASSIGN(const Device* chosen, Device::at(index.value_or(0)));
    const auto load = [&](Package package) { return Model::load(std::move(package), index); };
    TG_ASSIGN(auto loaded, with_package(source, chosen->target(), load));
    *model = new tg_model{std::move(loaded)};
    return {};
  });
}

void tg_model_unload(tg_model* model) { delete model; }

tg_status tg_model_get_info(const tg_model* model, tg_model_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&] {
    const Graph& graph = model->model->graph();
    return write_struct(info,
                        {.device = model->model->device().index(),
                         .input_count = static_cast<int32_t>(graph.inputs.size()),
                         .output_count = static_cast<int32_t>(graph.outputs.size()),
                         .shape_group_count = static_cast<int32_t>(model->model->group_count()),
                         .has_free_batch = graph.has_free_batch,
                         .has_state = !graph.states.empty()});
  });
}

tg_status tg_model_get_tensor(const tg_model* model, tg_direction direction, int32_t index,
                              int32_t shape_group, tg_tensor_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(const size_t position, model->model->checked_port(side, index));
    TG_ASSIGN(const size_t group, model->model->checked_group(shape_group));
    const Tensor& tensor = model->model->tensor(side, position, group);
    return write_struct(info, {.name = tensor.name.c_str(),
                               .type = static_cast<tg_type>(tensor.type),
                               .rank = static_cast<int32_t>(tensor.shape.size()),
                               .shape = tensor.shape.data(),
                               .bytes = static_cast<size_t>(tensor.bytes()),
                               .scale = tensor.scale,
                               .zero_point = tensor.zero_point});
  });
}

tg_status tg_model_find(const tg_model* model, tg_direction direction, const char* name,
                        int32_t* index) {
  return guarded({{"model", model}, {"name", name}, {"index", index}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(*index, model->model->port_named(side, name));
    return {};
  });
}
