#include "kernels/avx2/avx2.h"
#include "kernels/float_kernels.h"

namespace tegula::kernels::avx2 {

void float_gemm(const FloatConvolution& op, float* out, int64_t pixel_step) {
  FloatKernels<8>::gemm(op, out, pixel_step);
}

void float_depthwise(const FloatConvolution& op, float* out, int64_t pixel_step) {
  FloatKernels<8>::depthwise(op, out, pixel_step);
}

}  // namespace tegula::kernels::avx2
