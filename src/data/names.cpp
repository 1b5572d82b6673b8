#include "data/names.h"

#include <algorithm>
#include <memory>

#include <utf8proc.h>

#include "base/one_of.h"
#include "base/text.h"

namespace tegula::data {
namespace {

// macOS stores the accents in a folder's name apart from their letters. Text that is not UTF-8
// stays as it is.
std::string composed_in_lower_case(std::string_view name) {
  const std::string text(name);
  const std::unique_ptr<uint8_t, void (*)(void*)> composed(
      utf8proc_NFKC_Casefold(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return composed ? reinterpret_cast<const char*>(composed.get()) : text;
}

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  bool is_in_word = false;
  for (char c : composed_in_lower_case(name)) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
    const bool belongs = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80) != 0;
    if (belongs && !is_in_word) words.emplace_back();
    if (belongs) words.back() += c;
    is_in_word = belongs;
  }
  return words;
}

std::string folded(std::string_view name) { return join(words_of(name), ""); }

bool names_truth(std::string_view name) {
  std::vector<std::string> words = words_of(name);
  std::erase_if(words, [](const std::string& word) { return !part_named_by(word).empty(); });
  return is_one_of<std::string_view>(
      join(words, ""), {"y", "ys", "ytrue", "label", "labels", "target", "targets", "class",
                        "classes", "classid", "labelid", "category", "truth", "groundtruth"});
}

std::string_view part_named_by(std::string_view name) {
  for (const std::string_view word : words_of(name)) {
    if (is_one_of<std::string_view>(word, {"train", "training"})) return "train";
    if (is_one_of<std::string_view>(word, {"val", "valid", "validation"})) return "val";
    if (is_one_of<std::string_view>(word, {"test", "testing"})) return "test";
  }
  return {};
}

}  // namespace tegula::data
