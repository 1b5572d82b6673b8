#pragma once

#include "import/tflite/model_file.h"

namespace tegula::tflite {

/// Empty if the file has none of that name. It is aligned for any type.
Bytes metadata_named(const ModelFile& source, std::string_view name);

/// Gives the graph the pixel conventions that the file's TFLite Metadata states. `inputs` are the
/// tensors of `source` that became the graph's inputs. No result depends on metadata that is
/// damaged or makes no sense: it states nothing.
void add_pixel_conventions(const ModelFile& model, const file::Subgraph& source,
                           const std::vector<int32_t>& inputs, Graph& graph);

}  // namespace tegula::tflite
