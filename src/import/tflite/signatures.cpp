#include "import/tflite/signatures.h"

#include <algorithm>

#include "import/options.h"
#include "import/tflite/model_file.h"

namespace tegula::tflite {
namespace {

Signature::Names names_in(const flatbuffers::Vector<flatbuffers::Offset<file::Alias>>* aliases) {
  Signature::Names names;
  for (size_t i = 0; i < flatbuffers::VectorLength(aliases); ++i) {
    Budget::spend(kItemWork);
    names.emplace(aliases->Get(i)->tensor(), copy_of(aliases->Get(i)->name()));
  }
  return names;
}

}  // namespace

std::string first_name(const Signature::Names& names, int32_t tensor) {
  const auto [first, end] = names.equal_range(tensor);
  return first != end ? first->second : "";
}

Signature choose_signature(const file::Model& model, const std::string& asked) {
  std::vector<std::string> keys;
  for (size_t i = 0; i < flatbuffers::VectorLength(model.signatures()); ++i) {
    Budget::spend(kItemWork);
    keys.push_back(copy_of(model.signatures()->Get(i)->key()));
  }
  if (keys.empty() && asked.empty()) return {};
  const std::string key = !asked.empty() ? asked : keys.size() == 1 ? keys[0] : "serving_default";
  const size_t index = std::ranges::find(keys, key) - keys.begin();
  if (index == keys.size()) throw Refusal{no_such_signature(asked, keys)};
  const file::Signature& chosen = *model.signatures()->Get(index);
  return {key, chosen.subgraph(), names_in(chosen.inputs()), names_in(chosen.outputs()), keys};
}

}  // namespace tegula::tflite
