#pragma once

// No primitive takes a tensor with no elements, so what comes of one is worked out here.

#include "import/assembler.h"

namespace tegula::importing {

/// For a primitive with an empty input. It refuses one whose result needs more than shapes.
std::vector<Value> apply_to_empty(const Primitive& op, const std::vector<Value>& inputs,
                                  const std::vector<Value>& likes);

/// Makes a computed value like an empty one, with a size of its own in place of each 0.
using StandIn = std::function<Value(const Value&)>;

/// The shapes of an operator's results, where its lowering cannot work with empty inputs. `lower`
/// is tried on stand-ins of several sizes. This gives nothing unless each size of each result grows
/// in step with them, and every result is empty where they are.
std::optional<std::vector<Shape>> empty_shapes_from(
    const std::function<std::vector<Shape>(Assembler&, const StandIn&)>& lower);

}  // namespace tegula::importing
