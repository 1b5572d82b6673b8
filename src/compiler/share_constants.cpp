#include <unordered_map>

#include "base/text.h"
#include "compiler/passes.h"

namespace tegula {

void share_constants(std::span<Graph> graphs) {
  std::unordered_map<std::string_view, Bytes> known;
  for (Graph& graph : graphs) {
    for (Tensor& tensor : graph.tensors) {
      const Bytes& first =
          known.try_emplace(as_text(tensor.data.span()), tensor.data).first->second;
      tensor.data = first.share(first.span(), size_of(tensor.type));
    }
  }
}

}  // namespace tegula
