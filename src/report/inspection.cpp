#include <algorithm>
#include <set>

#include "backends/registry/compile_halves.h"
#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/input_pixels.h"
#include "graph/picture_axes.h"
#include "graph/port_name.h"
#include "report/layer_origin.h"
#include "report/report.h"
#include "runtime/memory_plan.h"

namespace tegula::report {
namespace {

// Where one backend does all the host's work, it may have an arena of its own in a split.
std::vector<ArenaTrade> arena_trades_of(const ShapeGroup& group) {
  std::set<const Backend*> on_host;
  for (const Partition& partition : group.partitions) {
    if (!partition.backend->traits().has_own_memory) on_host.insert(partition.backend);
  }
  return on_host.size() == 1 ? compiler_of(*on_host.begin()).arena_trades(group)
                             : std::vector<ArenaTrade>();
}

int64_t host_activation_bytes(const ShapeGroup& group) {
  const Graph& graph = group.graph;
  int64_t bytes = plan_memory(graph, views_of(group)).arena_bytes;
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) bytes += graph.tensors[id].bytes();
  }
  for (const State& state : graph.states) bytes += 2 * std::ssize(state.initial);
  return bytes;
}

struct Facts {
  const Package& package;
  const ShapeGroup& group = package.groups[0];
  const Graph& graph = group.graph;
  BackendList backends = backends_by_layer(group, package.backends[0]);
  std::vector<uint64_t> macs = macs_by_layer(graph);
  std::vector<LayerShapes> shapes = shapes_by_layer(graph);
  std::vector<ArenaTrade> trades = arena_trades_of(group);
  int64_t host_bytes = trades.empty() ? host_activation_bytes(group) : trades[0].arena_bytes;
  int64_t npu_scratch_bytes = 0;
  int64_t npu_weight_bytes = std::ssize(package.shared_blob(package.target.family));
  int64_t weight_bytes = tegula::weight_bytes(package);
  std::string target;
  std::vector<std::string> programs;
};

std::string_view resizing_name(Resizing resizing) {
  switch (resizing) {
    case Resizing::kStretch:
      return "stretch";
    case Resizing::kPad:
      return "pad";
    case Resizing::kCrop:
      return "crop";
    case Resizing::kNone:
      return "none";
  }
  return {};
}

std::string reason_of(const ShapeGroup& group, size_t layer) {
  return spell_options(describe(group.reasons[layer]), Spelling::kFlags);
}

// For an input that can take pictures, if the model says anything about them.
std::optional<PixelConvention> shown_pixels(const Graph& graph, size_t input) {
  const bool is_stored =
      !graph.pixel_conventions.empty() && graph.pixel_conventions[input] != PixelConvention();
  if (!is_stored && !picture_axes(graph.tensors[graph.inputs[input]].shape)) return std::nullopt;
  const PixelConvention pixels = pixel_convention_of(graph, input);
  return pixels != PixelConvention() ? std::optional(pixels) : std::nullopt;
}

Json pixels_as_json(const Graph& graph) {
  Json list = Json::array();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::optional<PixelConvention> pixels = shown_pixels(graph, i);
    if (!pixels) continue;
    list.push_back({{"input", i},
                    {"mean", pixels->mean},
                    {"std", pixels->deviation},
                    {"bgr", pixels->bgr},
                    {"resize", resizing_name(pixels->resize)}});
  }
  return list;
}

std::string pixels_as_lines(const Graph& graph) {
  std::string lines;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::optional<PixelConvention> pixels = shown_pixels(graph, i);
    if (!pixels) continue;
    lines += fmt::format("a picture for {}: {}{}; resizing: {}\n",
                         quoted_names(graph, {&graph.inputs[i], 1}),
                         pixels->mean.empty() ? "needs --pixels" : describe_scaling(*pixels),
                         pixels->bgr ? "; B, G, R" : "", resizing_name(pixels->resize));
  }
  return lines;
}

Json to_json(const Graph& graph, const std::vector<TensorId>& ids) {
  Json list = Json::array();
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    list.push_back({{"name", port_name(tensor)},
                    {"tensor", tensor.name},
                    {"shape", tensor.shape},
                    {"dtype", name_of(tensor.type)},
                    {"scale", tensor.scale},
                    {"zero_point", tensor.zero_point}});
  }
  return list;
}

Json to_json(const Facts& facts) {
  const Graph& graph = facts.graph;
  Json json = {{"inputs", to_json(graph, graph.inputs)},
               {"outputs", to_json(graph, graph.outputs)},
               {"shape_groups", facts.package.groups.size()},
               {"activation_bytes", facts.host_bytes + facts.npu_scratch_bytes},
               {"weight_bytes", facts.weight_bytes},
               {"target", facts.target},
               {"numerics", name_of(graph.numerics)},
               {"signature", graph.signature},
               {"signatures", graph.signatures},
               {"pixels", pixels_as_json(graph)},
               {"layers", Json::array()}};
  for (const ShapeGroup& group : facts.package.groups) {
    json["groups"].push_back({{"inputs", to_json(group.graph, group.graph.inputs)},
                              {"outputs", to_json(group.graph, group.graph.outputs)}});
  }
  const std::vector<bool> has_work = layers_with_nodes(graph);
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const Layer& layer = graph.layers[i];
    Json row = {{"name", layer.name},
                {"op", layer.op},
                {"backend", facts.backends[i]->name()},
                {"macs", facts.macs[i]}};
    add_shapes_and_source(row, layer, facts.shapes[i]);
    if (!facts.group.reasons[i].empty()) row["reason"] = reason_of(facts.group, i);
    if (layer.fused_into) row["fused_into"] = graph.layers[*layer.fused_into].name;
    if (!layer.fused_into && !has_work[i]) row["folded"] = true;
    json["layers"].push_back(std::move(row));
  }
  if (!facts.programs.empty())
    json["npu"] = {{"weight_bytes", facts.npu_weight_bytes},
                   {"activation_bytes", facts.npu_scratch_bytes}};
  for (const ArenaTrade& trade : facts.trades) {
    json["arena_plans"].push_back({{"arena_bytes", trade.arena_bytes},
                                   {"extra_work", trade.extra_work},
                                   {"striped_layers", trade.striped_layers}});
  }
  return json;
}

std::string to_tables(const Facts& facts) {
  const Graph& graph = facts.graph;
  Table tensors({"", "name", "shape", "type", ">scale", ">zero point"});
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    const bool is_input = ids == &graph.inputs;
    for (size_t i = 0; i < ids->size(); ++i) {
      const Tensor& t = graph.tensors[(*ids)[i]];
      std::vector<std::string> shapes;
      for (const ShapeGroup& group : facts.package.groups) {
        const Graph& own = group.graph;
        shapes.push_back(to_string(own.tensors[(is_input ? own.inputs : own.outputs)[i]].shape));
      }
      tensors.add({is_input ? "input" : "output", port_name(t), join(shapes, " | "),
                   std::string(name_of(t.type)), t.scale > 0 ? fmt::format("{}", t.scale) : "",
                   t.scale > 0 ? std::to_string(t.zero_point) : ""});
    }
  }
  Table layers({"layer", "op", "backend", ">MACs", "shapes", "?source", "note"});
  uint64_t total = 0;
  uint64_t on_npu = 0;
  const std::vector<bool> has_work = layers_with_nodes(graph);
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const Layer& layer = graph.layers[i];
    layers.add({shortened(layer.name), layer.op, std::string(facts.backends[i]->name()),
                with_commas(facts.macs[i]), shortened_shapes(facts.shapes[i]),
                shortened(source_of(layer)),
                layer.fused_into ? "fused into " + shortened(graph.layers[*layer.fused_into].name)
                : has_work[i]    ? reason_of(facts.group, i)
                                 : "no work at run time"});
    total += facts.macs[i];
    on_npu += facts.backends[i]->as_npu() != nullptr ? facts.macs[i] : 0;
  }
  std::string text = fmt::format(
      "{}\n{}\nnumerics: {}\nMACs: {}\nweights: {} bytes\nactivations: {} bytes on the host\n",
      tensors.render(), layers.render(), name_of(graph.numerics), with_commas(total),
      with_commas(facts.weight_bytes), with_commas(facts.host_bytes));
  if (graph.signatures.size() > 1) {
    text += printable(fmt::format("signature: {}, of {}", graph.signature,
                                  join(graph.signatures, ", "))) +
            "\n";
  }
  text += pixels_as_lines(graph);
  if (facts.trades.size() > 1) {
    Table trades({">arena bytes", ">more work", ">layers in stripes"});
    for (const ArenaTrade& trade : facts.trades)
      trades.add({with_commas(trade.arena_bytes), fmt::format("{:.1f}%", 100 * trade.extra_work),
                  std::to_string(trade.striped_layers)});
    text += "\nA split's --arena-limit can choose among these; the work is an estimate.\n" +
            trades.render();
  }
  if (facts.programs.empty()) return text;
  text += fmt::format(
      "on the emulated {}: {} MACs; {} bytes of weights and {} of activations in its memory\n",
      facts.target, with_commas(on_npu), with_commas(facts.npu_weight_bytes),
      with_commas(facts.npu_scratch_bytes));
  for (const std::string& line : facts.programs) text += "  " + line + "\n";
  return text;
}

}  // namespace

std::string inspection(const DeclaredPorts& ports, std::span<const ProfileRow> layers,
                       Format format) {
  const Graph& graph = ports.graph;
  Table tensors({"", "name", "shape", "type"});
  for (const auto* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      tensors.add({ids == &graph.inputs ? "input" : "output", port_name(graph.tensors[id]),
                   ports.shown_shape(id), std::string(name_of(graph.tensors[id].type))});
    }
  }
  Json json = {{"inputs", to_json(graph, graph.inputs)},
               {"outputs", to_json(graph, graph.outputs)},
               {"shape_groups", 0},
               {"numerics", name_of(graph.numerics)},
               {"signature", graph.signature},
               {"signatures", graph.signatures},
               {"layers", Json::array()}};
  Table table({"layer", "op", "backend", ">MACs", "shapes", "?source", "note"});
  for (const ProfileRow& layer : layers) {
    if (layer.is_transfer || layer.layer == kSetUpLayer) continue;
    const uint64_t macs = layer.counters[counter::kMacs];
    const std::string reason = spell_options(describe(layer.reasons), Spelling::kFlags);
    Json row = {
        {"name", layer.name}, {"op", layer.op}, {"backend", layer.backend->name()}, {"macs", macs}};
    add_shapes_and_source(row, layer, layer.shapes);
    if (!reason.empty()) row["reason"] = reason;
    if (!layer.fused_into.empty()) row["fused_into"] = layer.fused_into;
    json["layers"].push_back(std::move(row));
    table.add({shortened(layer.name), layer.op, std::string(layer.backend->name()),
               with_commas(macs), shortened_shapes(layer.shapes), shortened(source_of(layer)),
               layer.fused_into.empty() ? reason : "fused into " + shortened(layer.fused_into)});
  }
  return format == Format::kJson ? to_text(json)
                                 : tensors.render() + (layers.empty() ? "" : "\n" + table.render());
}

Result<std::string> inspection(const Package& package, bool with_disassembly, Format format) {
  Facts facts{package};
  TG_ASSIGN(const NpuTarget target, target_of(package));
  facts.target = facts_of(target).name;
  std::vector<std::string> listing;
  for (const PartitionView& view : views_of(facts.group)) {
    if (view.partition.backend != target.family) continue;
    TG_ASSIGN(ProgramSummary summary, compiler_of(target.family).summary(view, with_disassembly));
    facts.programs.push_back(summary.line);
    facts.npu_scratch_bytes += summary.scratch_bytes;
    facts.npu_weight_bytes += summary.weight_bytes;
    std::ranges::move(summary.listing, std::back_inserter(listing));
  }
  if (format == Format::kJson) {
    Json json = to_json(facts);
    if (with_disassembly) json["disassembly"] = listing;
    return to_text(json);
  }
  if (!with_disassembly) return to_tables(facts);
  if (listing.empty())
    listing.emplace_back("Nothing runs on the NPU; add --backends npu,cpu to see its program.");
  return fmt::format("{}\n{}\n", to_tables(facts), join(listing, "\n"));
}

}  // namespace tegula::report
