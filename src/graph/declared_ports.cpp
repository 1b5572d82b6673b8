#include "graph/declared_ports.h"

#include <algorithm>

#include "base/text.h"
#include "graph/port_name.h"

namespace tegula {

Shape DeclaredCache::shape_of(size_t part, int64_t batch, int64_t length) const {
  Shape shape = tensors[part].tensor.shape;
  if (shape[0] < 0) shape[0] = batch;
  std::ranges::replace(shape, -1, 1);
  shape[tensors[part].axis] = length;
  return shape;
}

void DeclaredPorts::add(std::vector<TensorId>& side, Tensor tensor,
                        std::vector<std::string> names) {
  names.resize(tensor.shape.size());
  if (&side == &graph.inputs && !tensor.shape.empty() && tensor.shape[0] < 0)
    graph.has_free_batch = true;
  side.push_back(graph.tensors.size());
  graph.tensors.push_back(std::move(tensor));
  size_names.push_back(std::move(names));
}

std::string DeclaredPorts::shown_shape(TensorId id) const {
  const Shape& shape = graph.tensors[id].shape;
  if (shape == kAnyShape) return "any";
  std::vector<std::string> sizes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string& name = size_names[id][axis];
    sizes.push_back(shape[axis] >= 0 ? std::to_string(shape[axis])
                    : name.empty()   ? "?"
                                     : printable(name));
  }
  return "[" + join(sizes, ", ") + "]";
}

Status DeclaredPorts::check_fits(size_t input, const Shape& shape) const {
  const Tensor& own = graph.tensors[graph.inputs[input]];
  if (const Status good = check_possibly_empty_shape(shape); !good)
    return fail(Cause::kBadArgument, "input '{}': {}", printable(port_name(own)),
                good.error().message);
  const auto fits = [](int64_t declared, int64_t size) { return declared < 0 || declared == size; };
  if (own.shape == kAnyShape || std::ranges::equal(own.shape, shape, fits)) return {};
  return fail(Cause::kBadArgument, "input '{}' is {}, but the array is {}",
              printable(port_name(own)), shown_shape(graph.inputs[input]), to_string(shape));
}

}  // namespace tegula
