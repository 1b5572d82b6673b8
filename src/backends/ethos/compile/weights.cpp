#include "backends/ethos/compile/weights.h"

#include <cmath>

#include "ethos/weight_encoder.h"
#include "ethos/weight_order.h"

namespace tegula::ethos {
namespace {

// As [output, y, x, input], less the zero point.
std::vector<int16_t> dense_weights(const Operation& op, const Filters& filters, int64_t first) {
  const Tensor& tensor = *filters.weights;
  const int64_t depth = tensor.shape[3];
  const int8_t* from =
      tensor.data.as<int8_t>().data() + (filters.first + first) * element_count(tensor.shape, 1);
  std::vector<int16_t> weights(op.output.size.c * op.y.taps * op.x.taps * depth);
  for (int64_t c = 0; c < op.output.size.c; ++c) {
    for (int64_t y = 0; y < op.y.taps; y += filters.spread_y) {
      for (int64_t x = 0; x < op.x.taps; x += filters.spread_x) {
        int16_t* const to = &weights[((c * op.y.taps + y) * op.x.taps + x) * depth];
        for (int64_t i = 0; i < depth; ++i)
          to[i] = static_cast<int16_t>(*from++ - tensor.zero_point);
      }
    }
  }
  return weights;
}

}  // namespace

PackedFilters pack_filters(const Chip& chip, const Operation& op, const Filters& filters,
                           int64_t first) {
  const std::vector<int16_t> weights = dense_weights(op, filters, first);
  PackedFilters packed;
  std::vector<uint8_t>& bytes = packed.bytes;
  for (int64_t core = 0; core < std::min(chip.cores, op.output.size.c); ++core) {
    const int64_t start = std::ssize(bytes);
    for (int64_t c = core; c < op.output.size.c; c += chip.cores) {
      const auto& [bias, scale] = filters.channels[first + c];
      append_bytes(bytes, static_cast<uint32_t>(bias));
      append_bytes(bytes, static_cast<uint8_t>(bias >> 32));
      append_bytes(bytes, scale.factor);
      append_bytes(bytes, static_cast<uint8_t>(scale.shift));
    }
    bytes.resize(round_up(std::ssize(bytes), kAlignment));
    packed.scales[core] = {start, std::ssize(bytes)};
    const std::vector<int32_t> order = weight_order(chip, op, core);
    std::vector<int16_t> ordered(order.size());
    for (size_t i = 0; i < order.size(); ++i)
      ordered[i] = order[i] == kPaddingWeight ? int16_t{0} : weights[order[i]];
    const std::vector<uint8_t> stream = encode_weights(ordered);
    bytes.insert(bytes.end(), stream.begin(), stream.end());
    packed.weights[core] = {packed.scales[core].end, std::ssize(bytes)};
  }
  return packed;
}

double bytes_per_weight(const Filters& filters) {
  // The entropy of a sample, and what Golomb codes lose beside it.
  constexpr int64_t kSample = 4096;
  constexpr double kLostBits = 0.2;
  const int64_t depth = element_count(filters.weights->shape, 1);
  const std::span<const int8_t> all = filters.weights->data.as<int8_t>().subspan(
      filters.first * depth, filters.channels.size() * depth);
  std::array<double, 256> counts{};
  double total = 0;
  for (size_t i = 0; i < all.size(); i += all.size() / kSample | 1, ++total)
    ++counts[static_cast<uint8_t>(all[i])];
  double bits = kLostBits;
  for (const double count : counts)
    bits -= count > 0 ? count / total * std::log2(count / total) : 0;
  return bits / 8;
}

}  // namespace tegula::ethos
