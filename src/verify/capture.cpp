#include "verify/capture.h"

#include <algorithm>
#include <map>

#include "graph/layer_shapes.h"
#include "runtime/context.h"
#include "verify/source_form.h"

namespace tegula::verify {
namespace {

struct Tap {
  LayerId maker;
  LayerId layer;  // Whose output it is: the maker, or one that was fused into it.
  TensorId tensor;
};

std::vector<Tap> taps_of(const Graph& graph) {
  const std::vector<bool> leaves = layer_outputs(graph);
  std::map<std::pair<LayerId, std::string_view>, LayerId> fused;
  for (LayerId layer = 0; layer < graph.layers.size(); ++layer) {
    const Layer& own = graph.layers[layer];
    if (own.fused_into && own.name != graph.layers[*own.fused_into].name) {
      fused[{*own.fused_into, own.name}] = layer;
    }
  }
  std::vector<Tap> taps;
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) {
      if (!leaves[id]) continue;
      const auto found = fused.find({node.layer, graph.tensors[id].name});
      taps.push_back({node.layer, found != fused.end() ? found->second : node.layer, id});
    }
  }
  return taps;
}

// The samples of a batch follow one another in the source's order of axes, not the stored one.
Result<std::vector<Tensor>> run_samples(Context& context, const Feed& feed) {
  const Graph& graph = context.model().graph();
  TG_ASSIGN(const std::span<TensorPort> inputs, context.ports(PortKind::kInput));
  TG_ASSIGN(const std::span<TensorPort> outputs, context.ports(PortKind::kOutput));
  std::vector<Tensor> results(outputs.size());
  std::vector<std::vector<uint8_t>> all(outputs.size());
  for (int64_t sample = 0; sample < feed.batch; ++sample) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const size_t bytes = feed.inputs[i].size() / feed.batch;
      TG_TRY(inputs[i].write(feed.inputs[i].span().subspan(sample * bytes, bytes)));
    }
    TG_TRY(context.run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor stored = graph.tensors[graph.outputs[i]];
      std::vector<uint8_t> bytes(stored.bytes());
      TG_TRY(outputs[i].read(bytes));
      stored.data = Bytes(std::move(bytes));
      results[i] = in_source_form(stored);
      all[i].insert(all[i].end(), results[i].data.span().begin(), results[i].data.span().end());
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    Shape& shape = results[i].shape;
    if (feed.batch > 1 && shape.empty()) shape = {1};
    if (feed.batch > 1) shape[0] *= feed.batch;
    results[i].data = Bytes(std::move(all[i]));
  }
  return results;
}

Result<Capture> capture_taps(Graph graph, std::span<const Tap> taps, const Compile& compile,
                             const Feed& feed) {
  if (taps.empty()) return Capture();
  std::map<TensorId, size_t> own_outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) own_outputs.emplace(graph.outputs[i], i);
  graph.outputs.clear();
  const std::vector<Layer> layers = graph.layers;
  for (const Tap tap : taps) graph.outputs.push_back(tap.tensor);
  TG_ASSIGN(Package package, compile(std::move(graph)));
  const BackendList backends = backends_by_layer(package.groups[0], package.backends[0]);
  TG_ASSIGN(std::vector<Tensor> tensors, run_package(std::move(package), feed));

  // One tensor of the source may leave its layer in two forms, such as uint8 and int8.
  Capture values;
  std::map<std::pair<LayerId, std::string>, size_t> places;
  for (size_t i = 0; i < taps.size(); ++i) {
    const LayerId layer = taps[i].layer;
    const auto [place, is_new] = places.try_emplace({layer, tensors[i].name}, values.size());
    if (is_new) values.push_back({layer, layers[layer].op, tensors[i], backends[layer]});
    if (const auto own = own_outputs.find(taps[i].tensor); own != own_outputs.end()) {
      values[place->second].tensor = tensors[i];
      values[place->second].output = own->second;
    }
  }
  std::ranges::stable_sort(values, {}, &LayerValue::layer);
  return values;
}

Bytes stored_samples(const Tensor& stored, const Bytes& samples) {
  std::vector<uint8_t> all;
  for (size_t at = 0; at < samples.size(); at += stored.bytes()) {
    const Bytes one =
        in_stored_form(stored, samples.share(samples.span().subspan(at, stored.bytes())));
    all.insert(all.end(), one.span().begin(), one.span().end());
  }
  return Bytes(std::move(all));
}

}  // namespace

const LayerValue* find_value(const Capture& capture, LayerId layer, std::string_view name) {
  for (auto value = std::ranges::lower_bound(capture, layer, {}, &LayerValue::layer);
       value != capture.end() && value->layer == layer; ++value) {
    if (value->tensor.name == name) return &*value;
  }
  return nullptr;
}

Result<std::vector<Tensor>> run_package(Package package, const Feed& feed) {
  TG_ASSIGN(auto model, Model::load(std::move(package)));
  TG_ASSIGN(const auto context, Context::create(std::move(model), {feed.threads}));
  return run_samples(*context, feed);
}

Result<Capture> capture(Graph graph, const Compile& compile, const Feed& feed) {
  const std::vector<Tap> taps = taps_of(graph);
  return capture_taps(std::move(graph), taps, compile, feed);
}

Result<Capture> capture_alone(Graph graph, const Compile& compile, Feed feed,
                              const Capture& given) {
  const std::vector<Tap> taps = taps_of(graph);
  std::map<TensorId, Tap> stand_ins;
  for (const Tap tap : taps) {
    Tensor stored = graph.tensors[tap.tensor];
    const LayerValue* value = find_value(given, tap.layer, stored.name);
    if (value == nullptr || !value->problem.empty() ||
        value->tensor.type != in_source_form(stored).type ||
        value->tensor.bytes() != stored.bytes() * feed.batch) {
      continue;
    }
    feed.inputs.push_back(stored_samples(stored, value->tensor.data.decoded()));
    graph.inputs.push_back(graph.tensors.size());
    graph.tensors.push_back(std::move(stored));
    stand_ins[tap.tensor] = {tap.maker, tap.layer, graph.inputs.back()};
  }
  for (Node& node : graph.nodes) {
    for (TensorId& id : node.inputs) {
      const auto found = stand_ins.find(id);
      if (found != stand_ins.end() && found->second.maker != node.layer) id = found->second.tensor;
    }
  }
  return capture_taps(std::move(graph), taps, compile, feed);
}

}  // namespace tegula::verify
