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
    if (shape.size() != inputs[index].shape.size() && inputs[index].shape != kAnyShape) {
      return fail(Cause::kBadArgument, "shape {} has rank {}, but input '{}' has rank {}",
                  to_string(shape), shape.size(), printable(inputs[index].name),
                  inputs[index].shape.size());
    }
    result[index] = shape;
  }
  return result;
}

Error ask_for_shape(std::string_view input, const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return fail(
             Cause::kNeedsSizes,
             "input '{0}' has free dimensions; give their sizes, as in " TG_OPTION("shape {0}={1}"),
             printable(input), shape == kAnyShape ? "1x3x224x224" : join(sizes, "x"))
      .value();
}

Error no_last_position() {
  return {TG_OPTION("last-position") " is for ONNX models; leave it out", Cause::kBadArgument};
}

Error no_such_output(std::string_view name) {
  return fail(Cause::kBadArgument,
              "it has no tensor '{}' to output; a layer's name is that of its result",
              printable(name))
      .value();
}

Error no_such_signature(std::string_view asked, const std::vector<std::string>& known) {
  const std::string listed = printable(join(known, "', '"));
  std::string message = fmt::format(
      "it has the signatures '{}', and no default; choose one with " TG_OPTION("signature"),
      listed);
  if (known.empty()) {
    message = "it has no signatures; leave out " TG_OPTION("signature");
  } else if (!asked.empty()) {
    message = fmt::format("it has no signature '{}', only '{}'", printable(asked), listed);
  }
  return {message, Cause::kBadArgument};
}

}  // namespace tegula
