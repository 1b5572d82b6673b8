#include "backends/cpu/ops/ops.h"
#include "backends/plain/arithmetic.h"

namespace tegula::cpu {

// Each row goes through the kernels that the nodes would use, in the same order, while it is in the
// cache. So the result has the same bits.
HostKernel normalization(const Graph& graph, const Composite& composite,
                         const kernels::KernelSet& set) {
  const auto parameter = [&](size_t i) {
    return i < composite.inputs.size() ? graph.tensors[composite.inputs[i]].data.as<float>().data()
                                       : nullptr;
  };
  const int64_t count = graph.tensors[composite.inputs[1]].elements();
  const int64_t rows = graph.tensors[composite.output].elements() / count;
  const auto run = [=, &set, op = std::get<Normalization>(composite.op), from = composite.inputs[0],
                    to = composite.output, scale = parameter(1),
                    bias = parameter(2)](const Frame& frame, uint8_t* scratch, Interval share) {
    float* const centred = reinterpret_cast<float*>(scratch);
    float* const work = centred + count;
    const auto apply = [&](auto kernel, const float* a, const float* b, bool b_moves, float* out) {
      kernel(a, b, b_moves, out, count, -INFINITY, INFINITY);
    };
    const auto mean_of = [&](const float* row) {
      return set.real.sum(row, count) / static_cast<float>(count);
    };
    for (int64_t row = share.begin; row < share.end; ++row) {
      const float* values = reinterpret_cast<const float*>(frame.tensors[from]) + row * count;
      float* const out = reinterpret_cast<float*>(frame.tensors[to]) + row * count;
      if (op.subtracts_mean) {
        const float mean = mean_of(values);
        apply(set.value.subtract, values, &mean, false, centred);
        values = centred;
      }
      apply(set.value.multiply, values, values, true, work);
      const float inverse = plain::unary_result(Unary::Kind::kRsqrt, mean_of(work) + op.epsilon);
      apply(set.value.multiply, values, &inverse, false, work);
      apply(set.value.multiply, work, scale, true, bias != nullptr ? centred : out);
      if (bias != nullptr) apply(set.value.add, centred, bias, true, out);
    }
  };
  return shared_kernel(rows, estimate(rows, count + 40), run, 8 * count + kernels::kSlackBytes);
}

}  // namespace tegula::cpu
