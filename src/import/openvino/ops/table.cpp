#include "import/openvino/ops/table.h"

#include <cctype>

#include "base/text.h"

namespace tegula::openvino {
namespace {

Lowering reduction(std::string_view name) {
  return {[=](Op op) {
            // With its ONNX type cleared, an int32 total wraps, as it does in OpenVINO.
            return op.call(name, {op.operand().typed(0), op.operand(1)},
                           {{"keepdims", flag_setting(op.flag("keep_dims"))},
                            {"noop_with_empty_axes", flag_setting(true)}});
          },
          "keep_dims"};
}

}  // namespace

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return text;
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Attribute flag_setting(bool value) { return setting({value ? 1 : 0}); }

Attribute real_input(Op op, size_t i) {
  return real_setting(static_cast<float>(number_of(op.constant(i, "parameter"))));
}

Lowering same_as(std::string_view name, std::string_view attributes) {
  return {[=](Op op) { return op.call(name, op.inputs, op.attributes); }, attributes};
}

Operand converted(Op op, const Operand& x, std::string_view type_attribute,
                  std::string_view otherwise) {
  return op.call("Cast", {x},
                 {{"to", setting({type_code(op.text(type_attribute, otherwise))})}})[0];
}

const Lowerings& lowerings() {
  static const Lowerings table = [] {
    Lowerings all = arithmetic_layers();
    for (const auto family : {control_layers, detection_layers, fake_quantize_layers, layout_layers,
                              prior_layers, recurrent_layers, window_layers})
      all.merge(family());
    // Each item is a name that IR and ONNX share, or `IrName=OnnxName`.
    const auto add = [&](std::string_view list, const auto& make) {
      for (const std::string& item : split(list, ' ')) {
        const std::vector<std::string> names = split(item, '=');
        all[names.front()] = make(onnx::lowerings().find(names.back())->first);
      }
    };
    add("Abs Acos Acosh Add Asin Asinh Atan Atanh Ceiling=Ceil Cos Cosh Equal Erf Exp Floor "
        "FloorMod=Mod Greater GreaterEqual=GreaterOrEqual HSwish=HardSwish Identity Less "
        "LessEqual=LessOrEqual Log LogicalAnd=And LogicalNot=Not LogicalOr=Or LogicalXor=Xor "
        "Mish Multiply=Mul Negative=Neg Power=Pow ReLU=Relu Relu "
        "Select=Where Sigmoid Sign Sin Sinh SoftPlus=Softplus "
        "SoftSign=Softsign Sqrt Subtract=Sub Tan Tanh Unsqueeze",
        [](std::string_view name) { return same_as(name, "auto_broadcast"); });
    add("ReduceL1 ReduceL2 ReduceLogicalAnd=ReduceMin ReduceLogicalOr=ReduceMax ReduceMax "
        "ReduceMean ReduceMin ReduceProd ReduceSum",
        reduction);
    for (auto& layer : all) {
      layer.second.lower = [lower = layer.second.lower](Op op) {
        if (lowered(op.text("auto_broadcast", "numpy")) == "pdpd")
          refuse("PaddlePaddle's broadcasting is not supported");
        return lower(op);
      };
    }
    return all;
  }();
  return table;
}

}  // namespace tegula::openvino
