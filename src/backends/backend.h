#pragma once

#include "backends/executable.h"
#include "backends/weight_store.h"
#include "package/package.h"

// The half of a backend that loads and runs. backend_compiler.h has the other.
namespace tegula {

class NpuDevice;

/// What a model or a context takes, in bytes.
struct Footprint {
  int64_t host = 0;
  int64_t device = 0;  ///< On its NPU and its OpenCL device.
};

/// A partition, with what a backend needs to know of the graph around it.
struct PartitionView {
  const Graph& graph;
  const Partition& partition;
  std::shared_ptr<const std::vector<int64_t>> last_uses;
  std::vector<const Composite*> composites;  ///< Those in it that its backend claims, in order.

  Interval nodes() const { return partition.nodes; }
  Border border() const { return border_of(graph, nodes(), *last_uses); }
};

/// By partition. The group must outlive them.
std::vector<PartitionView> views_of(const ShapeGroup& group);

struct LoadedPartition {
  std::unique_ptr<Executable> executable;  ///< May be null if the load only measures.
  int64_t scratch_bytes_per_worker = 0;    ///< What each context needs on the host,
  int64_t device_scratch_bytes = 0;        ///< and on the NPU. Partitions share both.
  int64_t state_bytes = 0;                 ///< What `make_state` takes of the backend's own memory.
};

/// All of it outlives the loader and its executables.
struct LoadRequest {
  const Package& package;
  WeightStore& weights;
  NpuDevice* npu;  ///< Of the package's family. Null if no partition needs one, or with the next.
  bool only_measures;  ///< Nothing is to be packed, built or uploaded.
};

/// Loads one backend's partitions of one model, and owns what they share. It outlives them.
class Loader {
 public:
  virtual ~Loader() = default;

  virtual Result<LoadedPartition> load(const PartitionView& view) = 0;

  /// Of all that it has loaded, apart from the graph's constants and the store's weights.
  virtual Footprint footprint() const { return {}; }
};

/// A tensor that must keep its bytes while those nodes run.
struct Lifetime {
  TensorId tensor;
  Interval nodes;
};

/// A device that a backend finds and chooses by itself.
struct FoundDevice {
  std::string name;
  std::string platform;
  std::string driver;
  bool is_gpu = false;
  int64_t units = 0;
  int64_t memory_bytes = 0;
  bool is_chosen = false;
};

/// There is one of each, which has no state, so every call is safe from any thread.
class Backend {
 public:
  struct Traits {
    std::string_view name;  ///< As users write it. It must be a literal.
    /// Only the tensors on a partition's border lie in the host's memory, and they are copied.
    bool has_own_memory = false;
    bool is_emulated = false;           ///< Its times are a model's, and not this machine's.
    bool runs_without_runtime = false;  ///< `split` can use it.
  };

  const Traits& traits() const { return traits_; }
  std::string_view name() const { return traits_.name; }
  virtual const NpuBackend* as_npu() const { return nullptr; }

  /// The error says why this machine can run nothing on it.
  virtual Status check_present() const { return {}; }

  /// The error says why this machine cannot run the node on it. It is asked again at each load, and
  /// so need not cover what compiling a partition has settled.
  virtual Status check(const Graph& /*graph*/, const Node& /*node*/) const { return {}; }

  /// Those of the graph's composites that it computes whole, in order. Their nodes are not checked.
  virtual std::vector<const Composite*> claim(const Graph& /*graph*/) const { return {}; }

  /// For a backend in the host's memory that runs several nodes as one, composites aside.
  virtual std::vector<Lifetime> extended_lifetimes(const PartitionView& /*view*/) const {
    return {};
  }

  virtual Result<std::unique_ptr<Loader>> loader(const LoadRequest& request) const = 0;

  /// Nothing for a backend that looks for no devices.
  virtual std::optional<std::vector<FoundDevice>> find_devices() const { return std::nullopt; }

 protected:
  explicit constexpr Backend(Traits own) : traits_(own) {}
  ~Backend() = default;

 private:
  Traits traits_;
};

/// As in "npu,cpu".
std::string list_of(BackendSpan backends, std::string_view separator = ",");

/// As in "npu: it handles float32; opencl: ...". Options are still to be spelled.
std::string describe(const Reasons& reasons);

}  // namespace tegula
