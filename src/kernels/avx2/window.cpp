#include "kernels/avx2/avx2.h"
#include "kernels/generic/window_set.h"

const tegula::kernels::WindowKernels tegula::kernels::avx2::kWindow = WindowSet<8>::kKernels;
