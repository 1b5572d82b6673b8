#pragma once

#include "plan/steps.h"

namespace tegula {

/// An order of the steps that keeps few bytes alive at once, found by a beam search. If the search
/// would take too long, returns the given order.
std::vector<size_t> frugal_order(const Steps& steps);

}  // namespace tegula
