#include "import/onnx/read.h"

#include <algorithm>
#include <charconv>

#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "import/module_names.h"
#include "import/onnx/side_files.h"
#include "import/onnx/tensors.h"

// The numbers in each `case` are the fields of onnx.proto.
namespace tegula::onnx {
namespace {

using Message = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

[[noreturn]] void refuse_damaged() {
  refuse("the ONNX model is truncated or damaged; download or export it again");
}

// protozero only asserts that a field has the type that its reader expects.
Message& expect(Message& message, Wire wire) {
  if (message.wire_type() != wire) refuse_damaged();
  return message;
}

protozero::data_view view_in(Message& m) { return expect(m, Wire::length_delimited).get_view(); }
std::string text_in(Message& m) { return view_in(m).to_string(); }
int64_t integer_in(Message& m) { return expect(m, Wire::varint).get_int64(); }

// `read` takes the value of the field with that number, or gives false to skip it.
void for_fields(protozero::data_view bytes, const std::function<bool(uint32_t, Message&)>& read) {
  for (Message message(bytes); message.next();) {
    if (!read(message.tag(), message)) message.skip();
  }
}

// Repeated numbers come packed or one by one.
void add_integers(Message& message, Shape& list) {
  if (message.wire_type() == Wire::varint) return list.push_back(message.get_int64());
  for (const int64_t value : expect(message, Wire::length_delimited).get_packed_int64())
    list.push_back(value);
}

void add_fixed(Message& message, std::vector<uint8_t>& bytes) {
  if (message.wire_type() == Wire::fixed32) return append_bytes(bytes, message.get_fixed32());
  if (message.wire_type() == Wire::fixed64) return append_bytes(bytes, message.get_fixed64());
  const protozero::data_view packed = view_in(message);
  bytes.insert(bytes.end(), packed.data(), packed.data() + packed.size());
}

std::string own_domain(std::string domain) { return domain == "ai.onnx" ? "" : std::move(domain); }

struct StoredTensor {
  std::string name;
  int32_t type = 0;
  Shape shape;
  Bytes raw;
  std::vector<uint8_t> fixed;
  Shape integers;  // Each holds one element of a byte or more, or two of four bits.
  ByName<std::string> external;

  std::optional<uint64_t> external_number(std::string_view key) const {
    const auto found = external.find(key);
    if (found == external.end()) return std::nullopt;
    const std::string& text = found->second;
    uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
      refuse("its {} '{}' is not a number", key, printable(text));
    }
    return number;
  }

  Constant bytes(SideFiles& files) const {
    if (external.contains("location")) {
      return files.constant(
          files.part(external.at("location"), external_number("offset").value_or(0),
                     external_number("length").value_or(packed_bytes(type, shape))),
          type);
    }
    if (!raw.empty()) return files.constant(raw, type);
    std::vector<uint8_t> packed = fixed;
    const int64_t width = packed_bytes(type, {});
    for (const int64_t value : integers) {
      for (int64_t byte = 0; byte < width; ++byte) packed.push_back(value >> 8 * byte);
    }
    return Bytes(std::move(packed));
  }
};

Initializer listed(int32_t type, const Shape& shape, const Constant& bytes) {
  return {type, [=] { return decode(type, shape, bytes); }};
}

// Nothing for the strings and sparse tensors that a Constant operator may also hold.
std::optional<Initializer> constant_of(const SourceNode& node) {
  if (node.full_name() != "Constant" || node.outputs.size() != 1 || node.attributes.size() != 1) {
    return std::nullopt;
  }
  const auto& [name, value] = *node.attributes.begin();
  if (!value.stands_for.empty()) return std::nullopt;
  const Shape shape =
      name.ends_with('s') ? Shape{std::ssize(value.integers) + std::ssize(value.reals)} : Shape();
  if (name.starts_with("value_int")) return listed(kInt64Code, shape, Bytes(value.integers));
  if (name.starts_with("value_float")) return listed(kFloatCode, shape, Bytes(value.reals));
  return value.tensor;
}

void read_shape(protozero::data_view bytes, Port& port) {
  port.shape.emplace();
  port.symbols.clear();
  for_fields(bytes, [&](uint32_t field, Message& shape) {
    if (field != 1) return false;
    port.shape->push_back(-1);
    port.symbols.emplace_back();
    for_fields(view_in(shape), [&](uint32_t part, Message& size) {
      if (part == 1) port.shape->back() = std::max<int64_t>(integer_in(size), -1);
      if (part == 2) port.symbols.back() = text_in(size);
      return part <= 2;
    });
    return true;
  });
}

Port read_port(protozero::data_view bytes) {
  Port port;
  for_fields(bytes, [&](uint32_t field, Message& info) {
    if (field == 1) port.name = text_in(info);
    if (field != 2) return field == 1;
    for_fields(view_in(info), [&](uint32_t choice, Message& type) {
      if (choice != 1) return false;
      for_fields(view_in(type), [&](uint32_t part, Message& tensor) {
        if (part == 1) port.type = static_cast<int32_t>(integer_in(tensor));
        if (part == 2) read_shape(view_in(tensor), port);
        return part <= 2;
      });
      return true;
    });
    return true;
  });
  return port;
}

// Both a key with its text and a domain with its version are fields 1 and 2.
std::pair<std::string, std::string> read_pair(protozero::data_view bytes) {
  std::pair<std::string, std::string> pair;
  for_fields(bytes, [&](uint32_t field, Message& m) {
    if (field == 1) pair.first = text_in(m);
    if (field == 2)
      pair.second = m.wire_type() == Wire::varint ? std::to_string(m.get_int32()) : text_in(m);
    return field <= 2;
  });
  return pair;
}

// Adds those fields of a model or a graph to its metadata.
void read_description(protozero::data_view bytes, const std::map<uint32_t, std::string>& keys,
                      std::vector<std::string>& metadata) {
  for_fields(bytes, [&](uint32_t field, Message& m) {
    if (!keys.contains(field)) return false;
    metadata.insert(metadata.end(),
                    {"onnx:" + keys.at(field),
                     m.wire_type() == Wire::varint ? std::to_string(m.get_int64()) : text_in(m)});
    return true;
  });
}

// The version in an import of ONNX's own operators.
std::optional<int64_t> own_opset(protozero::data_view bytes) {
  const auto [domain, version] = read_pair(bytes);
  if (!own_domain(domain).empty()) return std::nullopt;
  return std::strtol(version.c_str(), nullptr, 10);
}

class Reader {
 public:
  Reader(Bytes file, const ImportOptions& options)
      : file_(std::move(file)), files_(std::make_shared<SideFiles>(options)) {}

  Model model() {
    Model model;
    const protozero::data_view whole(as_text(file_.span()).data(), file_.size());
    read_description(whole,
                     {{2, "producer_name"}, {4, "domain"}, {5, "version"}, {6, "description"}},
                     model.metadata);
    std::vector<std::string> own_metadata;
    for_fields(whole, [&](uint32_t field, Message& m) {
      if (field == 7) {
        const protozero::data_view bytes = view_in(m);
        model.graph = graph(bytes);
        read_description(bytes, {{2, "graph_name"}, {10, "graph_description"}}, model.metadata);
      }
      if (field == 14) {
        const auto [key, text] = read_pair(view_in(m));
        own_metadata.insert(own_metadata.end(), {key, text});
      }
      if (field == 25) model.functions.insert(function(view_in(m)));
      if (field == 8) {
        model.opset = own_opset(view_in(m)).value_or(model.opset);
        has_opset_ = true;
      }
      return field == 7 || field == 8 || field == 14 || field == 25;
    });
    std::ranges::move(own_metadata, std::back_inserter(model.metadata));
    for (const SourceNode& node : model.graph.nodes) {
      if (node.op == "neu mode")
        refuse("it is already compiled for an AXERA NPU (.axmodel); pass the original model");
    }
    if (!has_opset_ || model.graph.outputs.empty()) refuse_damaged();
    model.file_bytes = std::ssize(file_) + files_->bytes();
    return model;
  }

 private:
  std::pair<std::string, Initializer> tensor(protozero::data_view bytes) const {
    const auto stored = std::make_shared<StoredTensor>();
    for_fields(bytes, [&](uint32_t field, Message& m) {
      switch (field) {
        case 1:
          add_integers(m, stored->shape);
          return true;
        case 2:
          stored->type = static_cast<int32_t>(integer_in(m));
          return true;
        case 4:
        case 10:
          add_fixed(m, stored->fixed);
          return true;
        case 5:
        case 7:
        case 11:
          add_integers(m, stored->integers);
          return true;
        case 8:
          stored->name = text_in(m);
          return true;
        case 9: {
          const protozero::data_view raw = view_in(m);
          stored->raw = file_.share(as_bytes({raw.data(), raw.size()}));
          return true;
        }
        case 13:
          stored->external.insert(read_pair(view_in(m)));
          return true;
        default:
          return false;
      }
    });
    if (stored->external.contains("location")) files_->read_ahead(stored->external.at("location"));
    return {stored->name, {stored->type, [stored, files = files_] {
                             return decode(stored->type, stored->shape, stored->bytes(*files));
                           }}};
  }

  std::pair<std::string, Attribute> attribute(protozero::data_view bytes) {
    std::string name;
    Attribute value;
    std::vector<uint8_t> reals;
    int64_t type = 0;
    for_fields(bytes, [&](uint32_t field, Message& m) {
      switch (field) {
        case 1:
          name = text_in(m);
          return true;
        case 2:
        case 7:
          add_fixed(m, reals);
          return true;
        case 3:
        case 8:
          add_integers(m, value.integers);
          return true;
        case 4:
        case 9:
          value.texts.push_back(text_in(m));
          return true;
        case 5:
          value.tensor = tensor(view_in(m)).second;
          return true;
        case 6:
          value.graph = std::make_shared<Subgraph>(graph(view_in(m)));
          return true;
        case 20:
          type = integer_in(m);
          return true;
        case 21:
          value.stands_for = text_in(m);
          return true;
        default:
          return false;
      }
    });
    for (size_t at = 0; at + 4 <= reals.size(); at += 4)
      value.reals.push_back(load_unaligned<float>(&reals[at]));
    // Some writers leave out a single value that is zero or empty.
    if (type == 1) value.reals.resize(1);
    if (type == 2) value.integers.resize(1);
    if (type == 3) value.texts.resize(1);
    return {std::move(name), std::move(value)};
  }

  void add_node(protozero::data_view bytes, Subgraph& to) {
    check_operator_count(++operators_);
    SourceNode node;
    for_fields(bytes, [&](uint32_t field, Message& m) {
      switch (field) {
        case 1:
          node.inputs.push_back(text_in(m));
          return true;
        case 2:
          node.outputs.push_back(text_in(m));
          return true;
        case 3:
          node.name = text_in(m);
          return true;
        case 4:
          node.op = text_in(m);
          return true;
        case 5:
          node.attributes.insert(attribute(view_in(m)));
          return true;
        case 7:
          node.domain = own_domain(text_in(m));
          return true;
        case 8:
          node.overload = text_in(m);
          return true;
        case 9:
          if (const auto [key, text] = read_pair(view_in(m)); key == "pkg.torch.onnx.name_scopes")
            node.module = module_in_scopes(text);
          return true;
        default:
          return false;
      }
    });
    if (node.module.empty()) node.module = module_in_node_name(node.name);
    if (const std::optional<Initializer> constant = constant_of(node)) {
      to.constants[node.outputs[0]] = *constant;
    } else {
      to.nodes.push_back(std::move(node));
    }
  }

  Subgraph graph(protozero::data_view bytes) {
    if (++depth_ > kMostNestedCalls)
      refuse("its graphs nest past the limit of {}", kMostNestedCalls);
    Subgraph result;
    for_fields(bytes, [&](uint32_t field, Message& m) {
      switch (field) {
        case 1:
          add_node(view_in(m), result);
          return true;
        case 5:
          result.constants.insert(tensor(view_in(m)));
          return true;
        case 11:
          result.inputs.push_back(read_port(view_in(m)));
          return true;
        case 12: {
          const Port port = read_port(view_in(m));
          result.outputs.push_back(port.name);
          if (port.type != 0) result.typed_outputs[port.name] = port;
          return true;
        }
        case 13: {
          Port port = read_port(view_in(m));
          if (port.type != 0 && depth_ == 1) result.typed_results.emplace(port.name, port);
          return true;
        }
        case 15:
          refuse("sparse weights are not supported; export the model with dense ones");
        default:
          return false;
      }
    });
    // Old files list their weights among the inputs.
    std::erase_if(result.inputs,
                  [&](const Port& port) { return result.constants.contains(port.name); });
    --depth_;
    return result;
  }

  std::pair<std::string, Subgraph> function(protozero::data_view bytes) {
    SourceNode call;
    Subgraph body;
    for_fields(bytes, [&](uint32_t field, Message& m) {
      switch (field) {
        case 1:
          call.op = text_in(m);
          return true;
        case 4:
          body.inputs.push_back({text_in(m)});
          return true;
        case 5:
          body.outputs.push_back(text_in(m));
          return true;
        case 7:
          add_node(view_in(m), body);
          return true;
        case 9:
          if (const std::optional<int64_t> opset = own_opset(view_in(m))) body.opset = opset;
          return true;
        case 10:
          call.domain = own_domain(text_in(m));
          return true;
        case 11:
          body.defaults.insert(attribute(view_in(m)));
          return true;
        case 13:
          call.overload = text_in(m);
          return true;
        default:
          return false;
      }
    });
    return {call.full_name(), std::move(body)};
  }

  Bytes file_;
  std::shared_ptr<SideFiles> files_;
  int depth_ = 0;
  int64_t operators_ = 0;
  bool has_opset_ = false;
};

}  // namespace

Model read_model(const Bytes& file, const ImportOptions& options) {
  try {
    return Reader(file, options).model();
  } catch (const protozero::exception&) {
    refuse_damaged();
  }
}

}  // namespace tegula::onnx
