#pragma once

#include "graph/graph.h"

// The checks and shapes of the primitives of language models, as infer.h has them.
namespace tegula {

struct DecoderInference {
  const Graph& graph;
  const std::vector<TensorId>& inputs;
  DType output_type;

  Result<Shape> operator()(const BlockProduct& op) const;
  Result<Shape> operator()(const BlockRows& op) const;
  Result<Shape> operator()(const StoreKeys& op) const;
  Result<Shape> operator()(const Attend& op) const;
  Result<Shape> operator()(const Rotate& op) const;
  Result<Shape> operator()(const NormalizeRows& op) const;
  Result<Shape> operator()(const FixedFunction& op) const;

 private:
  const Tensor& input(size_t i) const { return graph.tensors[inputs[i]]; }
  bool has_weights(const BlockFormat& format) const;
  bool has_heads(size_t i, const Rearranged& view) const;
  bool are_floats() const;
};

/// The elements that a cache has for each page of each head.
int64_t page_elements(int64_t key_size, int64_t value_size);

}  // namespace tegula
