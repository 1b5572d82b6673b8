#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "base/elements.h"
#include "export/moves.h"
#include "graph/graph.h"

namespace tegula::exporting {

/// A tensor of the file. Weights may have a scale for each position along an axis.
struct FileTensor : Tensor {
  std::vector<float> scales;
  int64_t scale_axis = 0;
};

/// A model in a file format's own operators, before it becomes bytes. `Detail` is what that format
/// says of an operator beside its name.
template <typename Detail>
class Draft : public Mover {
 public:
  struct Operation {
    std::string name;
    std::vector<Id> inputs;  ///< `kNoTensor` for one that is left out.
    std::vector<Id> outputs;
    Detail detail;
  };

  std::vector<FileTensor> tensors;
  std::vector<Operation> operations;
  std::vector<Id> inputs, outputs;
  std::string scope;  ///< A tensor that gets no name of its own is named after this.

  /// The reference lasts until the next tensor is added.
  const FileTensor& operator[](Id id) const { return tensors[id]; }
  Shape shape_of(Id id) const override { return tensors[id].shape; }

  /// That tensor's type and steps, with another shape and no name or data.
  static Tensor like(const Tensor& tensor, Shape shape) {
    return {.type = tensor.type,
            .shape = std::move(shape),
            .scale = tensor.scale,
            .zero_point = tensor.zero_point};
  }

  Id add(FileTensor tensor) {
    scopes_.push_back(scope);
    tensors.push_back(std::move(tensor));
    return static_cast<Id>(tensors.size() - 1);
  }

  /// A constant whose elements all have that stored value.
  Id number(const Tensor& kind, double value, Shape shape = {}) {
    Tensor tensor = like(kind, std::move(shape));
    tensor.data = make_bytes(tensor.bytes(), [&](uint8_t* bytes) {
      for (int64_t i = 0; i < tensor.elements(); ++i) store_element(bytes, kind.type, i, value);
    });
    return add({tensor});
  }

  Id list(const Shape& values, DType type) {
    Tensor tensor{.type = type, .shape = {std::ssize(values)}};
    if (values.empty()) return add({tensor});
    tensor.data = make_bytes(tensor.bytes(), [&](uint8_t* bytes) {
      for (int64_t i = 0; i < std::ssize(values); ++i) store_element(bytes, type, i, values[i]);
    });
    return add({tensor});
  }

  Id apply(std::string name, std::vector<Id> operands, const Tensor& result, Detail detail = {}) {
    const Id id = add({like(result, result.shape)});
    operations.push_back({std::move(name), std::move(operands), {id}, std::move(detail)});
    return id;
  }

  /// Drops the operations that lead to no output, and gives every tensor a name of its own. One
  /// with no outputs is there for its effect, and stays. The result says which tensors are used.
  std::vector<bool> finish() {
    std::vector<bool> is_used(tensors.size());
    for (const Id id : outputs) is_used[id] = true;
    std::vector<Operation> kept;
    for (auto own = operations.rbegin(); own != operations.rend(); ++own) {
      if (!own->outputs.empty() &&
          std::ranges::none_of(own->outputs, [&](Id id) -> bool { return is_used[id]; }))
        continue;
      for (const auto* ids : {&own->inputs, &own->outputs}) {
        for (const Id id : *ids) {
          if (id != kNoTensor) is_used[id] = true;
        }
      }
      kept.push_back(std::move(*own));
    }
    operations.assign(kept.rbegin(), kept.rend());
    for (const Id id : inputs) is_used[id] = true;
    name_tensors(is_used);
    return is_used;
  }

 private:
  // Inputs and outputs choose first, and then the tensors that have a name.
  void name_tensors(std::vector<bool> is_waiting) {
    std::set<std::string> taken = {""};
    std::map<std::string, int64_t> numbers;
    const auto name = [&](Id id) {
      if (!is_waiting[id]) return;
      is_waiting[id] = false;
      std::string& own = tensors[id].name;
      const std::string stem = own.empty() ? scopes_[id] : own;
      for (own = stem; !taken.insert(own).second;)
        own = fmt::format("{}_{}", stem, ++numbers[stem]);
    };
    for (const auto* ids : {&inputs, &outputs}) std::ranges::for_each(*ids, name);
    for (Id id = 0; id < std::ssize(tensors); ++id) {
      if (!tensors[id].name.empty()) name(id);
    }
    // Last first, so that a layer's result gets its plain name.
    for (auto own = operations.rbegin(); own != operations.rend(); ++own)
      std::ranges::for_each(own->outputs, name);
    for (Id id = 0; id < std::ssize(tensors); ++id) name(id);
  }

  std::vector<std::string> scopes_;  // By tensor.
};

}  // namespace tegula::exporting
