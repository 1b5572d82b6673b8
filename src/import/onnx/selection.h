#pragma once

#include <set>

#include "import/onnx/ops/table.h"

// Which of a graph's operators are needed, and whether they can be lowered.
namespace tegula::onnx {

/// Its inputs, and whatever its subgraphs read.
std::vector<std::string> names_read_by(const SourceNode& node);

/// In the file's order, except that each comes after those that it reads.
std::vector<const SourceNode*> needed_nodes(const Subgraph& graph,
                                            const std::vector<std::string>& outputs);

/// The operators and attributes that are not supported, in the operator and in those that it calls.
std::set<std::string> unsupported_in(const Model& model, const Lowerings& table,
                                     const SourceNode& node,
                                     std::map<const Subgraph*, std::set<std::string>>& known);
/// The layer that an operator of the main graph, or of a stage, becomes.
Layer layer_of(const SourceNode& node);

}  // namespace tegula::onnx
