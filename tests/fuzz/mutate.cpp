#include "fuzz/mutate.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

namespace tegula::testing {
namespace {

int64_t awkward_number(std::mt19937& random) {
  // With the bits of infinity, NaN, the largest float and a tiny one.
  constexpr std::array<int64_t, 10> kEdges = {0,          -1,        INT32_MIN,  INT32_MAX,
                                              INT64_MIN,  INT64_MAX, 0x7F800000, 0x7FC00000,
                                              0x7F7FFFFF, 0x00800000};
  switch (random() % 4) {
    case 0:
      return kEdges[random() % kEdges.size()];
    case 1: {
      const int64_t power = int64_t{1} << random() % 34;
      return power - static_cast<int64_t>(random() % 2);
    }
    default:
      return static_cast<int64_t>(random() % 14) - 3;
  }
}

void change_binary_number(std::vector<uint8_t>& file, std::mt19937& random) {
  const size_t at = random() % file.size();
  const size_t kind = random() % 8;
  if (kind < 2) {
    file[at] ^= 1 << random() % 8;
  } else if (kind < 4) {
    file[at] += random() % 2 == 0 ? 1 : -1;
  } else {
    const size_t width = kind == 4 ? 1 : kind == 5 ? 8 : 4;
    const size_t start = width == 4 ? at / 4 * 4 : at;
    const int64_t number = awkward_number(random);
    std::memcpy(&file[start], &number, std::min(width, file.size() - start));
  }
}

void change_written_number(std::vector<uint8_t>& file, std::mt19937& random) {
  const auto is_digit = [](uint8_t c) { return c >= '0' && c <= '9'; };
  const auto first = std::find_if(file.begin() + random() % file.size(), file.end(), is_digit);
  const std::string text = std::to_string(awkward_number(random));
  file.insert(file.erase(first, std::find_if_not(first, file.end(), is_digit)), text.begin(),
              text.end());
}

}  // namespace

void mutate(std::vector<uint8_t>& file, bool is_text, std::mt19937& random) {
  if (file.empty()) return;
  do {
    (is_text && random() % 8 != 0 ? change_written_number : change_binary_number)(file, random);
  } while (random() % 3 == 0);
}

}  // namespace tegula::testing
