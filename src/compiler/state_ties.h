#pragma once

#include "import/source_model.h"

// Streaming models often leave their state to the caller: an output to be fed back as an input.
// A tie, written OUTPUT=INPUT, makes that the model's own state. `*` matches the same text on both
// sides.
namespace tegula {

/// Refuses what is not of that form.
Result<std::string> checked_tie(const std::string& text);

/// Neither tensor of a tie is a port afterwards. The state starts as zeros.
Status tie_states(Graph& graph, std::span<const std::string> ties);

/// The source, as if its file had that state. Inputs that become state keep any of `shapes` that
/// name them, whatever shapes the others get later. One with a free axis that grows is a cache.
OpenedSource with_ties(std::shared_ptr<const SourceModel> source, std::vector<std::string> ties,
                       const ShapeSet& shapes);

}  // namespace tegula
