// tegula_fuzz --reader=NAME [libFuzzer's flags] (CORPUS... | FILE...)
// With --seeds=FOLDER, it first writes the reader's seeds there.
#include "base/file.h"
#include "fuzz/mutate.h"
#include "fuzz/readers.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace tegula::testing {
namespace {

const Reader* chosen = nullptr;

std::string value_of(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return std::string(argument.substr(flag.size()));
  }
  return "";
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  const std::span arguments(*values, *count);
  for (const Reader& reader : readers()) {
    if (reader.name == value_of(arguments, "--reader=")) chosen = &reader;
  }
  if (chosen == nullptr) {
    for (const Reader& reader : readers()) fmt::print(stderr, "--reader={}\n", reader.name);
    std::exit(2);
  }
  if (const std::string folder = value_of(arguments, "--seeds="); !folder.empty()) {
    must(make_folder(folder));
    int number = 0;
    for (const Buffer& seed : chosen->seeds()) {
      must(write_file(fmt::format("{}/seed_{}", folder, number++), seed));
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  (void)chosen->read({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned int seed) {
  std::mt19937 random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  Buffer file(data, data + size);
  mutate(file, chosen->is_text, random);
  file.resize(std::min(file.size(), capacity));
  std::ranges::copy(file, data);
  return file.size();
}

}  // namespace tegula::testing
