#include "import/tflite/metadata.h"

#include <algorithm>

#include "graph/input_pixels.h"
#include "graph/picture_axes.h"
#include "metadata_generated.h"

namespace tegula::tflite {
namespace {

using flatbuffers::VectorLength;

constexpr size_t kMostChannels = 4;

const metadata::Subgraph* metadata_of(const Bytes& buffer, size_t subgraph) {
  if (buffer.empty() || buffer.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return nullptr;
  flatbuffers::Verifier verifier(buffer.data(), buffer.size());
  if (!metadata::VerifyModelBuffer(verifier)) return nullptr;
  const auto* subgraphs = metadata::GetModel(buffer.data())->subgraphs();
  return subgraph < VectorLength(subgraphs) ? subgraphs->Get(subgraph) : nullptr;
}

// One value, or one for each channel. Otherwise none.
std::vector<double> by_channel(const flatbuffers::Vector<float>* list, const Tensor& input) {
  if (VectorLength(list) == 0 || list->size() > kMostChannels) return {};
  const std::vector<float> values = values_of(list);
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return {values[0]};
  const std::optional<PictureAxes> axes = picture_axes_with_alpha(input.shape);
  if (!axes || axes->channels != std::ssize(values)) return {};
  return {values.begin(), values.end()};
}

PixelConvention stated_by(const metadata::Port& port, const Tensor& input) {
  for (size_t i = 0; i < VectorLength(port.process_units()); ++i) {
    const auto* options = port.process_units()->Get(i)->options_as_Normalization();
    if (options == nullptr) continue;
    return suited_to(input,
                     {by_channel(options->mean(), input), by_channel(options->deviation(), input)});
  }
  return {};
}

}  // namespace

Bytes metadata_named(const ModelFile& source, std::string_view name) {
  const Bytes& bytes = source.bytes();
  const file::Model& model = *file::GetModel(bytes.data());
  for (size_t i = 0; i < VectorLength(model.metadata()); ++i) {
    const file::NamedBuffer& entry = *model.metadata()->Get(i);
    if (entry.name() == nullptr || entry.name()->string_view() != name ||
        entry.buffer() >= VectorLength(model.buffers())) {
      continue;
    }
    const file::Buffer& buffer = *model.buffers()->Get(entry.buffer());
    if (buffer.offset() > 1 && buffer.offset() <= bytes.size() &&
        buffer.size() <= bytes.size() - buffer.offset()) {
      return bytes.share(bytes.span().subspan(buffer.offset(), buffer.size()), alignof(uint64_t));
    }
    if (buffer.data() != nullptr) {
      return bytes.share({buffer.data()->data(), buffer.data()->size()}, alignof(uint64_t));
    }
  }
  return {};
}

void add_pixel_conventions(const ModelFile& model, const file::Subgraph& source,
                           const std::vector<int32_t>& inputs, Graph& graph) {
  size_t subgraph = 0;
  while (&model.subgraph(subgraph) != &source) ++subgraph;
  const Bytes buffer = metadata_named(model, "TFLITE_METADATA");
  const metadata::Subgraph* described = metadata_of(buffer, subgraph);
  const std::vector<int32_t> all = copy_of(source.inputs());
  if (described == nullptr || VectorLength(described->inputs()) != all.size()) return;

  std::map<int32_t, const metadata::Port*> ports;
  for (size_t i = 0; i < all.size(); ++i) ports[all[i]] = described->inputs()->Get(i);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!ports.contains(inputs[i])) continue;
    set_pixel_convention(graph, i, stated_by(*ports[inputs[i]], graph.tensors[graph.inputs[i]]));
  }
}

}  // namespace tegula::tflite
