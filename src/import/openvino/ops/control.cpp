// Branches and loops, with the attributes that bodies.h gives them.

#include "import/indexing.h"
#include "import/openvino/ops/table.h"

namespace tegula::openvino {
namespace {

// How a loop goes along one of its inputs. A negative start or end counts from past the last
// element.
struct Walk {
  explicit Walk(Op op) {
    const Shape own = op.integers("walk", 6, 0);
    std::tie(input, axis, start, end, stride, part) =
        std::tie(own[0], own[1], own[2], own[3], own[4], own[5]);
    if (stride == 0 || part < 1) refuse("it takes {} at a time, {} apart", part, stride);
  }

  static int64_t edge(int64_t position, int64_t size) {
    return position < 0 ? size + 1 + position : position;
  }
  int64_t rounds(int64_t size) const {
    return std::abs(edge(end, size) - edge(start, size)) / std::abs(stride);
  }
  int64_t first(int64_t size) const { return edge(start, size) - (stride < 0 ? part : 0); }

  int64_t input, axis, start, end, stride, part;
};

Results lower_slice_of_round(Op op) {
  const Walk walk(op);
  const Value round = op.input(1);
  const auto k = [&](int64_t value) { return number(round, static_cast<double>(value)); };
  return gather(op.input(0),
                round * k(walk.stride) + k(walk.first(op.operand().size(walk.axis))) +
                    counting(round.type, {walk.part}),
                walk.axis);
}

// From slices along a first axis to one tensor.
Value joined_along(const Value& slices, int64_t axis, int64_t stride) {
  const int64_t count = slices.size(0);
  Shape shape(slices.shape.begin() + 1, slices.shape.end());
  axis = axis_in(empty(slices, shape), axis);
  shape[axis] *= count;
  Shape order = Operand::same_places(slices.rank());
  std::rotate(order.begin(), order.begin() + 1, order.begin() + axis + 1);
  return reshape(transpose(stride < 0 ? take(slices, 0, {count - 1, count, -1}) : slices, order),
                 shape);
}

Results run_loop(Op op, std::optional<int64_t> rounds, std::optional<Operand> condition) {
  if (op.has("walk")) {
    const Walk walk(op);
    rounds =
        std::min(rounds.value_or(INT64_MAX), walk.rounds(op.operand(walk.input).size(walk.axis)));
  }
  Inputs inputs = {
      rounds ? std::optional<Operand>(integer_list({*rounds}, DType::kInt64)) : std::nullopt,
      std::move(condition)};
  for (const int64_t position : op.has("carried") ? op.integers("carried") : Shape())
    inputs.emplace_back(op.operand(position));
  const int64_t carried = std::ssize(inputs) - 2;
  const Attribute& body = op.attribute("body");
  if (!body.graph) refuse("it has no body");
  Operator loop = op.inner();
  loop.outputs.resize(body.graph->outputs.size() - 1);
  const Results all = loop.call("Loop", inputs, {{"body", body}});

  std::vector<Operand> results;
  const Shape outputs = op.integers("outputs");
  for (size_t i = 0; i + kPerOutput <= outputs.size(); i += kPerOutput) {
    if (outputs[i] < 0 || outputs[i] >= std::ssize(all)) refuse("its port map lacks an output");
    const Operand& x = all[outputs[i]];
    results.push_back(outputs[i] < carried
                          ? x
                          : Operand(outputs[i + 2] != 0
                                        ? joined_along(x.value(), outputs[i + 1], outputs[i + 2])
                                        : without_axis(take(x.value(), 0, {x.size(0) - 1, 1}), 0))
                                .typed(x.source_type()));
  }
  return results;
}

Results lower_loop(Op op) {
  const int64_t rounds = op.single(0, "trip count");
  return run_loop(op, rounds < 0 ? std::nullopt : std::optional(rounds), op.operand(1));
}

}  // namespace

Lowerings control_layers() {
  constexpr std::string_view kOfLoops = "body carried outputs walk";
  return {
      {"(number of round)",
       {[](Op op) {
          return op.call("Cast", {op.operand().reshaped(op.integers("shape"))}, op.attributes);
        },
        "shape to"}},
      {"(slice of round)", {lower_slice_of_round, "walk"}},
      {"If", same_as("If", "else_branch then_branch")},
      {"Loop", {lower_loop, kOfLoops}},
      {"TensorIterator",
       {[](Op op) { return run_loop(op, std::nullopt, std::nullopt); }, kOfLoops}},
  };
}

}  // namespace tegula::openvino
