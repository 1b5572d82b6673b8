#pragma once

#include "base/arithmetic.h"
#include "graph/graph.h"

namespace tegula {

enum class Backend : uint8_t { kReference, kCpu, kNpu, kMcu, kOpenCl };

std::string_view name_of(Backend backend);
Result<Backend> backend_named(std::string_view name);

/// From a list such as "npu,cpu". A repeated name counts once.
Result<std::vector<Backend>> backends_named(std::string_view list);

/// Holds a layer, or every layer of an operator type, to one backend.
struct Pin {
  std::string name;
  Backend backend = Backend::kCpu;

  bool operator==(const Pin&) const = default;
};

/// What the NPU needs in DRAM to run one partition, beside the package's filter.
struct NpuProgram {
  uint64_t architecture = 0;
  Bytes config;  ///< The control program, then the cores' scripts.
  uint32_t program_bytes = 0;
  uint32_t scratch_bytes = 0;
  Bytes layer_map;       ///< Only profiles read it, so a bad one stops nothing else.
  uint32_t columns = 0;  ///< Of the cores that it uses.
  uint32_t rows = 0;

  ByteSpan control_program() const { return config.span().first(program_bytes); }
};

/// A run of nodes on one backend.
struct Partition {
  Backend backend = Backend::kCpu;
  Interval nodes;
  NpuProgram program;
};

/// A model compiled for one set of input shapes.
struct ShapeGroup {
  Graph graph;
  std::vector<Partition> partitions;
  std::vector<std::string> reasons;  ///< Per layer: why a preferred backend does not run it.
};

/// A compiled model. Its groups have the same inputs and outputs, shapes aside, and share weights.
struct Package {
  std::vector<ShapeGroup> groups;
  std::vector<Backend> backends;  ///< As asked for, in order of preference.
  std::string target;             ///< The text of a target file.
  Bytes npu_filter;               ///< The weights of every NPU program.
  std::vector<Pin> pins;          ///< Kept, so that compiling the package again obeys them.

  bool lists(Backend backend) const;
  bool uses(Backend backend) const;
};

/// A fused layer is where the layer that does its work is. Any other with no work is with the next
/// that has some, or else the last; `idle` stands in where no layer has any.
std::vector<Backend> backends_by_layer(const ShapeGroup& group, Backend idle);

/// The bytes of the graphs' constants, each counted once.
int64_t weight_bytes(const Package& package);

/// Refuses groups that differ in more than shapes.
Status check_groups(const Package& package);

/// The tensors that cross a partition's edge, constants aside, in the order of its nodes.
struct Border {
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};
Border border_of(const Graph& graph, Interval nodes, std::span<const int64_t> last_uses);

}  // namespace tegula
