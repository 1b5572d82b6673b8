#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "import/indexing.h"
#include "import/onnx/ops/windows.h"
#include "import/openvino/model.h"

namespace tegula::openvino {
namespace {

using Op = const Operator&;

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

Attributes window_settings(Op op) {
  const std::string mode = lowered(op.text("auto_pad", "explicit"));
  const ByName<std::string> modes = {
      {"same_lower", "SAME_LOWER"}, {"same_upper", "SAME_UPPER"}, {"valid", "VALID"}};
  Attributes settings = op.attributes;
  settings["auto_pad"] = text_setting(modes.contains(mode) ? modes.at(mode) : "NOTSET");
  if (!modes.contains(mode))
    settings["pads"] = setting(joined(op.integers("pads_begin"), op.integers("pads_end")));
  if (op.has("kernel")) settings["kernel_shape"] = op.attribute("kernel");
  settings["ceil_mode"] = flag_setting(op.text("rounding_type", "floor").starts_with("ceil") &&
                                       !mode.starts_with("same"));
  settings["count_include_pad"] = flag_setting(!op.flag("exclude-pad"));
  return settings;
}

// Grouped weights have an axis of groups before all others.
Lowering convolution(std::string_view name, bool is_grouped) {
  const auto lower = [=](Op op) {
    Attributes settings = window_settings(op);
    Operand weights = op.operand(1);
    if (is_grouped) {
      settings["group"] = setting({weights.size(0)});
      weights = weights.reshaped(joined({-1}, spatial(weights.shape())));
    }
    if (op.has_input(2)) settings["output_shape"] = setting(op.list(2, "output shape"));
    return op.call(name, {op.operand(0), weights}, settings);
  };
  return {lower, "auto_pad dilations output_padding pads_begin pads_end strides"};
}

Lowering pool(std::string_view name) {
  return {[=](Op op) { return op.call(name, op.inputs, window_settings(op)); },
          "auto_pad axis dilations exclude-pad index_element_type kernel pads_begin pads_end "
          "rounding_type strides"};
}

// An operator that has ONNX's inputs and attributes.
Lowering same_as(std::string_view name, std::string_view attributes = "") {
  const auto lower = [=](Op op) {
    if (lowered(op.text("auto_broadcast", "numpy")) == "pdpd")
      refuse("PaddlePaddle's broadcasting is not supported");
    return op.call(name, op.inputs, op.attributes);
  };
  return {lower, attributes};
}

Lowering reduction(std::string_view name) {
  return {[=](Op op) {
            return op.call(name, op.inputs,
                           {{"keepdims", flag_setting(op.flag("keep_dims"))},
                            {"noop_with_empty_axes", flag_setting(true)}});
          },
          "keep_dims"};
}

Results lower_divide(Op op) {
  if (op.operand().plain().stored().is_float() || !op.flag("m_pythondiv", true))
    return op.call("Div", op.inputs);
  return binary(Binary::Kind::kFloorDivide, op.input(0), op.input(1));
}

Results lower_prelu(Op op) {
  Operand slopes = op.operand(1);
  if (slopes.rank() == 1 && op.operand().rank() > 1 && slopes.size(0) == op.operand().size(1)) {
    slopes = slopes.reshaped(joined({-1}, Shape(op.operand().rank() - 2, 1)));
  }
  return op.call("PRelu", {op.operand(), slopes});
}

Results lower_matmul(Op op) {
  Inputs both;
  for (const size_t i : {0, 1}) {
    Shape axes = Operand::same_places(op.operand(i).rank());
    if (axes.size() > 1 && op.flag(i == 0 ? "transpose_a" : "transpose_b"))
      std::swap(axes.back(), axes[axes.size() - 2]);
    both.emplace_back(op.operand(i).transposed(axes));
  }
  return op.call("MatMul", both);
}

Results lower_mvn(Op op) {
  const Operand x = op.operand().plain();
  const int64_t first = op.flag("across_channels") ? 1 : 2;
  Shape axes = op.has_input(1) ? op.list(1, "axes") : Operand::same_places(x.rank());
  if (!op.has_input(1)) std::erase_if(axes, [&](int64_t axis) { return axis < first; });
  const float epsilon = op.real("eps", 0);
  if (op.flag("normalize_variance") && lowered(op.text("eps_mode", "")) == "outside_sqrt") {
    return op.call("MeanVarianceNormalization", {x},
                   {{"axes", setting(axes)}, {"epsilon", real_setting(epsilon)}});
  }
  for (int64_t& axis : axes) axis = x.place(axis);
  return x.with(op.flag("normalize_variance")
                    ? standardize(x.stored(), axes, epsilon)
                    : x.stored() - reduce(Reduce::Kind::kMean, x.stored(), axes));
}

Results lower_normalize_l2(Op op) {
  const Operand squares = op.call("ReduceSumSquare", op.inputs)[0];
  const Value epsilon = number(squares.stored(), op.real("eps", 0));
  const Binary::Kind guard =
      lowered(op.text("eps_mode", "add")) == "max" ? Binary::Kind::kMaximum : Binary::Kind::kAdd;
  return op.call(
      "Mul", {op.operand(),
              squares.with(unary(Unary::Kind::kRsqrt, binary(guard, squares.stored(), epsilon)))});
}

Results lower_lrn(Op op) {
  if (op.list(1, "axes") != Shape{1}) refuse("it normalises along other axes than the channels");
  return op.call("LRN", {op.operand()}, op.attributes);
}

Results lower_fake_quantize(Op op) {
  const Value x = op.input();
  const Value steps = number(x, static_cast<double>(op.integer("levels") - 1));
  const Value fraction = clamp((x - op.input(1)) / (op.input(2) - op.input(1)), {0, 1});
  const Value safe =
      select(binary(Binary::Kind::kLessEqual, x, op.input(1)), number(x, 0), fraction);
  return unary(Unary::Kind::kRound, safe * steps) / steps * (op.input(4) - op.input(3)) +
         op.input(3);
}

// Version 4 has both sizes and scales as inputs, and version 11 only the one that counts.
Results lower_interpolate(Op op) {
  for (const char* name : {"pads_begin", "pads_end"}) {
    if (op.has(name) &&
        std::ranges::any_of(op.integers(name), [](int64_t pad) { return pad != 0; }))
      refuse("it pads, which is not supported");
  }
  const std::string mode = op.text("mode", "");
  const bool has_both = op.has_input(2) && op.operand(2).plain().stored().is_float();
  const size_t axes = has_both ? 3 : 2;
  Attributes settings = op.attributes;
  settings["mode"] = text_setting(mode == "linear_onnx" ? "linear" : mode);
  settings["antialias"] = flag_setting(mode == "linear" && op.flag("antialias"));
  settings["exclude_outside"] = flag_setting(mode == "linear");
  settings["cubic_coeff_a"] = real_setting(op.real("cube_coeff", -0.75F));
  if (op.has_input(axes)) settings["axes"] = setting(op.list(axes, "axes"));
  if (op.text("shape_calculation_mode", "") == "sizes")
    return op.call("Resize", {op.operand(), {}, {}, op.operand(1)}, settings);
  return op.call("Resize", {op.operand(), {}, op.operand(axes - 1)}, settings);
}

Results lower_strided_slice(Op op) {
  using enum Subscript::Kind;
  const Shape begins = op.list(1, "begin");
  const Shape ends = op.list(2, "end");
  const Shape steps = op.has_input(3) ? op.list(3, "stride") : Shape(begins.size(), 1);
  if (ends.size() != begins.size() || steps.size() != begins.size())
    refuse("its begin, end and stride differ in length");
  std::vector<Subscript> subscripts;
  for (size_t i = 0; i < begins.size(); ++i) {
    const auto is_set = [&](const char* mask) {
      return op.has(mask) && i < op.integers(mask).size() && op.integers(mask)[i] != 0;
    };
    const Subscript::Kind kind = is_set("ellipsis_mask")      ? kEllipsis
                                 : is_set("new_axis_mask")    ? kNewAxis
                                 : is_set("shrink_axis_mask") ? kIndex
                                                              : kSlice;
    subscripts.push_back({kind, is_set("begin_mask") ? std::nullopt : std::optional(begins[i]),
                          is_set("end_mask") ? std::nullopt : std::optional(ends[i]), steps[i]});
  }
  const Operand x = op.operand().plain();
  if (std::ranges::count(subscripts, kSlice, &Subscript::kind) != std::ssize(subscripts) ||
      std::ssize(subscripts) > x.rank()) {
    return subscripted(x.value(), subscripts);
  }
  subscripts.resize(x.rank());
  return x.with(subscripted(x.stored(), x.by_place(subscripts)));
}

Results lower_split(Op op) {
  Inputs inputs = {op.operand()};
  const int64_t axis = op.single(1, "axis");
  if (op.has_input(2)) {
    Shape sizes = op.list(2, "lengths");
    int64_t rest = op.operand().size(axis);
    for (const int64_t size : sizes) rest -= std::max<int64_t>(size, 0);
    std::ranges::replace(sizes, -1, rest);
    inputs.emplace_back(integer_list(sizes));
  }
  return op.call("Split", inputs, {{"axis", setting({axis})}});
}

Results lower_pad(Op op) {
  const Value pads = integer_list(joined(op.list(1, "pads_begin"), op.list(2, "pads_end")));
  return op.call("Pad", {op.operand(), pads, op.has_input(3) ? op.inputs[3] : std::nullopt},
                 {{"mode", text_setting(op.text("pad_mode", "constant"))}});
}

Results lower_gather(Op op) {
  const int64_t axis = op.single(2, "axis");
  const int64_t batch_axes = op.integer("batch_dims", 0);
  if (batch_axes == 0) return op.call("Gather", op.inputs, {{"axis", setting({axis})}});
  const Value indices =
      from_start(op.input(1), number(op.input(1), static_cast<double>(op.operand().size(axis))));
  return gather(op.input(0), indices, axis,
                batch_axes < 0 ? batch_axes + indices.rank() : batch_axes);
}

Results lower_broadcast(Op op) {
  Operand x = op.operand();
  if (lowered(op.text("mode", "numpy")) == "explicit") {
    Shape shape(op.list(1, "shape").size(), 1);
    const Shape axes = op.list(2, "axes");
    for (int64_t i = 0; i < std::ssize(axes); ++i)
      shape[axis_in(empty({}, shape), axes[i])] = x.size(i);
    x = x.reshaped(shape);
  }
  return op.call("Expand", {x, op.operand(1)});
}

Results lower_tile(Op op) {
  const Shape counts = op.list(1, "repeats");
  const Operand x = op.operand().with_rank(std::ssize(counts));
  return op.call("Tile", {x, integer_list(joined(Shape(x.rank() - counts.size(), 1), counts))});
}

Results lower_shuffle_channels(Op op) {
  const Operand x = op.operand().plain().along(op.integer("axis", 1));
  const int64_t groups = op.integer("group", 1);
  const Value split = reshape(x.stored(), {-1, groups, divided(x.stored().channels(), groups)});
  return x.with(reshape(swap_last_axes(split), x.stored().shape));
}

Lowering blocks(std::string_view name) {
  return {[=](Op op) {
            return op.call(
                name, op.inputs,
                {{"blocksize", op.attribute("block_size")},
                 {"mode",
                  text_setting(lowered(op.text("mode", "")) == "depth_first" ? "CRD" : "DCR")}});
          },
          "block_size mode"};
}

Operand converted(Op op, const Operand& x, std::string_view type_attribute,
                  std::string_view otherwise = "") {
  return op.call("Cast", {x},
                 {{"to", setting({type_code(op.text(type_attribute, otherwise))})}})[0];
}

Results lower_top_k(Op op) {
  if (op.text("sort", "value") == "index" && op.single(1, "k") > 1)
    refuse("sorting by index is not supported");
  Results results = op.call(
      "TopK", op.inputs,
      {{"axis", op.attribute("axis")}, {"largest", flag_setting(op.text("mode", "max") == "max")}});
  results[1] = converted(op, results[1], "index_element_type", "i32");
  return results;
}

Results lower_range(Op op) {
  const Value like =
      op.has("output_type") ? converted(op, op.operand(), "output_type").stored() : op.input();
  return range(op.constant(0, "start"), op.constant(1, "stop"), op.constant(2, "step"), like);
}

Results lower_round(Op op) {
  if (op.text("mode", "half_to_even") != "half_to_even") refuse("only ties to even are supported");
  return op.call("Round", op.inputs);
}

Lowerings own_lowerings() {
  return {
      {"AvgPool", pool("AveragePool")},
      {"BatchNormInference", same_as("BatchNormalization", "epsilon")},
      {"Broadcast", {lower_broadcast, "mode"}},
      {"Clamp", same_as("Clip", "max min")},
      {"Concat", same_as("Concat", "axis")},
      {"Convert",
       {[](Op op) { return converted(op, op.operand(), "destination_type"); }, "destination_type"}},
      {"ConvertLike", same_as("CastLike")},
      {"Convolution", convolution("Conv", false)},
      {"ConvolutionBackpropData", convolution("ConvTranspose", false)},
      {"CumSum", same_as("CumSum", "exclusive reverse")},
      {"DepthToSpace", blocks("DepthToSpace")},
      {"Divide", {lower_divide, "auto_broadcast m_pythondiv"}},
      {"Elu", same_as("Elu", "alpha")},
      {"FakeQuantize", {lower_fake_quantize, "auto_broadcast levels"}},
      {"Gather", {lower_gather, "batch_dims"}},
      {"GatherElements", same_as("GatherElements", "axis")},
      {"GatherND", same_as("GatherND", "batch_dims")},
      {"Gelu",
       {[](Op op) {
          return op.call(
              "Gelu", op.inputs,
              {{"approximate", text_setting(lowered(op.text("approximation_mode", "erf")))}});
        },
        "approximation_mode"}},
      {"GroupConvolution", convolution("Conv", true)},
      {"GroupConvolutionBackpropData", convolution("ConvTranspose", true)},
      {"GroupNormalization", same_as("GroupNormalization", "epsilon num_groups")},
      {"HSigmoid", {[](Op op) {
         return op.call("HardSigmoid", op.inputs, {{"alpha", real_setting(1.0F / 6)}});
       }}},
      {"HardSigmoid", {[](Op op) {
         return op.call("HardSigmoid", op.inputs,
                        {{"alpha", real_input(op, 1)}, {"beta", real_input(op, 2)}});
       }}},
      {"Interpolate",
       {lower_interpolate,
        "antialias coordinate_transformation_mode cube_coeff mode nearest_mode pads_begin pads_end "
        "shape_calculation_mode"}},
      {"LRN", {lower_lrn, "alpha beta bias size"}},
      {"LogSoftmax", same_as("LogSoftmax", "axis")},
      {"MVN", {lower_mvn, "across_channels eps eps_mode normalize_variance"}},
      {"MatMul", {lower_matmul, "transpose_a transpose_b"}},
      {"MaxPool", pool("MaxPool")},
      {"Mod",
       {[](Op op) {
          return op.call("Mod", op.inputs, {{"fmod", flag_setting(true)}});
        },
        "auto_broadcast"}},
      {"NormalizeL2", {lower_normalize_l2, "eps eps_mode"}},
      {"NotEqual", same_as("Xor", "auto_broadcast")},
      {"PReLU", {lower_prelu}},
      {"Pad", {lower_pad, "pad_mode"}},
      {"Range", {lower_range, "output_type"}},
      {"Reshape",
       {[](Op op) {
          return op.call("Reshape", op.inputs,
                         {{"allowzero", flag_setting(!op.flag("special_zero"))}});
        },
        "special_zero"}},
      {"Round", {lower_round, "mode"}},
      {"Selu", {[](Op op) {
         return op.call("Selu", op.inputs,
                        {{"alpha", real_input(op, 1)}, {"gamma", real_input(op, 2)}});
       }}},
      {"ShapeOf",
       {[](Op op) { return converted(op, op.call("Shape", op.inputs)[0], "output_type", "i64"); },
        "output_type"}},
      {"ShuffleChannels", {lower_shuffle_channels, "axis group"}},
      {"Slice", {[](Op op) {
         return op.call("Slice", {op.operand(0), op.operand(1), op.operand(2),
                                  op.has_input(4) ? op.inputs[4] : std::nullopt, op.operand(3)});
       }}},
      {"SoftMax", same_as("Softmax", "axis")},
      {"Softmax", same_as("Softmax", "axis")},
      {"SpaceToDepth", blocks("SpaceToDepth")},
      {"Split", {lower_split, "num_splits"}},
      {"SquaredDifference",
       {[](Op op) {
          const Operand d = op.call("Sub", op.inputs)[0];
          return op.call("Mul", {d, d});
        },
        "auto_broadcast"}},
      {"Squeeze", same_as("Squeeze", "allow_axis_skip")},
      {"StridedSlice",
       {lower_strided_slice, "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"}},
      {"Swish", {[](Op op) {
         return op.call("Swish", op.inputs,
                        {{"alpha", op.has_input(1) ? real_input(op, 1) : real_setting(1)}});
       }}},
      {"Tile", {lower_tile}},
      {"TopK", {lower_top_k, "axis index_element_type mode sort stable"}},
      {"Transpose", {[](Op op) {
         const Shape order = op.list(1, "order");
         return op.call("Transpose", op.inputs,
                        order.empty() ? Attributes() : Attributes{{"perm", setting(order)}});
       }}},
      {"VariadicSplit", {lower_split}},
  };
}

}  // namespace

const Lowerings& lowerings() {
  static const Lowerings table = [] {
    Lowerings all = own_lowerings();
    // Each item is a name that both have, or IR's and then ONNX's.
    const auto add = [&](std::string_view list, const auto& make) {
      for (const std::string& item : split(list, ' ')) {
        const std::vector<std::string> names = split(item, '=');
        all[names.front()] = make(onnx::lowerings().find(names.back())->first);
      }
    };
    add("Abs Acos Acosh Add Asin Asinh Atan Atanh Ceiling=Ceil Cos Cosh Equal Erf Exp Floor "
        "FloorMod=Mod Greater GreaterEqual=GreaterOrEqual HSwish=HardSwish Identity Less "
        "LessEqual=LessOrEqual Log LogicalAnd=And LogicalNot=Not LogicalOr=Or LogicalXor=Xor "
        "Maximum=Max Minimum=Min Mish Multiply=Mul Negative=Neg Power=Pow ReLU=Relu Relu "
        "ScatterNDUpdate=ScatterND Select=Where Sigmoid Sign Sin Sinh SoftPlus=Softplus "
        "SoftSign=Softsign Sqrt Subtract=Sub Tan Tanh Unsqueeze",
        [](std::string_view name) { return same_as(name, "auto_broadcast reduction"); });
    add("ReduceL1 ReduceL2 ReduceLogicalAnd=ReduceMin ReduceLogicalOr=ReduceMax ReduceMax "
        "ReduceMean ReduceMin ReduceProd ReduceSum",
        reduction);
    return all;
  }();
  return table;
}

}  // namespace tegula::openvino
