#include "api/boundary.h"
#include "base/text.h"
#include "graph/port_name.h"

using namespace tegula;
using namespace tegula::api;

namespace {

static_assert(static_cast<int>(DType::kInt8) == TG_INT8 &&
              static_cast<int>(DType::kFloat32) == TG_FLOAT32);

// Errors name the file.
template <typename Prepare>
Result<std::unique_ptr<tg_model>> handle_for(const tg_source* from, const Device& device,
                                             const Prepare& prepare) {
  TG_ASSIGN(const tg_source source, read_struct(from));
  TG_ASSIGN(const ModelBytes file, bytes_of(source));
  const char* const subject = source.path != nullptr ? source.path : "the model in memory";
  TG_ASSIGN(Opened opened, about(subject, open_package(file, source, device.target())));
  if (opened.unsized) {
    opened.unsized->why.message.insert(0, fmt::format("{}: ", subject));
    return std::make_unique<tg_model>(std::move(opened), device.index());
  }
  TG_ASSIGN(auto model, about(subject, prepare(std::move(opened.package))));
  return std::make_unique<tg_model>(std::move(model), std::move(opened.source));
}

int device_of(const tg_model& handle) {
  return handle.unsized ? handle.device : handle.model->device().index();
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
    TG_ASSIGN(const auto handle, handle_for(source, Device::host(), Model::outline));
    TG_ASSIGN(const ContextOptions own, handle->options_for(options));
    const Model* model = handle->model.get();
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
    TG_ASSIGN(auto handle, handle_for(source, *chosen, load));
    *model = handle.release();
    return {};
  });
}

tg_status tg_model_resize(const tg_model* model, const int64_t* sizes, size_t count,
                          tg_model** resized) {
  return guarded({{"model", model}, {"sizes", sizes}, {"resized", resized}}, [&]() -> Status {
    if (!model->source) {
      return fail(Cause::kBadArgument,
                  "only a source model that leaves sizes open can be resized; load the source "
                  "with those shapes");
    }
    TG_ASSIGN(const std::vector<Shape> shapes, input_shapes(model->model->graph(), {sizes, count}));
    std::vector<std::string> shown;
    for (const Shape& shape : shapes) shown.push_back(to_string(shape));
    TG_ASSIGN(Package package, about("compiling the model for " + join(shown, ","),
                                     model->source->compile_for(shapes)));
    // At these shapes an NPU may get layers of a model that ran on the host alone.
    const int device = device_of(*model);
    const auto index = device != Device::host().index() ? std::optional(device) : std::nullopt;
    TG_ASSIGN(auto loaded, Model::load(std::move(package), index));
    *resized = new tg_model(std::move(loaded), model->source);
    return {};
  });
}

void tg_model_unload(tg_model* model) { delete model; }

tg_status tg_model_get_info(const tg_model* model, tg_model_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&] {
    const Graph& graph = model->model->graph();
    return write_struct(
        info, {.device = device_of(*model),
               .input_count = static_cast<int32_t>(graph.inputs.size()),
               .output_count = static_cast<int32_t>(graph.outputs.size()),
               .shape_group_count = static_cast<int32_t>(model->model->group_count()),
               .has_free_batch = graph.has_free_batch,
               .has_state = model->unsized ? model->unsized->has_state : !graph.states.empty(),
               .can_resize = model->source != nullptr,
               .signature = graph.signature.c_str(),
               .signatures = model->signatures.data(),
               .signature_count = model->signatures.size()});
  });
}

tg_status tg_model_get_tensor(const tg_model* model, tg_direction direction, int32_t index,
                              int32_t shape_group, tg_tensor_info* info) {
  return guarded({{"model", model}, {"info", info}}, [&]() -> Status {
    TG_ASSIGN(const PortKind side, direction_of(direction));
    TG_ASSIGN(const size_t position, model->model->checked_port(side, index));
    const bool is_declared = model->unsized && shape_group == 0;
    TG_ASSIGN(const size_t group,
              is_declared ? Result<size_t>(0) : model->model->checked_group(shape_group));
    const Tensor& tensor = model->model->tensor(side, position, group);
    const TensorId id = ports_of(model->model->graph(group), side)[position];
    return write_struct(info, {.name = port_name(tensor).c_str(),
                               .type = static_cast<tg_type>(tensor.type),
                               .rank = static_cast<int32_t>(tensor.shape.size()),
                               .shape = tensor.shape.data(),
                               .bytes = is_declared ? 0 : static_cast<size_t>(tensor.bytes()),
                               .scale = tensor.scale,
                               .zero_point = tensor.zero_point,
                               .size_names = is_declared ? model->size_names[id].data() : nullptr});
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
