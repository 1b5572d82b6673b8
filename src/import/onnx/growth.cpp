#include "import/onnx/growth.h"

#include <algorithm>

#include "base/text.h"
#include "import/indexing.h"
#include "import/onnx/ops/table.h"
#include "import/onnx/selection.h"

namespace tegula::onnx {
namespace {

using Trace = Growth::Trace;

bool is_named(const SourceNode& node, const std::vector<std::string>& names) {
  return node.domain.empty() && std::ranges::count(names, node.op) > 0;
}

Value index_of(int64_t value) { return reshape(integer_list({value}, DType::kInt64), {}); }

[[noreturn]] void cannot_follow() { refuse("it depends on the cache's length"); }

// A size, or a position, with a full cache and how much less it is for each position less.
struct Extent {
  int64_t full = 0;
  int64_t slope = 0;
};

// One operator with an input that depends on the length.
class GrowingOperator {
 public:
  GrowingOperator(const SourceNode& node, Operator op, std::vector<Trace> traces,
                  const Value& slack, int64_t room, const Growth::Lower& as_usual)
      : node_(node),
        op_(std::move(op)),
        in_(std::move(traces)),
        slack_(slack),
        room_(room),
        as_usual_(as_usual) {
    out.resize(std::max<size_t>(node.outputs.size(), 3));
    out[0].reads_cache = std::ranges::any_of(in_, &Trace::reads_cache);
  }

  std::vector<Trace> out;

  Results lower() {
    static const std::vector<std::string> elementwise = split(
        "Abs Add And Cast CastLike Ceil Clip Cos CumSum Div Equal Exp Floor Greater GreaterOrEqual "
        "Identity IsInf IsNaN Less LessOrEqual Log Max Min Mod Mul Neg Not Or Pow Reciprocal Relu "
        "Sigmoid Sin Sqrt Sub Sum Tanh Trilu Where Xor",
        ' ');
    const std::string name = node_.full_name();
    if (name == "Shape") return shape();
    if (const std::optional<Results> sizes = on_sizes()) return *sizes;
    if (name == "Range") return range();
    if (name == "Slice") return slice();
    if (name == "ConstantOfShape" || name == "Expand") return expand();
    if (is_named(node_, {"Flatten", "Reshape", "Squeeze", "Unsqueeze"})) return reshaped();
    for (size_t i = 0; i < in_.size(); ++i) compute_sizes(i);
    if (name == "com.microsoft.GroupQueryAttention") return attention(3);
    if (std::ranges::none_of(in_, &Trace::grows)) return as_usual_(op_);
    if (is_named(node_, elementwise)) return each_element();
    if (name == "Attention") return attention(4);
    if (name == "Concat") return concat();
    if (name == "Gather") return gathered();
    if (name == "ReduceSum") return summed();
    if (name == "ScatterND") return scattered();
    if (name == "Transpose") return transposed();
    if (out[0].reads_cache && name == "Softmax") return each_element();
    if (out[0].reads_cache && name == "MatMul") return multiplied();
    cannot_follow();
  }

 private:
  Extent axis_of(size_t input, int64_t axis) const {
    const Operand& x = op_.operand(input);
    return {x.size(axis), in_[input].slopes[axis_in(x.stored(), axis)]};
  }
  Value now(Extent extent) const {
    if (extent.slope == 0) return index_of(extent.full);
    return index_of(extent.full) - (extent.slope == 1 ? slack_ : slack_ * index_of(extent.slope));
  }
  int64_t least(Extent extent) const { return extent.full - extent.slope * room_; }

  // The elements of a list of sizes.
  std::vector<Extent> extents(size_t input, std::string_view attribute) const {
    const Shape full = op_.list(input, attribute);
    const bool varies = input < in_.size() && in_[input].one_less;
    const Shape less = varies ? integers_of(*in_[input].one_less) : full;
    std::vector<Extent> all;
    for (size_t i = 0; i < full.size(); ++i) all.push_back({full[i], full[i] - less[i]});
    return all;
  }

  // 0, 1, 2 and so on, where the last valid one repeats, so that none is out of any range.
  Value positions(Extent count) const {
    const Value all = counting(DType::kInt64, {count.full});
    if (count.slope == 0) return all;
    return binary(Binary::Kind::kMinimum, all, at_least(now({count.full - 1, count.slope}), 0));
  }
  static Value at_least(const Value& x, int64_t bound) {
    return binary(Binary::Kind::kMaximum, x, index_of(bound));
  }
  // Broadcasts along that axis of an input.
  Value is_valid(size_t input, int64_t axis) const {
    Shape shape(op_.operand(input).rank(), 1);
    shape[axis] = op_.operand(input).size(axis);
    return binary(Binary::Kind::kLess, counting(DType::kInt64, shape), now(axis_of(input, axis)));
  }
  // The only one, or nothing.
  std::optional<int64_t> growing_axis(size_t input) const {
    const Shape& slopes = in_[input].slopes;
    const auto found = std::ranges::find_if(slopes, [](int64_t slope) { return slope != 0; });
    return found != slopes.end() ? std::optional(found - slopes.begin()) : std::nullopt;
  }
  static Value from_the_start(const Value& indices, const Value& sizes) {
    const Value own = cast(indices, kind(DType::kInt64));
    return select(binary(Binary::Kind::kLess, own, index_of(0)), own + sizes, own);
  }

  // For an operator that takes them as numbers.
  void compute_sizes(size_t input) {
    if (!in_[input].one_less) return;
    const Value full = op_.input(input);
    const Value slopes = full - *std::exchange(in_[input].one_less, {});
    op_.inputs[input] = full - slopes * cast(slack_, full);
  }

  Results with_value_for_one_less(const Operator& shorter) {
    const Results results = as_usual_(op_);
    const Value less = as_usual_(shorter)[0].value();
    if (integers_of(less) != integers_of(results[0].value())) out[0].one_less = less;
    out[0].reads_cache = false;
    return results;
  }

  Results shape() {
    Shape sizes = op_.operand().shape();
    for (size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] -= in_[0].slopes[axis];
    Operator shorter = op_;
    shorter.inputs[0] = empty(op_.operand().stored(), sizes);
    return with_value_for_one_less(shorter);
  }

  // Where the result is linear in the sizes, two lengths tell all.
  std::optional<Results> on_sizes() {
    const auto is_fixed = [](const std::optional<Operand>& x) { return !x || !x->is_computed(); };
    if (!std::ranges::all_of(op_.inputs, is_fixed) || std::ranges::any_of(in_, &Trace::grows))
      return std::nullopt;
    const auto varying = std::ranges::count_if(in_, [](const Trace& x) { return !!x.one_less; });
    const bool only_first = varying == 1 && in_[0].one_less;
    const bool is_linear =
        is_named(node_, {"Add", "Concat", "Identity", "Neg", "Sub"}) ||
        (only_first && is_named(node_, {"Gather", "Reshape", "Slice", "Squeeze", "Unsqueeze"})) ||
        (is_named(node_, {"Cast"}) &&
         is_one_of<int64_t>(op_.integer("to"), {kInt32Code, kInt64Code})) ||
        (varying == 1 && is_named(node_, {"Mul"})) ||
        (is_named(node_, {"Where"}) && !in_[0].one_less) ||
        (only_first && is_named(node_, {"Equal"}) && compares_with_negatives());
    if (!is_linear) return std::nullopt;
    Operator shorter = op_;
    for (size_t i = 0; i < in_.size(); ++i) {
      if (in_[i].one_less) shorter.inputs[i] = *in_[i].one_less;
    }
    return with_value_for_one_less(shorter);
  }

  // As exporters look for a -1 in a shape. No size ever equals that.
  bool compares_with_negatives() const {
    return std::ranges::all_of(integers_of(op_.input(1)),
                               [](int64_t other) { return other < 0; }) &&
           std::ranges::all_of(extents(0, ""), [&](Extent size) {
             return size.slope == 0 || (size.slope > 0 && least(size) >= 0);
           });
  }

  Results range() {
    const Value like = op_.input();
    if (like.is_float() || in_[2].one_less || op_.single(2, "delta") != 1) cannot_follow();
    const Extent first = extents(0, "start")[0];
    const Extent end = extents(1, "limit")[0];
    const Extent count{end.full - first.full, end.slope - first.slope};
    if (count.slope < 0 || least(count) < 0) cannot_follow();
    out[0].slopes = {count.slope};
    const Value steps = positions(count);
    return cast(first.full == 0 && first.slope == 0 ? steps : steps + now(first), like);
  }

  // As a position from the start that needs no clamping at any length.
  Extent bound_in(Extent size, Extent bound) const {
    if (bound.slope == 0 && bound.full >= size.full) return size;
    if (bound.slope == 0 && bound.full < 0)
      bound = {std::max<int64_t>(size.full + bound.full, 0), size.slope};
    const bool is_inside =
        size.slope == 0 || (bound.full <= size.full && least(bound) <= least(size));
    if (bound.slope < 0 || least(bound) < 0 || !is_inside) cannot_follow();
    return bound;
  }

  Results slice() {
    compute_sizes(0);
    const std::vector<Extent> starts = extents(1, "starts");
    const std::vector<Extent> ends = extents(2, "ends");
    const Shape axes =
        op_.has(3, "axes") ? op_.list(3, "axes") : Operand::same_places(std::ssize(starts));
    const Shape steps = op_.has_input(4) ? op_.list(4, "steps") : Shape(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size())
      cannot_follow();
    Operand x = op_.operand().plain();
    out[0].slopes = in_[0].slopes;
    for (size_t i = 0; i < axes.size(); ++i) {
      const Extent size = axis_of(0, axes[i]);
      if (size.slope == 0 && starts[i].slope == 0 && ends[i].slope == 0) {
        const auto list = [](int64_t value) { return integer_list({value}, DType::kInt64); };
        x = op_.inner().call("Slice", {x, list(starts[i].full), list(ends[i].full), list(axes[i]),
                                       list(steps[i])})[0];
        continue;
      }
      const Extent first = bound_in(size, starts[i]);
      const Extent end = bound_in(size, ends[i]);
      const Extent count{end.full - first.full, end.slope - first.slope};
      if (steps[i] != 1 || count.slope < 0 || least(count) < 0) cannot_follow();
      out[0].slopes[axis_in(x.stored(), axes[i])] = count.slope;
      // Past the end of a table, the run fails.
      x = x.with(first.slope == 0 && size.slope != 0
                     ? take(x.stored(), x.place(axes[i]), {first.full, count.full})
                     : gather(x.stored(), positions(count) + now(first), x.place(axes[i])));
    }
    return x;
  }

  // All that span an axis of the result must grow alike along it.
  void broadcast_into_result(const Shape& result, const std::vector<std::vector<Extent>>& shapes) {
    std::vector<std::optional<int64_t>> slopes(result.size());
    for (const std::vector<Extent>& shape : shapes) {
      if (shape.size() > result.size()) cannot_follow();
      for (size_t i = 0, axis = result.size() - shape.size(); i < shape.size(); ++i, ++axis) {
        if (shape[i].full == 1 && shape[i].slope == 0) continue;
        if (slopes[axis].value_or(shape[i].slope) != shape[i].slope || least(shape[i]) < 0)
          cannot_follow();
        slopes[axis] = shape[i].slope;
      }
    }
    for (const std::optional<int64_t> slope : slopes) out[0].slopes.push_back(slope.value_or(0));
  }
  std::vector<Extent> shape_of(size_t input) const {
    std::vector<Extent> shape;
    for (int64_t axis = 0; op_.has_input(input) && axis < op_.operand(input).rank(); ++axis)
      shape.push_back(axis_of(input, axis));
    return shape;
  }

  Results expand() {
    const bool has_data = node_.op == "Expand";
    if (has_data) compute_sizes(0);
    std::vector<std::vector<Extent>> shapes = {extents(has_data ? 1 : 0, "shape")};
    if (has_data) shapes.push_back(shape_of(0));
    const Results results = as_usual_(op_);
    broadcast_into_result(results[0].shape(), shapes);
    return results;
  }

  Results each_element() {
    if (node_.op == "CumSum" && op_.flag("reverse")) cannot_follow();
    const Results results = as_usual_(op_);
    std::vector<std::vector<Extent>> shapes;
    for (size_t i = 0; i < (node_.op == "CastLike" ? 1 : in_.size()); ++i)
      shapes.push_back(shape_of(i));
    broadcast_into_result(results[0].shape(), shapes);
    if (is_named(node_, {"Cast", "Identity"}) && results[0].stored().is_float())
      std::tie(out[0].is_past, out[0].is_present) = std::tie(in_[0].is_past, in_[0].is_present);
    return results;
  }

  Results reshaped() {
    compute_sizes(0);
    const Results results = as_usual_(op_);
    const Shape from = op_.operand().shape();
    const Shape to = results[0].shape();
    const std::vector<Extent> asked =
        node_.op == "Reshape" ? extents(1, "shape") : std::vector<Extent>();
    const std::optional<int64_t> axis = growing_axis(0);
    if (!axis) {
      if (std::ranges::any_of(in_, [](const Trace& x) { return !!x.one_less; })) cannot_follow();
      return results;
    }
    if (element_count(from) == 0) cannot_follow();
    // The axis that takes up the growth: the one asked for, or else the one that starts with it.
    auto target = std::ranges::find_if(asked, [](Extent size) { return size.slope != 0; });
    if (target == asked.end()) target = std::ranges::find(asked, -1, &Extent::full);
    int64_t own = target - asked.begin();
    if (target == asked.end()) {
      own = 0;
      while (element_count(to, 0, own + 1) < element_count(from, 0, *axis + 1)) ++own;
    }
    const int64_t lost = in_[0].slopes[*axis] * (element_count(from) / from[*axis]);
    const int64_t across = element_count(to) / to[own];
    if (lost % across != 0) cannot_follow();
    out[0].slopes.resize(to.size());
    out[0].slopes[own] = lost / across;
    if (element_count(to, 0, own) == element_count(from, 0, *axis)) return results;

    // Valid runs that lay apart now lie end to end, or the other way.
    const int64_t outer = element_count(to, 0, own);
    const int64_t inner = element_count(to, own + 1);
    const Extent size{to[own], lost / across};
    const Value dense =
        (counting(DType::kInt64, {outer, 1, 1}) * now(size) + with_axis(positions(size), 1)) *
            index_of(inner) +
        counting(DType::kInt64, {inner});
    const int64_t full_run = element_count(from, *axis);
    const Value run =
        at_least(now(axis_of(0, *axis)) * index_of(element_count(from, *axis + 1)), 1);
    const Value places = dense + dense / run * (index_of(full_run) - run);
    return reshape(gather(reshape(op_.input(), {-1}), places, 0), to);
  }

  Results transposed() {
    const Shape same = Operand::same_places(op_.operand().rank());
    const Results results = as_usual_(op_);
    for (const int64_t axis :
         op_.has("perm") ? op_.integers("perm") : Shape(same.rbegin(), same.rend()))
      out[0].slopes.push_back(axis_of(0, axis).slope);
    return results;
  }

  Results concat() {
    const Results results = as_usual_(op_);
    const Operand& all = results[0];
    const int64_t axis = axis_in(all.stored(), op_.integer("axis"));
    const Extent first = axis_of(0, axis);
    out[0].slopes = in_[0].slopes;
    const size_t count = op_.inputs.size();
    for (size_t i = 1; i < count; ++i) {
      Shape slopes = in_[i].slopes;
      if (slopes.size() != out[0].slopes.size()) cannot_follow();
      // Only the first or the last may grow.
      if (slopes[axis] != 0 && (first.slope != 0 || i + 1 < count)) cannot_follow();
      out[0].slopes[axis] = slopes[axis] = std::max(slopes[axis], first.slope);
      if (slopes != out[0].slopes) cannot_follow();
    }
    if (first.slope == 0) return results;
    if (count == 2 && !in_[0].is_past.empty()) {
      out[0].is_present = in_[0].is_past;
      return results;
    }
    const Value places = positions({all.size(axis), first.slope});
    const Value moved = places + (index_of(first.full) - now(first));
    return all.with(gather(all.stored(),
                           select(binary(Binary::Kind::kLess, places, now(first)), places, moved),
                           all.place(axis)));
  }

  Results gathered() {
    const int64_t axis = axis_in(op_.operand().stored(), op_.integer("axis", 0));
    if (const Extent size = axis_of(0, axis); size.slope != 0)
      op_.inputs[1] = from_the_start(op_.input(1), now(size));
    Shape& slopes = out[0].slopes = in_[0].slopes;
    slopes.insert(slopes.erase(slopes.begin() + axis), in_[1].slopes.begin(), in_[1].slopes.end());
    return as_usual_(op_);
  }

  Results summed() {
    const std::optional<int64_t> axis = growing_axis(0);
    const Value x = op_.input();
    if (!axis || !op_.has(1, "axes") || sorted_axes(x, op_.list(1, "axes")) != Shape{*axis})
      cannot_follow();
    op_.inputs[0] = select(is_valid(0, *axis), x, number(x, 0));
    return as_usual_(op_);
  }

  // What is not valid goes to a spare position.
  Results scattered() {
    const std::optional<int64_t> axis = growing_axis(0);
    const std::optional<int64_t> along = growing_axis(1);
    const int64_t depth = op_.operand(1).size(-1);
    if (!axis || !along || *axis >= depth || along != growing_axis(2)) cannot_follow();
    const Value data = op_.input();
    std::vector<Value> sizes;
    for (int64_t i = 0; i < depth; ++i) sizes.push_back(now(axis_of(0, i)));
    Shape spare(depth);
    Shape after(data.rank());
    spare[*axis] = data.size(*axis);
    after[*axis] = 1;
    op_.inputs[0] = pad(data, Shape(data.rank()), after);
    op_.inputs[1] = select(is_valid(1, *along), from_the_start(op_.input(1), stack(sizes, 0)),
                           integer_list(spare, DType::kInt64));
    out[0].slopes = in_[0].slopes;
    return take(as_usual_(op_)[0].value(), *axis, {0, data.size(*axis)});
  }

  Results multiplied() {
    const Results results = as_usual_(op_);
    if (op_.operand(1).rank() < 2 || op_.operand().rank() < 2) cannot_follow();
    out[0].slopes.resize(results[0].rank() - 2);
    out[0].slopes.insert(out[0].slopes.end(), {axis_of(0, -2).slope, axis_of(1, -1).slope});
    return results;
  }

  // `past` is the input with the past keys.
  Results attention(size_t past) {
    const bool is_standard = node_.domain.empty();
    if (is_standard ? !out[0].reads_cache || op_.has_input(6) || op_.wants_output(3)
                    : in_[1].grows() || in_[2].grows())
      cannot_follow();
    for (size_t i = 0; i < 2 && op_.has_input(past); ++i) {
      if (!op_.has_input(past + i) || in_[past + i].is_past.empty()) cannot_follow();
      out[1 + i] = {in_[past + i].slopes, {}, true, "", in_[past + i].is_past};
    }
    if (is_standard && op_.has_input(past)) {
      op_.inputs.resize(kPastLengthInput + 1);
      op_.inputs[kPastLengthInput] = now(axis_of(past, 2));
    }
    return as_usual_(op_);
  }

  const SourceNode& node_;
  Operator op_;
  std::vector<Trace> in_;
  const Value& slack_;
  int64_t room_;
  const Growth::Lower& as_usual_;
};

}  // namespace

Growth::Growth(const InPlace& form, const Value& length)
    : form_(form), slack_(index_of(form.room) - length) {}

void Growth::declare(const std::string& name, int64_t rank) {
  for (const InPlace::Axis& own : form_.axes) {
    if (own.input != name) continue;
    Trace& trace = traces_[name] = {.slopes = Shape(rank), .reads_cache = !own.output.empty()};
    trace.slopes[own.axis] = 1;
    if (trace.reads_cache) trace.is_past = name;
  }
}

Results Growth::lower(const SourceNode& node, const Operator& op, const Lower& as_usual) {
  const auto has_trace = [&](const std::string& name) { return traces_.contains(name); };
  const auto traced = std::ranges::count_if(node.inputs, has_trace);
  if (std::ranges::any_of(node.attributes, [](const auto& own) { return !!own.second.graph; }) &&
      std::ranges::any_of(names_read_by(node), has_trace))
    cannot_follow();
  if (traced == 0) return as_usual(op);
  std::vector<Trace> traces;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Trace& trace =
        traces.emplace_back(has_trace(node.inputs[i]) ? traces_.at(node.inputs[i]) : Trace());
    if (op.has_input(i) && op.operand(i).is_sequence()) cannot_follow();
    trace.slopes.resize(op.has_input(i) ? op.operand(i).rank() : 0);
  }
  traces.resize(std::max<size_t>(traces.size(), 3));  // Also for inputs that a bad file lacks.
  GrowingOperator growing(node, op, std::move(traces), slack_, form_.room, as_usual);
  Results results = growing.lower();
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Trace& trace = growing.out[i];
    // A tensor that grew along two axes would be far too large with a full cache.
    if (std::ranges::count(trace.slopes, 0) + 1 < std::ssize(trace.slopes) ||
        std::ranges::any_of(trace.slopes, [](int64_t slope) { return slope < 0; }))
      cannot_follow();
    if (!node.outputs[i].empty() && (trace.grows() || trace.one_less))
      traces_[node.outputs[i]] = std::move(trace);
  }
  return results;
}

void Growth::check_outputs(const std::vector<std::string>& outputs) const {
  for (const std::string& name : outputs) {
    const auto tie = std::ranges::find(form_.axes, name, &InPlace::Axis::output);
    const auto trace = traces_.find(name);
    if (tie == form_.axes.end() && trace != traces_.end())
      refuse("output '{}' depends on the cache's length", printable(name));
    if (tie != form_.axes.end() &&
        (trace == traces_.end() || trace->second.is_present != tie->input))
      refuse("output '{}' is not input '{}' with more at its end", printable(name),
             printable(tie->input));
  }
}

}  // namespace tegula::onnx
