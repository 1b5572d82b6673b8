#include "import/tflite/model_file.h"

#include <algorithm>

#include "base/elements.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/validate.h"
#include "import/folding.h"
#include "import/tflite/operator_names.h"
#include "import/tflite/sparsity.h"

namespace tegula::tflite {
namespace {

using enum DType;
using flatbuffers::VectorLength;

constexpr int kFloat16Code = 1;
constexpr int kInt4Code = 17;

DType type_of(int code) {
  constexpr std::array<std::pair<int, DType>, 10> kTypes = {{{kComplexCode, kInt64},
                                                             {0, kFloat32},
                                                             {kFloat16Code, kFloat32},
                                                             {kInt32Code, kInt32},
                                                             {3, kUInt8},
                                                             {4, kInt64},
                                                             {6, kBool},
                                                             {7, kInt16},
                                                             {9, kInt8},
                                                             {kInt4Code, kInt8}}};
  for (const auto& [known, type] : kTypes) {
    if (known == code) return type;
  }
  constexpr std::array<std::pair<int, std::string_view>, 6> kOthers = {{{5, "string"},
                                                                        {10, "float64"},
                                                                        {14, "variant"},
                                                                        {15, "uint32"},
                                                                        {16, "uint16"},
                                                                        {18, "bfloat16"}}};
  for (const auto& [known, name] : kOthers) {
    if (known == code) refuse("{} is not supported", name);
  }
  refuse("element type {} is not supported", code);
}

void read_quantization(const file::Quantization& source, Value& value) {
  if (source.details_type() != 0) refuse("block-wise or custom quantization is not supported");
  const std::vector<float> scales = copy_of(source.scales());
  if (scales.empty() || value.is_float()) return;
  std::vector<int32_t> zero_points;
  for (const int64_t zero_point : copy_of(source.zero_points())) {
    zero_points.push_back(std::clamp<int64_t>(zero_point, INT32_MIN, INT32_MAX));
  }
  zero_points.resize(scales.size(), zero_points.empty() ? 0 : zero_points[0]);
  value.zero_point = zero_points[0];
  if (scales.size() == 1) {
    value.scale = scales[0];
    return;
  }
  for (const float scale : scales) {
    if (!std::isfinite(scale) || scale < 0) refuse("one of its scales is {}", scale);
  }
  value.scales = scales;
  value.zero_points = zero_points;
  value.scale_axis = source.axis();
}

}  // namespace

std::string copy_of(const flatbuffers::String* text) {
  Budget::spend(VectorLength(text), 2);
  return flatbuffers::GetString(text);
}

ModelFile::ModelFile(const Bytes& bytes, const std::string& signature, ConstantPool& constants)
    : bytes_(bytes),
      constants_(constants),
      is_circle_(flatbuffers::BufferHasIdentifier(bytes.data(), "CIR0")) {
  flatbuffers::Verifier verifier(
      bytes.data(), std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), 64, 1 << 24);
  if (!file::VerifyModelBuffer(verifier)) {
    refuse("the {} file is truncated or damaged; download or export it again",
           is_circle_ ? "Circle" : "TFLite");
  }
  model_ = file::GetModel(bytes.data());
  if (VectorLength(model_->subgraphs()) == 0) refuse("the model has no graph");
  if (is_circle_ && subgraph(0).is_channels_first()) {
    refuse("its operators take channels first; export it with channels last");
  }
  int64_t operators = 0;
  for (const file::Subgraph* graph : *model_->subgraphs()) {
    check_operator_count(operators += VectorLength(graph->operators()));
  }
  signature_ = choose_signature(*model_, signature);
}

const file::Subgraph& ModelFile::subgraph(int64_t index) const {
  if (index < 0 || index >= model_->subgraphs()->size())
    refuse("subgraph {} does not exist", index);
  return *model_->subgraphs()->Get(index);
}

const file::OperatorCode& ModelFile::code_of(const file::Operator& op) const {
  if (op.code_index() >= VectorLength(model_->operator_codes())) refuse("an operator has no code");
  return *model_->operator_codes()->Get(op.code_index());
}

bool ModelFile::has_variables() const {
  for (size_t i = 0; i < flatbuffers::VectorLength(model_->subgraphs()); ++i) {
    const auto* tensors = subgraph(static_cast<int64_t>(i)).tensors();
    if (tensors == nullptr) continue;
    Budget::spend(tensors->size());
    for (const file::Tensor* own : *tensors) {
      if (own->is_variable() || own->type() == kResourceCode) return true;
    }
  }
  return false;
}

std::string ModelFile::name_of(const file::Operator& op) const {
  const file::OperatorCode& code = code_of(op);
  const int short_code = code.short_code();  // NOLINT(bugprone-signed-char-misuse): it is a number.
  // Old files have only the short code, and Circle's own operators count down from -2.
  const std::string name =
      operator_name(is_circle_ && short_code < 0 ? short_code : std::max(short_code, code.code()));
  return name == "CUSTOM" ? printable(copy_of(code.custom_name())) : name;
}

const file::Tensor& ModelFile::tensor(const file::Subgraph& graph, int32_t index) {
  if (index < 0 || static_cast<size_t>(index) >= VectorLength(graph.tensors())) {
    refuse("tensor {} does not exist", index);
  }
  return *graph.tensors()->Get(index);
}

std::string ModelFile::tensor_name(const file::Subgraph& graph, int32_t index) {
  const std::string name = copy_of(tensor(graph, index).name());
  return name.empty() ? fmt::format("tensor_{}", index) : name;
}

void ModelFile::expect_native_type(const file::Tensor& tensor) {
  if (tensor.type() == kComplexCode)
    refuse("tensor {}: complex64 is not supported as an input or output",
           quoted_name(copy_of(tensor.name())));
  if (tensor.type() != kFloat16Code && tensor.type() != kInt4Code) return;
  refuse("tensor {} enters or leaves the model as {}, which only weights may be",
         quoted_name(copy_of(tensor.name())), tensor.type() == kInt4Code ? "int4" : "float16");
}

Bytes ModelFile::data_of(const file::Tensor& tensor) const {
  if (tensor.is_stored_otherwise() != 0) {
    refuse("its data is {}", is_circle_ ? "compressed; export the model without compression"
                                        : "in another file; export the model as one file");
  }
  if (tensor.buffer() == 0) return {};
  if (tensor.buffer() >= VectorLength(model_->buffers())) refuse("its buffer does not exist");
  const file::Buffer& buffer = *model_->buffers()->Get(tensor.buffer());
  if (buffer.offset() > 1) {
    if (buffer.offset() > bytes_.size() || buffer.size() > bytes_.size() - buffer.offset()) {
      refuse("its data lies past the end of the file, which may be truncated");
    }
    return bytes_.share(bytes_.span().subspan(buffer.offset(), buffer.size()));
  }
  if (buffer.data() == nullptr) return {};
  return bytes_.share({buffer.data()->data(), buffer.data()->size()});
}

Value ModelFile::declared(const file::Subgraph& graph, int32_t index) const {
  const file::Tensor& source = tensor(graph, index);
  Budget::spend(kOperandWork);
  Value value{{.name = tensor_name(graph, index)}};
  concerning(fmt::format("tensor {}", quoted_name(value.name)), [&] {
    value.type = type_of(source.type());
    if (source.quantization() != nullptr) read_quantization(*source.quantization(), value);
  });
  must(check_tensor(value));
  for (const int32_t size : copy_of(source.shape())) value.shape.push_back(size);
  return value;
}

Value ModelFile::stored(const file::Subgraph& graph, int32_t index) const {
  const file::Tensor& source = tensor(graph, index);
  Value value = declared(graph, index);
  concerning(fmt::format("tensor {}", quoted_name(value.name)), [&] {
    check_possibly_empty(value.shape);
    if (value.is_empty()) return;
    const Bytes part = data_of(source);
    if (part.empty()) return;
    // Any number of tensors can have the same buffer, and each may need a copy.
    Budget::spend(std::ssize(part), 2);
    // A copy that the pool made would give back pages that a damaged file's tables may lie in.
    const size_t alignment = source.type() == kFloat16Code ? 1 : size_of(value.type);
    const Bytes aligned = part.share(part.span(), alignment);
    value.data = aligned.data() == part.data() ? must(constants_.stored(part, alignment)) : aligned;
    // A sparse tensor has fewer values than elements.
    if (source.type() == kFloat16Code)
      value.data = encoded(Widened{Widened::From::kFloat16, std::ssize(part) / 2}, {value.data});
    if (source.type() == kInt4Code) {
      value.data =
          encoded(Widened{Widened::From::kInt4, std::min(value.elements(), 2 * std::ssize(part))},
                  {value.data});
    }
    if (source.sparsity() != nullptr) value.data = densify(*source.sparsity(), value);
  });
  if (!value.is_empty()) must(check_tensor(value));
  return value;
}

}  // namespace tegula::tflite
