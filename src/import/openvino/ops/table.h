#pragma once

#include "import/openvino/model.h"

// Each layer turns its attributes into those of the ONNX operator that does its work.
namespace tegula::openvino {

using Op = const Operator&;

Lowerings arithmetic_layers();
Lowerings control_layers();
Lowerings detection_layers();
Lowerings fake_quantize_layers();
Lowerings prior_layers();
Lowerings layout_layers();
Lowerings recurrent_layers();
Lowerings window_layers();

std::string lowered(std::string text);
Shape joined(Shape first, const Shape& second);
Attribute flag_setting(bool value);
Attribute real_input(Op op, size_t i);
/// An operator that has ONNX's inputs and attributes.
Lowering same_as(std::string_view name, std::string_view attributes = "");
Operand converted(Op op, const Operand& x, std::string_view type_attribute,
                  std::string_view otherwise = "");

}  // namespace tegula::openvino
