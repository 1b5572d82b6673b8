#pragma once

#include "graph/graph.h"
#include "io/labels.h"

// The names of classes, from a file or from the model.
namespace tegula::data {

using LabelLines = std::vector<LabelLine>;

/// JSON, YAML, a table with a header, or a line for each class. Errors start with the path.
Result<LabelLines> read_label_file(const std::string& path);

/// The lists that may be the model's own labels: in its metadata, or in the archive at the end of
/// its file. Whatever is damaged is left out.
std::vector<LabelLines> packed_labels(const Bytes& model_file,
                                      std::span<const std::string> metadata);

/// The label files in that archive, as keys and texts of a graph's metadata, which a package keeps.
std::vector<std::string> archived_label_files(const Bytes& model_file);

}  // namespace tegula::data
