#include "import/tflite/samples.h"

#include <algorithm>

#include <flatbuffers/flexbuffers.h>

#include "import/tflite/import.h"
#include "import/tflite/operator_names.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/sample_recipes.h"

namespace tegula::tflite {
namespace {

using Role = SampleRecipe::Input::Role;
using OutputType = SampleRecipe::Output::Type;

// An element type's code in the file, and its width.
struct Element {
  int8_t code;
  int64_t bytes;
};
constexpr Element kFloats{0, 4}, kInt32s{kInt32Code, 4}, kUInt8s{3, 1}, kInt64s{4, 8}, kBools{6, 1},
    kInt16s{7, 2}, kInt8s{9, 1};

struct Elements {
  Element data, weights, bias;
};
constexpr std::array<Elements, 6> kElements = {{{kInt8s, kInt8s, kInt32s},
                                                {kUInt8s, kUInt8s, kInt32s},
                                                {kInt16s, kInt8s, kInt64s},
                                                {kFloats, kFloats, kFloats},
                                                {kFloats, kInt8s, kFloats},
                                                {kBools, kBools, kBools}}};

class SampleWriter {
 public:
  SampleWriter(std::string op, SampleTypes types)
      : op_(std::move(op)), elements_(kElements[static_cast<size_t>(types)]) {
    // Unlike a convolution, it multiplies int16 data by int16 weights.
    if (op_ == "BATCH_MATMUL" && types == SampleTypes::kInt16) elements_.weights = kInt16s;
    buffers_.push_back(file::CreateBuffer(out_));
  }

  Bytes write(const SampleRecipe& recipe) {
    std::vector<int32_t> inputs, outputs;
    for (const SampleRecipe::Input& input : recipe.inputs) inputs.push_back(add_input(input));
    for (const SampleRecipe::Output& output : recipe.outputs) outputs.push_back(add_output(output));
    const flatbuffers::Offset<void> options = add_options(recipe.options);
    const std::vector<int32_t> intermediates(5, tensor(kInt8s, {}));
    const std::optional<int> code = operator_code(op_);
    std::vector<uint8_t> custom =
        recipe.custom_fields.empty() ? detection_options() : std::vector<uint8_t>();
    for (const int32_t field : recipe.custom_fields) append_bytes(custom, field);
    const std::vector operators = {file::CreateOperatorDirect(
        out_, 0, &inputs, &outputs, recipe.options.table, options, &custom, &intermediates)};
    const int number = code.value_or(*operator_code("CUSTOM"));
    const std::vector codes = {file::CreateOperatorCodeDirect(
        out_, static_cast<int8_t>(std::min(number, 127)), op_.c_str(), 1, number)};
    const std::vector graphs = {
        file::CreateSubgraphDirect(out_, &tensors_, &model_inputs_, &outputs, &operators)};
    out_.Finish(file::CreateModelDirect(out_, 3, &codes, &graphs, &buffers_),
                number < 0 ? "CIR0" : "TFL3");
    return Bytes(
        std::vector<uint8_t>(out_.GetBufferPointer(), out_.GetBufferPointer() + out_.GetSize()));
  }

 private:
  static std::vector<uint8_t> detection_options() {
    flexbuffers::Builder options;
    options.Map([&] {
      for (const char* key : {"num_classes", "max_detections", "max_classes_per_detection"})
        options.Int(key, 1);
    });
    options.Finish();
    return options.GetBuffer();
  }

  int32_t tensor(Element element, const std::vector<int32_t>& shape,
                 const std::vector<uint8_t>& data = {}, bool is_variable = false, float steps = 64,
                 int64_t zero_point = 0) {
    const std::vector<float> scales(element.bytes <= 2 && element.code != kBools.code ? 1 : 0,
                                    1 / steps);
    const std::vector<int64_t> zero_points = {zero_point +
                                              (element.code == kUInt8s.code ? 128 : 0)};
    buffers_.push_back(file::CreateBufferDirect(out_, &data));
    tensors_.push_back(file::CreateTensorDirect(
        out_, &shape, element.code, buffers_.size() - 1, nullptr,
        file::CreateQuantizationDirect(out_, &scales, &zero_points), is_variable));
    return static_cast<int32_t>(tensors_.size() - 1);
  }

  int32_t add_constant(Element element, const std::vector<int32_t>& shape) {
    const int64_t bytes = element_count({shape.begin(), shape.end()}) * element.bytes;
    return tensor(element, shape, std::vector<uint8_t>(bytes, 1));
  }

  int32_t add_model_input(Element element, const std::vector<int32_t>& shape) {
    return model_inputs_.emplace_back(tensor(element, shape));
  }

  int32_t add_input(const SampleRecipe::Input& input) {
    const Element data = elements_.data;
    switch (input.role) {
      case Role::kData:
        return add_model_input(data, input.shape);
      case Role::kIndices:
        return add_model_input(kInt32s, input.shape);
      case Role::kBools:
        return add_model_input(kBools, input.shape);
      case Role::kConstant:
        return add_constant(data, input.shape);
      case Role::kWeights:
        return add_constant(elements_.weights, input.shape);
      case Role::kBias:
        return add_constant(elements_.bias, input.shape);
      case Role::kState:
        return tensor(data, input.shape, {}, true);
      case Role::kCellState:
        return tensor(data.bytes == 4 ? data : kInt16s, input.shape, {}, true, 4096);
      case Role::kList: {
        std::vector<uint8_t> bytes;
        for (const int32_t value : input.values) append_bytes(bytes, value);
        return tensor(kInt32s, input.shape, bytes);
      }
      case Role::kOmitted:
        break;
    }
    return -1;  // The file's index for an omitted input.
  }

  Element element_of(OutputType type) const {
    switch (type) {
      case OutputType::kInt8:
        return kInt8s;
      case OutputType::kFloat32:
        return kFloats;
      case OutputType::kInt32:
        return kInt32s;
      case OutputType::kBool:
        return kBools;
      case OutputType::kData:
      case OutputType::kFixedScale:
        break;
    }
    return elements_.data;
  }

  int32_t add_output(const SampleRecipe::Output& output) {
    const Element element = element_of(output.type);
    if (output.type != OutputType::kFixedScale) return tensor(element, {});
    if (element.bytes == 2) return tensor(element, {}, {}, false, 32768);
    return tensor(element, {}, {}, false, static_cast<float>(output.inverse_scale),
                  output.zero_point);
  }

  // Every field is written as 32 bits. A one-byte field then reads the low byte.
  flatbuffers::Offset<void> add_options(const SampleRecipe::Options& options) {
    if (options.table == file::Options::NONE) return {};
    const flatbuffers::uoffset_t start = out_.StartTable();
    for (size_t i = 0; i < options.fields.size(); ++i)
      out_.AddElement(flatbuffers::FieldIndexToOffset(i), options.fields[i]);
    return out_.EndTable(start);
  }

  std::string op_;
  Elements elements_;
  flatbuffers::FlatBufferBuilder out_;
  std::vector<flatbuffers::Offset<file::Buffer>> buffers_;
  std::vector<flatbuffers::Offset<file::Tensor>> tensors_;
  std::vector<int32_t> model_inputs_;
};

// A hybrid sample needs weights. An operator with no data, constant or weights works on bools, and
// has only the bool sample.
bool has_sample(const SampleRecipe& recipe, SampleTypes types) {
  const auto has = [&](Role role) {
    return std::ranges::count(recipe.inputs, role, &SampleRecipe::Input::role) > 0;
  };
  if (types == SampleTypes::kHybrid) return has(Role::kWeights);
  const bool is_numeric = has(Role::kData) || has(Role::kConstant) || has(Role::kWeights);
  return is_numeric != (types == SampleTypes::kBool);
}

}  // namespace

std::vector<Sample> operator_samples() {
  std::vector<Sample> samples;
  for (const auto& [op, lowering] : lowerings()) {
    const SampleRecipe& recipe = sample_recipes().at(op);
    Sample& sample = samples.emplace_back(Sample{op, std::string(recipe.remark)});
    for (size_t i = 0; sample.remark.empty() && i < sample.graphs.size(); ++i) {
      const auto types = static_cast<SampleTypes>(i);
      if (!has_sample(recipe, types)) continue;
      if (Result<Graph> graph = import(SampleWriter(op, types).write(recipe)))
        sample.graphs[i] = std::move(*graph);
    }
  }
  return samples;
}

}  // namespace tegula::tflite
