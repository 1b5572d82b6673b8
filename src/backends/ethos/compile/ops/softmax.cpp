// The steps of `tg_softmax_output` and `tg_softmax_row_int16`, each on all rows at once.
#include "backends/ethos/compile/lowering.h"

namespace tegula::ethos {
namespace {

// The sum of so many numerators of int8 cannot saturate.
constexpr int64_t kDeepestRow = 4095;

class Softmaxes {
 public:
  Softmaxes(const Softmax& op, Site& site)
      : op_(op),
        site_(site),
        all_{1, site.input().elements() / site.input().channels(), site.input().channels()},
        bytes_(size_of(site.input().type)) {}

  void lower_int8() {
    const View numerators = site_.temporary(all_, 4);
    const View work = site_.temporary(all_, 4);
    std::array<int32_t, 256> table = softmax_numerators(op_);
    std::ranges::reverse(table);
    below_top(numerators.with_zero_point(INT8_MAX))
        .look_up(Bytes(std::vector(table.begin(), table.end())))
        .limit(range_of(DType::kInt8))
        .op.range = Range::kInt8;
    shift_right(numerators, number(12), work);
    const auto [halved, zeros] = normal_sum(work);

    const View x = row_values();
    const View step = row_values();
    multiply_q31(halved, number(-1010580540), x);
    site_.combine(Kind::kAdd, x, number(1515870810), x);
    for (int round = 0; round < 3; ++round) {
      multiply_q31(halved, x, step);
      site_.combine(Kind::kSubtract, number(1 << 29), step, step);
      multiply_q31(x, step, step);
      site_.combine(Kind::kMultiply, step, number(4), step);
      site_.combine(Kind::kAdd, x, step, x);
    }
    site_.combine(Kind::kMultiply, x, number(2), x);
    multiply_q31(numerators, by_row(x), work);
    const int32_t bits = site_.output().type == DType::kInt8 ? 8 : 16;
    site_.combine(Kind::kSubtract, number(12 + 31 - bits), zeros, zeros);
    shift_right(work, by_row(zeros), site_.out(all_).with_zero_point(-(1 << (bits - 1))));
  }

  Status lower_int16() {
    TG_ASSIGN(const auto scaling, scale_for(op_.multiplier, tegula::Rounding::kTwice, UINT16_MAX));
    const View numerators = site_.temporary(all_, 2);
    const View work = site_.temporary(all_, 4);
    below_top(work);
    site_.combine(Kind::kMultiply, work, number(static_cast<int32_t>(scaling.first.factor)), work,
                  {1, scaling.first.shift});
    site_.combine(Kind::kAdd, work, number(INT16_MAX), numerators).look_up(curve(1));
    const auto [halved, zeros] = normal_sum(numerators);

    const View inverse = site_.temporary(halved.map.size, 2);
    shift_right(halved, number(14), halved);
    site_.combine(Kind::kSubtract, halved, number(3 << 15), inverse).look_up(curve(2));
    site_.combine(Kind::kMultiply, numerators, by_row(inverse), work);
    site_.combine(Kind::kSubtract, number(31), zeros, zeros);
    shift_right(work, by_row(zeros), site_.out(all_).with_zero_point(0)).limit({0, INT16_MAX});
    return {};
  }

 private:
  static View number(int32_t value) {
    return {.constant = Bytes(std::vector{value}), .map = dense_map({}, 4)};
  }
  Bytes curve(size_t input) const { return segments_of(site_.input(input).data.as<int16_t>()); }

  // One for each row. They lie along the channels, where the chip is quickest.
  View row_values() { return site_.temporary({1, 1, all_.x}, 4); }
  View by_row(const View& values) const { return values.as({1, all_.x, 1}); }

  void multiply_q31(const View& a, const View& b, const View& to) {
    site_.combine(Kind::kMultiply, a, b, to, {1, 31});
  }
  Task& shift_right(const View& value, const View& bits, const View& to) {
    return site_.combine(Kind::kShiftRight, value, bits, to, {}, Rounding::kNearest);
  }

  Task& below_top(const View& to) {
    const View input = site_.in(0, all_).with_zero_point(0);
    const View tops = site_.temporary({all_.x, 1, 1}, bytes_);
    site_.add(Kind::kMaxPool, input.as({all_.x, all_.c, 1}), tops).op.x.taps = all_.c;
    return site_.combine(Kind::kSubtract, input, by_row(tops), to);
  }

  // Each row's sum, shifted up until only its top bit is clear, and its leading zeros before that.
  std::pair<View, View> normal_sum(const View& terms) {
    const View sums = row_values();
    const View zeros = row_values();
    const View shifts = row_values();
    site_.add(Kind::kSumChannels, terms, by_row(sums)).op.scale = Scale();
    site_.add(Kind::kLeadingZeros, sums, zeros);
    site_.combine(Kind::kSubtract, zeros, number(1), shifts);
    site_.combine(Kind::kShiftLeft, sums, shifts, sums);
    return {sums, zeros};
  }

  const Softmax& op_;
  Site& site_;
  Volume all_;
  int64_t bytes_;
};

}  // namespace

Status lower(const Softmax& op, Site& site) {
  if (op.logarithm) return fail("the chip has no logarithm");
  if (site.input().channels() > kDeepestRow)
    return fail("its rows are longer than {}", kDeepestRow);
  if (site.input().type == DType::kInt16) return Softmaxes(op, site).lower_int16();
  Softmaxes(op, site).lower_int8();
  return {};
}

}  // namespace tegula::ethos
