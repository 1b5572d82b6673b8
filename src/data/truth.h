#pragma once

#include <map>

#include "data/stored_array.h"

// The true classes of samples. Each is text: the class's index, or its name.
namespace tegula::data {

/// From an index for each of that many samples, or a one-hot row.
Result<std::vector<std::string>> truth_in(const StoredArray& array, int64_t samples);

/// A file of true classes that lies apart from the samples.
struct TruthFile {
  std::vector<std::string> in_order;             ///< By sample,
  std::map<std::string, std::string> by_sample;  ///< or by the name of the sample's file.

  /// A .npy array, or a table whose rows have a class, and perhaps a file's name before it. Errors
  /// start with the path.
  static Result<TruthFile> read(const std::string& path);

  /// The table may leave out the file's extension, and any of the folders that lead to it.
  const std::string* find(const std::string& sample_path) const;
};

}  // namespace tegula::data
