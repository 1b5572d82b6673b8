#include "import/tflite/samples.h"

#include <flatbuffers/flexbuffers.h>

#include "base/text.h"
#include "import/tflite/import.h"
#include "import/tflite/operator_names.h"
#include "import/tflite/ops/table.h"
#include "import/tflite/sample_recipes.h"

namespace tegula::tflite {
namespace {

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
    // These multiply two tensors of one type, unless they are hybrid.
    if (op_ == "BATCH_MATMUL" && types == SampleTypes::kInt16) elements_.weights = kInt16s;
    buffers_.push_back(file::CreateBuffer(out_));
  }

  Bytes write(std::string_view recipe) {
    for (const std::string& word : split(recipe, ' ')) {
      std::vector<int32_t> numbers;
      if (word.size() > 1) {
        for (const std::string& number : split(word.substr(1), ','))
          numbers.push_back(std::stoi(number));
      }
      add(word[0], numbers);
    }
    if (outputs_.empty()) add('o', {});
    const std::vector<int32_t> intermediates(5, tensor(kInt8s, {}));
    const std::optional<int> code = operator_code(op_);
    const std::vector<uint8_t> custom = detection_options();
    const std::vector operators = {file::CreateOperatorDirect(
        out_, 0, &inputs_, &outputs_, options_type_, options_, &custom, &intermediates)};
    const int number = code.value_or(*operator_code("CUSTOM"));
    const std::vector codes = {file::CreateOperatorCodeDirect(
        out_, static_cast<int8_t>(std::min(number, 127)), op_.c_str(), 1, number)};
    const std::vector graphs = {
        file::CreateSubgraphDirect(out_, &tensors_, &computed_, &outputs_, &operators)};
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

  void add_constant(Element element, const std::vector<int32_t>& shape) {
    const int64_t bytes = element_count({shape.begin(), shape.end()}) * element.bytes;
    inputs_.push_back(tensor(element, shape, std::vector<uint8_t>(bytes, 1)));
  }

  void add_computed(Element element, const std::vector<int32_t>& shape) {
    computed_.push_back(inputs_.emplace_back(tensor(element, shape)));
  }

  // A field of one byte reads the low byte of its word.
  void set_options(const std::vector<int32_t>& numbers) {
    const flatbuffers::uoffset_t start = out_.StartTable();
    for (size_t i = 1; i < numbers.size(); ++i)
      out_.AddElement(flatbuffers::FieldIndexToOffset(i - 1), numbers[i]);
    options_ = out_.EndTable(start);
    options_type_ = static_cast<file::Options>(numbers[0]);
  }

  void add(char letter, const std::vector<int32_t>& numbers) {
    const Element data = elements_.data;
    const bool is_wide = data.bytes == 2;
    std::vector<uint8_t> bytes;
    for (const int32_t number : numbers) append_bytes(bytes, number);
    switch (letter) {
      case 'x':
        return add_computed(data, numbers);
      case 'n':
        return add_computed(kInt32s, numbers);
      case '?':
        return add_computed(kBools, numbers);
      case 'c':
        return add_constant(data, numbers);
      case 'w':
        return add_constant(elements_.weights, numbers);
      case 'b':
        return add_constant(elements_.bias, numbers);
      case 'v':
        return inputs_.push_back(tensor(data, numbers, {}, true));
      case 'V':
        return inputs_.push_back(tensor(data.bytes == 4 ? data : kInt16s, numbers, {}, true, 4096));
      case '=':
        return inputs_.push_back(tensor(kInt32s, {static_cast<int32_t>(numbers.size())}, bytes));
      case '-':
        return inputs_.push_back(-1);
      case 'q':
        return outputs_.push_back(tensor(data, {}, {}, false,
                                         is_wide ? 32768 : static_cast<float>(numbers[0]),
                                         is_wide ? 0 : numbers[1]));
      case '8':
        return outputs_.push_back(tensor(kInt8s, {}));
      case '@':
        return set_options(numbers);
      default:
        outputs_.push_back(tensor(letter == 'f'   ? kFloats
                                  : letter == 'i' ? kInt32s
                                  : letter == '!' ? kBools
                                                  : data,
                                  {}));
    }
  }

  std::string op_;
  Elements elements_;
  flatbuffers::FlatBufferBuilder out_;
  std::vector<flatbuffers::Offset<file::Buffer>> buffers_;
  std::vector<flatbuffers::Offset<file::Tensor>> tensors_;
  std::vector<int32_t> inputs_, computed_, outputs_;
  file::Options options_type_ = file::Options::NONE;
  flatbuffers::Offset<void> options_;
};

}  // namespace

std::vector<Sample> operator_samples() {
  std::vector<Sample> samples;
  for (const auto& [op, lowering] : lowerings()) {
    const std::string_view recipe = sample_recipes().at(op);
    Sample& sample = samples.emplace_back(Sample{op});
    if (recipe.starts_with('#')) sample.remark = recipe.substr(1);
    for (size_t i = 0; sample.remark.empty() && i < sample.graphs.size(); ++i) {
      const auto types = static_cast<SampleTypes>(i);
      if (types == SampleTypes::kHybrid && recipe.find('w') == std::string_view::npos) continue;
      if ((types == SampleTypes::kBool) != (recipe.find_first_of("xcw") == std::string_view::npos))
        continue;
      if (Result<Graph> graph = import(SampleWriter(op, types).write(recipe)))
        sample.graphs[i] = std::move(*graph);
    }
  }
  return samples;
}

}  // namespace tegula::tflite
