#include "base/elements.h"

#include <fp16.h>

namespace tegula {

float from_half(uint16_t bits) { return fp16_ieee_to_fp32_value(bits); }

}  // namespace tegula
