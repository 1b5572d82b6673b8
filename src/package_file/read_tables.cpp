#include "package_file/read_tables.h"

#include "backends/registry/registry.h"
#include "base/flatbuffer.h"
#include "graph/declared_ports.h"
#include "package_file/format.h"
#include "package_file/parameters.h"
#include "package_generated.h"

namespace tegula {
namespace {

constexpr size_t kAlignment = sizeof(int64_t);

ByteSpan span_of(const flatbuffers::Vector<uint8_t>* bytes) {
  return bytes == nullptr ? ByteSpan() : ByteSpan(bytes->data(), bytes->size());
}

// A package that was stored before a list was added lacks it.
template <typename T>
std::vector<const T*> items_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* list) {
  return list == nullptr ? std::vector<const T*>()
                         : std::vector<const T*>(list->begin(), list->end());
}

bool exists(Resizing value) {
  using enum Resizing;
  switch (value) {
    case kStretch:
    case kPad:
    case kCrop:
    case kNone:
      return true;
  }
  return false;
}

Result<PixelConvention> read_pixel_convention(const stored::PixelConvention& from) {
  if (!exists(static_cast<Resizing>(from.resize()))) {
    return fail("way of resizing {} does not exist", from.resize());
  }
  return PixelConvention{values_of(from.mean()), values_of(from.deviation()), from.bgr(),
                         static_cast<Resizing>(from.resize())};
}

Result<Graph> read_graph(const Bytes& file, const stored::ShapeGroup& from,
                         std::span<const Constant> constants) {
  Graph graph{.inputs = values_of(from.inputs()),
              .outputs = values_of(from.outputs()),
              .has_free_batch = from.has_free_batch(),
              .has_independent_rows = from.has_independent_rows(),
              .why_rows_depend = flatbuffers::GetString(from.why_rows_depend()),
              .signature = flatbuffers::GetString(from.signature())};
  for (const flatbuffers::String* name : items_of(from.signatures())) {
    graph.signatures.push_back(name->str());
  }
  for (const flatbuffers::String* text : items_of(from.metadata()))
    graph.metadata.push_back(text->str());
  if (graph.metadata.size() % 2 != 0) return fail("a key of its metadata has no text");
  for (const stored::PixelConvention* pixels : items_of(from.pixel_conventions())) {
    TG_ASSIGN(graph.pixel_conventions.emplace_back(), read_pixel_convention(*pixels));
  }
  if (!graph.pixel_conventions.empty() && graph.pixel_conventions.size() != graph.inputs.size()) {
    return fail("its pixel conventions do not match its inputs");
  }
  TG_ASSIGN(graph.numerics, numerics_named(from.numerics()->str()));
  graph.tensors.reserve(from.tensors()->size());
  for (const stored::Tensor* tensor : *from.tensors()) {
    if (size_of(static_cast<DType>(tensor->type())) == 0)
      return fail("element type {} does not exist", tensor->type());
    if (tensor->constant() >= std::ssize(constants)) return fail("a constant does not exist");
    graph.tensors.push_back(
        {tensor->name()->str(), static_cast<DType>(tensor->type()), values_of(tensor->shape()),
         tensor->scale(), tensor->zero_point(),
         tensor->constant() < 0 ? Constant() : constants[tensor->constant()],
         flatbuffers::GetString(tensor->alias()), tensor->is_unsigned(),
         tensor->source_axes() != nullptr ? values_of(tensor->source_axes()) : Shape()});
  }
  graph.nodes.reserve(from.nodes()->size());
  for (const stored::Node* node : *from.nodes()) {
    TG_ASSIGN(Primitive op, decode_primitive(node->primitive(), span_of(node->parameters())));
    // It would write to an input, which may be the caller's own memory.
    if (std::holds_alternative<StoreKeys>(op) && node->inputs()->size() > 2)
      return fail("a stored program appends to a cache");
    graph.nodes.push_back(
        {std::move(op), values_of(node->inputs()), values_of(node->outputs()), node->layer()});
  }
  for (const stored::Layer* layer : *from.layers()) {
    graph.layers.push_back({.name = layer->name()->str(),
                            .op = layer->op()->str(),
                            .has_dynamic_scales = layer->has_dynamic_scales(),
                            .node = flatbuffers::GetString(layer->node()),
                            .module = flatbuffers::GetString(layer->torch_module())});
    if (layer->fused_into() >= 0) graph.layers.back().fused_into = layer->fused_into();
  }
  for (const stored::State* state : *from.states()) {
    graph.states.push_back({state->current(), state->next(),
                            file.share(span_of(state->initial()), kAlignment),
                            flatbuffers::GetString(state->name())});
  }
  for (const stored::Composite* own : items_of(from.composites())) {
    TG_ASSIGN(const CompositeOp op, decode_composite(own->op(), span_of(own->parameters())));
    graph.composites.push_back(
        {op,
         values_of(own->inputs()),
         own->output(),
         {own->first_node(), int64_t{own->first_node()} + own->node_count()}});
  }
  return graph;
}

class TableReader {
 public:
  TableReader(const Bytes& file, ByteSpan weights, ConstantPool& pool, NpuTarget target)
      : file_(file), weights_(weights), pool_(pool), package_{.target = std::move(target)} {}

  Result<Package> read(const stored::Package& root) && {
    for (const flatbuffers::String* name : *root.backends()) {
      TG_ASSIGN(package_.backends.emplace_back(), backend(name));
    }
    if (package_.backends.empty()) return fail("it names no backend");
    TG_TRY(read_constants(root));
    for (const stored::ShapeGroup* group : *root.groups()) {
      TG_ASSIGN(package_.groups.emplace_back(), read_group(*group));
    }
    for (const stored::Pin* pin : items_of(root.pins())) {
      TG_ASSIGN(const Backend* own, backend(pin->backend()));
      package_.pins.push_back({pin->name()->str(), own});
    }
    for (const stored::SharedBlob* blob : items_of(root.shared_blobs())) {
      SharedBlob& own = package_.shared_blobs.emplace_back();
      TG_ASSIGN(own.backend, backend(blob->backend()));
      TG_ASSIGN(own.bytes, blob_at(*blob->bytes()));
    }
    if (root.source() != nullptr) {
      TG_ASSIGN(package_.source, read_source(*root.source()));
    }
    return std::move(package_);
  }

 private:
  Result<const Backend*> backend(const flatbuffers::String* name) const {
    TG_ASSIGN(const Backend* named, backend_named(flatbuffers::GetString(name)));
    return for_target(named, package_.target);
  }

  Result<Bytes> bytes_at(const stored::Range& range) const {
    if (range.offset() > weights_.size() || range.size() > weights_.size() - range.offset()) {
      return fail("some bytes lie outside its weights section");
    }
    return file_.share(weights_.subspan(range.offset(), range.size()));
  }

  // Through the pool, since a constant may have the same bytes, and must then leave them there.
  Result<Bytes> blob_at(const stored::Range& range) const {
    TG_ASSIGN(const Bytes part, bytes_at(range));
    TG_ASSIGN(const Constant constant, pool_.stored(part, kAlignment));
    return constant.decoded();
  }

  Status read_constants(const stored::Package& root) {
    // Weights in 4 bits take 8 times as much in float32, and are decoded in several steps.
    int64_t allowance = (int64_t{1} << 29) + 128 * std::ssize(weights_);
    for (const stored::Constant* own : items_of(root.constants())) {
      if (own->bytes() != nullptr) {
        TG_ASSIGN(const Bytes part, bytes_at(*own->bytes()));
        TG_ASSIGN(constants_.emplace_back(), pool_.stored(part, kAlignment));
        continue;
      }
      TG_ASSIGN(Recipe recipe, decode_recipe(own->recipe(), span_of(own->parameters())));
      if (own->sources() == nullptr) return fail("an encoded constant has no sources");
      std::vector<Constant> sources;
      Shape sizes;
      for (const uint32_t index : *own->sources()) {
        if (index >= constants_.size()) return fail("a constant does not exist");
        sizes.push_back(std::ssize(sources.emplace_back(constants_[index])));
        allowance -= constants_[index].decoding_bytes();
      }
      TG_ASSIGN(const int64_t size, checked_size(recipe, sizes));
      if ((allowance -= size) < 0)
        return fail("its constants decode to more than the limit for its size");
      TG_ASSIGN(constants_.emplace_back(), Constant::derive(std::move(recipe), std::move(sources)));
    }
    return {};
  }

  Result<PackagedSource> read_source(const stored::Source& from) const {
    PackagedSource source{.signature = flatbuffers::GetString(from.signature()),
                          .runs_in_stages = from.runs_in_stages(),
                          .keeps_last_position = from.keeps_last_position(),
                          .cache_limit = from.cache_limit()};
    if (source.cache_limit < 0 || source.cache_limit > DeclaredCache::kLargestLimit)
      return fail("its cache's limit is out of range");
    if (from.file()->offset() % kWeightsAlignment != 0) return fail("its source is out of place");
    TG_ASSIGN(source.file, bytes_at(*from.file()));
    TG_ASSIGN(source.numerics, numerics_named(from.numerics()->str()));
    for (const stored::SideFile* side : items_of(from.side_files())) {
      TG_ASSIGN(Bytes bytes, bytes_at(*side->bytes()));
      source.side_files.emplace_back(side->name()->str(), std::move(bytes));
    }
    for (const flatbuffers::String* name : items_of(from.outputs()))
      source.outputs.push_back(name->str());
    for (const stored::Sizes* shape : items_of(from.shapes())) {
      TG_TRY(check_possibly_empty_shape(source.shapes.emplace_back(values_of(shape->sizes()))));
    }
    for (const flatbuffers::String* tie : items_of(from.ties())) source.ties.push_back(tie->str());
    for (const stored::Sizes* shape : items_of(from.state_shapes())) {
      const size_t i = source.state_shapes.size();
      if (from.state_names() == nullptr || i >= from.state_names()->size())
        return fail("a state's shape has no name");
      source.state_shapes.emplace_back(from.state_names()->Get(i)->str(),
                                       values_of(shape->sizes()));
      TG_TRY(check_possibly_empty_shape(source.state_shapes[i].second));
    }
    return source;
  }

  Result<Reason> read_reason(const stored::Reason& from) const {
    Reason reason{static_cast<Reason::Kind>(from.kind()), nullptr,
                  flatbuffers::GetString(from.text())};
    switch (reason.kind) {
      case Reason::Kind::kRefused:
      case Reason::Kind::kAbsent:
      case Reason::Kind::kTooSmall: {
        TG_ASSIGN(reason.backend, backend(from.backend()));
        return reason;
      }
      case Reason::Kind::kPinned:
      case Reason::Kind::kNothingToPin:
        return reason;
    }
    return fail("kind of reason {} does not exist", from.kind());
  }

  Result<ShapeGroup> read_group(const stored::ShapeGroup& from) const {
    ShapeGroup group;
    TG_ASSIGN(group.graph, read_graph(file_, from, constants_));
    for (const stored::Layer* layer : *from.layers()) {
      Reasons& reasons = group.reasons.emplace_back();
      for (const stored::Reason* reason : items_of(layer->reasons())) {
        TG_ASSIGN(reasons.emplace_back(), read_reason(*reason));
      }
    }
    int64_t placed = 0;
    for (const stored::Partition* part : *from.partitions()) {
      Partition& partition = group.partitions.emplace_back();
      TG_ASSIGN(partition.backend, backend(part->backend()));
      partition.nodes = {placed, placed + part->node_count()};
      placed = partition.nodes.end;
      if (partition.nodes.empty()) return fail("a partition has no nodes");
      for (size_t i = 0; i < flatbuffers::VectorLength(part->blobs()); ++i) {
        TG_ASSIGN(partition.blobs.emplace_back(), blob_at(*part->blobs()->Get(i)));
      }
    }
    if (placed != std::ssize(group.graph.nodes))
      return fail("its partitions do not cover its nodes");
    return group;
  }

  const Bytes& file_;
  ByteSpan weights_;
  ConstantPool& pool_;
  Package package_;
  std::vector<Constant> constants_;
};

Status check_unpacked_size(const stored::Package& root, size_t file_bytes) {
  UnpackedSize size(file_bytes);
  for (const flatbuffers::String* name : *root.backends()) size.add(0, name);
  for (const stored::Pin* pin : items_of(root.pins())) size.add(sizeof(Pin), pin->name());
  for (const stored::Constant* own : items_of(root.constants()))
    size.add(sizeof(Tensor), own->parameters(), own->sources());
  if (const stored::Source* source = root.source()) {
    for (const stored::SideFile* side : items_of(source->side_files()))
      size.add(sizeof(Bytes), side->name());
    for (const auto* texts : {source->outputs(), source->ties(), source->state_names()}) {
      for (const flatbuffers::String* text : items_of(texts)) size.add(sizeof(std::string), text);
    }
    for (const auto* shapes : {source->shapes(), source->state_shapes()}) {
      for (const stored::Sizes* shape : items_of(shapes)) size.add(sizeof(Shape), shape->sizes());
    }
  }
  for (const stored::ShapeGroup* group : *root.groups()) {
    size.add(sizeof(ShapeGroup), group->inputs(), group->outputs(), group->why_rows_depend(),
             group->signature());
    for (const flatbuffers::String* name : items_of(group->signatures()))
      size.add(sizeof(std::string), name);
    for (const flatbuffers::String* text : items_of(group->metadata()))
      size.add(sizeof(std::string), text);
    for (const stored::PixelConvention* pixels : items_of(group->pixel_conventions()))
      size.add(sizeof(PixelConvention), pixels->mean(), pixels->deviation());
    for (const stored::Tensor* tensor : *group->tensors())
      size.add(sizeof(Tensor), tensor->name(), tensor->alias(), tensor->shape(),
               tensor->source_axes());
    for (const stored::Node* node : *group->nodes())
      size.add(sizeof(Node), node->parameters(), node->inputs(), node->outputs());
    for (const stored::Composite* own : items_of(group->composites()))
      size.add(sizeof(Composite), own->inputs());
    for (const stored::Layer* layer : *group->layers()) {
      size.add(sizeof(Layer), layer->name(), layer->op(), layer->node(), layer->torch_module());
      for (const stored::Reason* reason : items_of(layer->reasons()))
        size.add(sizeof(Reason), reason->text());
    }
    for (const stored::State* state : *group->states())
      size.add(sizeof(State), state->initial(), state->name());
    for (const stored::Partition* partition : *group->partitions())
      size.add(sizeof(Partition) + sizeof(Bytes) * flatbuffers::VectorLength(partition->blobs()));
  }
  return size.check();
}

}  // namespace

Result<const stored::Package*> verified_tables(ByteSpan tables) {
  if (tables.size() < FLATBUFFERS_MAX_BUFFER_SIZE) {
    flatbuffers::Verifier verifier(tables.data(), tables.size(), 64, 1 << 24);
    if (stored::VerifyPackageBuffer(verifier)) return stored::GetPackage(tables.data());
  }
  return fail("its tables are malformed");
}

Result<Package> read_tables(const stored::Package& root, const NpuBackend* family,
                            const Bytes& file, ByteSpan weights, ConstantPool& pool) {
  TG_TRY(check_unpacked_size(root, file.size()));
  return TableReader(file, weights, pool, {family, root.target()->str()}).read(root);
}

}  // namespace tegula
