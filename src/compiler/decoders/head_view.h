#pragma once

#include "compiler/decoders/matcher.h"

namespace tegula {

/// Queries, keys or values as [batch, heads, length, size], found inside some tensor.
struct HeadView {
  TensorId tensor = 0;
  Rearranged view;
  int64_t repeats = 1;  ///< Of each head. The view has each once.
  float factor = 1;     ///< That the elements have yet to be multiplied by.
};

/// Follows it back through reshapes and copies, and if `takes_factors` through scalings, as far as
/// it stays such a view.
HeadView earliest(const Graph& graph, const Matcher& matcher, const Editor& editor, HeadView from,
                  bool takes_factors);

/// For a view of all of two tensors that are joined along its length: the views of those.
std::optional<std::array<HeadView, 2>> joined_parts(const Graph& graph, const Editor& editor,
                                                    const HeadView& whole);

}  // namespace tegula
