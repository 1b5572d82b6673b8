#include "verify/dump_files.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "io/npy.h"

namespace tegula::verify {
namespace {

constexpr size_t kFewestDigits = 3;

std::vector<uint8_t> array_of(const Tensor& tensor) {
  return to_npy(tensor.type, tensor.shape, tensor.data.span());
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if ((c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      plain += c;
    } else if (!plain.empty() && plain.back() != '_') {
      plain += '_';
    }
  }
  if (plain.ends_with('_')) plain.pop_back();
  return plain;
}

std::vector<std::string> file_stems(const Capture& capture) {
  std::vector<std::string> stems;
  if (capture.empty()) return stems;
  const size_t digits = std::max(kFewestDigits, std::to_string(capture.back().layer).size());
  int64_t first_of_layer = 0;
  for (const LayerValue& value : capture) {
    if (capture[first_of_layer].layer != value.layer) first_of_layer = std::ssize(stems);
    std::string stem = fmt::format("{:0{}}_{}", value.layer, digits,
                                   plain_name(value.tensor.name).substr(0, kLongestFileName));
    if (std::find(stems.begin() + first_of_layer, stems.end(), stem) != stems.end()) {
      stem += fmt::format("-{}", std::ssize(stems) - first_of_layer);
    }
    stems.push_back(std::move(stem));
  }
  return stems;
}

Status add_dump(const std::string& folder, const Capture& capture, std::span<const Tensor> inputs,
                FileSet& files) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    TG_TRY(files.add_in(folder, fmt::format("inputs/input_{}.npy", i), array_of(inputs[i])));
  }
  const std::vector<std::string> stems = file_stems(capture);
  Json layers = Json::array();
  for (size_t i = 0; i < capture.size(); ++i) {
    const Tensor& tensor = capture[i].tensor;
    TG_TRY(files.add_in(folder, stems[i] + ".npy", array_of(tensor)));
    layers.push_back({{"layer", capture[i].layer},
                      {"name", tensor.name},
                      {"op", capture[i].op},
                      {"file", stems[i] + ".npy"},
                      {"shape", tensor.shape},
                      {"dtype", name_of(tensor.type)},
                      {"scale", tensor.scale},
                      {"zero_point", tensor.zero_point}});
  }
  return files.add_in(folder, "layers.json", as_bytes(to_text({{"layers", layers}})));
}

}  // namespace tegula::verify
