#include <algorithm>

#include "import/indexing.h"
#include "import/openvino/ops/table.h"

// Layers that move elements, or make shapes and indices.
namespace tegula::openvino {
namespace {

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
      if (!op.has(mask)) return false;
      const Shape& bits = op.attribute(mask).integers;
      return i < bits.size() && bits[i] != 0;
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

// Unlike ONNX, OpenVINO crops after it pads, so the padding may mirror elements that a negative pad
// removes.
Results lower_pad(Op op) {
  const Shape pads = joined(op.list(1, "pads_begin"), op.list(2, "pads_end"));
  Shape margins = pads;
  Shape cuts = pads;
  for (int64_t& margin : margins) margin = std::max<int64_t>(margin, 0);
  for (int64_t& cut : cuts) cut = std::min<int64_t>(cut, 0);
  const Operand padded =
      op.call("Pad", {op.operand(), integer_list(margins, DType::kInt64), op.optional(3)},
              {{"mode", text_setting(op.text("pad_mode", "constant"))}})[0];
  return op.call("Pad", {padded, integer_list(cuts, DType::kInt64)});
}

Results lower_gather(Op op) {
  const int64_t axis = op.single(2, "axis");
  const int64_t batch_axes = op.integer("batch_dims", 0);
  if (batch_axes == 0) return op.call("Gather", op.inputs, {{"axis", setting({axis})}});
  const Value indices = from_start(op.input(1), {op.operand().size(axis)});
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

Results lower_top_k(Op op) {
  if (op.text("sort", "value") == "index" && op.single(1, "k") > 1)
    refuse("sorting by index is not supported");
  Results results = op.call(
      "TopK", op.inputs,
      {{"axis", op.attribute("axis")}, {"largest", flag_setting(op.text("mode", "max") == "max")}});
  results[1] = converted(op, results[1], "index_element_type", "i32");
  return results;
}

Attributes reduction_of(Op op) {
  const ByName<std::string> names = {{"prod", "mul"}, {"sum", "add"}};
  const std::string own = lowered(op.text("reduction", "none"));
  if (own != "none" && !op.flag("use_init_val", true))
    refuse("it leaves out the first values, which is not supported");
  return {{"reduction", text_setting(names.contains(own) ? names.at(own) : own)}};
}

Results lower_scatter_elements(Op op) {
  Attributes settings = reduction_of(op);
  settings["axis"] = setting({op.single(3, "axis")});
  return op.call("ScatterElements", op.inputs, settings);
}

Results lower_range(Op op) {
  const Value like =
      op.has("output_type") ? converted(op, op.operand(), "output_type").stored() : op.input();
  const auto limit = [&](size_t i, std::string_view name) {
    return cast(op.constant(i, name), like);
  };
  return range(limit(0, "start"), limit(1, "stop"), limit(2, "step"), like);
}

}  // namespace

Lowerings layout_layers() {
  return {
      {"Broadcast", {lower_broadcast, "mode"}},
      {"Concat", same_as("Concat", "axis")},
      {"DepthToSpace", blocks("DepthToSpace")},
      {"Gather", {lower_gather, "batch_dims"}},
      {"GatherElements", same_as("GatherElements", "axis")},
      {"GatherND", same_as("GatherND", "batch_dims")},
      // Old files repeat the value of input 3 in an attribute, which OpenVINO does not read.
      {"Pad", {lower_pad, "pad_mode pad_value"}},
      {"Range", {lower_range, "output_type"}},
      {"Reshape",
       {[](Op op) {
          return op.call("Reshape", op.inputs,
                         {{"allowzero", flag_setting(!op.flag("special_zero"))}});
        },
        "special_zero"}},
      {"NonZero",
       {[](Op op) { return converted(op, op.call("NonZero", op.inputs)[0], "output_type", "i64"); },
        "output_type"}},
      {"ScatterElementsUpdate", {lower_scatter_elements, "reduction use_init_val"}},
      {"ScatterNDUpdate",
       {[](Op op) { return op.call("ScatterND", op.inputs, reduction_of(op)); }, "reduction"}},
      {"ShapeOf",
       {[](Op op) { return converted(op, op.call("Shape", op.inputs)[0], "output_type", "i64"); },
        "output_type"}},
      {"ShuffleChannels", {lower_shuffle_channels, "axis group"}},
      {"Slice", {[](Op op) {
         return op.call(
             "Slice", {op.operand(0), op.operand(1), op.operand(2), op.optional(4), op.operand(3)});
       }}},
      {"SpaceToDepth", blocks("SpaceToDepth")},
      {"Split", {lower_split, "num_splits"}},
      {"Squeeze", same_as("Squeeze", "allow_axis_skip")},
      {"StridedSlice",
       {lower_strided_slice, "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"}},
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

}  // namespace tegula::openvino
