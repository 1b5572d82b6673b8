#pragma once

#include <algorithm>
#include <unordered_map>

#include "import/onnx/operator.h"
#include "import/options.h"

namespace tegula::onnx {

/// Imports a decoder once for every length of its cache, up to some *room*.
///
/// Each tensor has the shape that it would have with a full cache. Along an axis that grows, only
/// the start is valid, and sizes that the model computes with become arithmetic on the length,
/// which is an input. An operator that could carry the rest into a valid element is refused.
/// Attention does, so `fuse_attention` must replace it.
class Growth {
 public:
  using Lower = std::function<Results(const Operator&)>;

  Growth(const InPlace& form, const Value& length);

  int64_t room() const { return form_.room; }
  /// For each input, once it is set.
  void declare(const std::string& name, int64_t rank);
  Results lower(const SourceNode& node, const Operator& op, const Lower& as_usual);
  /// Refuses outputs that depend on the length, and a next cache that is not the last one extended.
  void check_outputs(const std::vector<std::string>& outputs) const;

  /// How a tensor differs with one position less in the cache.
  struct Trace {
    Shape slopes;                   ///< By axis: how much shorter it is.
    std::optional<Value> one_less;  ///< Of a constant made of sizes: its value then.
    bool reads_cache = false;
    std::string is_past;     ///< The cache input that it is.
    std::string is_present;  ///< The cache input that it extends.

    bool grows() const { return std::ranges::count(slopes, 0) < std::ssize(slopes); }
  };

 private:
  const InPlace& form_;
  Value slack_;  // The room less the length.
  std::unordered_map<std::string, Trace> traces_;
};

}  // namespace tegula::onnx
