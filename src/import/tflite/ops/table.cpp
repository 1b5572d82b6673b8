#include "import/tflite/ops/table.h"

namespace tegula::tflite {

const Lowerings& lowerings() {
  static const Lowerings table = [] {
    Lowerings all;
    for (const auto family :
         {activation_lowerings, binary_lowerings, control_lowerings, conversion_lowerings,
          detection_lowerings, ethos_lowerings, indexing_lowerings, layout_lowerings,
          lstm_lowerings, normalization_lowerings, recurrent_lowerings, reduction_lowerings,
          resampling_lowerings, signal_lowerings, slicing_lowerings, unpooling_lowerings,
          weighted_lowerings}) {
      all.merge(family());
    }
    return all;
  }();
  return table;
}

Multiplier multiplier_for(double real) {
  if (!(std::abs(real) <= INT32_MAX)) refuse("its scales give a multiplier of {}, past 2^31", real);
  return to_multiplier(real);
}

}  // namespace tegula::tflite
