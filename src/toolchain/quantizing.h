#pragma once

#include "compiler/quantize/quantize.h"
#include "toolchain/options.h"

namespace tegula::toolchain {

using LayerErrors = std::vector<quantize::LayerError>;

/// By the samples that the options name. It fails if an
/// output is further off than they accept.
Result<LayerErrors> quantize_graph(Graph& graph, const Options& options);

/// It points at the layer that adds the most.
std::string error_table(const LayerErrors& errors);

/// That JSON document, with the key `quantization` added.
std::string with_errors(const std::string& document, const LayerErrors& errors);

/// By layer: whether it has one of those names.
Result<std::vector<bool>> layers_to_keep(const Graph& graph, const std::vector<std::string>& names);

/// Notes the worst error of an output, and fails if that is past the options' limit.
Status check_outputs(const quantize::Errors& errors, const Options& options);

}  // namespace tegula::toolchain
