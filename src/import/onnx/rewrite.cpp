#include "import/onnx/rewrite.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "import/onnx/selection.h"
#include "import/onnx/tensors.h"

// The numbers are the fields of onnx.proto. The file has been read before, so it is sound.
namespace tegula::onnx {
namespace {

using protozero::data_view;
using protozero::pbf_reader;
using protozero::pbf_writer;

std::string first_text(data_view bytes, uint32_t field) {
  pbf_reader message(bytes);
  return message.next(field, protozero::pbf_wire_type::length_delimited) ? message.get_string()
                                                                         : "";
}

// Copies each field as it is, unless `replace` takes it and gives true.
void copy_fields(data_view bytes, std::string& to,
                 const std::function<bool(uint32_t, data_view)>& replace) {
  for (pbf_reader message(bytes); message;) {
    const char* const start = message.data().data();
    message.next();
    if (message.wire_type() != protozero::pbf_wire_type::length_delimited) {
      message.skip();
    } else if (const uint32_t field = message.tag(); replace(field, message.get_view())) {
      continue;
    }
    to.append(start, message.data().data());
  }
}

class Rewriter {
 public:
  Rewriter(const Subgraph& graph, const Changes& changes, const std::string& weights_name)
      : graph_(graph), changes_(changes), weights_name_(weights_name) {
    for (const SourceNode& node : changes.nodes) replacements_[node.outputs[0]] = &node;
    Subgraph changed{.nodes = graph.nodes};
    for (SourceNode& node : changed.nodes) {
      if (!node.outputs.empty() && replacements_.contains(node.outputs[0]))
        node = *replacements_.at(node.outputs[0]);
    }
    needed_.insert(graph.outputs.begin(), graph.outputs.end());
    for (const SourceNode* node : needed_nodes(changed, graph.outputs)) {
      for (const std::string& name : names_read_by(*node)) needed_.insert(name);
      needed_.insert(node->outputs.begin(), node->outputs.end());
    }
  }

  std::vector<uint8_t> weights;

  std::string graph(data_view bytes) {
    std::string out;
    for (const SourceNode& node : changes_.first_nodes) write(node, out);
    copy_fields(bytes, out, [&](uint32_t field, data_view own) {
      if (field == 1) return replace_node(first_text(own, 2), out);
      if (field == 5) return replace_constant(first_text(own, 8), out);
      // Old files list their weights among the inputs.
      return field == 11 && graph_.constants.contains(first_text(own, 1));
    });
    for (const RawTensor& tensor : changes_.constants) write(tensor, out);
    return out;
  }

 private:
  bool replace_node(const std::string& output, std::string& out) const {
    const auto found = replacements_.find(output);
    if (found == replacements_.end()) return !output.empty() && !needed_.contains(output);
    write(*found->second, out);
    return true;
  }

  static void write(const SourceNode& node, std::string& out) {
    pbf_writer graph(out);
    pbf_writer message(graph, 1);
    for (const std::string& name : node.inputs) message.add_string(1, name);
    message.add_string(2, node.outputs[0]);
    message.add_string(3, node.name);
    message.add_string(4, node.op);
    message.add_string(7, node.domain);
    for (const auto& [name, value] : node.attributes) {
      pbf_writer attribute(message, 5);
      attribute.add_string(1, name);
      const bool is_list = value.integers.size() > 1;
      for (const int64_t own : value.integers) attribute.add_int64(is_list ? 8 : 3, own);
      attribute.add_enum(20, is_list ? 7 : 2);
    }
  }

  // All move to the new side file, so that the old ones can go.
  bool replace_constant(const std::string& name, std::string& out) {
    if (!needed_.contains(name)) return true;
    const Initializer& stored = graph_.constants.at(name);
    const Value value = stored.decode();
    const Constant& raw = value.data.is_encoded() ? value.data.sources()[0] : value.data;
    if (raw.empty() || std::ssize(raw) != packed_bytes(stored.type, value.shape)) return false;
    write({name, stored.type, value.shape, raw.unaligned()}, out);
    return true;
  }

  void write(const RawTensor& tensor, std::string& out) {
    weights.resize(round_up(std::ssize(weights), ZeroedBytes::kAlignment));
    pbf_writer graph(out);
    pbf_writer message(graph, 5);
    for (const int64_t size : tensor.shape) message.add_int64(1, size);
    message.add_int32(2, tensor.type);
    message.add_string(8, tensor.name);
    for (const auto& [key, text] : {std::pair{"location", weights_name_},
                                    {"offset", std::to_string(weights.size())},
                                    {"length", std::to_string(tensor.bytes.size())}}) {
      pbf_writer entry(message, 13);
      entry.add_string(1, key);
      entry.add_string(2, text);
    }
    message.add_enum(14, 1);
    weights.insert(weights.end(), tensor.bytes.span().begin(), tensor.bytes.span().end());
  }

  const Subgraph& graph_;
  const Changes& changes_;
  const std::string& weights_name_;
  ByName<const SourceNode*> replacements_;
  std::set<std::string> needed_;
};

}  // namespace

RewrittenFile rewrite_file(const Bytes& file, const Model& model, const Changes& changes,
                           const std::string& weights_name) {
  Rewriter rewriter(model.graph, changes, weights_name);
  std::string out;
  copy_fields({as_text(file.span()).data(), file.size()}, out, [&](uint32_t field, data_view own) {
    if (field == 7) pbf_writer(out).add_message(7, rewriter.graph(own));
    return field == 7;
  });
  return {Bytes(std::vector<uint8_t>(out.begin(), out.end())),
          make_bytes(std::ssize(rewriter.weights),
                     [&](uint8_t* to) { std::ranges::copy(rewriter.weights, to); })};
}

}  // namespace tegula::onnx
