#pragma once

#include "ethos/operation.h"
#include "graph/graph.h"
#include "graph/quantization.h"

// A node as operations of the NPU, before anything has an address or a block.
namespace tegula::ethos {

inline constexpr int64_t kAlignment = 16;
inline constexpr int64_t kLongestAxis = 1 << 16;
/// A layer that would need more is better left to the processor.
inline constexpr int64_t kMostTasks = 4096;

/// A feature map in a tensor, in constant bytes, or else in the scratch of its node.
struct View {
  std::optional<TensorId> tensor;
  Bytes constant;
  Map map;  ///< Its base is an offset in that.
  /// It is all of a dense tensor. Only then may it run in stripes or lie in bricks.
  bool is_whole = false;

  View with_zero_point(int32_t zero_point) const;
  View part(const Box& box) const;
  /// Dense bytes from the same start.
  View as(Volume size) const;
};

Map dense_map(Volume size, int64_t element_bytes);
/// Of a map with one tile.
Map part_of(const Map& map, const Box& box);

/// The weights of some output channels of a convolution.
struct Filters {
  struct Channel {
    int64_t bias = 0;
    Scale scale;
  };
  const Tensor* weights = nullptr;
  int64_t first = 0;
  std::vector<Channel> channels;
  /// A dilation that the NPU lacks becomes zeros between the taps.
  int64_t spread_y = 1, spread_x = 1;
  std::shared_ptr<const Tensor> own_weights;  ///< Where they are not the graph's.
};

struct Task {
  Operation op;  ///< With the maps of the views.
  View input, output;
  std::optional<View> second;
  std::shared_ptr<const Filters> filters;
  Bytes table;

  Task(Kind kind, View from, View to);
  /// An output is then held to that range.
  Task& limit(IntegerRange range);
  Task& look_up(Bytes entries);
};

struct Stage {
  LayerId layer = 0;
  std::vector<Task> tasks;
  int64_t scratch_bytes = 0;
};

/// The error says why the NPU cannot give the node's very bytes. The graph must outlive the result.
Result<Stage> lower(const Graph& graph, const Node& node);

/// The node that is being lowered, for ops/.
class Site {
 public:
  Site(const Graph& its_graph, const Node& its_node)
      : graph(its_graph), node(its_node), stage{its_node.layer} {}

  const Tensor& input(size_t i = 0) const { return graph.input(node, i); }
  const Tensor& output() const { return graph.output(node); }
  /// With the tensor's zero point.
  View in(size_t i, Volume size) const { return view_of(node.inputs[i], size); }
  View out(Volume size) const { return view_of(node.outputs[0], size); }
  View temporary(Volume size, int64_t element_bytes);

  Task& add(Kind kind, View from, View to) {
    return stage.tasks.emplace_back(kind, std::move(from), std::move(to));
  }
  /// Either operand may be the one that is broadcast.
  Task& combine(Kind kind, View a, View b, View to, Scale scale = {},
                Rounding rounding = Rounding::kTwice);
  /// Scales each element. That is how the NPU copies, too.
  Task& rescale(View from, View to, Scale scale = {}, Rounding rounding = Rounding::kNearest);

  const Graph& graph;
  const Node& node;
  Stage stage;

 private:
  View view_of(TensorId id, Volume size) const;
};

/// Rows and columns for the axes before the last, which is the channels.
Volume volume_of(const Shape& shape);

/// The same scaling as the rule's, for values no larger than `most`.
Result<std::pair<Scale, Rounding>> scale_for(Multiplier multiplier, tegula::Rounding rule,
                                             int64_t most);

/// The 512 segments between 513 points of int16.
Bytes segments_of(std::span<const int16_t> points);

Status lower(const Convolution& op, Site& site);
Status lower(const Pool& op, Site& site);
Status lower(const Reduce& op, Site& site);
Status lower(const MatMul& op, Site& site);
Status lower(const Binary& op, Site& site);
Status lower(const Lookup& op, Site& site);
Status lower(const StridedCopy& op, Site& site);
Status lower(const Resize& op, Site& site);
Status lower(const Softmax& op, Site& site);

}  // namespace tegula::ethos
