// The operator in which Vela, Arm's compiler, puts a program for an Ethos-U. Its inputs are the
// driver's payload, the constants, two scratches, and then the tensors. Those lie in the first
// scratch, where the file's plan for TensorFlow Lite Micro's arena says.
#include "backends/plain/ethos_job.h"
#include "import/tflite/metadata.h"
#include "import/tflite/ops/table.h"

namespace tegula::tflite {
namespace {

constexpr size_t kFirstTensor = 4;

class ArenaPlan {
 public:
  explicit ArenaPlan(const Scope& scope)
      : words_(metadata_named(scope.translation.model, "OfflineMemoryAllocation")) {
    const ModelFile& model = scope.translation.model;
    for (int64_t i = 0; &model.subgraph(i) != &scope.graph; ++i)
      first_ += flatbuffers::VectorLength(model.subgraph(i).tensors());
  }

  std::optional<int64_t> offset_of(int32_t tensor) const {
    const std::span<const int32_t> words = words_.as<int32_t>();
    if (first_ + tensor >= words.size())
      refuse("the file has no OfflineMemoryAllocation, which says where its tensors lie");
    return words[first_ + tensor] < 0 ? std::nullopt : std::optional(words[first_ + tensor]);
  }

 private:
  Bytes words_;
  size_t first_ = 3;  // After a version, and the counts of subgraphs and tensors.
};

void lower_ethos(const Operator& op) {
  Scope& scope = op.scope();
  const ModelFile& model = scope.translation.model;
  const std::vector<int32_t> inputs = copy_of(op.source().inputs());
  const std::vector<int32_t> outputs = copy_of(op.source().outputs());
  if (inputs.size() < kFirstTensor) refuse("it lacks its command stream or its scratch");
  std::vector<Value> operands = {model.stored(scope.graph, inputs[0]),
                                 model.stored(scope.graph, inputs[1])};
  if (!operands[0].is_constant()) refuse("its command stream is not a constant");
  if (!operands[1].is_constant()) operands[1] = filled(kind(DType::kUInt8), {1}, 0);
  EthosProgram program{model.declared(scope.graph, inputs[2]).bytes(),
                       inputs[3] != inputs[2] ? model.declared(scope.graph, inputs[3]).bytes() : 0};

  const ArenaPlan plan(scope);
  const std::optional<int64_t> start = plan.offset_of(inputs[2]);
  const auto place_of = [&](int32_t index, const Value& value) {
    const int64_t offset = start ? plan.offset_of(index).value_or(-1) - *start : -1;
    const bool is_inside = offset >= 0 && offset + value.bytes() <= program.scratch_bytes;
    return EthosProgram::Place{is_inside ? std::optional(offset) : std::nullopt, value.is_unsigned};
  };
  const auto is_variable = [&](int32_t index) {
    return ModelFile::tensor(scope.graph, index).is_variable();
  };
  for (const int32_t index : std::span(inputs).subspan(kFirstTensor))
    program.places.push_back(place_of(index, operands.emplace_back(scope.unconverted(index))));
  // A variable changes in place, and what stands for its steps among the outputs is of no use.
  std::vector<Value> results;
  const auto add_result = [&](int32_t index, const Value& like) {
    program.places.push_back(place_of(index, results.emplace_back(like)));
    program.shapes.push_back(like.shape);
  };
  for (const int32_t index : outputs) {
    if (!is_variable(index))
      add_result(index, scope.exports.contains(index) ? model.declared(scope.graph, index)
                                                      : scope.result_kind(index));
  }
  for (size_t i = kFirstTensor; i < inputs.size(); ++i) {
    if (is_variable(inputs[i])) add_result(inputs[i], scope.result_kind(inputs[i]));
  }

  std::vector<const Tensor*> tensors;
  for (const Value& value : std::span(operands).subspan(2)) tensors.push_back(&value);
  for (const Value& value : results) tensors.push_back(&value);
  const plain::EthosJob job = must(
      plain::EthosJob::load(operands[0].data.span(), operands[1].data.decoded(), program, tensors));
  for (const ethos::Operation& own : job.stream().operations) program.macs += own.macs();
  results = apply_for_all(std::move(program), operands, results);
  auto result = results.begin();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_variable(outputs[i])) op.produce(*result++, i);
  }
  for (size_t i = kFirstTensor; i < inputs.size(); ++i) {
    if (!is_variable(inputs[i])) continue;
    scope.translation.assembler.begin_layer(
        ModelFile::tensor_name(scope.graph, inputs[i]) + " (next)", "NEXT_STATE");
    op.update(i, *result++);
  }
}

}  // namespace

Lowerings ethos_lowerings() { return {{"ethos-u", lower_ethos}}; }

}  // namespace tegula::tflite
