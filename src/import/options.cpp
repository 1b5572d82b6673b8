#include "import/options.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace tegula {

Result<ShapeSet> parse_shapes(std::string_view text) {
  ShapeSet shapes;
  for (const std::string& part : split(text, ',')) {
    const size_t sign = part.rfind('=');
    NamedShape& named = shapes.emplace_back();
    if (sign != std::string::npos) named.name = part.substr(0, sign);
    for (const std::string& size : split(part.substr(sign + 1), 'x')) {
      const char* end = size.data() + size.size();
      const auto parsed = std::from_chars(size.data(), end, named.shape.emplace_back());
      if (parsed.ec != std::errc() || parsed.ptr != end) {
        return fail(Cause::kBadArgument, "'{}' is not a shape such as 1x224x224x3 or NAME=1x16",
                    printable(part));
      }
    }
    if (const Status good = check_shape(named.shape); !good) {
      return fail(Cause::kBadArgument, "{}", good.error().message);
    }
  }
  return shapes;
}

Result<std::vector<std::optional<Shape>>> shapes_by_input(std::span<const Tensor> inputs,
                                                          const ShapeSet& shapes) {
  Graph ports{.tensors = {inputs.begin(), inputs.end()}};
  for (TensorId id = 0; id < inputs.size(); ++id) ports.inputs.push_back(id);
  std::vector<std::optional<Shape>> result(inputs.size());

  ShapeSet named_first = shapes;
  std::stable_partition(named_first.begin(), named_first.end(),
                        [](const NamedShape& s) { return !s.name.empty(); });
  for (const auto& [name, shape] : named_first) {
    const size_t index = name.empty()
                             ? std::ranges::find(result, std::optional<Shape>()) - result.begin()
                             : find_named(ports, ports.inputs, name).value_or(inputs.size());
    if (index == inputs.size() || result[index]) {
      return fail(Cause::kBadArgument, "shape {}{}{} has no input of its own; the inputs are {}",
                  printable(name), name.empty() ? "" : "=", to_string(shape),
                  quoted_names(ports, ports.inputs));
    }
    if (shape.size() != inputs[index].shape.size()) {
      return fail(Cause::kBadArgument, "shape {} has rank {}, but input '{}' has rank {}",
                  to_string(shape), shape.size(), printable(inputs[index].name),
                  inputs[index].shape.size());
    }
    result[index] = shape;
  }
  return result;
}

}  // namespace tegula
