#include "isa/vector.h"

#include <cmath>

#include "base/arithmetic.h"
#include "base/bytes.h"

namespace tegula::isa {
namespace {

struct Kind {
  int64_t bytes;
  VectorOp (*decode)(const uint8_t*);
};

template <typename... Ops>
constexpr std::array<Kind, sizeof...(Ops)> kinds_of(const std::variant<Ops...>* /*tag*/) {
  return {Kind{sizeof(Ops),
               [](const uint8_t* from) { return VectorOp(load_unaligned<Ops>(from)); }}...};
}

constexpr auto kKinds = kinds_of(static_cast<const VectorOp*>(nullptr));

// Counts are multiplied as doubles, since those of a bad program can overflow any integer.
class Cost {
 public:
  explicit Cost(const Timing& timing) : timing_(timing) {}

  double operator()(const Matmul& op) const {
    const int64_t channels = op.sums.channels;
    // Each group is a separate product, padded separately.
    const int64_t groups =
        op.group_channels == 0 ? 1 : divide_up(op.group_phase + channels, op.group_channels);
    // Subtracting one side's zero point needs the sums of the other side. That costs one more lane
    // for the weights' zero point, and one more pixel for the inputs'.
    const int64_t group_lanes =
        divide_up(channels, std::max<int64_t>(groups, 1)) + (op.weight_zero_point != 0 ? 1 : 0);
    const double rows = pixels(op.walk) + (op.input_zero_point != 0 ? 1 : 0);
    const double lanes = padded(group_lanes, timing_.matmul_n) * static_cast<double>(groups);
    const auto m = static_cast<double>(timing_.matmul_m);
    const double macs =
        std::ceil(rows / m) * m * taps(op.walk) * padded(op.depth, timing_.matmul_k) * lanes;
    // Depth and channels are in bytes, so `macs` counts each int16 product four times. It costs as
    // much as two int8 products.
    return macs / (op.sums.is_wide != 0 ? 2 : 1) / timing_.matmul_macs_per_cycle +
           sums(op.walk, op.sums, op.sum_bytes);
  }

  double operator()(const Depthwise& op) const {
    return per_channel(op.walk, op.sums, op.weight_zero_point != 0 ? 2 : 1);
  }
  double operator()(const Pool& op) const { return per_channel(op.walk, op.sums, 1); }

  double operator()(const Requantize& op) const {
    return elementwise(op.pixels * padded(op.channels, kBlockChannels));
  }

  double operator()(const Divide& op) const {
    return elementwise(padded(op.channels, kBlockChannels) * op.y.outputs * op.x.outputs);
  }

  double operator()(const Binary& op) const { return elementwise(op.count); }
  double operator()(const Lookup& op) const { return elementwise(op.count); }

  // Three passes over each row, and a scalar reciprocal between them.
  double operator()(const Softmax& op) const {
    const double passes = op.phase == Softmax::Phase::kWhole ? 3 : 1;
    return op.rows *
           (elementwise(passes * op.count) + static_cast<double>(timing_.vector_call_cycles));
  }

  double operator()(const Copy& op) const {
    const Copy::Axis inner = op.axes.back();
    const double runs = static_cast<double>(op.axes[0].count) * op.axes[1].count * op.axes[2].count;
    const bool contiguous = inner.source_step == 1 && inner.target_step == 1;
    return runs * (contiguous ? stores(inner.count) : std::ceil(elementwise(inner.count)));
  }

  double operator()(const Fill& op) const { return stores(op.count); }

 private:
  static double padded(int64_t count, int64_t multiple) {
    return static_cast<double>(round_up(count, multiple));
  }
  static double pixels(const Walk& walk) { return static_cast<double>(walk.rows) * walk.columns; }
  static double taps(const Walk& walk) {
    return static_cast<double>(walk.tap_rows) * walk.tap_columns;
  }

  double elementwise(double outputs) const {
    return outputs / timing_.elementwise_outputs_per_cycle;
  }

  double stores(int64_t bytes) const {
    return static_cast<double>(divide_up(bytes, timing_.store_bytes_per_cycle));
  }

  // The cost of loading and storing the accumulators. Sums that start from zero are only stored.
  double sums(const Walk& walk, const Sums& to, double bytes) const {
    const double traffic = bytes * timing_.sum_cycles_per_byte * (to.accumulate != 0 ? 1 : 0.5);
    return pixels(walk) * padded(to.channels, kBlockChannels) * (timing_.sum_cycles + traffic);
  }

  double per_channel(const Walk& walk, const Sums& to, double passes) const {
    return passes * pixels(walk) * taps(walk) * padded(to.channels, kBlockChannels) /
               timing_.depthwise_macs_per_cycle +
           sums(walk, to, 4);
  }

  const Timing& timing_;
};

}  // namespace

std::string_view vector_op_name(int number) {
  constexpr std::array<std::string_view, kVectorOpCount> kNames = {
      "matmul", "depthwise", "pool",    "requantize", "divide",
      "binary", "lookup",    "softmax", "copy",       "fill"};
  return number >= 0 && number < kVectorOpCount ? kNames[number] : "unknown";
}

int64_t operand_bytes(int number) { return kKinds[number].bytes; }

VectorOp decode_vector(int number, const uint8_t* operands) {
  return kKinds[number].decode(operands);
}

void append_operands(const VectorOp& op, std::vector<uint32_t>& words) {
  std::visit(
      [&](const auto& operands) {
        const auto block =
            std::bit_cast<std::array<uint32_t, sizeof operands / kWordBytes>>(operands);
        words.insert(words.end(), block.begin(), block.end());
      },
      op);
}

double vector_cycles(const VectorOp& op, const Timing& timing) {
  return std::ceil(std::visit(Cost(timing), op)) + static_cast<double>(timing.vector_call_cycles);
}

}  // namespace tegula::isa
