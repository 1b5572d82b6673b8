#include "base/shape.h"

#include <algorithm>
#include <array>

#include "base/one_of.h"

namespace tegula {
namespace {

struct TypeFacts {
  std::string_view name;
  int64_t size;
  bool is_port_only = false;
};
constexpr TypeFacts facts_of(DType type) {
  switch (type) {
    case DType::kInt8:
      return {"int8", 1};
    case DType::kUInt8:
      return {"uint8", 1};
    case DType::kInt16:
      return {"int16", 2};
    case DType::kInt32:
      return {"int32", 4};
    case DType::kInt64:
      return {"int64", 8};
    case DType::kFloat32:
      return {"float32", 4};
    case DType::kBool:
      return {"bool", 1};
    case DType::kFloat16:
      return {"float16", 2, true};
    case DType::kBfloat16:
      return {"bfloat16", 2, true};
    case DType::kFloat64:
      return {"float64", 8, true};
    case DType::kUInt16:
      return {"uint16", 2, true};
    case DType::kUInt32:
      return {"uint32", 4, true};
    case DType::kUInt64:
      return {"uint64", 8, true};
  }
  return {};
}

}  // namespace

int64_t size_of(DType type) { return facts_of(type).size; }

std::string_view name_of(DType type) { return facts_of(type).name; }

bool is_port_only(DType type) { return facts_of(type).is_port_only; }

bool is_floating(DType type) {
  return is_one_of(type, {DType::kFloat32, DType::kFloat16, DType::kBfloat16, DType::kFloat64});
}

Status check_possibly_empty_shape(const Shape& shape) {
  if (std::ranges::count(shape, 0) == 0) return check_shape(shape);
  Shape others = shape;
  std::ranges::replace(others, 0, 1);
  return check_shape(others);
}

Status check_shape(const Shape& shape) {
  if (shape.size() > kMaxRank)
    return fail("rank {} is past the limit of {}", shape.size(), kMaxRank);
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1) return fail("shape {} has a dimension below 1", to_string(shape));
    if (size > kMaxElements / count) {
      return fail("shape {} is past the limit of {} elements", to_string(shape), kMaxElements);
    }
    count *= size;
  }
  return {};
}

int64_t element_count(const Shape& shape, size_t begin, size_t end) {
  int64_t count = 1;
  for (size_t axis = begin; axis < std::min(end, shape.size()); ++axis) count *= shape[axis];
  return count;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) strides[axis] = element_count(shape, axis + 1);
  return strides;
}

Shape broadcast_strides(const Shape& shape, size_t rank) {
  Shape strides(rank - shape.size(), 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(shape[axis] == 1 ? 0 : element_count(shape, axis + 1));
  }
  return strides;
}

Result<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = shape[shape.size() - shorter.size() + i];
    if (size != shorter[i] && size != 1 && shorter[i] != 1) {
      return fail("shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
    if (size == 1) size = shorter[i];
  }
  return shape;
}

bool next_index(Shape& index, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

int64_t offset_of(const Shape& index, const Shape& strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

std::string to_string(const Shape& shape) {
  if (shape.empty()) return "scalar";
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text;
}

}  // namespace tegula
