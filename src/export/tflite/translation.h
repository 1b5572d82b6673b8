#pragma once

#include "export/hybrids.h"
#include "export/losses.h"
#include "export/tflite/model.h"
#include "export/tflite/table_forms.h"
#include "import/refusal.h"

namespace tegula::exporting::lite {

using importing::refuse;

/// Why a layer is inexact, where its source is not a TFLite model.
inline constexpr const char* kOtherRounding = "TFLite rounds its integers in another way";

inline constexpr const char* kStopsAt16Bits =
    "TFLite scales nothing to 32 bits, so a result stops at the limits of 16";

/// A graph on its way into a model.
class Translation {
 public:
  Translation(const Graph& source, std::map<TensorId, Hybrid> its_hybrids);

  const Graph& graph;
  const std::map<TensorId, Hybrid> hybrids;
  /// Some arithmetic exists only for uint8. Without any, what stands for uint8 is written as int8,
  /// which more runtimes have.
  const bool keeps_unsigned;
  /// Some layer cannot be exact, so a table may be the function that it stands for, and not a
  /// lookup.
  const bool has_other_rounding;
  Model model;
  Losses losses;
  /// An unrolled loop has the same large table many times. By its data, and the steps on each side.
  std::map<std::tuple<const void*, float, int32_t, float, int32_t>, std::optional<TableForm>>
      exact_forms;

  /// What is added to the graph's stored values to give the file's.
  int32_t shift_of(const Tensor& tensor) const {
    return keeps_unsigned && tensor.is_unsigned ? 128 : 0;
  }
  /// The type, shape and steps that the tensor has in the file.
  Tensor kind_of(const Tensor& tensor) const;
  /// The same with a scale of 1 for 8 or 16 bits that have none, as TFLite's arithmetic needs one.
  Tensor quantized_kind_of(const Tensor& tensor) const;
  Tensor result(const Node& node) const { return quantized_kind_of(graph.output(node)); }
  Clamp clamp_of(Clamp clamp, const Node& node) const;

  Id constant(const Tensor& tensor);
  Id id_of(TensorId id);
  Id input(const Node& node, size_t i = 0) {
    return model.view(id_of(node.inputs[i]), quantized_kind_of(graph.input(node, i)));
  }
  /// Gives the value the tensor's shape, steps and name.
  void define(TensorId id, Id value);

  /// The graph's stored values, as that type.
  Id stored_values(const Node& node, size_t i, DType type);
  /// The other way, for the node's result.
  Id from_stored_values(Id id, const Node& node);
  Id dequantized(Id id) {
    return model.apply("DEQUANTIZE", {id}, {.type = DType::kFloat32, .shape = model.shape_of(id)});
  }
  /// 8 bits as int16 with the same scale and no zero point, which is exact.
  Id widened(Id id);

 private:
  std::vector<Id> ids_;
};

// Each gives the node's result.
Id write(Translation& to, const Node& node, const Convolution& op);
Id write(Translation& to, const Node& node, const MatMul& op);
Id write(Translation& to, const Node& node, const Pool& op);
Id write(Translation& to, const Node& node, const Resize& op);
Id write(Translation& to, const Node& node, const Binary& op);
Id write(Translation& to, const Node& node, const Unary& op);
Id write(Translation& to, const Node& node, const Convert& op);
Id write(Translation& to, const Node& node, const Select& op);
Id write(Translation& to, const Node& node, const Lookup& op);
Id write(Translation& to, const Node& node, const Reduce& op);
Id write(Translation& to, const Node& node, const Softmax& op);
Id write(Translation& to, const Node& node, const L2Normalize& op);
Id write(Translation& to, const Node& node, const TopK& op);
Id write(Translation& to, const Node& node, const Gather& op);

/// Defines all of the node's outputs.
void write_program(Translation& to, const Node& node, const EthosProgram& op);

/// The padding that the window has, or else padding for the input and a window with none.
file::Padding pad_for(Model& model, Id& input, const Window& window, const Shape& output,
                      double fill);

}  // namespace tegula::exporting::lite
