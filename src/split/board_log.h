#pragma once

#include <map>

#include "graph/graph.h"

// The log that embedded/mcu_trace.h writes of a split model's run. Its numbers are hexadecimal.
//
//   tg:run MODEL               a hash of the layers' names
//   tg:tensor N KEY CHANNELS   a hash of its name, type and shape; and * or a 0 or 1 for each
//   channel tg:cycles LAYER COUNT tg:values N OFFSET BYTES tg:end
namespace tegula::aot {

/// Numbers the tensors of a log, and gives the lines that it starts with. The graph must outlive
/// it.
class Legend {
 public:
  explicit Legend(const Graph& graph);

  /// `channels` says which of the tensor's channels the board computes; it is empty for all.
  size_t number_of(TensorId id, const std::vector<bool>& channels);
  const std::string& text() const { return text_; }

 private:
  const Graph& graph_;
  std::map<TensorId, size_t> numbers_;
  std::string text_;
};

/// A tensor's bytes, of which a board shows only those that it computes.
struct LoggedTensor {
  std::vector<uint8_t> bytes;
  std::vector<bool> is_known;
};

struct BoardLog {
  bool has_these_layers = false;
  std::map<LayerId, uint64_t> cycles;
  std::map<TensorId, LoggedTensor> tensors;
};

/// The first run in the text, which may have other lines, and other text before each of its own.
/// Tensors that the graph lacks are left out.
Result<BoardLog> read_board_log(std::string_view text, const Graph& graph);

}  // namespace tegula::aot
