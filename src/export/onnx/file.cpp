#include "export/onnx/file.h"

#include <protozero/basic_pbf_writer.hpp>
#include <protozero/buffer_vector.hpp>

#include "base/file.h"
#include "base/overloaded.h"
#include "base/version.h"
#include "import/onnx/model.h"
#include "import/refusal.h"

// The numbers are the fields of onnx.proto.
namespace tegula::exporting::onnx {
namespace {

using Writer = protozero::basic_pbf_writer<std::vector<char>>;

void write_attribute(Writer message, const Attribute& attribute) {
  message.add_string(1, attribute.name);
  const auto write_value =
      Overloaded{[&](float value) { return message.add_float(2, value), 1; },
                 [&](int64_t value) { return message.add_int64(3, value), 2; },
                 [&](const std::string& value) { return message.add_string(4, value), 3; },
                 [&](const Shape& values) {
                   for (const int64_t value : values) message.add_int64(8, value);
                   return 7;
                 }};
  message.add_enum(20, std::visit(write_value, attribute.value));
}

void write_node(Writer message, const Model& model, const Model::Operation& own) {
  for (const Id id : own.inputs) message.add_string(1, id == kNoTensor ? "" : model[id].name);
  for (const Id id : own.outputs) message.add_string(2, model[id].name);
  message.add_string(3, model[own.outputs[0]].name);
  message.add_string(4, own.name);
  for (const Attribute& attribute : own.detail) write_attribute({message, 5}, attribute);
}

void write_constant(Writer message, const Model& model, Id id) {
  const Tensor& tensor = model[id];
  for (const int64_t size : tensor.shape) message.add_int64(1, size);
  message.add_int32(2,
                    model.packed.contains(id) ? tegula::onnx::kInt4Code : type_code(tensor.type));
  message.add_string(8, tensor.name);
  if (!tensor.is_constant()) return;  // The sizes of a scalar are an empty list.
  const Bytes bytes = tensor.data.unaligned();
  message.add_bytes(9, reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void write_port(Writer message, const Tensor& tensor) {
  message.add_string(1, tensor.name);
  Writer type(message, 2);
  Writer array(type, 1);
  array.add_int32(1, type_code(tensor.type));
  // The writer drops an empty message, and a port with no shape would have any rank.
  if (tensor.shape.empty()) return array.add_message(2, std::string());
  Writer shape(array, 2);
  for (const int64_t size : tensor.shape) Writer(shape, 1).add_int64(1, size);
}

void write_graph(Writer message, Model& model) {
  const std::vector<bool> is_used = model.finish();
  for (const Model::Operation& own : model.operations) write_node({message, 1}, model, own);
  message.add_string(2, "model");
  constexpr int64_t kRoomForNodes = 64 << 20;
  int64_t bytes = 0;
  for (Id id = 0; id < std::ssize(is_used); ++id) {
    if (!is_used[id] || (!model[id].is_constant() && model[id].elements() > 0)) continue;
    if ((bytes += std::ssize(model[id].data)) > kMaxFileBytes - kRoomForNodes)
      importing::refuse("its weights pass the 2 GiB that an ONNX file holds; quantize them");
    write_constant({message, 5}, model, id);
  }
  for (const Id id : model.inputs) write_port({message, 11}, model[id]);
  for (const Id id : model.outputs) write_port({message, 12}, model[id]);
}

// From opset 18 on, every reduction has its axes as an input, as ReduceSum had before.
void move_axes_to_inputs(Model& model) {
  for (Model::Operation& own : model.operations) {
    if (!own.name.starts_with("Reduce") || (model.opset < 18 && own.name != "ReduceSum")) continue;
    own.inputs.push_back(model.integers(std::get<Shape>(own.detail[0].value)));
    own.detail.clear();
  }
}

}  // namespace

std::vector<uint8_t> write_file(Model& model, std::span<const std::string> metadata) {
  move_axes_to_inputs(model);
  std::vector<char> bytes;
  {
    Writer message(bytes);
    message.add_int64(1, model.opset < 21 ? 8 : 10);
    message.add_string(2, std::string(build_version()));
    write_graph({message, 7}, model);
    Writer(message, 8).add_int64(2, model.opset);
    for (size_t i = 0; i + 1 < metadata.size(); i += 2) {
      if (metadata[i].starts_with("onnx:")) continue;
      Writer entry(message, 14);
      entry.add_string(1, metadata[i]);
      entry.add_string(2, metadata[i + 1]);
    }
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace tegula::exporting::onnx
