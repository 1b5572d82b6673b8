#pragma once

#include <list>
#include <set>

#include "toolchain/session.h"

namespace tegula::toolchain {

/// Runs a model on one frame after another, and compiles it for each new set of shapes that they
/// have. Of notes that differ only in their files and numbers, it passes on the first.
class Runner {
 public:
  /// The options need `may_import_again` if the frames may differ in shape.
  explicit Runner(Options options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// For the frame that `choose` gives, which still has to be run.
  Status open(const FrameChooser& choose);

  /// Of the last frame.
  const Session& session() const { return sessions_.front().second; }
  InputOptions& input_options() { return options_.input_options; }

  /// State starts afresh unless the frame `continues` the one before it.
  Result<std::vector<Tensor>> run(const data::Frame& frame, bool continues);

 private:
  /// By input. It is absent where the usual shape serves, as it does for a picture.
  using Shapes = std::vector<std::optional<Shape>>;

  static Shapes shapes_of(const data::Frame& frame, const data::ModelPorts& ports);
  Listener::Text once(Listener::Text tell);

  Options options_;
  std::list<std::pair<Shapes, Session>> sessions_;  // The last used first.
  std::vector<std::string> paths_;                  // Of the last frame.
  std::set<std::string> told_;
};

}  // namespace tegula::toolchain
