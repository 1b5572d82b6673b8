#include "backends/opencl/work.h"

#include "backends/opencl/ops/ops.h"
#include "base/overloaded.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

// Kernels count bytes in 32 bits.
constexpr int64_t kMostBufferBytes = int64_t{1} << 30;

Status promised(bool is_promised, std::string_view what) {
  if (is_promised) return {};
  return fail("its exact result needs {}, which the device does not promise", what);
}

int64_t bytes_of(const Graph& graph, const Argument& argument) {
  return std::visit(Overloaded{[&](TensorId id) { return graph.tensors[id].bytes(); },
                               [](const Packed& packed) { return packed.bytes; },
                               [](Scratch scratch) { return scratch.bytes; },
                               [](const auto& /*word*/) { return int64_t{4}; }},
                    argument.value);
}

}  // namespace

Argument Site::reads(std::string_view name, size_t i) const {
  return {fmt::format("global const {}* restrict {}", type_name(input(i).type), name),
          node.inputs[i]};
}

Argument Site::writes(std::string_view name, size_t i) const {
  return {fmt::format("global {}* restrict {}", type_name(graph.output(node, i).type), name),
          node.outputs[i]};
}

std::vector<Argument> Site::fault_arguments() const {
  return {{"global int* fault", Fault{}},
          {"int node", static_cast<int32_t>(&node - graph.nodes.data())}};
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

Argument constant(std::string_view name, std::string_view type, Packed packed) {
  return {fmt::format("global const {}* restrict {}", type, name), std::move(packed)};
}

Result<Work> work_for(const Site& site) {
  return std::visit(
      Overloaded{[](const Reshape& /*op*/) -> Result<Work> { return {}; },
                 [](const Detection& /*op*/) -> Result<Work> {
                   return fail("it thins out boxes one after another, which has no kernel");
                 },
                 [](const Float64& /*op*/) -> Result<Work> {
                   return fail("it computes in float64, which has no kernel");
                 },
                 [&]<typename Op>(const Op& op) -> Result<Work> {
                   if constexpr (OnlyOnHost<Op>) {
                     return tl::unexpected(check_portable(op).error());
                   } else {
                     return generate(op, site);
                   }
                 }},
      site.node.op);
}

Status check(const Graph& graph, const Node& node, const Limits& limits) {
  TG_ASSIGN(const Work work, work_for({graph, node, limits}));
  int64_t largest = graph.output(node).bytes();
  for (const Kernel& kernel : work) {
    for (const Argument& argument : kernel.arguments)
      largest = std::max(largest, bytes_of(graph, argument));
  }
  const int64_t limit = std::min(limits.buffer_bytes, kMostBufferBytes);
  if (largest <= limit) return {};
  return fail("it needs a buffer of {} bytes, and the limit is {}", with_commas(largest),
              with_commas(limit));
}

Status check(const Graph& graph, const Node& node) {
  TG_ASSIGN(const DeviceInfo* device, chosen_device());
  return check(graph, node, device->limits);
}

}  // namespace tegula::opencl
