#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

// Pieces of OpenCL C.
namespace tegula::opencl {

/// What a `$NAME` stands for.
struct Field {
  Field(const char* its_name, std::string its_text) : name(its_name), text(std::move(its_text)) {}
  Field(const char* its_name, const char* its_text) : name(its_name), text(its_text) {}
  Field(const char* its_name, int64_t number)
      : Field(its_name, number < 0 ? "(" + std::to_string(number) + ")" : std::to_string(number)) {}

  std::string_view name;
  std::string text;
};
using Fields = std::vector<Field>;

/// A field's own text may use the other fields.
std::string filled(std::string_view pattern, const Fields& fields);

Fields operator+(Fields first, const Fields& second);

std::string type_name(DType type, int lanes = 1);

/// With just those bits.
std::string literal(float value);
std::string long_literal(int64_t value);

/// The most lanes, up to `most`, that divide `count`.
int lanes_in(int64_t count, int most);

/// `$FLOATS`, `$INTS`, `$UINTS` and `$LONGS` are vectors of `$LANES`. `$LOAD(pointer)` and
/// `$STORE(vector, pointer)` move one, at any alignment.
Fields vector_fields(int lanes);

/// `$H`, `$W`, `$C` of an input map, `$OH`, `$OW`, `$OC` of the output, and the window's sizes
/// (`$KH`,
/// `$KW`), strides (`$SY`, `$SX`), dilations (`$DY`, `$DX`) and padding (`$TOP`, `$LEFT`).
Fields window_fields(const Window& window, const Shape& input, const Shape& output);

/// That expression of floats, or of integers of that type, held to the range. NaN stays.
std::string clamped(std::string value, Clamp clamp, DType type = DType::kFloat32, int lanes = 1);

/// The offset of element `index` of a row-major walk through `sizes`, where each axis has that
/// step.
std::string offset_at(std::string_view index, const Shape& sizes, const Shape& steps);

}  // namespace tegula::opencl
