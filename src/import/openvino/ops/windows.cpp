#include "import/onnx/ops/windows.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "import/openvino/ops/table.h"

// Convolutions, pools and resizing.
namespace tegula::openvino {
namespace {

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
    if (name == "ConvTranspose") {
      // Unlike in ONNX, `auto_pad` applies only if an output shape is given, and an odd pixel is
      // cropped from the opposite side.
      const std::string mode = lowered(op.text("auto_pad", "explicit"));
      if (mode.starts_with("same")) settings["auto_pad"] = text_setting("VALID");
      if (op.has_input(2)) {
        settings["output_shape"] = setting(op.list(2, "output shape"));
        settings["cuts_only_the_end"] = flag_setting(!mode.starts_with("same"));
        if (mode.starts_with("same"))
          settings["auto_pad"] = text_setting(mode == "same_upper" ? "SAME_LOWER" : "SAME_UPPER");
      }
    }
    return op.call(name, {op.operand(0), weights}, settings);
  };
  return {lower, "auto_pad dilations output_padding pads_begin pads_end strides"};
}

Lowering pool(std::string_view name) {
  return {[=](Op op) {  // OpenVINO counts a maximum's place in its own way, so only the first
                        // output is ONNX's.
            Operator first = op;
            first.outputs.resize(1);
            return first.call(name, op.inputs, window_settings(op));
          },
          "auto_pad axis dilations exclude-pad index_element_type kernel pads_begin pads_end "
          "rounding_type strides"};
}

Lowering adaptive_pool(Reduce::Kind kind) {
  const auto lower = [=](Op op) {
    Operand x = op.operand().plain();
    const Shape sizes = op.list(1, "output shape");
    for (int64_t i = 0; i < std::ssize(sizes); ++i) {
      const int64_t axis = x.place(2 + i);
      const int64_t length = x.size(2 + i);
      if (sizes[i] > length) refuse("it makes {} outputs of {} inputs", sizes[i], length);
      std::vector<Value> parts;
      for (int64_t output = 0; output < sizes[i]; ++output) {
        const int64_t first = output * length / sizes[i];
        parts.push_back(reduce(
            kind,
            take(x.stored(), axis, {first, divide_up((output + 1) * length, sizes[i]) - first}),
            {axis}));
      }
      x = x.with(concatenate(parts, axis));
    }
    return x;
  };
  return {lower, "index_element_type"};
}

// It has sizes for the axes that it lists.
Results lower_first_interpolate(Op op) {
  const std::string mode = op.text("mode", "");
  if (mode != "nearest" && mode != "linear") refuse("its mode must be nearest or linear");
  if (op.flag("antialias")) refuse("it antialiases, which is not supported in this version");
  if (mode == "linear" && !op.operand().plain().stored().is_float())
    refuse("it mixes integers, which is not supported in this version; convert the model again");
  return op.call("Resize", {op.operand(), {}, {}, op.operand(1)},
                 {{"axes", op.attribute("axes")},
                  {"coordinate_transformation_mode",
                   text_setting(op.flag("align_corners", true) ? "align_corners" : "asymmetric")},
                  {"mode", text_setting(mode)},
                  {"nearest_mode", text_setting("simple")}});
}

// Version 4 has both sizes and scales as inputs, and version 11 only the one that is used.
Results lower_interpolate(Op op) {
  for (const char* name : {"pads_begin", "pads_end"}) {
    if (op.has(name) &&
        std::ranges::any_of(op.integers(name), [](int64_t pad) { return pad != 0; }))
      refuse("it pads, which is not supported");
  }
  if (op.has("axes")) return lower_first_interpolate(op);
  const std::string mode = op.text("mode", "");
  const bool has_both = op.has_input(2) && op.operand(2).plain().stored().is_float();
  const size_t axes = has_both ? 3 : 2;
  Attributes settings = op.attributes;
  settings["mode"] = text_setting(mode == "linear_onnx" ? "linear" : mode);
  settings["antialias"] = flag_setting(mode == "linear" && op.flag("antialias"));
  settings["rounds_to_even"] = flag_setting(true);
  settings["exclude_outside"] = flag_setting(mode == "linear");
  settings["cubic_coeff_a"] = real_setting(op.real("cube_coeff", -0.75F));
  if (op.has_input(axes)) settings["axes"] = setting(op.list(axes, "axes"));
  if (op.text("shape_calculation_mode", "") == "sizes")
    return op.call("Resize", {op.operand(), {}, {}, op.operand(1)}, settings);
  return op.call("Resize", {op.operand(), {}, op.operand(axes - 1)}, settings);
}

}  // namespace

Lowerings window_layers() {
  return {
      {"AdaptiveAvgPool", adaptive_pool(Reduce::Kind::kMean)},
      {"AdaptiveMaxPool", adaptive_pool(Reduce::Kind::kMax)},
      {"AvgPool", pool("AveragePool")},
      {"Convolution", convolution("Conv", false)},
      {"ConvolutionBackpropData", convolution("ConvTranspose", false)},
      {"GridSample", same_as("GridSample", "align_corners mode padding_mode")},
      {"GroupConvolution", convolution("Conv", true)},
      {"GroupConvolutionBackpropData", convolution("ConvTranspose", true)},
      {"Interpolate",
       {lower_interpolate,
        "align_corners antialias axes coordinate_transformation_mode cube_coeff mode nearest_mode "
        "pads_begin pads_end shape_calculation_mode"}},
      {"MaxPool", pool("MaxPool")},
  };
}

}  // namespace tegula::openvino
