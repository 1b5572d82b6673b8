#include "data/model_ports.h"

#include "graph/input_pixels.h"

namespace tegula::data {

ModelPorts ModelPorts::of(const Graph& graph) {
  ModelPorts ports{.has_state = !graph.states.empty()};
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    ports.graph.inputs.push_back(i);
    ports.graph.tensors.push_back(graph.tensors[graph.inputs[i]]);
    ports.graph.pixel_conventions.push_back(pixel_convention_of(graph, i));
    ports.shapes.push_back({ports.tensor(i).shape});
  }
  ports.graph.metadata = graph.metadata;
  return ports;
}

ModelPorts ModelPorts::only(size_t input) const {
  return {.graph = {.tensors = {tensor(input)},
                    .inputs = {0},
                    .pixel_conventions = {graph.pixel_conventions[input]}},
          .shapes = {shapes[input]},
          .has_state = has_state};
}

Shape ModelPorts::usual_shape(size_t input) const { return with_one_row(shapes[input][0]); }

bool ModelPorts::is_called(size_t input, std::string_view name) const {
  return !name.empty() && (name == tensor(input).name || name == tensor(input).alias ||
                           name == fmt::format("input_{}", input));
}

Shape with_one_row(Shape shape) {
  if (shape.size() > 1 && shape[0] < 0) shape[0] = 1;
  return shape;
}

}  // namespace tegula::data
