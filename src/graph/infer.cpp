#include "graph/infer.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/text.h"
#include "graph/quantization.h"

namespace tegula {
namespace {

// Keeps every product of two window parameters well inside 64 bits.
constexpr int64_t kMaxWindowParameter = int64_t{1} << 24;

Status check(Multiplier multiplier, int32_t lowest_exponent = -31, int32_t highest_exponent = 31) {
  if (multiplier.fraction >= 0 && multiplier.exponent >= lowest_exponent &&
      multiplier.exponent <= highest_exponent) {
    return {};
  }
  return fail("its scales give a multiplier of about 2^{}, outside 2^{} to 2^{}",
              multiplier.exponent, lowest_exponent, highest_exponent);
}

Status check(Clamp clamp) {
  if (-128 <= clamp.low && clamp.low <= clamp.high && clamp.high <= 127) return {};
  return fail("its output range {} to {} is not within int8", clamp.low, clamp.high);
}

Result<int64_t> slide(const WindowAxis& axis, int64_t input) {
  if (std::min({axis.size, axis.stride, axis.dilation}) < 1 ||
      std::min(axis.before, axis.after) < 0 ||
      std::max({axis.size, axis.stride, axis.dilation, axis.before, axis.after}) >
          kMaxWindowParameter) {
    return fail("kernel {}, stride {}, dilation {} and padding must be between 1 and {}", axis.size,
                axis.stride, axis.dilation, kMaxWindowParameter);
  }
  const int64_t padded = axis.before + input + axis.after;
  if (axis.span() > padded) {
    return fail("its window spans {} but the padded input only {}", axis.span(), padded);
  }
  return (padded - axis.span()) / axis.stride + 1;
}

bool boxes_overlap(const StridedCopy::Box& a, const StridedCopy::Box& b) {
  for (size_t axis = 0; axis < a.size.size(); ++axis) {
    const Interval along_a{a.target_start[axis], a.target_start[axis] + a.size[axis]};
    if (!along_a.overlaps({b.target_start[axis], b.target_start[axis] + b.size[axis]}))
      return false;
  }
  return true;
}

class Inference {
 public:
  Inference(const Graph& graph, const std::vector<TensorId>& inputs, DType output_type)
      : graph_(graph), inputs_(inputs), output_type_(output_type) {}

  Result<Shape> operator()(const Convolution& op) const {
    TG_TRY(expect_int8(3, 2));
    const Tensor& weights = input(1);
    const Tensor& bias = input(2);
    if (!weights.is_constant() || !bias.is_constant()) {
      return fail("its weights and bias must be constants");
    }
    if (weights.zero_point != 0) return fail("its weights must have zero point 0");
    if (weights.shape.size() != 4) return fail("its weights must have rank 4");
    const int64_t channels = weights.shape[0];
    TG_ASSIGN(Shape shape, slide_window(op.window, channels));
    if (op.groups < 1 || channels % op.groups != 0 ||
        weights.shape[3] * op.groups != input(0).channels() ||
        weights.shape[1] != op.window.y.size || weights.shape[2] != op.window.x.size) {
      return fail("weights of shape {} do not fit an input of shape {}", to_string(weights.shape),
                  to_string(input(0).shape));
    }
    if (bias.type != DType::kInt32 || bias.elements() != channels ||
        std::ssize(op.multipliers) != channels) {
      return fail("it needs an int32 bias and a scale for each of its {} channels", channels);
    }
    for (const Multiplier multiplier : op.multipliers) TG_TRY(check(multiplier));
    TG_TRY(check(op.clamp));
    return shape;
  }

  Result<Shape> operator()(const Pool& op) const {
    TG_TRY(expect_int8(1, 1));
    TG_TRY(check(op.clamp));
    if (op.kind > Pool::Kind::kAverage) return fail("its kind does not exist");
    for (const WindowAxis& axis : {op.window.y, op.window.x}) {
      if (axis.dilation != 1 || std::max(axis.before, axis.after) >= axis.size) {
        return fail("a pooling window must be dense and reach the input");
      }
    }
    return slide_window(op.window, input(0).channels());
  }

  Result<Shape> operator()(const Reduce& op) const {
    TG_TRY(expect_int8(1, 1));
    TG_TRY(check(op.multiplier));
    Shape shape = input(0).shape;
    int64_t previous = -1;
    for (const int64_t axis : op.axes) {
      if (axis <= previous || axis >= std::ssize(shape))
        return fail("axis {} is out of place", axis);
      shape[previous = axis] = 1;
    }
    return shape;
  }

  Result<Shape> operator()(const Binary& op) const {
    TG_TRY(expect_int8(2, 2));
    for (const Multiplier multiplier : op.input_multipliers) TG_TRY(check(multiplier, -31, 0));
    TG_TRY(check(op.output_multiplier));
    TG_TRY(check(op.clamp));
    Shape a = input(0).shape;
    Shape b = input(1).shape;
    if (a.size() < b.size()) std::swap(a, b);
    b.insert(b.begin(), a.size() - b.size(), 1);
    for (size_t axis = 0; axis < a.size(); ++axis) {
      if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) {
        return fail("shapes {} and {} do not broadcast", to_string(input(0).shape),
                    to_string(input(1).shape));
      }
      a[axis] = std::max(a[axis], b[axis]);
    }
    return a;
  }

  Result<Shape> operator()(const Lookup& /*op*/) const {
    TG_TRY(expect_inputs(1));
    if (!is_8_bit(input(0).type) || !is_8_bit(output_type_)) return unsupported_conversion();
    return input(0).shape;
  }

  Result<Shape> operator()(const Convert& /*op*/) const {
    TG_TRY(expect_inputs(1));
    const DType from = input(0).type;
    if (!(from == DType::kFloat32 && is_8_bit(output_type_)) &&
        !(is_8_bit(from) && output_type_ == DType::kFloat32)) {
      return unsupported_conversion();
    }
    return input(0).shape;
  }

  Result<Shape> operator()(const Softmax& op) const {
    TG_TRY(expect_int8(1, 1));
    TG_TRY(check(op.multiplier, 0, 31));
    return input(0).shape;
  }

  Result<Shape> operator()(const Reshape& op) const {
    TG_TRY(expect_inputs(1));
    TG_TRY(check_shape(op.shape));
    if (input(0).type != output_type_) return unsupported_conversion();
    if (element_count(op.shape) != input(0).elements()) {
      return fail("shape {} cannot become {}", to_string(input(0).shape), to_string(op.shape));
    }
    return op.shape;
  }

  Result<Shape> operator()(const StridedCopy& op) const {
    TG_TRY(expect_inputs(std::max<size_t>(op.boxes.size(), 1)));
    TG_TRY(check_shape(op.shape));
    Shape sorted = op.source_axes;
    std::ranges::sort(sorted);
    for (int64_t axis = 0; axis < std::ssize(sorted); ++axis) {
      if (sorted[axis] != axis) return fail("{} is no order of axes", to_string(op.source_axes));
    }
    int64_t covered = 0;
    for (size_t i = 0; i < op.boxes.size(); ++i) {
      if (input(i).type != output_type_) return unsupported_conversion();
      if (!fits(op, op.boxes[i], input(i).shape)) {
        return fail("an input of shape {} does not fit an output of shape {}",
                    to_string(input(i).shape), to_string(op.shape));
      }
      if (i > 0 && boxes_overlap(op.boxes[i - 1], op.boxes[i])) return fail("its inputs overlap");
      covered += element_count(op.boxes[i].size);
    }
    if (!op.fill && covered != element_count(op.shape)) return fail("its inputs leave gaps");
    return op.shape;
  }

 private:
  const Tensor& input(size_t i) const { return graph_.tensors[inputs_[i]]; }

  Status expect_inputs(size_t count) const {
    if (inputs_.size() != count) return fail("it has {} inputs, not {}", inputs_.size(), count);
    return {};
  }

  // The first `int8_inputs` inputs and the output.
  Status expect_int8(size_t count, size_t int8_inputs) const {
    TG_TRY(expect_inputs(count));
    for (size_t i = 0; i <= int8_inputs; ++i) {
      const DType type = i < int8_inputs ? input(i).type : output_type_;
      if (type != DType::kInt8) return fail("it computes in {}, not int8", name_of(type));
    }
    return {};
  }

  tl::unexpected<Error> unsupported_conversion() const {
    return fail("it cannot turn {} into {}", name_of(input(0).type), name_of(output_type_));
  }

  Result<Shape> slide_window(const Window& window, int64_t channels) const {
    const Shape& shape = input(0).shape;
    if (shape.size() != 4) return fail("its input has shape {}, not rank 4", to_string(shape));
    TG_ASSIGN(const int64_t height, slide(window.y, shape[1]));
    TG_ASSIGN(const int64_t width, slide(window.x, shape[2]));
    return Shape{shape[0], height, width, channels};
  }

  static bool fits(const StridedCopy& op, const StridedCopy::Box& box, const Shape& source) {
    const size_t rank = op.shape.size();
    for (const Shape* part :
         {&source, &op.source_axes, &box.source_start, &box.target_start, &box.size}) {
      if (part->size() != rank) return false;
    }
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t size = box.size[axis];
      if (size < 1 || box.source_start[axis] < 0 || box.target_start[axis] < 0 ||
          box.source_start[axis] > source[op.source_axes[axis]] - size ||
          box.target_start[axis] > op.shape[axis] - size) {
        return false;
      }
    }
    return true;
  }

  const Graph& graph_;
  const std::vector<TensorId>& inputs_;
  DType output_type_;
};

// Marks the node's output as defined.
Status check_node(const Graph& graph, const Node& node, std::vector<bool>& defined) {
  for (const TensorId id : node.inputs) {
    if (id >= defined.size() || !defined[id]) return fail("it reads a tensor that has no value");
  }
  if (node.outputs.size() != 1 || node.outputs[0] >= defined.size() || defined[node.outputs[0]]) {
    return fail("it must write one new tensor");
  }
  const Tensor& output = graph.output(node);
  TG_ASSIGN(const Shape shape, infer_shape(graph, node.op, node.inputs, output.type));
  if (shape != output.shape) {
    return fail("its output has shape {}, not {}", to_string(output.shape), to_string(shape));
  }
  defined[node.outputs[0]] = true;
  return {};
}

}  // namespace

Result<Shape> infer_shape(const Graph& graph, const Primitive& op,
                          const std::vector<TensorId>& inputs, DType output_type) {
  return std::visit(Inference(graph, inputs, output_type), op);
}

Status check_tensor(const Tensor& tensor) {
  const Status status = [&]() -> Status {
    TG_TRY(check_shape(tensor.shape));
    if (tensor.is_constant() && static_cast<int64_t>(tensor.data.size()) != tensor.bytes()) {
      return fail("it holds {} bytes, but its shape needs {}", tensor.data.size(), tensor.bytes());
    }
    if (!std::isfinite(tensor.scale) || tensor.scale < 0)
      return fail("its scale is {}", tensor.scale);
    if (is_8_bit(tensor.type) && (tensor.zero_point < range_of(tensor.type).low ||
                                  tensor.zero_point > range_of(tensor.type).high)) {
      return fail("its zero point {} is outside {}", tensor.zero_point, name_of(tensor.type));
    }
    return {};
  }();
  if (!status) return fail("tensor '{}': {}", printable(tensor.name), status.error().message);
  return {};
}

Status validate(const Graph& graph) {
  std::vector<bool> defined;
  for (const Tensor& tensor : graph.tensors) {
    TG_TRY(check_tensor(tensor));
    defined.push_back(tensor.is_constant());
  }
  std::vector<TensorId> given = graph.inputs;
  for (const State& state : graph.states) given.push_back(state.current);
  for (const TensorId id : given) {
    if (id >= defined.size() || defined[id]) return fail("an input is not a tensor of its own");
    defined[id] = true;
  }
  const std::vector<bool> defined_at_start = defined;
  for (const Layer& layer : graph.layers) {
    if (layer.fused_into && *layer.fused_into >= graph.layers.size()) {
      return fail("{} is fused into a layer that does not exist", describe(layer));
    }
  }
  for (const Node& node : graph.nodes) {
    if (node.layer >= graph.layers.size()) return fail("a node belongs to no layer");
    TG_TRY(about(describe(graph.layers[node.layer]), check_node(graph, node, defined)));
  }
  if (graph.outputs.empty()) return fail("the model has no outputs");
  for (const TensorId id : graph.outputs) {
    if (id >= defined.size() || !defined[id]) return fail("nothing computes one of the outputs");
  }
  for (const State& state : graph.states) {
    const Tensor& current = graph.tensors[state.current];
    if (state.next >= defined.size() || !defined[state.next] || defined_at_start[state.next] ||
        graph.tensors[state.next].type != current.type ||
        graph.tensors[state.next].bytes() != current.bytes() ||
        std::ssize(state.initial) != current.bytes()) {
      return fail("state '{}' must keep its type and size, and be computed by a layer",
                  printable(current.name));
    }
  }
  return {};
}

}  // namespace tegula
