#include "import/onnx/operand.h"

#include <algorithm>
#include <numeric>

namespace tegula::onnx {
namespace {

template <typename T>
Value along_scale_axis(const Value& quantized, const std::vector<T>& values, T single) {
  const Value real = kind(DType::kFloat32);
  if (values.empty()) return number(real, single);
  Shape shape(quantized.rank(), 1);
  shape[quantized.scale_axis] = std::ssize(values);
  return constant(real, shape, [&](int64_t i) { return values[i]; });
}

// Where each axis of shape `to` can be stored with no element moved. Both shapes are cut into runs
// of axes with equal products, and each run must be stored whole.
std::optional<Shape> places_after_reshape(const Operand& operand, const Shape& to) {
  const Shape from = operand.shape();
  const Shape& stored = operand.stored().shape;
  Shape keys(to.size(), -1);
  size_t next = 0;
  for (size_t axis = 0; axis < from.size();) {
    if (from[axis] == 1) {
      ++axis;
      continue;
    }
    const int64_t first = operand.places()[axis];
    int64_t last = first;
    for (int64_t have = from[axis++], want = 1; have != want;) {
      if (have > want) {
        keys[next] = first;
        want *= to[next++];
      } else if (const int64_t size = from[axis++]; size > 1) {
        const int64_t place = operand.places()[axis - 1];
        if (place < last || element_count(stored, last + 1, place) != 1) return std::nullopt;
        last = place;
        have *= size;
      }
    }
  }
  // An axis of size 1 can go anywhere, and the last stored axis should stay the last.
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1) keys[axis] = -1;
  }
  Shape order = Operand::same_places(std::ssize(to));
  std::ranges::stable_sort(order, {}, [&](int64_t axis) { return keys[axis]; });
  Shape places(to.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  return places;
}

}  // namespace

Operand::Operand(Value its_stored, Shape places, bool its_is_real)
    : stored_(std::move(its_stored)),
      places_(places.empty() ? same_places(rank()) : std::move(places)),
      is_real_(its_is_real),
      forms_(std::make_shared<Forms>()) {
  stored_.expect_rank(std::ssize(places_));
}

Operand Operand::sequence(std::vector<Operand> items) {
  if (std::ranges::any_of(items, &Operand::is_sequence)) refuse("a sequence holds only tensors");
  Operand result = empty(kind(DType::kFloat32), {0});
  result.items_ = std::make_shared<const std::vector<Operand>>(std::move(items));
  return result;
}

const std::vector<Operand>& Operand::items() const {
  if (!is_sequence()) refuse("it needs a sequence, not a tensor");
  return *items_;
}

Value Operand::value() const {
  if (is_sequence()) refuse("a sequence is not supported here; export the model with tensors");
  return movable().in_order().plain().stored();
}

Operand Operand::typed(int32_t code, bool its_is_rounded) const {
  Operand result = *this;
  result.source_type_ = code;
  result.is_rounded_ = its_is_rounded;
  return result;
}

Shape Operand::shape() const {
  Shape sizes;
  for (const int64_t place : places_) sizes.push_back(stored_.shape[place]);
  return sizes;
}

Operand Operand::plain() const {
  if (!is_real_ && !stored_.is_unsigned) return *this;
  for (const Operand& form : *forms_) {
    if (form.places_ == places_) return form;
  }
  return forms_->emplace_back(is_real_ ? dequantize(stored_) : to_unsigned(stored_), places_);
}

Operand Operand::arranged(const Shape& wanted_places) const {
  if (wanted_places == places_) return *this;
  stored_.expect_rank(std::ssize(wanted_places));
  for (const Operand& form : *forms_) {
    if (form.places_ == wanted_places) return form;
  }
  Shape sources(places_.size());
  for (size_t axis = 0; axis < sources.size(); ++axis) sources[wanted_places[axis]] = places_[axis];
  Value moved = transpose(stored_, sources);
  moved.scales = stored_.scales;
  moved.zero_points = stored_.zero_points;
  moved.scale_axis = std::ranges::find(sources, stored_.scale_axis) - sources.begin();
  return forms_->emplace_back(std::move(moved), wanted_places, is_real_);
}

Operand Operand::transposed(const Shape& axes) const {
  Shape places;
  for (const int64_t axis : axes) places.push_back(place(axis));
  if (!std::ranges::is_permutation(places, places_)) {
    refuse("{} is no order of {} axes", to_string(axes), rank());
  }
  return {stored_, places, is_real_};
}

Operand Operand::reshaped(Shape to) const {
  if (!stored_.scales.empty()) return plain().reshaped(std::move(to));
  to = resolved_shape(std::move(to), stored_.elements());
  if (to == shape()) return *this;
  if (places_ != same_places(rank()) && !stored_.is_empty() && check_shape(to) &&
      element_count(to) == stored_.elements()) {
    if (const std::optional<Shape> places = places_after_reshape(*this, to)) {
      Shape sizes(to.size());
      for (size_t axis = 0; axis < to.size(); ++axis) sizes[(*places)[axis]] = to[axis];
      return {reshape(stored_, sizes), *places, is_real_};
    }
  }
  return {reshape(in_order().stored_, to), {}, is_real_};
}

Operand Operand::with_rank(int64_t wanted) const {
  Shape sizes = shape();
  sizes.insert(sizes.begin(), std::max<int64_t>(wanted - rank(), 0), 1);
  return reshaped(sizes);
}

Operand Operand::along(int64_t axis) const {
  const int64_t moved = place(axis);
  Shape places = places_;
  for (int64_t& own : places) own = own == moved ? rank() - 1 : own - (own > moved ? 1 : 0);
  return arranged(places);
}

Shape Operand::same_places(int64_t rank) {
  Shape places(rank);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Shape Operand::channels_last(int64_t rank) {
  if (rank < 2) refuse("it needs an axis of channels, but its input has rank {}", rank);
  Shape places = same_places(rank);
  std::rotate(places.begin() + 1, places.end() - 1, places.end());
  return places;
}

std::vector<Operand> aligned(std::vector<Operand> operands) {
  int64_t rank = 0;
  for (const Operand& operand : operands) rank = std::max(rank, operand.rank());
  // Among equals, an order that is not the source's is one that some operator has asked for.
  const auto weight = [&](const Operand& operand) {
    return std::tuple{operand.is_computed(), operand.stored().elements(),
                      operand.places() != Operand::same_places(rank)};
  };
  for (Operand& operand : operands) operand = operand.with_rank(rank);
  const Shape places = std::ranges::max_element(operands, {}, weight)->places();
  for (Operand& operand : operands) operand = operand.arranged(places);
  return operands;
}

Value scales_of(const Value& quantized) {
  return along_scale_axis(quantized, quantized.scales, quantized.scale);
}

Value dequantize(const Value& quantized) {
  const Value real = kind(DType::kFloat32);
  if (quantized.is_empty()) return empty(real, quantized.shape);
  if (quantized.scales.empty() && quantized.type != DType::kInt32) {
    return apply(Convert{Convert::Kind::kDequantize}, {quantized}, real);
  }
  return (apply(Convert{}, {quantized}, real) -
          along_scale_axis(quantized, quantized.zero_points, quantized.zero_point)) *
         scales_of(quantized);
}

Value unscaled(const Value& value) {
  if (value.scale == 0 || value.is_empty()) return value;
  return apply(Reshape{value.shape}, {value}, kind(value.type));
}

Value quantize(const Value& real, const Value& like) {
  return apply(Convert{Convert::Kind::kQuantizeToEven}, {real}, like);
}

}  // namespace tegula::onnx
