#pragma once

#include "backends/npu/compile/script.h"

namespace tegula::npu {

/// A function of one byte. A core looks values up many times slower than it computes, so a table
/// that only flips bits, or that lies on a straight line as a change of scale does, is computed.
class ByteMap {
 public:
  explicit ByteMap(const ByteTable& table);

  bool needs_table() const { return !only_flips_ && !line_; }

  /// This, and then the other.
  ByteMap then(const ByteMap& other) const;

  /// Puts the entries in the script if they are needed, and returns their address for `work`.
  uint32_t embed_in(Script& script) const { return needs_table() ? script.embed(table_) : 0; }

  /// `table` is the address of the entries, where they are needed.
  isa::VectorOp work(uint32_t from, uint32_t to, uint32_t count, uint32_t table) const;

 private:
  ByteTable table_;
  bool only_flips_ = true;
  std::optional<tg_binary> line_;
};

}  // namespace tegula::npu
