#pragma once

#include "backends/executable.h"
#include "package/package.h"
#include "target/target.h"

namespace tegula {

/// On the NPU all of these are emulated. A host backend has only MACs and measured milliseconds.
struct Counters {
  uint64_t macs = 0;
  uint64_t running_cycles = 0;
  uint64_t dram_read_bytes = 0;
  uint64_t dram_write_bytes = 0;
  uint64_t sram_read_bytes = 0;
  uint64_t sram_write_bytes = 0;
  uint64_t bound_cycles = 0;
  double milliseconds = 0;

  Counters& operator+=(const Counters& other);
};

/// Of the rows for what goes to an OpenCL device and comes back. They belong to no layer.
inline constexpr std::string_view kTransferOp = "TRANSFER";

struct ProfileRow {
  std::string name;
  std::string op;
  Backend backend = Backend::kCpu;
  Counters counters;
  std::string limited_by;        ///< For a layer on the NPU: compute, dram, streams or control.
  std::string fused_into;        ///< For a layer that another does the work of.
  std::string instruction;       ///< For an instruction: its text.
  std::string reason;            ///< For a layer: why a preferred backend does not run it.
  std::string explanation;       ///< For a layer with work: why it costs that much, in sentences.
  std::optional<LayerId> layer;  ///< `kSetUpLayer` for the set-up; none for an unnamed instruction.
};

enum class ProfileRows : uint8_t {
  /// The instructions of each layer summed, in order of first appearance. An unnamed instruction
  /// keeps its own row. A bad layer map is an error.
  kLayers,
  /// One row per NPU instruction and per host layer. A bad layer map only leaves some unnamed.
  kInstructions,
};

struct Profile {
  ProfileRows kind = ProfileRows::kLayers;
  Target target;
  std::vector<ProfileRow> rows;
  Counters total;
  uint32_t cores_used = 0;  ///< By the widest NPU program.
  std::vector<std::string> notes;
};

/// `samples` holds each run of the group's program, by partition. Their counters are summed.
Result<Profile> make_profile(const Package& package, size_t group, const Target& target,
                             std::span<const std::vector<Measurement>> samples, ProfileRows kind);

}  // namespace tegula
