// The kernels on floats whose bits are the same in every set.
#include "kernels/avx2/avx2.h"
#include "kernels/generic/value_set.h"
#include "kernels/generic/window_set.h"

namespace tegula::kernels::avx2 {

const ValueKernels kValue = ValueSet<8>::kKernels;
const WindowKernels kWindow = WindowSet<8>::kKernels;

}  // namespace tegula::kernels::avx2
