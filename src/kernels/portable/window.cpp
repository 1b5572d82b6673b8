#include "kernels/generic/window_set.h"
#include "kernels/portable/portable.h"

const tegula::kernels::WindowKernels tegula::kernels::portable::kWindow = WindowSet<4>::kKernels;
