#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace tegula::testing {

/// Changes a few numbers and leaves the structure, since a file whose offsets or lengths no longer
/// agree is refused at once. Text may change its length.
void mutate(std::vector<uint8_t>& file, bool is_text, std::mt19937& random);

}  // namespace tegula::testing
