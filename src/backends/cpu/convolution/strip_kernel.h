#pragma once

#include <functional>

#include "backends/cpu/convolution/strips.h"
#include "backends/weight_store.h"

namespace tegula::cpu {

/// A convolution's packed weights, and the kernel that applies them to one strip.
struct StripKernel {
  int64_t channels = 0;  ///< That workers may share out: a group's, unless it is depthwise.
  int64_t cycles_per_pixel = 0;
  /// `out` is the strip's first output pixel. `channels` starts on a multiple of 16.
  std::function<void(const Strip& strip, Interval channels, uint8_t* out)> run;
};

/// A convolution as rows of outputs, numbered through the batch.
struct RowWork {
  int64_t rows, width;
  int64_t channels, cycles_per_pixel;  ///< As in `StripKernel`.
  int64_t scratch_bytes;
  /// `out` is the first of those rows.
  std::function<void(InputRows, Interval rows, Interval channels, uint8_t* out, uint8_t* scratch)>
      run;
};

/// What a strip kernel is made from.
struct ConvolutionSite {
  ConvolutionSite(const Convolution& own, const Graph& whole, const Node& at,
                  const kernels::KernelSet& kernels);

  const Tensor& input() const { return graph.input(node); }
  const Tensor& weights() const { return graph.input(node, 1); }
  const Tensor& bias() const { return graph.input(node, 2); }
  const Tensor& output() const { return graph.output(node); }

  /// Taps that lie side by side in the strip form one run of values.
  int64_t taps_per_run() const {
    return op.groups == 1 && op.window.x.dilation == 1 ? op.window.x.size : 1;
  }
  /// Where each run starts in its window.
  std::vector<int32_t> run_offsets() const;

  const Convolution& op;
  const Graph& graph;
  const Node& node;
  const kernels::KernelSet& set;
  bool is_depthwise;
  /// The integer kernels finish int8 with the usual roundings. All else gets its sums from them.
  bool has_kernel_epilogue;
  bool gives_sums;  ///< As int32, with no scaling.
  Strips strips;
};

StripKernel gemm_strips(const ConvolutionSite& layer, WeightStore& store);
StripKernel depthwise_strips(const ConvolutionSite& layer, WeightStore& store);
StripKernel float_strips(const ConvolutionSite& layer, WeightStore& store);

}  // namespace tegula::cpu
