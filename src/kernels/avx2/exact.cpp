// The kernels on floats that give bit-identical results in every instruction set.
#include "kernels/avx2/avx2.h"
#include "kernels/generic/value_set.h"
#include "kernels/generic/window_set.h"

namespace tegula::kernels::avx2 {

const ValueKernels kValue = ValueSet<8>::kKernels;
const WindowKernels kWindow = WindowSet<8>::kKernels;

}  // namespace tegula::kernels::avx2
