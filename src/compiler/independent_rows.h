#pragma once

#include <functional>

#include "import/options.h"

namespace tegula {

/// Imports one source model for those shapes, and fills the trace.
using TracedImport = std::function<Result<Graph>(const ShapeSet&, importing::SizeTrace&)>;

/// Proves that with its inputs' first axes any number of times as long as in `graph`, the source
/// gives what that many runs of `graph` give. The error says where the proof fails.
///
/// One graph cannot show this: at a length of 1, a softmax or an LSTM along that axis has folded
/// away, and `x / x.shape[0]` divides by a plain constant. So the source is imported at 1, 2 and 3
/// times the length, and at as many as can be. All that it makes of its sizes must grow in step
/// with them, and the longer graphs must keep the parts apart and do the same to each.
Status prove_independent_rows(const Graph& graph, const TracedImport& import);

}  // namespace tegula
