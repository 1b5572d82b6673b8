#pragma once

#include <string>
#include <vector>

#include "graph/numerics.h"
#include "graph/pixel_convention.h"
#include "graph/primitives.h"
#include "weights/constant.h"

namespace tegula {

using TensorId = uint32_t;
using LayerId = uint32_t;

struct Tensor {
  std::string name;
  DType type = DType::kInt8;
  Shape shape;
  float scale = 0;  ///< 0 where the tensor is not quantized as a whole.
  int32_t zero_point = 0;
  Constant data;      ///< Only constants have data.
  std::string alias;  ///< A second name of an input or output, from the model's signature.
  /// An int8 that stands for uint8: 128 is off each element and off the zero point.
  bool is_unsigned = false;
  /// For each axis of the source's tensor, the axis here. Empty where the order is the same.
  Shape source_axes;

  bool is_constant() const { return !data.empty(); }
  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * size_of(type); }
  int64_t channels() const { return shape.empty() ? 1 : shape.back(); }
};

/// A source operator, named after its output. Everything that a user reads speaks of layers.
struct Layer {
  std::string name;
  std::string op;
  std::optional<LayerId> fused_into;  ///< Set when that layer's nodes do this one's work.
  bool has_dynamic_scales =
      false;           ///< It is part of a quantization whose scales each run computes.
  std::string node;    ///< The operator's own name in its file, if that is not `name`.
  std::string module;  ///< The PyTorch module that it comes from, as in "layer1.0.conv1".
};

struct Node {
  Primitive op;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  LayerId layer = 0;
};

/// An operation that a run of one layer's nodes makes up. A backend may claim it and compute it
/// whole. The nodes are its definition, and what every other backend runs.
struct Composite {
  CompositeOp op;
  std::vector<TensorId> inputs;
  TensorId output = 0;
  Interval nodes;
};

/// A value that lasts from one run to the next. It belongs to the model: shape groups that have a
/// state of the same name, type and shape share it.
struct State {
  TensorId current = 0;  ///< Has the value when a run starts, as an input does.
  TensorId next = 0;     ///< Becomes the value when a run succeeds.
  Bytes initial;
  std::string name;  ///< No other state of the graph has it.
};

/// Static shapes throughout. Nodes are in execution order, those of one layer side by side.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<Layer> layers;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<State> states;
  std::vector<Composite>
      composites;               ///< In order. Rewriting nodes needs `locate_composites` after it.
  bool has_free_batch = false;  ///< The source left the first dimension of an input open.
  bool has_free_sizes = false;  ///< Or any dimension. Packages do not store this.
  Numerics numerics = Numerics::kTflite;  ///< Whose rounding the importer gave its nodes.
  /// Proved from the source: a longer first axis gives what runs on its parts give, end to end.
  bool has_independent_rows = false;
  std::string why_rows_depend;  ///< Where that proof failed. Empty if none was tried.
  std::vector<PixelConvention> pixel_conventions;  ///< One for each input, or none at all.
  std::string signature;                           ///< The source's entry point that this is.
  std::vector<std::string> signatures;             ///< All that the source has.
  /// Keys and their texts in turn: ONNX's own fields, as in "onnx:producer_name", and then the
  /// model's.
  std::vector<std::string> metadata;

  const Tensor& input(const Node& node, size_t i = 0) const { return tensors[node.inputs[i]]; }
  const Tensor& output(const Node& node, size_t i = 0) const { return tensors[node.outputs[i]]; }
};

/// As in "layer 'stem' (CONV_2D)".
std::string describe(const Layer& layer);

/// The position among `ids` of the tensor with that name or alias.
std::optional<size_t> find_named(const Graph& graph, std::span<const TensorId> ids,
                                 std::string_view name);

/// As in "'left', 'right'".
std::string quoted_names(const Graph& graph, std::span<const TensorId> ids);

/// Gives each state its tensor's name, and a number if an earlier state has that.
void name_states(Graph& graph);

/// How often each tensor is read: by a node, as an output, or as a state's next value.
std::vector<int64_t> uses_by_tensor(const Graph& graph);

/// How many nodes belong to each layer.
std::vector<int64_t> nodes_by_layer(const Graph& graph);

/// Per layer, whether any node belongs to it. One with none was fused, or computed by the importer.
std::vector<bool> layers_with_nodes(const Graph& graph);

/// Multiply-accumulates per layer, taps on padding included.
std::vector<uint64_t> macs_by_layer(const Graph& graph);

/// Per tensor, the index of the last node that reads it: the node count for an output or the next
/// value of a state, and -1 for a tensor that nothing reads. What a loop reads from before it, it
/// reads until its end.
std::vector<int64_t> last_uses(const Graph& graph);

}  // namespace tegula
