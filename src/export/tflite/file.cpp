#include "export/tflite/file.h"

#include "base/file.h"
#include "base/version.h"
#include "graph/picture_axes.h"
#include "graph/port_name.h"
#include "import/refusal.h"
#include "import/tflite/operator_names.h"
#include "metadata_generated.h"
#include "weights/constant_pool.h"

namespace tegula::exporting::lite {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;
namespace metadata = tflite::metadata;

int8_t type_code(const Model& model, Id id) {
  using enum DType;
  if (model.handles.contains(id)) return 13;
  if (model.packed.contains(id)) return 17;
  static const std::map<DType, int8_t> codes = {
      {kFloat32, 0}, {kInt32, 2}, {kUInt8, 3}, {kInt64, 4}, {kBool, 6}, {kInt16, 7}, {kInt8, 9}};
  const auto found = codes.find(model[id].type);
  if (found == codes.end())
    importing::refuse("TFLite has no tensors of {}", name_of(model[id].type));
  return found->second;
}

// TFLite's metadata has no place for the order of the colours.
Offset<metadata::Port> port_metadata(FlatBufferBuilder& builder, const Tensor& port,
                                     const PixelConvention& pixels) {
  const std::optional<PictureAxes> axes = picture_axes(port.shape);
  const bool is_picture =
      axes && axes->layout == Layout::kNhwc && !pixels.mean.empty() && !pixels.bgr;
  const auto content =
      is_picture
          ? CreateContent(builder, metadata::Properties::Picture,
                          metadata::CreatePicture(builder, axes->channels == 3 ? 1 : 2).Union())
          : CreateContent(builder, metadata::Properties::Features,
                          metadata::CreateFeatures(builder).Union());
  std::vector<Offset<metadata::ProcessUnit>> units;
  if (!pixels.mean.empty()) {
    const std::vector<float> mean(pixels.mean.begin(), pixels.mean.end());
    const std::vector<float> deviation(pixels.deviation.begin(), pixels.deviation.end());
    units.push_back(
        CreateProcessUnit(builder, metadata::Processing::Normalization,
                          metadata::CreateNormalizationDirect(builder, &mean, &deviation).Union()));
  }
  return CreatePortDirect(builder, port_name(port).c_str(), content, &units);
}

flatbuffers::DetachedBuffer metadata_of(const Graph& graph) {
  FlatBufferBuilder builder;
  std::vector<Offset<metadata::Port>> inputs;
  std::vector<Offset<metadata::Port>> outputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    inputs.push_back(port_metadata(
        builder, graph.tensors[graph.inputs[i]],
        graph.pixel_conventions.empty() ? PixelConvention() : graph.pixel_conventions[i]));
  }
  for (const TensorId id : graph.outputs)
    outputs.push_back(port_metadata(builder, graph.tensors[id], {}));
  const std::vector subgraphs = {CreateSubgraphDirect(builder, &inputs, &outputs)};
  const std::string description = fmt::format("Exported by {}", build_version());
  FinishModelBuffer(builder, CreateModelDirect(builder, nullptr, description.c_str(), &subgraphs));
  return builder.Release();
}

class FileWriter {
 public:
  FileWriter() { buffers_.push_back(file::CreateBuffer(builder_)); }

  // Gives the number of each tensor in the file.
  std::vector<int32_t> add(Model& model) {
    const std::vector<bool> is_used = model.finish();
    std::vector<int32_t> numbers(is_used.size());
    std::vector<Offset<file::Tensor>> tensors;
    for (Id id = 0; id < std::ssize(is_used); ++id) {
      numbers[id] = static_cast<int32_t>(tensors.size());
      if (!is_used[id]) continue;
      tensors.push_back(tensor(model, id));
      const auto planned = model.arena_offsets.find(id);
      arena_offsets_.push_back(
          planned != model.arena_offsets.end() ? static_cast<int32_t>(planned->second) : -1);
    }
    const auto list = [&](std::vector<Id> ids) {
      for (Id& id : ids) id = id == kNoTensor ? -1 : numbers[id];
      return builder_.CreateVector(ids);
    };
    std::vector<Offset<file::Operator>> operators;
    for (const Model::Operation& own : model.operations) {
      const auto inputs = list(own.inputs);
      const auto outputs = list(own.outputs);
      const auto custom = own.detail.custom.empty() ? 0 : builder_.CreateVector(own.detail.custom);
      operators.push_back(
          CreateOperator(builder_, code_index(own.name), inputs, outputs, own.detail.kind,
                         own.detail.write ? own.detail.write(builder_) : 0, custom));
    }
    const auto all_tensors = builder_.CreateVector(tensors);
    const auto inputs = list(model.inputs);
    const auto outputs = list(model.outputs);
    subgraphs_.push_back(
        CreateSubgraph(builder_, all_tensors, inputs, outputs, builder_.CreateVector(operators)));
    return numbers;
  }

  void describe(const Graph& graph, const Model& model, const std::vector<int32_t>& numbers) {
    const auto aliases = [&](const std::vector<TensorId>& ports, const std::vector<Id>& ids) {
      std::vector<Offset<file::Alias>> all;
      std::set<std::string> taken;
      for (size_t i = 0; i < ports.size(); ++i) {
        const std::string& own = port_name(graph.tensors[ports[i]]);
        const std::string& name =
            !own.empty() && taken.insert(own).second ? own : model[ids[i]].name;
        all.push_back(file::CreateAliasDirect(builder_, name.c_str(), numbers[ids[i]]));
      }
      return all;
    };
    const auto inputs = aliases(graph.inputs, model.inputs);
    const auto outputs = aliases(graph.outputs, model.outputs);
    signatures_.push_back(CreateSignatureDirect(
        builder_, &inputs, &outputs,
        graph.signature.empty() ? "serving_default" : graph.signature.c_str()));
    const flatbuffers::DetachedBuffer bytes = metadata_of(graph);
    metadata_.push_back(file::CreateNamedBufferDirect(builder_, "TFLITE_METADATA",
                                                      buffer({bytes.data(), bytes.size()})));
  }

  std::vector<uint8_t> finish() {
    if (std::ranges::count(arena_offsets_, -1) < std::ssize(arena_offsets_)) {
      arena_offsets_.insert(arena_offsets_.begin(), {0, static_cast<int32_t>(subgraphs_.size()),
                                                     static_cast<int32_t>(arena_offsets_.size())});
      metadata_.push_back(file::CreateNamedBufferDirect(builder_, "OfflineMemoryAllocation",
                                                        buffer(Bytes(arena_offsets_).span())));
    }
    builder_.Finish(
        CreateModelDirect(builder_, 3, &codes_, &subgraphs_, &buffers_, &metadata_, &signatures_),
        "TFL3");
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  uint32_t buffer(ByteSpan bytes) {
    constexpr int64_t kRoomForTables = 64 << 20;
    if (builder_.GetSize() + std::ssize(bytes) > kMaxFileBytes - kRoomForTables)
      importing::refuse("its weights pass the 2 GiB that a TFLite file holds; quantize them");
    builder_.ForceVectorAlignment(bytes.size(), 1, 16);  // For kernels that read weights in place.
    buffers_.push_back(
        file::CreateBuffer(builder_, builder_.CreateVector(bytes.data(), bytes.size())));
    return static_cast<uint32_t>(buffers_.size() - 1);
  }

  Offset<file::Tensor> tensor(const Model& model, Id id) {
    const FileTensor& own = model[id];
    uint32_t data = 0;
    if (own.is_constant()) {
      const Constant shared = constants_.shared(own.data);
      const auto [known, is_new] = buffer_numbers_.try_emplace(shared.identity());
      if (is_new) known->second = {shared, buffer(shared.unaligned().span())};
      data = known->second.second;
    }
    const std::vector<float> scales =
        own.scales.empty() && own.scale > 0 ? std::vector{own.scale} : own.scales;
    const std::vector<int64_t> zero_points(scales.size(), own.zero_point);
    const std::vector<int32_t> shape(own.shape.begin(), own.shape.end());
    const auto quantization =
        scales.empty() ? 0
                       : file::CreateQuantizationDirect(builder_, &scales, &zero_points, 0,
                                                        static_cast<int32_t>(own.scale_axis));
    return file::CreateTensorDirect(builder_, &shape, type_code(model, id), data, own.name.c_str(),
                                    quantization);
  }

  uint32_t code_index(const std::string& name) {
    const auto [known, is_new] = code_numbers_.try_emplace(name, codes_.size());
    if (is_new) {
      constexpr int kCustom = 32;
      const int code = tflite::operator_code(name).value_or(kCustom);
      // Runtimes know no first version of BROADCAST_TO.
      codes_.push_back(file::CreateOperatorCode(
          builder_, static_cast<int8_t>(std::min(code, INT8_MAX)),
          code == kCustom ? builder_.CreateString(name) : 0, name == "BROADCAST_TO" ? 2 : 1, code));
    }
    return known->second;
  }

  FlatBufferBuilder builder_;
  std::vector<Offset<file::Buffer>> buffers_;
  ConstantPool constants_;  // Equal constants share a buffer.
  // Each is kept, or a later one could take its address.
  std::map<const void*, std::pair<Constant, uint32_t>> buffer_numbers_;
  std::vector<Offset<file::OperatorCode>> codes_;
  std::map<std::string, uint32_t> code_numbers_;
  std::vector<Offset<file::Subgraph>> subgraphs_;
  std::vector<Offset<file::Signature>> signatures_;
  std::vector<Offset<file::NamedBuffer>> metadata_;
  std::vector<int32_t>
      arena_offsets_;  // By tensor of any subgraph. The runtime places those with -1.
};

}  // namespace

std::vector<uint8_t> write_file(std::span<Model> subgraphs, const Graph* described) {
  FileWriter writer;
  const std::vector<int32_t> numbers = writer.add(subgraphs[0]);
  for (Model& other : subgraphs.subspan(1)) writer.add(other);
  if (described != nullptr) writer.describe(*described, subgraphs[0], numbers);
  return writer.finish();
}

}  // namespace tegula::exporting::lite
