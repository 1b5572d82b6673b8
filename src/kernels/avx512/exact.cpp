// The kernels on floats that give bit-identical results in every instruction set.
#include "kernels/avx512/avx512.h"
#include "kernels/generic/value_set.h"
#include "kernels/generic/window_set.h"

namespace tegula::kernels::avx512 {

const ValueKernels kValue = ValueSet<16>::kKernels;
const WindowKernels kWindow = WindowSet<16>::kKernels;

}  // namespace tegula::kernels::avx512
