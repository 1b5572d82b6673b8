#pragma once

#include "data/frame_reader.h"

namespace tegula::data {

/// Where the samples to evaluate a model on are, and their true classes.
struct DataPlace {
  std::optional<std::string> path;        ///< A folder or a file,
  std::vector<FileGroup> held;            ///< or the files themselves.
  std::optional<std::string> truth_path;  ///< Replaces any classes that the data has,
  std::vector<std::string> held_truth;    ///< as these do, by sample.
};

struct DataSet {
  struct Part {
    FileGroup files;
    /// More than one for a recording's windows, and for the frames that a model with state takes.
    int64_t frames_per_sample = 1;
  };

  std::vector<Part> parts;
  int64_t samples = 0;
  /// By sample: a class's name or index. Or else why not every sample has one.
  Result<std::vector<std::string>> truth;
  bool is_truth_from_folders = false;

  /// Opens every file, and keeps none open.
  static Result<DataSet> find(const DataPlace& place, const ModelPorts& ports,
                              const InputOptions& options, const Note& note);
};

}  // namespace tegula::data
