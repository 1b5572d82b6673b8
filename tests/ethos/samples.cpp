// Writes the payloads of seeded random graphs, and streams of random weights, for Vela to check.
#include <fstream>
#include <span>

#include "ethos/support.h"
#include "ethos/weight_encoder.h"

namespace tegula::testing {
namespace {

template <typename T>
void save_sample(const std::string& path, std::span<const T> content) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(content.data()),
             static_cast<std::streamsize>(content.size_bytes()));
}

void save_samples(std::string_view folder) {
  int count = 0;
  for (const ethos::Chip& chip : ethos::all_chips()) {
    for (int i = 0; i < 60; ++i) {
      const Package package = must(compile_for_chip(random_integer_graph(count, 20'000), chip));
      for (const ethos::Program& program : programs_of(package))
        save_sample(fmt::format("{}/{}.{}.payload", folder, chip.name, count++),
                    program.payload.span());
      ++count;
    }
  }
  for (uint32_t seed = 0; seed < 500; ++seed) {
    const std::vector<int16_t> weights = random_weights(seed);
    save_sample<int16_t>(fmt::format("{}/{}.weights", folder, seed), weights);
    save_sample<uint8_t>(fmt::format("{}/{}.encoded", folder, seed),
                         ethos::encode_weights(weights));
  }
}

}  // namespace
}  // namespace tegula::testing

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("give a folder");
  tegula::testing::save_samples(arguments[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
