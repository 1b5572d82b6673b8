#include <deque>
#include <unordered_map>

#include "base/file.h"
#include "base/text.h"
#include "package/format.h"
#include "package/parameters.h"
#include "package_generated.h"

namespace tegula {
namespace {

using flatbuffers::Offset;

constexpr size_t kDataAlignment = 16;

// The order in which a call's arguments are evaluated differs between compilers, and would change
// the bytes. So each part of a table is built in a statement of its own.
class Writer {
 public:
  ByteSpan finish(const Package& package) {
    const auto groups = each(package.groups);
    const auto backends = each(package.backends);
    const auto target = out_.CreateString(package.target);
    const auto filter = write(package.npu_filter);
    out_.Finish(stored::CreatePackage(out_, groups, backends, target, filter, each(package.pins)));
    return {out_.GetBufferPointer(), out_.GetSize()};
  }

 private:
  using Blob = Offset<flatbuffers::Vector<uint8_t>>;

  Blob write(ByteSpan bytes) {
    const auto [entry, is_new] = blobs_.try_emplace(as_text(bytes));
    if (is_new) {
      out_.ForceVectorAlignment(bytes.size(), 1, kDataAlignment);
      entry->second = out_.CreateVector(bytes.data(), bytes.size());
    }
    return entry->second;
  }

  Blob write(const Bytes& bytes) { return write(bytes.span()); }

  Offset<flatbuffers::String> write(Backend backend) {
    return out_.CreateString(std::string(name_of(backend)));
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
    return stored::CreateTensor(out_, name, static_cast<uint8_t>(tensor.type), shape, tensor.scale,
                                tensor.zero_point, write(tensor.data), alias, tensor.is_unsigned,
                                source_axes);
  }

  Offset<stored::Layer> write(const Layer& layer, const std::string& reason) {
    const auto name = out_.CreateSharedString(layer.name);
    const auto op = out_.CreateSharedString(layer.op);
    return stored::CreateLayer(out_, name, op, layer.fused_into ? int64_t{*layer.fused_into} : -1,
                               out_.CreateSharedString(reason));
  }

  Offset<stored::Partition> write(const Partition& partition) {
    Offset<stored::NpuProgram> program;
    if (partition.backend == Backend::kNpu) {
      const NpuProgram& p = partition.program;
      const auto config = write(p.config);
      program = stored::CreateNpuProgram(out_, p.architecture, config, p.program_bytes,
                                         p.scratch_bytes, write(p.layer_map), p.columns, p.rows);
    }
    return stored::CreatePartition(out_, write(partition.backend), partition.nodes.size(), program);
  }

  Offset<stored::Node> write(const Node& node) {
    const Blob parameters = write(parameters_.emplace_back(encode_primitive(node.op)));
    const auto inputs = out_.CreateVector(node.inputs);
    return stored::CreateNode(out_, node.op.index(), parameters, inputs,
                              out_.CreateVector(node.outputs), node.layer);
  }

  Offset<stored::State> write(const State& state) {
    return stored::CreateState(out_, state.current, state.next, write(state.initial));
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
    return stored::CreateShapeGroup(out_, tensors, nodes, layers, inputs, outputs, states,
                                    graph.has_free_batch, numerics, partitions,
                                    graph.has_independent_rows, why_rows_depend, pixel_conventions,
                                    signature, each(graph.signatures));
  }

  template <typename T>
  auto each(const std::vector<T>& items)
      -> Offset<flatbuffers::Vector<decltype(write(items.front()))>> {
    std::vector<decltype(write(items.front()))> offsets;
    for (const T& item : items) offsets.push_back(write(item));
    return out_.CreateVector(offsets);
  }

  flatbuffers::FlatBufferBuilder out_;
  std::deque<Bytes> parameters_;  // Kept for the keys of `blobs_`.
  std::unordered_map<std::string_view, Blob> blobs_;
};

// FlatBuffers aborts on a buffer that grows past its limit, so this must err high.
size_t size_bound(const Package& package) {
  constexpr size_t kTableBytes = 512;
  size_t bytes =
      package.target.size() + package.npu_filter.size() + weight_bytes(package) + kTableBytes;
  for (const Pin& pin : package.pins) bytes += pin.name.size() + kTableBytes;
  for (const ShapeGroup& group : package.groups) {
    const Graph& graph = group.graph;
    bytes += graph.why_rows_depend.size() + graph.signature.size();
    for (const std::string& name : graph.signatures) bytes += name.size() + kTableBytes;
    for (const PixelConvention& pixels : graph.pixel_conventions) {
      bytes += (pixels.mean.size() + pixels.deviation.size()) * sizeof(double) + kTableBytes;
    }
    for (const Tensor& tensor : graph.tensors)
      bytes += tensor.name.size() + tensor.alias.size() + kTableBytes;
    for (const Layer& layer : graph.layers)
      bytes += layer.name.size() + layer.op.size() + kTableBytes;
    for (const std::string& reason : group.reasons) bytes += reason.size();
    for (const State& state : graph.states) bytes += state.initial.size() + kTableBytes;
    for (const Node& node : graph.nodes) {
      bytes +=
          node.inputs.size() * sizeof(TensorId) + encode_primitive(node.op).size() + kTableBytes;
    }
    for (const Partition& partition : group.partitions) {
      bytes += partition.program.config.size() + partition.program.layer_map.size() + kTableBytes;
    }
    bytes += (graph.inputs.size() + graph.outputs.size()) * sizeof(TensorId) + kTableBytes;
  }
  return bytes;
}

}  // namespace

Result<std::vector<uint8_t>> write_package(const Package& package) {
  if (size_bound(package) > kMaxFileBytes) {
    return fail("the package would be past the limit of {} bytes", kMaxFileBytes);
  }
  Writer writer;
  const ByteSpan payload = writer.finish(package);
  std::vector<uint8_t> file;
  append_bytes(file,
               PackageHeader{.payload_bytes = payload.size(), .checksum = hash_bytes(payload)});
  file.insert(file.end(), payload.begin(), payload.end());
  return file;
}

}  // namespace tegula
