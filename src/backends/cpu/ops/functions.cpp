// Functions of each value.
#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"
#include "graph/kinds.h"
#include "kernels/vectorised.h"

namespace tegula::cpu {
namespace {

// As between uint8 and int8 of one scale.
bool only_adds(std::span<const uint8_t> table) {
  for (size_t i = 0; i < table.size(); ++i) {
    if (table[i] != static_cast<uint8_t>(table[0] + i)) return false;
  }
  return true;
}

}  // namespace

HostKernel prepare(const Convert& op, const Site& site) {
  const kernels::ValueKernels& set = site.set.value;
  const auto with = [](auto kernel, const Tensor& bytes) {
    return [kernel, &bytes](auto... values) { kernel(values..., bytes.scale, bytes.zero_point); };
  };
  if (op.quantizes() && site.output().type == DType::kInt8) {
    const auto kernel = op.kind == Convert::Kind::kQuantize ? set.quantize : set.quantize_to_even;
    return plain::elementwise<float, int8_t>(site.graph, site.node, 1, with(kernel, site.output()));
  }
  if (op.kind != Convert::Kind::kDequantize || site.input().type != DType::kInt8) {
    return plain::prepare(op, site.graph, site.node);
  }
  HostKernel kernel = plain::elementwise<int8_t, float>(site.graph, site.node, 1,
                                                        with(set.dequantize, site.input()));
  kernel.cycles /= 4;
  return kernel;
}

HostKernel prepare(const Recode& op, const Site& site) {
  const kernels::HalfKernels* set = site.set.halves;
  if (set != nullptr && op.kind == Recode::Kind::kValue) {
    if (site.input().type == DType::kFloat16)
      return plain::elementwise<uint16_t, float>(site.graph, site.node, 1, set->widen);
    if (site.output().type == DType::kFloat16)
      return plain::elementwise<float, uint16_t>(site.graph, site.node, 1, set->narrow);
  }
  return plain::prepare(op, site.graph, site.node);
}

HostKernel prepare(const Unary& op, const Site& site) {
  if (op.kind == Unary::Kind::kRoundToFloat16 && site.set.halves != nullptr &&
      op.clamp.low == -INFINITY && op.clamp.high == INFINITY)
    return plain::elementwise<float, float>(site.graph, site.node, 1, site.set.halves->round);
  const std::optional<kernels::Curve> curve = curve_of(op.kind);
  if (!curve || site.keeps_float_bits) return plain::prepare(op, site.graph, site.node);
  return plain::elementwise<float, float>(
      site.graph, site.node, 2, [&op, curve, kernel = site.set.real.curve](auto... values) {
        kernel(*curve, values..., op.clamp.low, op.clamp.high);
      });
}

HostKernel prepare(const Lookup& op, const Site& site) {
  if (size_of(site.input().type) > 1 || size_of(site.output().type) > 1) {
    return plain::prepare(op, site.graph, site.node);
  }
  const std::span table = site.input(1).data.as<uint8_t>();
  const auto add = [offset = table[0]](const uint8_t* in, uint8_t* __restrict out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<uint8_t>(in[i] + offset);
  };
  const auto look_up = [table, kernel = site.set.integer.lookup](auto... values) {
    kernel(table.data(), values...);
  };
  const bool adds = only_adds(table);
  HostKernel kernel =
      adds
          ? plain::elementwise<uint8_t, uint8_t>(site.graph, site.node, 1, kernels::Vectorised(add))
          : plain::elementwise<uint8_t, uint8_t>(site.graph, site.node, 1, look_up);
  kernel.cycles /= adds ? 8 : 2;
  return kernel;
}

}  // namespace tegula::cpu
