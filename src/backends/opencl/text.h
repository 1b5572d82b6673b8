#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/shape.h"

// Pieces of OpenCL C.
namespace tegula::opencl {

const char* type_name(DType type);

/// An unsigned type of 1, 2, 4, 8 or 16 bytes.
const char* type_of_bytes(int64_t bytes);

/// What a `$NAME` stands for. The text must outlive it, as a literal does.
struct Field {
  Field(const char* its_name, const char* its_text) : name(its_name), value(its_text) {}
  Field(const char* its_name, int64_t number) : name(its_name), value(number) {}
  Field(const char* its_name, int number) : name(its_name), value(int64_t{number}) {}
  Field(const char* its_name, bool flag) : name(its_name), value(int64_t{flag}) {}
  Field(const char* its_name, DType type) : name(its_name), value(type_name(type)) {}

  const char* name;
  std::variant<const char*, int64_t> value;
};
using Fields = std::vector<Field>;

/// A field's own text may use the other fields. The first field of a name counts. `$N` is nothing
/// where `$LANES` is 1, and otherwise the same, so that `int$N` is a type.
std::string filled(std::string_view pattern, const Fields& fields);

/// The most lanes, up to `most`, that divide `count`. It is never 2, which would only add kernels.
int lanes_in(int64_t count, int most);

}  // namespace tegula::opencl
