#include "kernels/avx512/avx512.h"
#include "kernels/generic/float_set.h"

const tegula::kernels::FloatKernels tegula::kernels::avx512::kFloat = kFloatSet<16>;
