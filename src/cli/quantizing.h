#pragma once

#include "cli/options.h"
#include "compiler/quantize/quantize.h"

namespace tegula::cli {

using LayerErrors = std::vector<quantize::LayerError>;

/// By the samples that the options name, with a progress bar on standard error. It fails if an
/// output is further off than they accept.
Result<LayerErrors> quantize_graph(Graph& graph, const Options& options);

/// It points at the layer that adds the most.
std::string error_table(const LayerErrors& errors);

/// That JSON document, with the key `quantization` added.
std::string with_errors(const std::string& document, const LayerErrors& errors);

}  // namespace tegula::cli
