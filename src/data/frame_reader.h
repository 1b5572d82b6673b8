#pragma once

#include "data/file_group.h"
#include "data/frames.h"

namespace tegula::data {

/// What one run gives to one input: a file that `read_input` takes.
struct InputFile {
  std::string path;
  Bytes content;
  std::vector<std::string> notes;  ///< The conversions that it has been through.
};
using Frame = std::vector<InputFile>;

/// Reads a group of files as one frame after another, so that they need not fit in memory.
class FrameReader {
 public:
  /// For `kEvaluating`, a batch is cut into its rows too. A file that is not cut is in every frame.
  static Result<FrameReader> open(const FileGroup& files, const ModelPorts& ports,
                                  const InputOptions& options, Purpose purpose);

  int64_t count() const { return cut().count; }
  /// The file that has the most frames, and how it is cut.
  const InputSource& source() const { return streams_[longest_].source; }
  Cut cut() const { return streams_[longest_].cut.value_or(Cut()); }

  /// Call it up to `count` times.
  Result<Frame> next();
  /// In place of that: one frame that has each array whole where it may be a batch, and otherwise
  /// its first part.
  Result<Frame> whole();

 private:
  struct Stream {
    InputSource source;
    std::optional<Cut> cut;
    ByteReader reader;
    std::optional<Bytes> held;

    Result<Bytes> next();
  };

  std::vector<Stream> streams_;
  size_t longest_ = 0;
};

}  // namespace tegula::data
