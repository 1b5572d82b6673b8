#pragma once

#include <map>

#include "import/value.h"

// Primitives whose inputs are all constants.
namespace tegula::importing {

/// Computed by `reference`, and paid for from the budget.
Value fold(Primitive op, const std::vector<Value>& inputs, const Value& like);

/// Checks and pays for a constant of that shape and type, before it is made.
void reserve_constant(const Value& value, int64_t source_bytes = 0);

/// While one lives on this thread, slicing or transposing the same weights again gives the same
/// bytes, so that the rounds of a loop share them.
class SharedCopies {
 public:
  SharedCopies();
  SharedCopies(const SharedCopies&) = delete;
  SharedCopies& operator=(const SharedCopies&) = delete;
  ~SharedCopies();

  /// Where the result is kept, which is empty until then. Null if it is not to be kept.
  static Bytes* place_for(const Primitive& op, const Value& source);

 private:
  struct Entry {
    Bytes source;  // So that no other constant gets its address.
    Bytes result;
  };
  std::map<std::pair<const uint8_t*, std::vector<Shape>>, Entry> entries_;
};

}  // namespace tegula::importing
