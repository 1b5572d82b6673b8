#include "toolchain/model_layers.h"

#include <algorithm>
#include <map>

#include "compiler/compiler.h"
#include "package_file/format.h"
#include "toolchain/inputs.h"

namespace tegula::toolchain {

Result<ModelLayers> ModelLayers::of(const Options& options, const Session& session) {
  ModelLayers layers;
  layers.options_ = options;
  layers.graph_ = session.graph();
  layers.options_.pins = session.context->model().package().pins;
  TG_ASSIGN(layers.target_, session.context->model().target());
  layers.feed_ = {.batch = session.request.batch, .threads = options.threads};
  TG_ASSIGN(const std::span<TensorPort> ports, session.context->ports(PortKind::kInput));
  for (size_t i = 0; i < ports.size(); ++i) {
    std::vector<uint8_t> bytes(layers.graph_.tensors[layers.graph_.inputs[i]].bytes() *
                               session.request.batch);
    TG_TRY(ports[i].read(bytes));
    layers.feed_.inputs.emplace_back(std::move(bytes));
  }
  layers.options_.model_bytes = session.model_bytes;
  layers.options_.memory = session.memory;
  layers.has_source_ = !session.model_bytes.empty() && !is_package(session.model_bytes.span());
  return layers;
}

std::vector<Tensor> ModelLayers::inputs() const {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    Tensor& tensor = tensors.emplace_back(graph_.tensors[graph_.inputs[i]]);
    tensor.shape = with_batch(tensor.shape, feed_.batch);
    tensor.data = feed_.inputs[i];
  }
  return tensors;
}

verify::Compile ModelLayers::compiler(BackendList backends) const {
  const std::vector<Pin> pins =
      backends == defaults::reference_alone() ? std::vector<Pin>() : options_.pins;
  return [backends = std::move(backends), target = target_, pins](Graph graph) {
    return compile({std::move(graph)}, backends, target, pins);
  };
}

Result<verify::Capture> ModelLayers::capture(BackendList backends) const {
  return about(options_.subject(), verify::capture(graph_, compiler(std::move(backends)), feed_));
}

// In this model's shapes, which the input files may have chosen. Where a cut drops an input that
// nothing reads, those no longer line up, and the source's own are tried.
Result<Package> ModelLayers::reopen(Options options, BackendList backends) const {
  options.backends = std::move(backends);
  options.pins.clear();
  options.signature = graph_.signature;
  options.target.reset();
  options.device.reset();
  options.shapes.assign(1, {});
  for (const TensorId id : graph_.inputs) {
    options.shapes[0].push_back({"", graph_.tensors[id].shape});
  }
  Result<Package> package = open_package(options);
  if (package || !options_.shapes.empty()) return package;
  options.shapes.clear();
  return open_package(options);
}

ModelLayers ModelLayers::over_steps(int64_t steps) const {
  ModelLayers other = *this;
  other.feed_.batch = steps;
  for (size_t i = 0; i < feed_.inputs.size(); ++i) {
    const Tensor& input = graph_.tensors[graph_.inputs[i]];
    const ByteSpan first = feed_.inputs[i].span();
    // An index may be in range only where it stands.
    const int64_t shift = spec_of(graph_, i, 1).holds_indices ? 0 : size_of(input.type);
    std::vector<uint8_t> all;
    for (int64_t step = 0; step < steps; ++step) {
      std::ranges::rotate_copy(first, first.begin() + step * shift % std::ssize(first),
                               std::back_inserter(all));
    }
    other.feed_.inputs[i] = Bytes(std::move(all));
  }
  return other;
}

Result<ModelLayers> ModelLayers::with_numerics(Numerics numerics) const {
  ModelLayers other = *this;
  other.options_.numerics = numerics;
  TG_ASSIGN(Package package, reopen(other.options_, defaults::reference_alone()));
  other.graph_ = std::move(package.groups[0].graph);
  return other;
}

Result<std::vector<Tensor>> ModelLayers::run_to(std::span<const LayerId> layers,
                                                BackendList backends) const {
  Options cut = options_;
  // With the model's own outputs, so that it keeps all its inputs.
  cut.outputs.clear();
  for (const LayerId layer : layers) cut.outputs.push_back(graph_.layers[layer].name);
  for (const TensorId id : graph_.outputs) cut.outputs.push_back(graph_.tensors[id].name);
  TG_ASSIGN(Package package, reopen(std::move(cut), std::move(backends)));
  const Graph& graph = package.groups[0].graph;
  verify::Feed feed{.batch = feed_.batch, .threads = feed_.threads};
  for (const TensorId id : graph.inputs) {
    const std::optional<size_t> own = find_named(graph_, graph_.inputs, graph.tensors[id].name);
    if (!own) return fail("those layers need another input");
    feed.inputs.push_back(feed_.inputs[*own]);
  }
  return verify::run_package(std::move(package), feed);
}

// A layer with no tensor to show, such as a variable's handle, fails all that are asked with it.
void ModelLayers::add_from_source(verify::Capture& capture, std::span<const LayerId> layers,
                                  const BackendList& backends) const {
  if (layers.empty()) return;
  const Result<std::vector<Tensor>> tensors = run_to(layers, backends);
  if (!tensors) {
    if (layers.size() == 1) return;
    add_from_source(capture, layers.first(layers.size() / 2), backends);
    add_from_source(capture, layers.subspan(layers.size() / 2), backends);
    return;
  }
  std::map<std::string_view, const Tensor*> by_name;
  for (const Tensor& tensor : *tensors) by_name.emplace(tensor.name, &tensor);
  for (const LayerId layer : layers) {
    const auto found = by_name.find(graph_.layers[layer].name);
    if (found != by_name.end()) capture.push_back({layer, graph_.layers[layer].op, *found->second});
  }
}

void ModelLayers::add_vanished(verify::Capture& capture, const BackendList& backends) const {
  // Both options work from the model's outputs inward, so more outputs would make another model.
  if (!has_source_ || options_.wants_int8_io || options_.quantizes()) return;
  std::vector<bool> is_held(graph_.layers.size());
  for (const verify::LayerValue& value : capture) is_held[value.layer] = true;
  std::vector<LayerId> vanished;
  for (LayerId layer = 0; layer < is_held.size(); ++layer) {
    if (!is_held[layer]) vanished.push_back(layer);
  }
  add_from_source(capture, vanished, backends);
  std::ranges::stable_sort(capture, {}, &verify::LayerValue::layer);
}

}  // namespace tegula::toolchain
