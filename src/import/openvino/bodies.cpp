#include "import/openvino/bodies.h"

#include "import/onnx/operator.h"

namespace tegula::openvino {
namespace {

int64_t number_in(pugi::xml_node element, const char* key, int64_t otherwise = 0) {
  return element.attribute(key).as_llong(otherwise);
}

// Old files give a port's position, where later ones give its id.
size_t position_of(pugi::xml_node ports, pugi::xml_node entry, size_t count) {
  const int64_t id = number_in(entry, "external_port_id");
  size_t position = 0;
  for (const pugi::xml_node port : ports.children("port")) {
    if (number_in(port, "id") == id) return position;
    Budget::spend(1);
    ++position;
  }
  if (id < 0 || static_cast<size_t>(id) >= count)
    refuse("its port map names port {}, which it lacks", id);
  return id;
}

template <typename T>
const T& layer_in(const std::map<int64_t, T>& layers, int64_t id) {
  const auto found = layers.find(id);
  if (found == layers.end()) refuse("its body has no parameter or result {}", id);
  return found->second;
}

class BodyLinker {
 public:
  BodyLinker(pugi::xml_node layer, SourceNode& node, Body body)
      : layer_(layer), node_(node), body_(std::move(body)) {}

  Attribute branch(pugi::xml_node map) && {
    for (const pugi::xml_node entry : map.children("input"))
      add("Identity", {outer_input(entry)}, parameter(entry).name);
    body_.graph.outputs.resize(node_.outputs.size());
    for (const pugi::xml_node entry : map.children("output"))
      body_.graph.outputs[output_position(entry)] = result(entry);
    return {.graph = std::make_shared<Subgraph>(std::move(body_.graph))};
  }

  // The body takes the round's number, a condition and the carried values. It gives a condition,
  // the next values, and a slice for each of the layer's other outputs.
  void make_loop() && {
    Subgraph& graph = body_.graph;
    const pugi::xml_node map = layer_.child("port_map");
    graph.inputs = {{body_.prefix + "(round)"}, {body_.prefix + "(goes on)"}};
    graph.outputs = {graph.inputs[1].name};
    std::map<int64_t, int64_t> sources;  // The result that each parameter gets in the next round.
    for (const pugi::xml_node edge : layer_.child("back_edges").children("edge"))
      sources[number_in(edge, "to-layer")] = number_in(edge, "from-layer");
    for (const pugi::xml_node entry : map.children("input")) {
      const auto source = sources.find(number_in(entry, "internal_layer_id"));
      add_loop_input(entry,
                     source != sources.end() ? &layer_in(body_.results, source->second) : nullptr);
    }
    const int64_t carried = std::ssize(graph.outputs) - 1;
    Shape& outputs = node_.attributes["outputs"].integers =
        Shape(kPerOutput * node_.outputs.size(), -1);
    for (const pugi::xml_node entry : map.children("output")) {
      if (has_purpose(entry, "execution_condition")) graph.outputs[0] = result(entry);
      if (number_in(entry, "external_port_id") < 0) continue;
      const bool is_joined = !entry.attribute("axis").empty();
      int64_t index =
          std::find(graph.outputs.begin() + 1, graph.outputs.begin() + 1 + carried, result(entry)) -
          graph.outputs.begin() - 1;
      Budget::spend(carried);
      if (is_joined || index == carried) {
        index = std::ssize(graph.outputs) - 1;
        graph.outputs.push_back(result(entry));
      }
      std::ranges::copy(
          Shape{index, number_in(entry, "axis"), is_joined ? number_in(entry, "stride", 1) : 0},
          &outputs[kPerOutput * output_position(entry)]);
    }
    node_.attributes["body"].graph = std::make_shared<Subgraph>(std::move(graph));
  }

 private:
  static bool has_purpose(pugi::xml_node entry, std::string_view purpose) {
    return entry.attribute("purpose").value() == purpose;
  }
  const Port& parameter(pugi::xml_node entry) const {
    return layer_in(body_.parameters, number_in(entry, "internal_layer_id"));
  }
  const std::string& result(pugi::xml_node entry) const {
    return layer_in(body_.results, number_in(entry, "internal_layer_id"));
  }
  size_t input_position(pugi::xml_node entry) const {
    return position_of(layer_.child("input"), entry, node_.inputs.size());
  }
  size_t output_position(pugi::xml_node entry) const {
    return position_of(layer_.child("output"), entry, node_.outputs.size());
  }
  const std::string& outer_input(pugi::xml_node entry) const {
    return node_.inputs[input_position(entry)];
  }

  void add(std::string op, std::vector<std::string> inputs, const std::string& output,
           Attributes attributes = {}) {
    spend_on_copy(inputs);
    Budget::spend(std::ssize(output) + kTensorWork);
    body_.graph.nodes.push_back(
        {"", std::move(op), std::move(inputs), {output}, std::move(attributes)});
  }

  void add_loop_input(pugi::xml_node entry, const std::string* next) {
    const Port& port = parameter(entry);
    const std::string round = body_.graph.inputs[0].name;
    if (has_purpose(entry, "current_iteration")) {
      return add("(number of round)", {round}, port.name,
                 {{"to", setting({port.type})},
                  {"shape", setting(Shape(port.shape.value_or(Shape()).size(), 1))}});
    }
    const auto position = static_cast<int64_t>(input_position(entry));
    if (!entry.attribute("axis").empty()) {
      const Shape walk = {position,
                          number_in(entry, "axis"),
                          number_in(entry, "start"),
                          number_in(entry, "end", -1),
                          number_in(entry, "stride", 1),
                          number_in(entry, "part_size", 1)};
      node_.attributes.emplace("walk", setting(walk));
      return add("(slice of round)", {outer_input(entry), round}, port.name,
                 {{"walk", setting(walk)}});
    }
    if (next == nullptr) return add("Identity", {outer_input(entry)}, port.name);
    node_.attributes["carried"].integers.push_back(position);
    body_.graph.inputs.push_back(port);
    body_.graph.outputs.push_back(*next);
    Budget::spend(std::ssize(port.name) + std::ssize(*next) + kTensorWork);
  }

  pugi::xml_node layer_;
  SourceNode& node_;
  Body body_;
};

}  // namespace

void add_bodies(pugi::xml_node layer, SourceNode& node, const ReadBody& read) {
  if (node.op == "Loop" || node.op == "TensorIterator")
    BodyLinker(layer, node, read(layer.child("body"))).make_loop();
  if (node.op != "If") return;
  for (const std::string side : {"then", "else"}) {
    node.attributes[side + "_branch"] =
        BodyLinker(layer, node, read(layer.child((side + "_body").c_str())))
            .branch(layer.child((side + "_port_map").c_str()));
  }
  node.inputs.resize(1);
}

}  // namespace tegula::openvino
