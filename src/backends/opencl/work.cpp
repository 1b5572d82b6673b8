#include "backends/opencl/work.h"

#include "backends/opencl/ops/ops.h"
#include "base/overloaded.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

// Kernels count bytes and work items in 32 bits.
constexpr int64_t kMostBufferBytes = int64_t{1} << 30;
constexpr int64_t kMostItems = int64_t{1} << 30;

Status promised(bool is_promised, std::string_view what) {
  if (is_promised) return {};
  return fail("its exact result needs {}, which the device does not promise", what);
}

Status check_buffer(int64_t bytes, const Limits& limits) {
  const int64_t limit = std::min(limits.buffer_bytes, kMostBufferBytes);
  if (bytes <= limit) return {};
  return fail("it needs a buffer of {} bytes, and the limit is {}", with_commas(bytes),
              with_commas(limit));
}

Status check_sizes(const Graph& graph, const Work& work, const Limits& limits) {
  for (const Kernel& kernel : work) {
    for (const Argument* argument : kernel.parameters()) {
      const int64_t bytes = bytes_of(graph, *argument);
      TG_TRY(check_buffer(bytes, limits));
      if (argument->texel_bytes != 0 && bytes / argument->texel_bytes > limits.image_texels)
        return fail("it needs an image past the device's limit");
    }
    if (kernel.items > kMostItems)
      return fail("it needs {} work items, and the limit is {}", with_commas(kernel.items),
                  with_commas(kMostItems));
  }
  return {};
}

uint64_t key_of(const Graph& graph, const Unit& unit, const Problem& problem) {
  Shape words = problem.details;
  for (int64_t i = unit.nodes.begin; i < unit.nodes.end; ++i) {
    const Node& node = graph.nodes[i];
    words.push_back(-1 - static_cast<int64_t>(node.op.index()));
    for (const auto* ids : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *ids) {
        const Tensor& tensor = graph.tensors[id];
        words.insert(words.end(), {static_cast<int64_t>(tensor.type), std::ssize(tensor.shape)});
        words.insert(words.end(), tensor.shape.begin(), tensor.shape.end());
      }
    }
  }
  return hash_bytes(Bytes(std::move(words)).span());
}

Result<Work> generate_node(const Site& site) {
  if (is_step(site.node)) return generate_steps(site);
  return std::visit(
      Overloaded{[](const Reshape& /*op*/) -> Result<Work> { return {}; },
                 [](const Detection& /*op*/) -> Result<Work> {
                   return fail("it thins out boxes one after another, which has no kernel");
                 },
                 [](const Float64& /*op*/) -> Result<Work> {
                   return fail("it computes in float64, which has no kernel");
                 },
                 [&](const auto& op) -> Result<Work> {
                   if constexpr (requires { generate(op, site); }) {
                     return generate(op, site);
                   } else {
                     return tl::unexpected(check_portable(site.node.op).error());
                   }
                 }},
      site.node.op);
}

Result<Work> generate_unit(const Unit& unit, const Site& site) {
  if (unit.composite == nullptr) return generate_node(site);
  return std::holds_alternative<Attention>(unit.composite->op)
             ? attention(*unit.composite, site)
             : normalization(*unit.composite, site);
}

}  // namespace

void Site::add_input(Piece& piece, const char* name, size_t i) const {
  piece.reads(name, input(i).type, node.inputs[i]);
}

Kernel Site::kernel(const char* pattern, int64_t items) const {
  Kernel kernel(pattern, items);
  add_input(kernel, "in");
  kernel.writes("out", output().type, node.outputs[0])
      .with({{"IN", input().type}, {"OUT", output().type}});
  return kernel;
}

void Site::add_fault(Piece& piece) const {
  piece.writes("fault", DType::kInt32, Fault{}).ints({{"node", &node - graph.nodes.data()}});
}

Status Site::needs_rounding() const {
  return promised(limits.rounds_to_nearest, "floats that round to nearest");
}

Status Site::needs_float64() const { return promised(limits.has_float64, "float64"); }

// The product of two larger scales is still a normal number.
Status Site::needs_scale(float scale) const {
  return needs_rounding().and_then(
      [&] { return promised(limits.keeps_subnormals || scale > 0x1p-60F, "subnormal floats"); });
}

Status Site::needs(Rounding rule) const {
  return rule == Rounding::kFloat64   ? needs_float64()
         : rule == Rounding::kFloat32 ? needs_rounding()
                                      : Status();
}

void add_window(Piece& piece, const Window& window, const Shape& input, const Shape& output) {
  piece.divisors({{"out_height", output[1]}, {"out_width", output[2]}})
      .ints({{"height", input[1]},
             {"width", input[2]},
             {"window_height", window.y.size},
             {"stride_y", window.y.stride},
             {"stride_x", window.x.stride},
             {"dilation_y", window.y.dilation},
             {"dilation_x", window.x.dilation},
             {"pad_top", window.y.before},
             {"pad_left", window.x.before}})
      .divisors({{"window_width", window.x.size}});
}

Result<Work> work_for(const Graph& graph, const Unit& unit, const Limits& limits,
                      const Chooser& chooser) {
  const std::span nodes = std::span(graph.nodes).subspan(unit.nodes.begin, unit.nodes.size());
  std::optional<Choice> choice;
  const Site site{graph, nodes[0], limits, nodes.subspan(1), [&](const Problem& problem) {
                    if (!choice) choice = chooser(problem, key_of(graph, unit, problem));
                    return *choice;
                  }};
  TG_ASSIGN(Work work, generate_unit(unit, site));
  if (choice && !check_sizes(graph, work, limits)) {
    choice->tiling = plainest_tiling(choice->tiling.family);
    TG_ASSIGN(work, generate_unit(unit, site));
  }
  TG_TRY(check_sizes(graph, work, limits));
  for (Kernel& kernel : work) {
    kernel.has_fixed_sizes = choice && choice->has_fixed_sizes;
    // A processor's compiler makes vectors of loops, and takes long over copies of their bodies.
    kernel.with({{"UNROLL", limits.is_processor() ? "" : "#pragma unroll"}});
  }
  return work;
}

Status check(const Graph& graph, const Node& node, const Limits& limits) {
  const int64_t index = &node - graph.nodes.data();
  const Chooser plainest = [](const Problem& problem, uint64_t /*key*/) {
    return Choice{plainest_tiling(problem.family)};
  };
  TG_TRY(work_for(graph, {{index, index + 1}}, limits, plainest));
  // A reshape has no kernel, but its tensor needs a buffer.
  return check_buffer(graph.output(node).bytes(), limits);
}

int64_t bytes_of(const Graph& graph, const Argument& argument) {
  return std::visit(Overloaded{[&](TensorId id) { return graph.tensors[id].bytes(); },
                               [](const Packed& packed) { return packed.bytes; },
                               [](Scratch scratch) { return scratch.bytes; },
                               [](const auto& /*word*/) { return int64_t{4}; }},
                    argument.value);
}

Status check(const Graph& graph, const Node& node) {
  TG_ASSIGN(const DeviceInfo* device, chosen_device());
  return check(graph, node, device->limits);
}

}  // namespace tegula::opencl
