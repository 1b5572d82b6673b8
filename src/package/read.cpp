#include "base/flatbuffer.h"
#include "base/text.h"
#include "graph/validate.h"
#include "package/format.h"
#include "package/parameters.h"
#include "package_generated.h"

namespace tegula {
namespace {

constexpr size_t kAlignment = sizeof(int64_t);

Bytes read(const Bytes& file, const flatbuffers::Vector<uint8_t>* bytes) {
  if (bytes == nullptr) return {};
  return file.share({bytes->data(), bytes->size()}, kAlignment);
}

// A package that was stored before a list was added lacks it.
template <typename T>
std::vector<const T*> items_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* list) {
  return list == nullptr ? std::vector<const T*>()
                         : std::vector<const T*>(list->begin(), list->end());
}

Result<PixelConvention> read_pixel_convention(const stored::PixelConvention& from) {
  if (from.resize() > static_cast<uint8_t>(Resizing::kNone)) {
    return fail("way of resizing {} does not exist", from.resize());
  }
  return PixelConvention{values_of(from.mean()), values_of(from.deviation()), from.bgr(),
                         static_cast<Resizing>(from.resize())};
}

Result<Graph> read_graph(const Bytes& file, const stored::ShapeGroup& from) {
  Graph graph{.inputs = values_of(from.inputs()),
              .outputs = values_of(from.outputs()),
              .has_free_batch = from.has_free_batch(),
              .has_independent_rows = from.has_independent_rows(),
              .why_rows_depend = flatbuffers::GetString(from.why_rows_depend()),
              .signature = flatbuffers::GetString(from.signature())};
  for (const flatbuffers::String* name : items_of(from.signatures())) {
    graph.signatures.push_back(name->str());
  }
  for (const stored::PixelConvention* pixels : items_of(from.pixel_conventions())) {
    TG_ASSIGN(graph.pixel_conventions.emplace_back(), read_pixel_convention(*pixels));
  }
  if (!graph.pixel_conventions.empty() && graph.pixel_conventions.size() != graph.inputs.size()) {
    return fail("its pixel conventions do not match its inputs");
  }
  TG_ASSIGN(graph.numerics, numerics_named(from.numerics()->str()));
  graph.tensors.reserve(from.tensors()->size());
  for (const stored::Tensor* tensor : *from.tensors()) {
    if (tensor->type() >= kDTypeCount)
      return fail("element type {} does not exist", tensor->type());
    graph.tensors.push_back(
        {tensor->name()->str(), static_cast<DType>(tensor->type()), values_of(tensor->shape()),
         tensor->scale(), tensor->zero_point(), read(file, tensor->data()),
         flatbuffers::GetString(tensor->alias()), tensor->is_unsigned(),
         tensor->source_axes() != nullptr ? values_of(tensor->source_axes()) : Shape()});
  }
  graph.nodes.reserve(from.nodes()->size());
  for (const stored::Node* node : *from.nodes()) {
    TG_ASSIGN(Primitive op, decode_primitive(node->primitive(), {node->parameters()->data(),
                                                                 node->parameters()->size()}));
    graph.nodes.push_back(
        {std::move(op), values_of(node->inputs()), values_of(node->outputs()), node->layer()});
  }
  for (const stored::Layer* layer : *from.layers()) {
    graph.layers.push_back({layer->name()->str(), layer->op()->str()});
    if (layer->fused_into() >= 0) graph.layers.back().fused_into = layer->fused_into();
  }
  for (const stored::State* state : *from.states()) {
    graph.states.push_back({state->current(), state->next(), read(file, state->initial())});
  }
  TG_TRY(validate(graph));
  return graph;
}

Result<ShapeGroup> read_group(const Bytes& file, const stored::ShapeGroup& from) {
  ShapeGroup group;
  TG_ASSIGN(group.graph, read_graph(file, from));
  for (const stored::Layer* layer : *from.layers()) group.reasons.push_back(layer->reason()->str());

  int64_t placed = 0;
  for (const stored::Partition* part : *from.partitions()) {
    Partition& partition = group.partitions.emplace_back();
    TG_ASSIGN(partition.backend, backend_named(part->backend()->str()));
    partition.nodes = {placed, placed + part->node_count()};
    placed = partition.nodes.end;
    if (partition.nodes.empty()) return fail("a partition has no nodes");
    if (const stored::NpuProgram* p = part->program()) {
      partition.program = {p->architecture(),  read(file, p->config()),    p->program_bytes(),
                           p->scratch_bytes(), read(file, p->layer_map()), p->columns(),
                           p->rows()};
    }
    if (partition.program.program_bytes > partition.program.config.size() ||
        (partition.backend == Backend::kNpu && partition.program.config.empty())) {
      return fail("an NPU program is missing or cut short");
    }
  }
  if (placed != std::ssize(group.graph.nodes)) return fail("its partitions do not cover its nodes");
  return group;
}

// A package with no list of pins shows them only in its layers' reasons.
std::vector<Pin> pins_in_reasons(const ShapeGroup& group, Backend first) {
  std::vector<Pin> pins;
  const std::vector<Backend> backends = backends_by_layer(group, first);
  for (size_t i = 0; i < backends.size(); ++i) {
    if (group.reasons[i] == kPinnedReason)
      pins.push_back({group.graph.layers[i].name, backends[i]});
  }
  return pins;
}

// Tables may share their parts, so a small file can stand for a vast package.
Status check_unpacked_size(const stored::Package& root, size_t file_bytes) {
  constexpr size_t kAllowance = size_t{1} << 29;
  size_t bytes = 0;
  const auto count = [&](size_t record, const auto*... parts) {
    bytes += (record + ... + (parts != nullptr ? parts->size() * sizeof parts->Get(0) : 0));
  };
  // Aligned data stays in the file.
  const auto count_data = [&](const flatbuffers::Vector<uint8_t>* data) {
    if (data != nullptr && reinterpret_cast<uintptr_t>(data->data()) % kAlignment != 0)
      count(0, data);
  };
  for (const flatbuffers::String* name : *root.backends()) count(0, name);
  for (const stored::Pin* pin : items_of(root.pins())) count(sizeof(Pin), pin->name());
  for (const stored::ShapeGroup* group : *root.groups()) {
    count(sizeof(ShapeGroup), group->inputs(), group->outputs(), group->why_rows_depend(),
          group->signature());
    for (const flatbuffers::String* name : items_of(group->signatures())) {
      count(sizeof(std::string), name);
    }
    for (const stored::PixelConvention* pixels : items_of(group->pixel_conventions())) {
      count(sizeof(PixelConvention), pixels->mean(), pixels->deviation());
    }
    for (const stored::Tensor* tensor : *group->tensors()) {
      count(sizeof(Tensor), tensor->name(), tensor->alias(), tensor->shape(),
            tensor->source_axes());
      count_data(tensor->data());
    }
    for (const stored::Node* node : *group->nodes()) {
      count(sizeof(Node), node->parameters(), node->inputs(), node->outputs());
    }
    for (const stored::Layer* layer : *group->layers()) {
      count(sizeof(Layer), layer->name(), layer->op(), layer->reason());
    }
    for (const stored::State* state : *group->states()) count(sizeof(State), state->initial());
    for (const stored::Partition* partition : *group->partitions()) {
      count(sizeof(Partition));
      if (const stored::NpuProgram* program = partition->program()) {
        count(0, program->config(), program->layer_map());
      }
    }
  }
  if (const size_t limit = kAllowance + 8 * file_bytes; bytes > limit) {
    return fail("it unpacks to {} bytes, past the limit of {} for its size", bytes, limit);
  }
  return {};
}

Result<Package> read_payload(const Bytes& file, ByteSpan payload) {
  flatbuffers::Verifier verifier(payload.data(), payload.size(), 64, 1 << 24);
  if (!stored::VerifyPackageBuffer(verifier)) return fail("its tables are malformed");
  const stored::Package& root = *stored::GetPackage(payload.data());
  TG_TRY(check_unpacked_size(root, payload.size()));
  Package package{.target = root.target()->str(), .npu_filter = read(file, root.npu_filter())};
  for (const flatbuffers::String* name : *root.backends()) {
    TG_ASSIGN(package.backends.emplace_back(), backend_named(name->str()));
  }
  if (package.backends.empty()) return fail("it names no backend");
  for (const stored::ShapeGroup* group : *root.groups()) {
    TG_ASSIGN(package.groups.emplace_back(), read_group(file, *group));
  }
  for (const stored::Pin* pin : items_of(root.pins())) {
    TG_ASSIGN(const Backend backend, backend_named(pin->backend()->str()));
    package.pins.push_back({pin->name()->str(), backend});
  }
  TG_TRY(check_groups(package));
  if (root.pins() == nullptr)
    package.pins = pins_in_reasons(package.groups[0], package.backends[0]);
  return package;
}

}  // namespace

bool is_package(ByteSpan file) {
  const PackageHeader header;
  return as_text(file).starts_with({header.magic.data(), header.magic.size()});
}

Result<Package> read_package(const Bytes& file) {
  if (!is_package(file.span())) return fail("it is not a tegula package");
  if (file.size() < sizeof(PackageHeader)) return fail("the package is truncated; copy it again");
  const auto header = load_unaligned<PackageHeader>(file.data());
  if (header.version != kPackageFormatVersion) {
    return fail("the package has format {}, and this tegula reads format {}; upgrade tegula",
                header.version, kPackageFormatVersion);
  }
  const ByteSpan payload = file.span().subspan(sizeof header);
  if (payload.size() != header.payload_bytes) {
    return fail(
        "the package is truncated or padded: it has {} bytes and should have {}; copy it again",
        file.size(), header.payload_bytes + sizeof header);
  }
  if (header.reserved != 0 || hash_bytes(payload) != header.checksum) {
    return fail("the package is damaged: its checksum does not match; copy or compile it again");
  }
  Result<Package> package = read_payload(file, payload);
  if (!package) return fail("the package is invalid: {}", package.error().message);
  return package;
}

}  // namespace tegula
