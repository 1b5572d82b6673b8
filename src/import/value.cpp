#include "import/value.h"

#include <algorithm>

#include "base/elements.h"
#include "base/table.h"
#include "base/text.h"
#include "graph/copies.h"
#include "import/assembler.h"
#include "import/empty.h"
#include "import/float64.h"
#include "import/folding.h"
#include "import/movement.h"

namespace tegula::importing {
namespace {

template <typename T>
std::vector<T> elements_of(const Value& given) {
  if (given.assembler != nullptr) return elements_of<T>(known(given, given.name));
  const Value& value = given;
  if (!value.is_constant() && !value.is_empty()) {
    refuse("tensor {} must be a constant", quoted_name(value.name));
  }
  Budget::spend(value.elements(), sizeof(T));
  std::vector<T> elements(value.elements());
  const Bytes data = value.data.decoded();
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    elements[i] = value.is_float64 ? cast_element<T>(load_unaligned<double>(data.data() + 8 * i))
                                   : load_element<T>(data.data(), value.type, i);
  }
  return elements;
}

// For the lists that a primitive holds.
void spend_on_parameters(const Primitive& op) {
  if (const auto* convolution = std::get_if<Convolution>(&op)) {
    Budget::spend(std::ssize(convolution->multipliers), sizeof(Multiplier));
  } else if (const auto* resize = std::get_if<Resize>(&op)) {
    Budget::spend(std::ssize(resize->rows) + std::ssize(resize->columns), sizeof(Resize::Sample));
  } else if (const auto* copy = std::get_if<StridedCopy>(&op)) {
    Budget::spend(std::ssize(copy->boxes), kTensorWork);
  }
}

// `store(bytes, i)` writes element i.
template <typename Store>
Value stored_by(const Value& like, const Shape& shape, const Store& store) {
  Value value = empty(like, shape);
  if (value.is_empty()) return value;
  reserve_constant(value);
  std::vector<uint8_t> bytes(value.bytes());
  for (int64_t i = 0, count = value.elements(); i < count; ++i) store(bytes.data(), i);
  value.data = Bytes(std::move(bytes));
  return value;
}

}  // namespace

int64_t Value::size(int64_t axis) const { return shape[must(resolve_axis(axis, shape.size()))]; }

void Value::expect_rank(int64_t wanted) const {
  if (rank() != wanted) {
    refuse("tensor {} has shape {}, not rank {}", quoted_name(name), to_string(shape), wanted);
  }
}

Value kind(DType type, float scale, int32_t zero_point) {
  return {{.type = type, .scale = scale, .zero_point = zero_point}};
}

Value float64_kind() {
  Value like = kind(DType::kInt64);
  like.is_float64 = true;
  return like;
}

Value known(const Value& value, std::string_view what) {
  if (value.assembler == nullptr) return value;
  Value result = value;
  result.assembler = nullptr;
  if (value.assembler->reveal) result.data = value.assembler->reveal(value.id);
  if (!result.is_constant()) needs_values("its input '{}' depends on the data", printable(what));
  return result;
}

void spend_on_copy(const Value& value) {
  Budget::spend(kOperandWork + std::ssize(value.name) + 16 * std::ssize(value.scales));
}

Value empty(const Value& like, const Shape& shape) {
  check_possibly_empty(shape);
  Budget::spend(kTensorWork);
  Value value = kind(like.type, like.scale, like.zero_point);
  value.is_unsigned = like.is_unsigned;
  value.is_float64 = like.is_float64;
  value.shape = shape;
  return value;
}

Value constant(const Value& like, const Shape& shape,
               const std::function<double(int64_t)>& element) {
  return stored_by(like, shape, [&](uint8_t* bytes, int64_t i) {
    if (like.is_float64)
      return store_element(bytes, like.type, i, std::bit_cast<int64_t>(element(i)));
    store_element(bytes, like.type, i, element(i));
  });
}

Value filled(const Value& like, const Shape& shape, double stored) {
  return constant(like, shape, [=](int64_t /*index*/) { return stored; });
}

Value integer_list(const Shape& values, DType type) {
  return stored_by(kind(type), {std::ssize(values)},
                   [&](uint8_t* bytes, int64_t i) { store_element(bytes, type, i, values[i]); });
}

Shape exact_integers_of(const Value& value) {
  if (value.is_float()) refuse("tensor {} must hold integers", quoted_name(value.name));
  return elements_of<int64_t>(value);
}

Shape integers_of(const Value& value) {
  Shape values = exact_integers_of(value);
  // Any larger one means "to the end", or is refused by whatever takes it as a size.
  for (int64_t& each : values) each = std::clamp(each, -kMaxElements - 1, kMaxElements + 1);
  return values;
}

std::vector<double> numbers_of(const Value& value) { return elements_of<double>(value); }

double number_of(const Value& value) { return numbers_of(reshape(value, {}))[0]; }

std::vector<Value> apply_for_all(Primitive op, const std::vector<Value>& inputs,
                                 const std::vector<Value>& likes) {
  spend_on_parameters(op);
  Assembler* assembler = nullptr;
  for (const Value& input : inputs) {
    if (input.is_empty()) return apply_to_empty(op, inputs, likes);
    if (input.assembler != nullptr) assembler = input.assembler;
  }
  if (computes_in_float64(op, inputs)) return {apply_in_float64(op, inputs, likes[0])};
  return assembler != nullptr ? assembler->add(std::move(op), inputs, likes)
                              : fold(std::move(op), inputs, likes);
}

Value apply(Primitive op, const std::vector<Value>& inputs, const Value& like) {
  // Not `like` itself, whose name and scales may be long.
  Value own = kind(like.type, like.scale, like.zero_point);
  own.is_unsigned = like.is_unsigned;
  own.is_float64 = like.is_float64;
  return std::move(apply_for_all(std::move(op), inputs, {own})[0]);
}

Value as_composite(CompositeOp op, const std::vector<Value>& inputs, const Value& output) {
  if (output.assembler != nullptr) output.assembler->mark_composite(op, inputs, output);
  return output;
}

}  // namespace tegula::importing
