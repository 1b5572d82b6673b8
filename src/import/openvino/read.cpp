#include <algorithm>
#include <charconv>
#include <filesystem>
#include <unordered_set>

#include <pugixml.hpp>

#include "base/elements.h"
#include "base/text.h"
#include "import/module_names.h"
#include "import/onnx/side_files.h"
#include "import/onnx/tensors.h"
#include "import/openvino/bodies.h"
#include "import/openvino/import.h"
#include "import/openvino/model.h"

namespace tegula::openvino {
namespace {

using Socket = std::pair<int64_t, int64_t>;  // A layer's id and one of its ports'.

Attribute attribute_of(const std::string& text) {
  Attribute value{.texts = {text}};
  for (const std::string& item : split(text, ',')) {
    double number = item == "true" || item == "True" ? 1 : 0;
    const char* end = item.data() + item.size();
    if (number == 0 && item != "false" && item != "False" &&
        (item.empty() || std::from_chars(item.data(), end, number).ptr != end)) {
      return {.texts = {text}};
    }
    value.integers.push_back(cast_element<int64_t>(number));
    value.reals.push_back(static_cast<float>(number));
  }
  return value;
}

// A free size is "?", "-1" or a range such as "1..8".
Shape shape_of(std::string_view text) {
  Shape shape;
  if (text.empty()) return shape;
  for (const std::string& item : split(text, ',')) {
    const char* end = item.data() + item.size();
    int64_t size = -1;
    const bool is_number = std::from_chars(item.data(), end, size).ptr == end;
    shape.push_back(is_number ? std::max<int64_t>(size, -1) : -1);
  }
  return shape;
}

// Commas part names, unless a backslash is before them.
std::string first_name(std::string_view names) {
  std::string name;
  for (size_t i = 0; i < names.size() && names[i] != ','; ++i) {
    if (names.substr(i).starts_with("\\,")) ++i;
    name += names[i];
  }
  return name;
}

// What the main graph and its bodies share.
struct Reading {
  std::shared_ptr<SideFiles> files;
  std::string weights;
  int64_t operators = 0;
  int64_t bodies = 0;
};

class Reader {
 public:
  Reader(pugi::xml_node net, Reading& reading, int depth)
      : layers_(net.child("layers")), reading_(reading), depth_(depth) {
    if (depth > kMostNestedCalls) refuse("its bodies nest past the limit of {}", kMostNestedCalls);
    if (depth > 0) body_.prefix = fmt::format("(body {}) ", ++reading.bodies);
    for (const pugi::xml_node layer : layers_.children("layer")) {
      if (std::string_view(layer.attribute("type").value()) != "Const")
        check_operator_count(++reading.operators);
    }

    for (const pugi::xml_node edge : net.child("edges").children("edge")) {
      const auto number = [&](const char* key) { return edge.attribute(key).as_llong(); };
      sources_[{number("to-layer"), number("to-port")}] = {number("from-layer"),
                                                           number("from-port")};
    }
    name_tensors();
  }

  Body read() && {
    for (const pugi::xml_node layer : layers_.children("layer")) {
      concerning(fmt::format("layer '{}'", printable(layer.attribute("name").value())),
                 [&] { add(layer); });
    }
    if (body_.results.empty()) refuse("it has no Result layer");
    if (depth_ > 0) {
      body_.graph.inputs.clear();
      body_.graph.outputs.clear();
    }
    return std::move(body_);
  }

 private:
  static int64_t id_of(pugi::xml_node element) { return element.attribute("id").as_llong(); }

  Socket source_of(pugi::xml_node layer, Socket input) const {
    const auto found = sources_.find(input);
    if (found == sources_.end())
      refuse("no edge leads to port {} of layer '{}'", input.second,
             printable(layer.attribute("name").value()));
    return found->second;
  }

  // The model's outputs choose first. A tensor with no name of its own takes its layer's.
  void name_tensors() {
    std::unordered_set<std::string> taken;
    const auto offer = [&](Socket tensor, const std::string& name) {
      Budget::spend(std::ssize(name), 2);
      if (!name.empty() && !names_.contains(tensor) && taken.insert(name).second)
        names_[tensor] = body_.prefix + name;
    };
    for (const pugi::xml_node layer : layers_.children("layer")) {
      if (const pugi::xml_attribute names = layer.attribute("output_names")) {
        const Socket source =
            source_of(layer, {id_of(layer), id_of(layer.child("input").child("port"))});
        offer(source, first_name(names.value()));
      }
    }
    for (const bool has_choice : {true, false}) {
      for (const pugi::xml_node layer : layers_.children("layer")) {
        const int64_t id = id_of(layer);
        const std::string name = layer.attribute("name").value();
        for (const pugi::xml_node port : layer.child("output").children("port")) {
          const Socket own{id, id_of(port)};
          offer(own, has_choice ? first_name(port.attribute("names").value()) : name);
          if (!has_choice) offer(own, fmt::format("{}:{}.{}", name, own.first, own.second));
        }
      }
    }
  }

  const std::string& name_of(Socket tensor) const {
    const auto found = names_.find(tensor);
    if (found == names_.end())
      refuse("an edge comes from port {} of layer {}, which has none", tensor.second, tensor.first);
    Budget::spend(std::ssize(found->second), 4);  // Each reader has its own copies of the name.
    return found->second;
  }

  void add_output(const std::string& name, pugi::xml_node port) {
    static const ByName<int32_t> codes = {
        {"BOOL", kBoolCode},   {"FP32", kFloatCode}, {"I16", kInt16Code},
        {"I32", kInt32Code},   {"I64", kInt64Code},  {"I8", kInt8Code},
        {"U8", kUInt8Code},    {"FP16", kHalfCode},  {"BF16", kBrainFloatCode},
        {"FP64", kDoubleCode}, {"U16", kUInt16Code}, {"U32", kUInt32Code},
        {"U64", kUInt64Code}};
    body_.graph.outputs.push_back(name);
    const auto code = codes.find(port.attribute("precision").value());
    if (code == codes.end()) return;
    Shape shape;
    for (const pugi::xml_node size : port.children("dim"))
      shape.push_back(size.text().as_llong(-1));
    body_.graph.typed_outputs[name] = {name, code->second, shape};
  }

  void add(pugi::xml_node layer) {
    const int64_t id = id_of(layer);
    SourceNode node{.op = layer.attribute("type").value(), .name = layer.attribute("name").value()};
    node.module = module_in_node_name(node.name);
    for (const pugi::xml_node port : layer.child("input").children("port"))
      node.inputs.push_back(name_of(source_of(layer, {id, id_of(port)})));
    for (const pugi::xml_node port : layer.child("output").children("port"))
      node.outputs.push_back(name_of({id, id_of(port)}));
    if ((node.op == "Result" ? node.inputs : node.outputs).empty() && node.op != "Assign")
      refuse("it has no ports");
    Subgraph& graph = body_.graph;
    const pugi::xml_node data = layer.child("data");
    if (node.op == "Result")
      return add_output(body_.results[id] = node.inputs[0], layer.child("input").child("port"));
    if (node.op == "Parameter" || node.op == "Const") {
      const int32_t type = type_code(data.attribute("element_type").value());
      const std::string_view text = data.attribute("shape").value();
      const Shape shape = shape_of(text);
      if (node.op == "Const") {
        const uint64_t offset = data.attribute("offset").as_ullong();
        graph.constants[node.outputs[0]] = {
            type, [=, files = reading_.files, weights = reading_.weights] {
              const int64_t bytes = packed_bytes(type, shape);
              return decode(type, shape,
                            bytes == 0
                                ? Constant()
                                : files->constant(files->part(weights, offset, bytes), type));
            }};
      } else if (text == "...") {
        graph.inputs.push_back({node.outputs[0], type});
      } else {
        graph.inputs.push_back(
            {node.outputs[0], type, shape, std::vector<std::string>(shape.size())});
      }
      if (node.op == "Parameter") body_.parameters[id] = graph.inputs.back();
      return;
    }
    for (const pugi::xml_attribute item : data.attributes())
      node.attributes[item.name()] = attribute_of(item.value());
    add_bodies(layer, node,
               [&](pugi::xml_node net) { return Reader(net, reading_, depth_ + 1).read(); });
    graph.nodes.push_back(std::move(node));
  }

  pugi::xml_node layers_;
  Reading& reading_;
  int depth_;
  std::map<Socket, Socket> sources_;
  std::map<Socket, std::string> names_;
  Body body_;
};

}  // namespace

int32_t type_code(std::string_view name) {
  static const ByName<int32_t> codes = {
      {"bf16", kBrainFloatCode}, {"boolean", kBoolCode}, {"f16", kHalfCode},   {"f32", kFloatCode},
      {"f64", kDoubleCode},      {"i16", kInt16Code},    {"i32", kInt32Code},  {"i4", kInt4Code},
      {"i64", kInt64Code},       {"i8", kInt8Code},      {"u16", kUInt16Code}, {"u32", kUInt32Code},
      {"u4", kUInt4Code},        {"u64", kUInt64Code},   {"u8", kUInt8Code}};
  const auto found = codes.find(name);
  if (found == codes.end()) refuse("element type '{}' is not supported", printable(name));
  return found->second;
}

Model read_model(ByteSpan xml, const ImportOptions& options) {
  const std::string text = decode_text(xml);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    refuse("the XML is truncated or damaged at byte {} ({}); download or convert the model again",
           parsed.offset, parsed.description());
  }
  const pugi::xml_node net = document.child("net");
  if (const int version = net.attribute("version").as_int(); version != 10 && version != 11) {
    refuse(
        "it is OpenVINO IR of version {}, not 10 or 11; convert the model with OpenVINO 2020 or "
        "later",
        version);
  }
  Reading reading{
      std::make_shared<SideFiles>(options),
      options.path.empty()
          ? std::string(kWeightsInMemory)
          : std::filesystem::path(options.path).filename().replace_extension(".bin").string()};
  reading.files->read_ahead(reading.weights);
  return {.opset = INT64_MAX,
          .graph = Reader(net, reading, 0).read().graph,
          .file_bytes = std::ssize(xml) + reading.files->bytes()};
}

}  // namespace tegula::openvino
