#include "kernels/avx2/avx2.h"
#include "kernels/generic/float_set.h"

const tegula::kernels::FloatKernels tegula::kernels::avx2::kFloat = kFloatSet<8>;
