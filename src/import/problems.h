#pragma once

// All that is wrong with a model goes into one error, with the part of it that would compile.

#include <set>

#include "graph/graph.h"

namespace tegula::importing {

class Problems {
 public:
  bool empty() const { return unsupported.empty() && refusals_.empty(); }
  /// Whether it is worth looking for more.
  bool has_room() const;

  void add(const Layer& layer, Error why);
  Error error(const std::vector<std::string>& cut) const;

  std::set<std::string> unsupported;  ///< Operators, and attributes of operators.

 private:
  struct Refused {
    Layer first;
    Error why;
    int64_t others = 0;  // Of the same operator and for the same reason.
  };

  std::vector<Refused> refusals_;
};

}  // namespace tegula::importing
