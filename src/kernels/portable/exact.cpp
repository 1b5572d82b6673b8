// The kernels on floats that give bit-identical results in every instruction set.
#include "kernels/generic/value_set.h"
#include "kernels/generic/window_set.h"
#include "kernels/portable/portable.h"

namespace tegula::kernels::portable {

const ValueKernels kValue = ValueSet<4>::kKernels;
const WindowKernels kWindow = WindowSet<4>::kKernels;

}  // namespace tegula::kernels::portable
