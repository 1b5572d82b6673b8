#pragma once

#include "export/hybrids.h"
#include "export/losses.h"
#include "export/onnx/model.h"
#include "import/refusal.h"

namespace tegula::exporting::onnx {

using importing::refuse;

/// Why a layer is inexact, where its source is a TFLite model or tegula's quantizer.
inline constexpr const char* kOtherRounding = "ONNX rounds its integers in another way";

/// A graph's tensor in the file. The graph has maps as NHWC and ONNX as NCHW, so a tensor keeps
/// the order of axes that it was made in until an operator needs another.
struct Held {
  Id id = kNoTensor;
  Shape order;  ///< The graph's axis at each axis of the file's tensor.

  int64_t place_of(int64_t axis) const { return inverse_order(order)[axis]; }
};

inline Shape channels_first() { return {0, 3, 1, 2}; }

/// A graph on its way into a model.
class Translation {
 public:
  Translation(const Graph& source, std::map<TensorId, Hybrid> its_hybrids);

  const Graph& graph;
  const std::map<TensorId, Hybrid> hybrids;
  const bool has_own_rounding;  ///< So it can be exact, and a table must be too.
  Model model;
  Losses losses;

  /// The type, shape and steps that the tensor has in the file, where what stands for uint8 is
  /// that.
  static Tensor kind_of(const Tensor& tensor);
  /// The same with a scale of 1 for 8 or 16 bits that have none.
  static Tensor quantized_kind_of(const Tensor& tensor);
  /// With its data.
  static Tensor constant(const Tensor& tensor);

  Shape order_of(TensorId id) const;
  /// That of the node's largest computed input, for the rank of its result.
  Shape order_for(const Node& node) const;
  /// An order with more axes than the tensor has gives it leading ones.
  Id arranged(TensorId id, const Shape& order);
  Id natural(TensorId id) { return arranged(id, natural_order(graph.tensors[id].shape.size())); }
  /// Dequantized, for arithmetic that minds scales.
  Id real(const Node& node, size_t i, const Shape& order);
  /// The other way, for the node's result. The clamp is in the graph's stored values.
  Id stepped(Id real, const Tensor& kind, Clamp clamp, const Node& node);
  /// The graph's stored values, as that type.
  Id stored_values(const Node& node, size_t i, const Shape& order, DType type);
  Id from_stored_values(Id id, const Node& node);

  void define(TensorId id, Held value);
  /// For a `Reshape`. One that only adds or drops axes of size 1 keeps the order.
  Held reshaped(TensorId id, const Shape& shape);

 private:
  std::vector<Held> held_;
  std::map<std::pair<TensorId, Shape>, Id> arrangements_;
};

Held write(Translation& to, const Node& node, const Convolution& op);
Held write(Translation& to, const Node& node, const MatMul& op);
Held write(Translation& to, const Node& node, const Pool& op);
Held write(Translation& to, const Node& node, const Resize& op);
Held write(Translation& to, const Node& node, const Binary& op);
Held write(Translation& to, const Node& node, const Unary& op);
Held write(Translation& to, const Node& node, const Convert& op);
Held write(Translation& to, const Node& node, const Recode& op);
Held write(Translation& to, const Node& node, const Select& op);
Held write(Translation& to, const Node& node, const Lookup& op);
Held write(Translation& to, const Node& node, const Reduce& op);
Held write(Translation& to, const Node& node, const Softmax& op);
Held write(Translation& to, const Node& node, const L2Normalize& op);
Held write(Translation& to, const Node& node, const TopK& op);
Held write(Translation& to, const Node& node, const Gather& op);
Held write(Translation& to, const Node& node, const Scatter& op);

/// Floats times the gain, rounded, as the stored values of that int32 tensor.
Id scaled_to_int32(Model& model, Id floats, double gain, const Tensor& output);

/// kernel_shape, strides and pads.
Attributes attributes_of(const Window& window);

}  // namespace tegula::exporting::onnx
