#pragma once

#include "base/arithmetic.h"
#include "graph/graph.h"

namespace tegula {

class Backend;
class NpuBackend;

/// In order of preference. Backends last as long as the process, and are compared by address.
using BackendList = std::vector<const Backend*>;
using BackendSpan = std::span<const Backend* const>;

/// An NPU to compile for or to run on. Only its family can read the text.
struct NpuTarget {
  const NpuBackend* family = nullptr;
  std::string text;

  bool operator==(const NpuTarget&) const = default;
};

/// Holds a layer, or every layer of an operator type, to one backend.
struct Pin {
  std::string name;
  const Backend* backend = nullptr;

  bool operator==(const Pin&) const = default;
};

/// Why a layer does not run on a backend that is preferred to its own.
struct Reason {
  /// Packages store the numbers: append only.
  enum class Kind : uint8_t {
    kRefused,       ///< The backend cannot run the layer.
    kAbsent,        ///< This machine lacks the backend's device.
    kTooSmall,      ///< The work would not repay the transfers.
    kPinned,        ///< The user chose.
    kNothingToPin,  ///< The user chose otherwise, but the layer has no work of its own.
  };
  Kind kind = Kind::kRefused;
  const Backend* backend = nullptr;  ///< Null for the two kinds about pins, which have no text.
  std::string text;
};
using Reasons = std::vector<Reason>;

/// A run of nodes on one backend.
struct Partition {
  const Backend* backend = nullptr;
  Interval nodes;
  std::vector<Bytes> blobs;  ///< What the backend compiled them to, which only it can read.
};

/// A model compiled for one set of input shapes.
struct ShapeGroup {
  Graph graph;
  std::vector<Partition> partitions;
  std::vector<Reasons> reasons;  ///< By layer.
};

/// What all of one backend's partitions need, such as its packed weights.
struct SharedBlob {
  const Backend* backend = nullptr;
  Bytes bytes;
};

/// The model that a package was made from, for the sizes and branches that its groups lack.
struct PackagedSource {
  Bytes file;
  std::vector<std::pair<std::string, Bytes>>
      side_files;                    ///< By the names that the model gives them.
  std::vector<std::string> outputs;  ///< Where it was cut, if it was.
  std::vector<Shape> shapes;         ///< Of its inputs, if they were given.
  std::string signature;
  Numerics numerics = Numerics::kTflite;
  /// The groups, if there are any, compute both sides of a branch that the source need not.
  bool runs_in_stages = false;
  std::vector<std::string> ties;  ///< Of outputs to inputs, which become state.
  std::vector<std::pair<std::string, Shape>> state_shapes;  ///< Of those inputs, where given.
  bool keeps_last_position = false;
  int64_t cache_limit = 0;  ///< 0 for the default.
};

/// A compiled model. Its groups have the same inputs and outputs, shapes aside, and share weights.
struct Package {
  std::vector<ShapeGroup> groups;
  BackendList backends;  ///< As asked for.
  NpuTarget target;
  std::vector<SharedBlob> shared_blobs;
  std::vector<Pin> pins;                 ///< Kept, so that compiling the package again obeys them.
  std::optional<PackagedSource> source;  ///< With it, there may be no group.

  bool lists(const Backend* backend) const;
  bool uses(const Backend* backend) const;
  Bytes shared_blob(const Backend* backend) const;
};

/// A fused layer is where the layer that does its work is. Any other layer with no work is with the
/// next that has some, or else the last; `idle` stands in where no layer has any.
BackendList backends_by_layer(const ShapeGroup& group, const Backend* idle);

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
