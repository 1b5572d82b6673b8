#include "split/project.h"

#include "base/text.h"

namespace tegula::aot {

Result<std::string> checked_name(std::string name) {
  constexpr size_t kLongestName = 40;
  if (name.empty() || name.size() > kLongestName || name[0] < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return fail(Cause::kBadArgument,
                "'{}' must be a lower-case letter and then up to {} more, digits or underscores",
                printable(name), kLongestName - 1);
  }
  if (name == "tg" || name.starts_with("tg_")) {
    return fail(Cause::kBadArgument, "the prefix tg is taken by tegula's own symbols");
  }
  return name;
}

int64_t word_bytes(const Tensor& tensor) { return round_up(tensor.bytes(), sizeof(uint32_t)); }

std::vector<int64_t> word_offsets(const Graph& graph, std::span<const TensorId> ids) {
  std::vector<int64_t> offsets = {0};
  for (const TensorId id : ids) offsets.push_back(offsets.back() + word_bytes(graph.tensors[id]));
  return offsets;
}

}  // namespace tegula::aot
