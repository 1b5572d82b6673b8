#include "ethos/execute.h"

#include <numeric>

#include "ethos/disassemble.h"
#include "ethos/output_unit.h"
#include "ethos/weight_decoder.h"
#include "ethos/weight_order.h"

namespace tegula::ethos {
namespace {

constexpr int64_t kMostWeights = 1 << 28;

int64_t wrapped_to(int bits, int64_t value) {
  return static_cast<int64_t>(static_cast<uint64_t>(value) << (64 - bits)) >> (64 - bits);
}

// Such a run of products of 9 bits fits 32, which is much quicker.
int64_t dot(const int32_t* inputs, const int16_t* weights, int64_t count, bool are_narrow) {
  constexpr int64_t kNarrowRun = 4096;
  if (!are_narrow || count > kNarrowRun) {
    int64_t sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += int64_t{inputs[i]} * weights[i];
    return sum;
  }
  int32_t sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += static_cast<int16_t>(inputs[i]) * weights[i];
  return sum;
}

int64_t sum_of_operands(const Operation& op, int64_t a, int64_t b) {
  if (op.input.element_bytes < 4 && op.scaled == Scaled::kBoth) {
    a *= op.scale_of_a.factor & 0xFFFF;
    b *= op.scale_of_b.factor & 0xFFFF;
  } else if (op.input.element_bytes < 4) {
    // As TensorFlow Lite, which first shifts both up, and scales the coarser by a half.
    const int headroom = op.input.element_bytes == 1 ? 20 : 15;
    int64_t& fine = op.scaled == Scaled::kA ? a : b;
    fine = scaled(fine * (1 << headroom), {op.scale_of_a.factor, op.scale_of_a.shift + headroom},
                  op.operand_rounding);
    (op.scaled == Scaled::kA ? b : a) *= 1 << (headroom - 1);
  }
  return op.kind == Kind::kAdd ? a + b : a - b;
}

int64_t elementwise_result(const Operation& op, int64_t a, int64_t b) {
  Scale scale = op.scale.value_or(Scale());
  if (op.input.element_bytes == 4) scale.factor = 1;
  switch (op.kind) {
    case Kind::kMultiply:
      return scaled(a * b, scale, op.rounding);
    case Kind::kAdd:
    case Kind::kSubtract:
      return scaled(sum_of_operands(op, a, b), scale, op.rounding);
    case Kind::kMinimum:
      return std::min(a, b);
    case Kind::kMaximum:
      return std::max(a, b);
    case Kind::kLeakyRelu:
      return a < 0 ? scaled(a, scale, op.rounding) : a;
    case Kind::kAbs:
      return scaled(std::abs(a), scale, op.rounding);
    case Kind::kLeadingZeros:
      return std::countl_zero(static_cast<uint32_t>(a));
    case Kind::kShiftRight: {
      const auto shift = static_cast<int32_t>(b & 63);
      return scaled(a - (op.rounding == Rounding::kTwice && a < 0 && shift > 0 ? 1 : 0), {1, shift},
                    op.rounding == Rounding::kDown ? Rounding::kDown : Rounding::kNearest);
    }
    default:
      return wrapped_to(32, a * (int64_t{1} << (b & 31)));
  }
}

// One start of a kernel. It reads all its inputs first; `check_stream` has seen that blocks would
// give the same.
class Kernel {
 public:
  Kernel(const Chip& chip, const Operation& op, const Regions& regions, const uint8_t* on_chip)
      : chip_(chip),
        op_(op),
        regions_(regions),
        finish_(op, on_chip + chip.table_address(op.table_slot)),
        inputs_(values_of(op.input)),
        results_(op.output.size.c) {}

  Status run() {
    if (op_.has_weights()) TG_TRY(load_weights());
    if (op_.reads_second()) seconds_ = values_of(op_.second);
    const Map& output = op_.output;
    for (int64_t y = 0; y < output.size.y; ++y) {
      for (int64_t x = 0; x < output.size.x; ++x) {
        op_.is_elementwise() ? combine(y, x) : slide(y, x);
        for (int64_t c = 0; c < output.size.c; ++c) {
          const int32_t stored = finish_(results_[c]);
          uint8_t* const to = regions_[output.region] + output.address(y, x, c);
          for (int64_t i = 0; i < output.element_bytes; ++i)
            to[i] = static_cast<uint8_t>(stored >> 8 * i);
        }
      }
    }
    return {};
  }

 private:
  struct Channel {
    int64_t bias = 0;
    Scale scale;
  };

  // Dense, and less the zero point, which 32 bits do not have.
  [[gnu::noinline]] std::vector<int32_t> values_of(const Map& map) const {
    std::vector<int32_t> values(map.size.elements());
    for (int64_t pixel = 0; pixel < map.size.y * map.size.x; ++pixel) {
      const int64_t y = pixel / map.size.x;
      const int64_t x = pixel % map.size.x;
      for (int64_t c = 0; c < map.size.c; ++c) {
        const uint8_t* const from = regions_[map.region] + map.address(y, x, c);
        const int32_t bits = map.element_bytes == 1 ? *from : load_unaligned<uint16_t>(from);
        const int32_t narrow =
            map.is_signed ? static_cast<int32_t>(wrapped_to(map.element_bytes == 1 ? 8 : 16, bits))
                          : bits;
        values[pixel * map.size.c + c] =
            map.element_bytes == 4 ? load_unaligned<int32_t>(from) : narrow - map.zero_point;
      }
    }
    return values;
  }

  ByteSpan bytes_of(const Span& span) const {
    return span.bytes.empty()
               ? ByteSpan()
               : ByteSpan(regions_[span.region] + span.bytes.begin, span.bytes.size());
  }

  Status load_weights() {
    channels_.assign(op_.output.size.c, {0, op_.scale.value_or(Scale())});
    for (int64_t core = 0; core < std::min(chip_.cores, op_.output.size.c); ++core) {
      const int64_t count = weight_count(chip_, op_, core);
      if (count > kMostWeights) return fail("it is past the limit of {} weights", kMostWeights);
      TG_ASSIGN(const std::vector<int16_t> decoded,
                decode_weights(bytes_of(op_.weights[core]), count));
      const std::vector<int32_t> order = weight_order(chip_, op_, core);
      weights_.resize(op_.macs() / op_.output.size.y / op_.output.size.x);
      for (int64_t i = 0; i < count; ++i) {
        if (order[i] != kPaddingWeight) weights_[order[i]] = decoded[i];
      }
      const uint8_t* entry = bytes_of(op_.scales[core]).data();
      for (int64_t c = core; c < op_.output.size.c && !op_.scale;
           c += chip_.cores, entry += kChannelScaleBytes)
        channels_[c] = {wrapped_to(40, load_unaligned<int64_t>(entry)),
                        {load_unaligned<uint32_t>(entry + 5), entry[9] & 63}};
    }
    return {};
  }

  void combine(int64_t y, int64_t x) {
    const Volume& size = op_.second.size;
    const int32_t* const firsts = &inputs_[(y * op_.input.size.x + x) * op_.input.size.c];
    const int64_t pixel = std::min(y, size.y - 1) * size.x + std::min(x, size.x - 1);
    const int32_t scalar =
        op_.scalar.value_or(0) - (op_.second.element_bytes < 4 ? op_.second.zero_point : 0);
    for (int64_t c = 0; c < op_.output.size.c; ++c) {
      const int32_t second =
          seconds_.empty() ? scalar : seconds_[pixel * size.c + std::min(c, size.c - 1)];
      results_[c] = elementwise_result(op_, op_.is_reversed ? second : firsts[c],
                                       op_.is_reversed ? firsts[c] : second);
    }
  }

  // The input's row or column under that tap. Padding is negative, and so is a zero between
  // upscaled inputs.
  int64_t position(const Axis& axis, int64_t output, int64_t tap, int64_t outputs) const {
    const int64_t at = output * axis.stride + tap * axis.dilation - axis.before;
    if (at < 0 || at >= axis.span(outputs) - axis.before - axis.after ||
        (op_.upscale == Upscale::kZeros && at % 2 != 0))
      return -1;
    return op_.upscale == Upscale::kNone ? at : at / 2;
  }

  void add_tap(const int32_t* inputs, int64_t tap) {
    const int64_t depth = op_.input.size.c;
    const int64_t taps = op_.y.taps * op_.x.taps;
    const bool are_narrow = op_.input.element_bytes == 1 && std::abs(op_.input.zero_point) < 256;
    for (int64_t c = 0; c < op_.output.size.c; ++c) {
      int64_t& result = results_[c];
      if (op_.kind == Kind::kConvolve)
        result += dot(inputs, &weights_[(c * taps + tap) * depth], depth, are_narrow);
      else if (op_.kind == Kind::kDepthwise)
        result += int64_t{inputs[c]} * weights_[c * taps + tap];
      else if (op_.kind == Kind::kMaxPool)
        result = std::max<int64_t>(result, inputs[c]);
      else if (op_.kind == Kind::kAveragePool)
        result += inputs[c];
      else
        result = std::accumulate(inputs, inputs + depth, result);
    }
  }

  void slide(int64_t y, int64_t x) {
    std::ranges::fill(results_, op_.kind == Kind::kMaxPool ? INT32_MIN : 0);
    int64_t count = 0;
    for (int64_t ky = 0; ky < op_.y.taps; ++ky) {
      const int64_t row = position(op_.y, y, ky, op_.output.size.y);
      for (int64_t kx = 0; kx < op_.x.taps && row >= 0; ++kx) {
        const int64_t column = position(op_.x, x, kx, op_.output.size.x);
        if (column < 0) continue;
        add_tap(&inputs_[(row * op_.input.size.x + column) * op_.input.size.c],
                ky * op_.x.taps + kx);
        ++count;
      }
    }
    for (int64_t c = 0; c < op_.output.size.c && op_.kind != Kind::kMaxPool; ++c) {
      const int64_t sum = wrapped_to(op_.has_wide_sums ? 40 : 32, results_[c]);
      if (op_.has_weights()) {
        results_[c] = scaled(sum + channels_[c].bias, channels_[c].scale, op_.rounding);
      } else if (op_.kind == Kind::kAveragePool && (op_.is_padded() || !op_.scale)) {
        results_[c] = (sum + (sum < 0 ? -count : count) / 2) / std::max<int64_t>(count, 1);
      } else {
        results_[c] = scaled(sum, op_.scale.value_or(Scale()), op_.rounding);
      }
    }
  }

  const Chip& chip_;
  const Operation& op_;
  const Regions& regions_;
  OutputUnit finish_;
  std::vector<int32_t> inputs_, seconds_;
  std::vector<int16_t> weights_;
  std::vector<Channel> channels_;
  std::vector<int64_t> results_;  // Of one pixel.
};

}  // namespace

Status execute(const Stream& stream, const Regions& regions, const std::function<Status()>& go_on) {
  std::vector<uint8_t> on_chip(stream.chip->banks * kBankBytes);
  for (const Operation& op : stream.operations) {
    TG_TRY(go_on());
    if (op.kind != Kind::kCopy) {
      if (const Status status = Kernel(*stream.chip, op, regions, on_chip.data()).run(); !status)
        return fail(Cause::kDeviceFault, "the NPU faults at {}: {}", describe(op),
                    status.error().message);
    } else if (!op.from.bytes.empty()) {
      uint8_t* const to = op.to.region == kOnChip ? on_chip.data() : regions[op.to.region];
      std::memmove(to + op.to.bytes.begin, regions[op.from.region] + op.from.bytes.begin,
                   op.from.bytes.size());
    }
  }
  return {};
}

}  // namespace tegula::ethos
