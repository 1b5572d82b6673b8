#pragma once

#include "import/onnx/ops/table.h"

// Which of a graph's operators are needed, and whether they can be lowered.
namespace tegula::onnx {

/// Its inputs, and whatever its subgraphs read.
std::vector<std::string> names_read_by(const SourceNode& node);

/// In the file's order, except that each comes after those that it reads.
std::vector<const SourceNode*> needed_nodes(const Subgraph& graph,
                                            const std::vector<std::string>& outputs);

/// One refusal lists every operator and attribute that is not supported.
void check_support(const Model& model, const Lowerings& table,
                   std::span<const SourceNode* const> nodes);

}  // namespace tegula::onnx
