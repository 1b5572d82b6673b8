#include "import/value.h"

#include "backends/reference/reference.h"
#include "base/elements.h"
#include "base/text.h"
#include "graph/copies.h"
#include "graph/infer.h"
#include "graph/validate.h"
#include "import/assembler.h"
#include "import/movement.h"

namespace tegula::importing {
namespace {

// A few bytes of a file can ask for a constant of any size.
constexpr int64_t kMostNewConstantBytes = int64_t{1} << 28;

void check_new_constant(const Value& value, int64_t source_bytes = 0) {
  must(check_shape(value.shape));
  if (value.bytes() > kMostNewConstantBytes + 4 * source_bytes) {
    refuse("it makes a constant of shape {}, past the limit of {} bytes", to_string(value.shape),
           with_commas(kMostNewConstantBytes));
  }
}

Value fold(Primitive op, const std::vector<Value>& inputs, const Value& like) {
  Graph graph;
  Node node{.op = std::move(op), .outputs = {static_cast<TensorId>(inputs.size())}};
  int64_t source_bytes = 0;
  for (const Value& input : inputs) {
    must(check_tensor(input));
    node.inputs.push_back(graph.tensors.size());
    graph.tensors.push_back(input);
    source_bytes += input.bytes();
  }
  Value result = empty(like, must(infer_shape(graph, node.op, node.inputs, like.type)));
  check_new_constant(result, source_bytes);
  graph.tensors.push_back(result);
  result.data = std::holds_alternative<Reshape>(node.op) ? inputs[0].data
                                                         : must(reference::evaluate(graph, node));
  return result;
}

}  // namespace

int64_t Value::size(int64_t axis) const { return shape[must(resolve_axis(axis, shape.size()))]; }

void Value::expect_rank(int64_t wanted) const {
  if (rank() != wanted) {
    refuse("tensor '{}' has shape {}, not rank {}", printable(name), to_string(shape), wanted);
  }
}

Value kind(DType type, float scale, int32_t zero_point) {
  return {{.type = type, .scale = scale, .zero_point = zero_point}};
}

Value empty(const Value& like, const Shape& shape) {
  Value value = kind(like.type, like.scale, like.zero_point);
  value.is_unsigned = like.is_unsigned;
  value.shape = shape;
  return value;
}

Value constant(const Value& like, const Shape& shape,
               const std::function<double(int64_t)>& element) {
  Value value = empty(like, shape);
  if (std::ranges::count(shape, 0) > 0) return value;
  check_new_constant(value);
  std::vector<uint8_t> bytes(value.bytes());
  for (int64_t i = 0, count = value.elements(); i < count; ++i) {
    store_element(bytes.data(), value.type, i, element(i));
  }
  value.data = Bytes(std::move(bytes));
  return value;
}

Value filled(const Value& like, const Shape& shape, double stored) {
  return constant(like, shape, [=](int64_t /*index*/) { return stored; });
}

Value integer_list(const Shape& values, DType type) {
  return constant(kind(type), {std::ssize(values)},
                  [&](int64_t i) { return static_cast<double>(values[i]); });
}

Shape integers_of(const Value& value) {
  if (value.is_float()) refuse("tensor '{}' must hold integers", printable(value.name));
  Shape values(value.elements());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    // Any larger one means "to the end", or is refused by whatever takes it as a size.
    values[i] = std::clamp(load_element<int64_t>(value.data.data(), value.type, i),
                           -kMaxElements - 1, kMaxElements + 1);
  }
  return values;
}

std::vector<double> numbers_of(const Value& value) {
  std::vector<double> numbers(value.elements());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = load_element<double>(value.data.data(), value.type, i);
  }
  return numbers;
}

double number_of(const Value& value) { return numbers_of(reshape(value, {}))[0]; }

Value apply(Primitive op, const std::vector<Value>& inputs, const Value& like) {
  Assembler* assembler = nullptr;
  for (const Value& input : inputs) {
    if (input.is_empty()) refuse("it reads a tensor of shape {}", to_string(input.shape));
    if (input.assembler != nullptr) assembler = input.assembler;
  }
  return assembler != nullptr ? assembler->add(std::move(op), inputs, like)
                              : fold(std::move(op), inputs, like);
}

}  // namespace tegula::importing
