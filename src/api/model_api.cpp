#include "api/boundary.h"
#include "base/text.h"
#include "graph/port_name.h"

using namespace tegula;
using namespace tegula::api;

namespace {

static_assert(static_cast<int>(DType::kInt8) == TG_INT8 &&
              static_cast<int>(DType::kFloat32) == TG_FLOAT32 &&
              static_cast<int>(DType::kUInt64) == TG_UINT64);

// Errors name the file.
Result<std::unique_ptr<tg_model>> handle_for(const tg_source* from, std::optional<int> device,
                                             const Loading& load) {
  TG_ASSIGN(const tg_source source, read_struct(from));
  TG_ASSIGN(const ModelBytes file, bytes_of(source));
  const char* const subject = source.path != nullptr ? source.path : "the model in memory";
  TG_ASSIGN(Opened opened, about(subject, open_model(file, source, device, load)));
  return std::make_unique<tg_model>(std::move(opened));
}

Result<std::vector<Shape>> input_shapes(const Graph& graph, std::span<const int64_t> sizes) {
  size_t axes = 0;
  for (const TensorId id : graph.inputs) axes += graph.tensors[id].shape.size();
  if (sizes.size() != axes) {
    return fail(Cause::kBadArgument, "the inputs have {} axes in all, not {}", axes, sizes.size());
  }
  std::vector<Shape> shapes;
  for (const TensorId id : graph.inputs) {
    const std::span<const int64_t> own = sizes.first(graph.tensors[id].shape.size());
    sizes = sizes.subspan(own.size());
    if (const Status good = check_shape(shapes.emplace_back(own.begin(), own.end())); !good) {
      return fail(Cause::kBadArgument, "{}", good.error().message);
    }
  }
  return shapes;
}

}  // namespace

tg_status tg_memory_needed(const tg_source* source, const tg_context_options* options,
                           tg_memory_info* info) {
  return guarded({{"source", source}, {"info", info}}, [&]() -> Status {
    TG_ASSIGN(const auto handle, handle_for(source, std::nullopt, Model::outline));
    if (!handle->fixed) {
      return fail(Cause::kBadArgument, "the model's memory depends on {}",
                  handle->runs_in_stages
                      ? "its data"
                      : "its free dimensions; give their sizes with " TG_OPTION("shape"));
    }
    handle->runs_in_stages = false;
    TG_ASSIGN(tg_context_options given, read_struct(options));
    given.is_flexible = 0;
    TG_ASSIGN(const std::optional<ContextOptions> own, handle->fixed_options(given));
    const Model* model = handle->fixed.get();
    TG_ASSIGN(const Footprint context, Context::footprint(*model, *own));

    return write_struct(
        info, {0, static_cast<uint64_t>(model->footprint().host),
               static_cast<uint64_t>(model->footprint().device),
               static_cast<uint64_t>(context.host), static_cast<uint64_t>(context.device)});
  });
}

tg_status tg_model_load(const tg_source* source, int32_t device, tg_model** model) {
  return guarded({{"source", source}, {"model", model}}, [&]() -> Status {
    const auto index = device == TG_ANY_DEVICE ? std::nullopt : std::optional(device);
    TG_TRY(Device::at(index.value_or(0)));
    const auto load = [&](Package package) { return Model::load(std::move(package), index); };
    TG_ASSIGN(auto handle, handle_for(source, index, load));
    *model = handle.release();
    return {};
  });
}

tg_status tg_model_resize(const tg_model* model, const int64_t* sizes, size_t count,
                          tg_model** resized) {
  return guarded({{"model", model}, {"sizes", sizes}, {"resized", resized}}, [&]() -> Status {
    if (!model->flexible) {
      return fail(Cause::kBadArgument,
                  "only a source model that leaves sizes open can be resized; load the source "
                  "with those shapes");
    }
    TG_ASSIGN(const std::vector<Shape> shapes, input_shapes(model->graph(), {sizes, count}));
    TG_ASSIGN(Package package, model->flexible->compile_for(shapes));

    // At these shapes an NPU may get layers of a model that ran on the host alone.
    const int device = model->device();
    const auto index = device != Device::host().index() ? std::optional(device) : std::nullopt;
    TG_ASSIGN(auto loaded, Model::load(std::move(package), index));
    *resized = new tg_model({std::move(loaded), model->flexible});
    return {};
  });
}

void tg_model_unload(tg_model* model) { delete model; }

tg_status tg_model_get_info(const tg_model* model, tg_model_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&] {
    const Graph& graph = model->graph();
    return write_struct(
        info,
        {.device = model->device(),
         .input_count = static_cast<int32_t>(graph.inputs.size()),
         .output_count = static_cast<int32_t>(graph.outputs.size()),
         .shape_group_count = model->fixed ? static_cast<int32_t>(model->fixed->group_count()) : 0,
         .has_free_batch = graph.has_free_batch,
         .has_state = model->fixed ? !graph.states.empty() : model->flexible->ports().has_state,
         .can_resize = model->flexible != nullptr,
         .signature = graph.signature.c_str(),
         .signatures = model->signatures.data(),
         .signature_count = model->signatures.size(),
         .runs_in_stages = model->runs_in_stages,
         .metadata = model->metadata.data(),
         .metadata_count = model->metadata.size() / 2});
  });
}

tg_status tg_model_get_tensor(const tg_model* model, tg_direction direction, int32_t index,
                              int32_t shape_group, tg_tensor_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(const size_t position, checked_port(model->graph(), side, index));
    if (!model->fixed && shape_group != 0)
      return fail(Cause::kBadArgument, "there is no shape group {}; the model has 0", shape_group);
    TG_ASSIGN(const size_t group,
              model->fixed ? model->fixed->checked_group(shape_group) : Result<size_t>(0));
    const Graph& graph = model->fixed ? model->fixed->graph(group) : model->graph();
    tg_tensor_info own = info_of(graph.tensors[ports_of(graph, side)[position]]);
    if (model->flexible) {
      const auto& names =
          model->size_names[ports_of(model->flexible->ports().graph, side)[position]];
      if (std::ssize(names) == own.rank) own.size_names = names.data();
    }
    return write_struct(info, own);
  });
}

tg_status tg_model_find(const tg_model* model, tg_direction direction, const char* name,
                        int32_t* index) {
  return guarded({{"model", model}, {"name", name}, {"index", index}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(*index, port_named(model->graph(), side, name));
    return {};
  });
}
