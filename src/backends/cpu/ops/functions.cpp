// Functions of each value, or of each row.
#include "backends/cpu/ops/ops.h"
#include "backends/plain/ops.h"
#include "base/elements.h"

namespace tegula::cpu {
namespace {

std::optional<kernels::Curve> curve_of(Unary::Kind kind) {
  using enum Unary::Kind;
  using kernels::Curve;
  for (const auto& [own, curve] : {std::pair{kSqrt, Curve::kSqrt},
                                   {kExp, Curve::kExp},
                                   {kTanh, Curve::kTanh},
                                   {kLogistic, Curve::kLogistic},
                                   {kErf, Curve::kErf},
                                   {kGelu, Curve::kGelu},
                                   {kGeluByTanh, Curve::kGeluByTanh}}) {
    if (kind == own) return curve;
  }
  return std::nullopt;
}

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

HostKernel prepare(const Unary& op, const Site& site) {
  const std::optional<kernels::Curve> curve = curve_of(op.kind);
  if (!curve || site.keeps_float_bits) return plain::prepare(op, site.graph, site.node);
  return plain::elementwise<float, float>(
      site.graph, site.node, 2, [&op, curve, kernel = site.set.real.curve](auto... values) {
        kernel(*curve, values..., op.clamp.low, op.clamp.high);
      });
}

HostKernel prepare(const Softmax& op, const Site& site) {
  if (site.input().type != DType::kFloat32 || site.keeps_float_bits) {
    return plain::prepare(op, site.graph, site.node);
  }
  return plain::by_rows<float, float>(
      site.graph, site.node, 3,
      [&op, kernel = site.set.real.softmax](auto... row) { kernel(op.beta, row...); });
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
  HostKernel kernel = adds
                          ? plain::elementwise<uint8_t, uint8_t>(site.graph, site.node, 1, add)
                          : plain::elementwise<uint8_t, uint8_t>(site.graph, site.node, 1, look_up);
  kernel.cycles /= adds ? 8 : 2;
  return kernel;
}

HostKernel prepare(const TopK& op, const Site& site) {
  const Tensor& input = site.input();
  const int64_t length = input.shape[op.axis];
  if (input.type != DType::kInt8 || op.count != 1 || op.takes_smallest || length < 8 ||
      length > 256 || element_count(input.shape, op.axis + 1) > 1) {
    return plain::prepare(op, site.graph, site.node);
  }
  return with_element_type(site.output().type, [&]<typename Index>(Index /*zero*/) {
    const auto run = [&node = site.node, length, kernel = site.set.integer.arg_max](
                         const Frame& frame, uint8_t* /*scratch*/, Interval lines) {
      std::array<uint8_t, 256> found;
      for (int64_t first = lines.begin; first < lines.end; first += std::ssize(found)) {
        const int64_t count = std::min(std::ssize(found), lines.end - first);
        kernel(frame.input(node) + first * length, count, length, found.data());
        std::copy_n(found.begin(), count, frame.output<Index>(node) + first);
      }
    };
    return shared_kernel(input.elements() / length, input.elements() / 2, run);
  });
}

}  // namespace tegula::cpu
