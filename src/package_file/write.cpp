#include <deque>
#include <map>
#include <unordered_map>

#include "backends/npu_backend.h"
#include "base/file.h"
#include "base/text.h"
#include "package_file/format.h"
#include "package_file/parameters.h"
#include "package_generated.h"

namespace tegula {
namespace {

using flatbuffers::Offset;

constexpr size_t kDataAlignment = 16;

// Appends to the file, and stores equal bytes once.
class WeightsSection {
 public:
  explicit WeightsSection(std::vector<uint8_t>& file) : file_(file) {}

  stored::Range add(ByteSpan bytes) {
    const uint64_t hash = hash_bytes(bytes);
    for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
      const stored::Range range = known->second;
      if (std::ranges::equal(
              bytes, ByteSpan(file_).subspan(kWeightsAlignment + range.offset(), range.size())))
        return range;
    }
    const stored::Range range(size(), bytes.size());
    file_.insert(file_.end(), bytes.begin(), bytes.end());
    file_.resize(round_up(std::ssize(file_), kWeightsAlignment));
    by_hash_.emplace(hash, range);
    return range;
  }

  uint64_t size() const { return file_.size() - kWeightsAlignment; }

 private:
  std::vector<uint8_t>& file_;
  std::multimap<uint64_t, stored::Range> by_hash_;
};

// The order in which a call's arguments are evaluated differs between compilers, and would change
// the bytes. So each part of a table is built in a statement of its own.
class Writer {
 public:
  explicit Writer(WeightsSection& weights) : weights_(weights) {}

  ByteSpan build(const Package& package) {
    const auto source = package.source ? write(*package.source) : 0;
    const auto groups = each(package.groups);
    const auto backends = each(package.backends);
    const auto target = out_.CreateString(package.target.text);
    const auto pins = each(package.pins);
    const auto family = write(std::string(package.target.family->family_name()));
    const auto constants = out_.CreateVector(constants_);
    out_.Finish(stored::CreatePackage(out_, groups, backends, target, pins, family, constants,
                                      each(package.shared_blobs), source));
    return {out_.GetBufferPointer(), out_.GetSize()};
  }

 private:
  using Blob = Offset<flatbuffers::Vector<uint8_t>>;

  // Small bytes, which stay in the tables.
  Blob write(const Bytes& bytes) {
    const auto [entry, is_new] = blobs_.try_emplace(as_text(kept_.emplace_back(bytes).span()));
    if (is_new) {
      out_.ForceVectorAlignment(bytes.size(), 1, kDataAlignment);
      entry->second = out_.CreateVector(bytes.data(), bytes.size());
    }
    return entry->second;
  }

  // Where the bytes of a constant that is no recipe lie in one of the source's files, if they do.
  std::optional<stored::Range> place_in_source(const Constant& constant) const {
    if (source_files_.empty() || constant.recipe() != nullptr) return std::nullopt;
    const auto start = reinterpret_cast<uintptr_t>(constant.unaligned().data());
    for (const auto& [file, range] : source_files_) {
      const uintptr_t offset = start - reinterpret_cast<uintptr_t>(file);
      if (offset < range.size()) return stored::Range(range.offset() + offset, constant.size());
    }
    return std::nullopt;
  }

  // An encoded constant keeps its recipe, and so does one that only reorders a part of the source.
  // Any other is stored in the order that its tensor has.
  uint32_t index_of(const Constant& constant) {
    if (const auto known = indices_.find(constant.identity()); known != indices_.end())
      return known->second;
    if (!constant.is_encoded() &&
        (constant.recipe() == nullptr || !place_in_source(constant.unordered()))) {
      const std::optional<stored::Range> shared = place_in_source(constant);
      const stored::Range range = shared ? *shared : weights_.add(constant.decoded().span());

      const auto [entry, is_new] =
          by_range_.try_emplace({range.offset(), range.size()}, constants_.size());
      if (is_new) constants_.push_back(stored::CreateConstant(out_, &range));
      return indices_[constant.identity()] = entry->second;
    }
    std::vector<uint32_t> sources;
    for (const Constant& source : constant.sources()) sources.push_back(index_of(source));
    const Blob parameters = write(encode_recipe(*constant.recipe()));
    constants_.push_back(stored::CreateConstant(out_, nullptr, constant.recipe()->index(),
                                                parameters, out_.CreateVector(sources)));
    return indices_[constant.identity()] = constants_.size() - 1;
  }

  Offset<flatbuffers::String> write(const Backend* backend) {
    return backend != nullptr ? write(std::string(backend->name())) : 0;
  }

  Offset<flatbuffers::String> write(const std::string& text) {
    return out_.CreateSharedString(text);
  }

  Offset<stored::Pin> write(const Pin& pin) {
    const auto name = write(pin.name);
    return stored::CreatePin(out_, name, write(pin.backend));
  }

  Offset<stored::PixelConvention> write(const PixelConvention& pixels) {
    const auto mean = out_.CreateVector(pixels.mean);
    return stored::CreatePixelConvention(out_, mean, out_.CreateVector(pixels.deviation),
                                         pixels.bgr, static_cast<uint8_t>(pixels.resize));
  }

  Offset<stored::Tensor> write(const Tensor& tensor) {
    const auto name = out_.CreateSharedString(tensor.name);
    const auto alias = out_.CreateSharedString(tensor.alias);
    const auto shape = out_.CreateVector(tensor.shape);
    const auto source_axes = tensor.source_axes.empty() ? 0 : out_.CreateVector(tensor.source_axes);
    const int64_t constant = tensor.is_constant() ? int64_t{index_of(tensor.data)} : -1;
    return stored::CreateTensor(out_, name, static_cast<uint8_t>(tensor.type), shape, tensor.scale,
                                tensor.zero_point, alias, tensor.is_unsigned, source_axes,
                                constant);
  }

  Offset<stored::Reason> write(const Reason& reason) {
    const auto backend = write(reason.backend);
    return stored::CreateReason(out_, static_cast<uint8_t>(reason.kind), backend,
                                write(reason.text));
  }

  Offset<stored::Layer> write(const Layer& layer, const Reasons& reasons) {
    const auto name = out_.CreateSharedString(layer.name);
    const auto op = out_.CreateSharedString(layer.op);
    const auto node = layer.node.empty() ? 0 : out_.CreateSharedString(layer.node);
    const auto module = layer.module.empty() ? 0 : out_.CreateSharedString(layer.module);
    return stored::CreateLayer(out_, name, op, layer.fused_into ? int64_t{*layer.fused_into} : -1,
                               reasons.empty() ? 0 : each(reasons), layer.has_dynamic_scales, node,
                               module);
  }

  Offset<stored::Partition> write(const Partition& partition) {
    std::vector<stored::Range> ranges;
    for (const Bytes& blob : partition.blobs) ranges.push_back(weights_.add(blob.span()));
    const auto blobs = out_.CreateVectorOfStructs(ranges);
    return stored::CreatePartition(out_, write(partition.backend), partition.nodes.size(), blobs);
  }

  stored::Range add_source_file(const Bytes& file) {
    return source_files_.emplace_back(file.data(), weights_.add(file.span())).second;
  }

  Offset<stored::SideFile> write(const std::pair<std::string, Bytes>& named) {
    const stored::Range range = add_source_file(named.second);
    return stored::CreateSideFile(out_, write(named.first), &range);
  }

  Offset<stored::Sizes> write(const Shape& shape) {
    return stored::CreateSizes(out_, out_.CreateVector(shape));
  }

  Offset<stored::Source> write(const PackagedSource& source) {
    const stored::Range file = add_source_file(source.file);
    const auto side_files = each(source.side_files);
    const auto outputs = each(source.outputs);
    const auto shapes = each(source.shapes);
    const auto signature = write(source.signature);
    std::vector<std::string> names;
    std::vector<Shape> sizes;
    for (const auto& [name, shape] : source.state_shapes)
      names.push_back(name), sizes.push_back(shape);
    const auto ties = source.ties.empty() ? 0 : each(source.ties);
    const auto state_names = names.empty() ? 0 : each(names);
    const auto state_shapes = names.empty() ? 0 : each(sizes);
    return stored::CreateSource(out_, &file, side_files, outputs, shapes, signature,
                                write(std::string(name_of(source.numerics))), source.runs_in_stages,
                                ties, state_names, state_shapes, source.keeps_last_position,
                                source.cache_limit);
  }

  Offset<stored::SharedBlob> write(const SharedBlob& blob) {
    const stored::Range range = weights_.add(blob.bytes.span());
    return stored::CreateSharedBlob(out_, write(blob.backend), &range);
  }

  Offset<stored::Composite> write(const Composite& composite) {
    const Blob parameters = write(encode_composite(composite.op));
    return stored::CreateComposite(out_, composite.op.index(), parameters,
                                   out_.CreateVector(composite.inputs), composite.output,
                                   composite.nodes.begin, composite.nodes.size());
  }

  Offset<stored::Node> write(const Node& node) {
    const Blob parameters = write(encode_primitive(node.op));
    const auto inputs = out_.CreateVector(node.inputs);
    return stored::CreateNode(out_, node.op.index(), parameters, inputs,
                              out_.CreateVector(node.outputs), node.layer);
  }

  Offset<stored::State> write(const State& state) {
    const Blob initial = write(state.initial);
    return stored::CreateState(out_, state.current, state.next, initial, write(state.name));
  }

  Offset<stored::ShapeGroup> write(const ShapeGroup& group) {
    const Graph& graph = group.graph;
    const auto tensors = each(graph.tensors);
    const auto nodes = each(graph.nodes);
    std::vector<Offset<stored::Layer>> layer_list;
    for (size_t i = 0; i < graph.layers.size(); ++i) {
      layer_list.push_back(write(graph.layers[i], group.reasons[i]));
    }
    const auto layers = out_.CreateVector(layer_list);
    const auto inputs = out_.CreateVector(graph.inputs);
    const auto outputs = out_.CreateVector(graph.outputs);
    const auto states = each(graph.states);
    const auto numerics = out_.CreateSharedString(std::string(name_of(graph.numerics)));
    const auto partitions = each(group.partitions);
    const auto why_rows_depend = write(graph.why_rows_depend);
    const auto pixel_conventions = each(graph.pixel_conventions);
    const auto signature = write(graph.signature);
    const auto signatures = each(graph.signatures);
    const auto metadata = graph.metadata.empty() ? 0 : each(graph.metadata);
    return stored::CreateShapeGroup(out_, tensors, nodes, layers, inputs, outputs, states,
                                    graph.has_free_batch, numerics, partitions,
                                    graph.has_independent_rows, why_rows_depend, pixel_conventions,
                                    signature, signatures, each(graph.composites), metadata);
  }

  template <typename T>
  auto each(const std::vector<T>& items)
      -> Offset<flatbuffers::Vector<decltype(write(items.front()))>> {
    std::vector<decltype(write(items.front()))> offsets;
    for (const T& item : items) offsets.push_back(write(item));
    return out_.CreateVector(offsets);
  }

  flatbuffers::FlatBufferBuilder out_;
  WeightsSection& weights_;
  std::vector<Offset<stored::Constant>> constants_;
  std::map<const void*, uint32_t> indices_;
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> by_range_;
  std::vector<std::pair<const uint8_t*, stored::Range>> source_files_;
  std::deque<Bytes> kept_;  // For the keys of `blobs_`.
  std::unordered_map<std::string_view, Blob> blobs_;
};

// FlatBuffers aborts on a buffer that grows past its limit, so this must err high.
size_t bound_of_tables(const Package& package) {
  constexpr size_t kTableBytes = 512;
  size_t bytes = package.target.text.size() + (1 + package.shared_blobs.size()) * kTableBytes;
  if (const std::optional<PackagedSource>& source = package.source) {
    bytes += source->signature.size() + (1 + source->shapes.size()) * kTableBytes;
    for (const std::string& name : source->outputs) bytes += name.size() + kTableBytes;
    for (const std::string& tie : source->ties) bytes += tie.size() + kTableBytes;
    for (const auto& named : source->state_shapes) bytes += named.first.size() + kTableBytes;
    for (const auto& named : source->side_files) bytes += named.first.size() + kTableBytes;
  }
  for (const Pin& pin : package.pins) bytes += pin.name.size() + kTableBytes;
  for (const ShapeGroup& group : package.groups) {
    const Graph& graph = group.graph;
    bytes += graph.why_rows_depend.size() + graph.signature.size();
    for (const std::string& name : graph.signatures) bytes += name.size() + kTableBytes;
    for (const std::string& text : graph.metadata) bytes += text.size() + kTableBytes;
    for (const PixelConvention& pixels : graph.pixel_conventions) {
      bytes += (pixels.mean.size() + pixels.deviation.size()) * sizeof(double) + kTableBytes;
    }
    for (const Tensor& tensor : graph.tensors)
      bytes += tensor.name.size() + tensor.alias.size() +
               (tensor.data.is_encoded() ? 16 : 2) * kTableBytes;
    for (const Layer& layer : graph.layers)
      bytes += layer.name.size() + layer.op.size() + layer.node.size() + layer.module.size() +
               kTableBytes;
    for (const Reasons& reasons : group.reasons) {
      for (const Reason& reason : reasons) bytes += reason.text.size() + kTableBytes / 8;
    }
    bytes += graph.composites.size() * kTableBytes;
    for (const State& state : graph.states)
      bytes += state.initial.size() + state.name.size() + kTableBytes;
    for (const Node& node : graph.nodes) {
      bytes +=
          node.inputs.size() * sizeof(TensorId) + encode_primitive(node.op).size() + kTableBytes;
    }
    for (const Partition& partition : group.partitions) {
      bytes += partition.blobs.size() * sizeof(stored::Range) + kTableBytes;
    }
    bytes += (graph.inputs.size() + graph.outputs.size()) * sizeof(TensorId) + kTableBytes;
  }
  return bytes;
}

}  // namespace

Result<std::vector<uint8_t>> write_package(const Package& package) {
  const size_t table_bytes = bound_of_tables(package);
  if (table_bytes > kMaxFileBytes) {
    return fail("the package's graphs would be past the limit of {} bytes", kMaxFileBytes);
  }
  std::vector<uint8_t> file(kWeightsAlignment);
  file.reserve(weight_bytes(package) + table_bytes);  // Growing would hold two copies.
  WeightsSection weights(file);
  Writer writer(weights);
  const ByteSpan tables = writer.build(package);
  const uint64_t section_bytes = weights.size();
  std::memcpy(&file[sizeof(PackageHeader)], &section_bytes, sizeof section_bytes);
  file.insert(file.end(), tables.begin(), tables.end());
  const ByteSpan payload = ByteSpan(file).subspan(sizeof(PackageHeader));
  const PackageHeader header{.payload_bytes = payload.size(), .checksum = hash_bytes(payload)};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

}  // namespace tegula
