#pragma once

#include "data/model_ports.h"
#include "data/stored_array.h"
#include "io/input.h"

namespace tegula::data {

/// What a file holds for one input of a model.
struct InputSource {
  /// What the first axis of the array is.
  enum class Parts : uint8_t {
    kByShape,  ///< Only its shape can tell.
    kRows,     ///< Samples of a table.
    kWindows,  ///< Successive parts of one recording.
  };

  std::string name;                      ///< For messages.
  std::optional<RandomAccessFile> file;  ///< Set where `read_input` takes the file as it is.
  std::optional<StoredArray> array;      ///< Set unless it is a picture, raw or of no known kind.
  Parts parts = Parts::kByShape;
  std::vector<std::string> notes;  ///< Each conversion that was needed.

  /// The samples' true classes, where the file has them: as an array, or as a column of a table.
  std::optional<Result<StoredArray>> label_array;
  std::vector<std::string> label_cells;

  /// What `read_input` takes. Errors start with the name.
  Result<Bytes> whole() const { return file ? file->whole() : about(name, array->whole()); }
};

/// Which arrays are meant, where an archive has those for training beside those for testing.
enum class Purpose : uint8_t { kRunning, kCalibrating, kEvaluating };

struct Wanted {
  const ModelPorts& ports;
  size_t input = 0;
  const InputOptions& options;
  Purpose purpose = Purpose::kRunning;
};

/// A file on disk, or its content in memory. It is not opened until its turn comes, since all the
/// files of a data set may not fit in memory.
struct SampleFile {
  std::string path;  ///< `FILE.npz:KEY` chooses an array of an archive.
  std::optional<Bytes> held;

  /// The content decides the format, except that only a name can tell a table, a .pb file or raw
  /// bytes. Errors start with the path.
  Result<InputSource> open(const Wanted& wanted) const;
};

/// The path with no key of an array after it.
std::string file_named_by(const std::string& path);

/// Whether the file is an archive with at least an array for each input.
bool has_array_for_each_input(const std::string& path, const ModelPorts& ports);

}  // namespace tegula::data
