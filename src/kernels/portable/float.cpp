#include "kernels/generic/float_set.h"
#include "kernels/portable/portable.h"

const tegula::kernels::FloatKernels tegula::kernels::portable::kFloat = kFloatSet<4>;
