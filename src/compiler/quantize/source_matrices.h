#pragma once

#include "compiler/quantize/block_rounding.h"
#include "import/onnx/rewrite.h"

// The weights of an ONNX transformer, found and replaced in its source, so that its sizes stay
// free. These refuse as an importer does.
namespace tegula::quantize {

/// Float weights with a row for each result or each embedding, and all the nodes that have them.
struct SourceMatrix {
  Tensor weights;
  std::vector<const onnx::SourceNode*> products, lookups;
};

bool has_attention(const onnx::Subgraph& graph);

/// Equal matrices are one, as tied embeddings are.
std::vector<SourceMatrix> find_matrices(const onnx::Subgraph& graph);

/// Adds what makes the matrix's nodes read those blocks.
void replace_by_blocks(const SourceMatrix& matrix, const RoundedBlocks& blocks,
                       onnx::Changes& changes);

}  // namespace tegula::quantize
