#pragma once

#include "import/arithmetic.h"
#include "import/movement.h"

namespace tegula::onnx {

using namespace importing;

/// A tensor of the source, whose axes may be stored in another order and whose floats may be stored
/// as integers. Nothing is moved or converted until an operator needs that, so transpositions
/// cancel and quantized operators never see a float.
class Operand {
 public:
  Operand() = default;
  /// `places` has the stored axis of each of the source's; by default, the same one.
  Operand(Value its_stored, Shape places = {}, bool its_is_real = false);

  /// A list of tensors. As a tensor it is empty, and has no `value`.
  static Operand sequence(std::vector<Operand> items);
  bool is_sequence() const { return items_ != nullptr; }
  const std::vector<Operand>& items() const;

  const Value& stored() const { return stored_; }
  const Shape& places() const { return places_; }
  /// Whether it means the real numbers that its stored integers stand for.
  bool is_real() const { return is_real_; }
  /// Real, in 8 bits, and with one scale.
  bool is_8_bit() const {
    return is_real_ && stored_.type == DType::kInt8 && stored_.scales.empty();
  }
  bool is_computed() const { return stored_.assembler != nullptr; }

  /// ONNX's number for the source's element type, which the stored one may only hold. It is 0 for
  /// what a lowering has just made: the scope then gives it that of the operator's first input.
  int32_t source_type() const { return source_type_; }
  /// Whether a float16 or bfloat16 is known to hold only what its type can. Arithmetic keeps more.
  bool is_rounded() const { return is_rounded_; }
  Operand typed(int32_t code, bool its_is_rounded = false) const;

  int64_t rank() const { return stored_.rank(); }
  Shape shape() const;
  int64_t place(int64_t axis) const { return places_[axis_in(stored_, axis)]; }
  int64_t size(int64_t axis) const { return stored_.shape[place(axis)]; }

  /// A list with one item for each of the source's axes, in the stored order.
  template <typename T>
  std::vector<T> by_place(const std::vector<T>& items) const {
    if (std::ssize(items) != rank()) refuse("it has {} values for {} axes", items.size(), rank());
    std::vector<T> result(items.size());
    for (size_t axis = 0; axis < items.size(); ++axis) result[places_[axis]] = items[axis];
    return result;
  }

  /// Another value whose axes are stored in the same order. It stays real if it is still integers.
  Operand with(const Value& other) const { return {other, places_, is_real_ && !other.is_float()}; }

  /// Stored in the source's own type.
  Operand plain() const;
  /// Still stored as integers, if they share one scale and so can be rearranged.
  Operand movable() const { return stored_.scales.empty() ? *this : plain(); }
  Operand arranged(const Shape& wanted_places) const;
  Operand in_order() const { return arranged(same_places(rank())); }
  /// As the source has it.
  Value value() const;

  Operand transposed(const Shape& axes) const;
  /// One size may be -1. Elements move only if the stored order keeps apart axes that merge.
  Operand reshaped(Shape to) const;
  /// With leading axes of size 1.
  Operand with_rank(int64_t wanted) const;
  /// With that axis stored last.
  Operand along(int64_t axis) const;

  static Shape same_places(int64_t rank);
  /// Those of [batch, channels, ...] when it is stored as [batch, ..., channels].
  static Shape channels_last(int64_t rank);

 private:
  // What has been made of this operand, so that its readers share one conversion.
  using Forms = std::vector<Operand>;

  Value stored_;
  Shape places_;
  bool is_real_ = false;
  int32_t source_type_ = 0;
  bool is_rounded_ = false;
  std::shared_ptr<Forms> forms_;
  std::shared_ptr<const std::vector<Operand>> items_;
};

/// Operands that broadcast together, all of one rank and in the order of the largest computed one.
std::vector<Operand> aligned(std::vector<Operand> operands);

/// Per stored element, or per stored position along the scales' axis, to broadcast.
Value scales_of(const Value& quantized);

Value dequantize(const Value& quantized);
Value quantize(const Value& real, const Value& like);

/// Plain integers that came from quantized ones, once their scale says nothing of them.
Value unscaled(const Value& value);

}  // namespace tegula::onnx
