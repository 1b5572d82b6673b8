// Depthwise convolution with small windows, read straight from the input instead of a strip. Four
// rows of a column are interleaved in registers, so that one vpdpbusd covers four taps. With a
// stride of 1, the same registers serve two rows of outputs.
#include "kernels/avx512/avx512.h"
#include "kernels/avx512/scalers.h"

namespace tegula::kernels::avx512 {
namespace {

// One or two rows of outputs, 16 channels at a time.
template <int kSize, int kStride>
class Pass {
 public:
  static constexpr int kRows = kStride == 1 ? 2 : 1;

  TG_INLINE Pass(const DirectDepthwise<int8_t>& op, int64_t row, int8_t* out)
      : op_(op),
        padding_(_mm512_set1_epi8(static_cast<char>(op.padding ^ 0x80))),
        out_(out + row * op.columns * op.pixel_step),
        next_row_(row + 1 < op.rows ? op.columns * op.pixel_step : 0) {
    uint32_t present[kQuads] = {};
    TG_UNROLL for (int i = 0; i < kInputRows; ++i) {
      const int64_t y = op.top + row * kStride + i;
      const bool is_present = y >= 0 && y < op.height;
      rows_[i] = op.input + (is_present ? y : 0) * op.width * op.pixel_step;
      present[i / 4] |= is_present ? 0xFFU << 8 * (i % 4) : 0;
    }
    TG_UNROLL for (int q = 0; q < kQuads; ++q) {
      keep_[q] = _mm512_set1_epi32(static_cast<int32_t>(present[q]));
      flip_[q] = (keep_[q] & _mm512_set1_epi8(-128)) | (~keep_[q] & padding_);
    }
  }

  template <bool kIsWhole, typename Scaler>
  TG_INLINE void run(int64_t channel, const Requantizer& requantizer) const {
    const ScalingBlock* two = requantizer.blocks + channel / kBlock;
    const Scaler scale(two, requantizer.range.zero_point);
    const Narrower narrow(requantizer.range);
    const __m512i bias = bias_of(two);
    const auto mask = static_cast<__mmask16>(first_bytes(op_.channels - channel));
    __m512i weights[kRows][kSize][kQuads];
    load_weights(channel, weights);

    const int64_t step = op_.pixel_step;
    const auto width = static_cast<uint64_t>(op_.width);
    int64_t x = op_.left;
    __m512i window[kSpan][kQuads];
    const auto read_column = [&](int place) __attribute__((always_inline)) {
      const bool is_present = static_cast<uint64_t>(x) < width;
      TG_UNROLL for (int q = 0; q < kQuads; ++q) {
        window[place][q] = __builtin_expect(is_present, 1)
                               ? interleaved<kIsWhole>(q, x * step + channel, mask)
                               : padding_;
      }
      ++x;
    };
    TG_UNROLL for (int i = 0; i < kKept; ++i) read_column(kSpan - kKept + i);

    int64_t at = channel;
    for (int64_t left = op_.columns; left > 0; left -= kColumns, at += kColumns * step) {
      TG_UNROLL for (int i = 0; i < kKept * kQuads; ++i) {
        window[i / kQuads][i % kQuads] = window[kSpan - kKept + i / kQuads][i % kQuads];
      }
      TG_UNROLL for (int i = kKept; i < kSpan; ++i) read_column(i);
      __m512i sums[4];
      TG_UNROLL for (int i = 0; i < 4; ++i) {
        sums[i] = bias;
        TG_UNROLL for (int tap = 0; tap < kSize * kQuads; ++tap) {
          add_quads(sums[i], window[i / kRows * kStride + tap / kQuads][tap % kQuads],
                    weights[i % kRows][tap / kQuads][tap % kQuads]);
        }
        sums[i] = scale(sums[i]);
      }
      store<kIsWhole>(narrow(sums[0], sums[1], sums[2], sums[3]), out_ + at, left, mask);
    }
  }

 private:
  static constexpr int kColumns = 4 / kRows;
  static constexpr int kInputRows = kSize + kRows - 1;
  static constexpr int kQuads = (kInputRows + 3) / 4;
  static constexpr int kKept = kSize - kStride;  // Columns that the next step reads again.
  static constexpr int kSpan = kColumns * kStride + kKept;

  TG_INLINE void load_weights(int64_t channel, __m512i (&weights)[kRows][kSize][kQuads]) const {
    const int8_t* packed = op_.weights + channel * kSize * kQuads * 4;
    TG_UNROLL for (int tap = 0; tap < kSize; ++tap) {
      TG_UNROLL for (int q = 0; q < kQuads; ++q, packed += kQuadStepBytes) {
        weights[0][tap][q] = _mm512_loadu_si512(packed);
        if constexpr (kRows == 2) {
          weights[1][tap][q] = _mm512_slli_epi32(weights[0][tap][q], 8);
          if (q > 0) weights[1][tap][q] |= _mm512_srli_epi32(weights[0][tap][q - 1], 24);
        }
      }
    }
  }

  // Each 32-bit lane gets one channel's values from four rows, with 128 added.
  template <bool kIsWhole>
  TG_INLINE __m512i interleaved(int quad, int64_t at, __mmask16 mask) const {
    const auto row = [&](int i) __attribute__((always_inline)) {
      const int8_t* from = rows_[4 * quad + i] + at;
      return kIsWhole ? avx2::load_half(from) : _mm_maskz_loadu_epi8(mask, from);
    };
    __m512i x = _mm512_castsi128_si512(row(0));
    if (4 * quad + 1 < kInputRows) x = _mm512_inserti32x4(x, row(1), 1);
    if (4 * quad + 2 < kInputRows) x = _mm512_inserti32x4(x, row(2), 2);
    if (4 * quad + 3 < kInputRows) x = _mm512_inserti32x4(x, row(3), 3);
    x = _mm512_shuffle_epi8(Narrower::transposed_words(x),
                            _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400));
    return (x & keep_[quad]) ^ flip_[quad];
  }

  // If there is no second output row, it is stored at the first row's address, and the first row
  // then overwrites it.
  template <bool kIsWhole>
  TG_INLINE void store(__m512i four, int8_t* to, int64_t columns, __mmask16 mask) const {
    const __m128i parts[4] = {_mm512_castsi512_si128(four), _mm512_extracti32x4_epi32(four, 1),
                              _mm512_extracti32x4_epi32(four, 2),
                              _mm512_extracti32x4_epi32(four, 3)};
    TG_UNROLL for (int column = 0; column < kColumns; ++column) {
      if (column > 0 && column >= columns) return;
      TG_UNROLL for (int row = kRows - 1; row >= 0; --row) {
        int8_t* const pixel = to + column * op_.pixel_step + row * next_row_;
        if (kIsWhole) {
          _mm_storeu_si128(reinterpret_cast<__m128i_u*>(pixel), parts[column * kRows + row]);
        } else {
          _mm_mask_storeu_epi8(pixel, mask, parts[column * kRows + row]);
        }
      }
    }
  }

  const DirectDepthwise<int8_t> op_;
  __m512i padding_;
  __m512i keep_[kQuads], flip_[kQuads];  // They turn rows outside the image into padding.
  const int8_t* rows_[4 * kQuads];
  int8_t* out_;
  int64_t next_row_;
};

template <int kSize, int kStride, typename Scaler>
[[gnu::noinline]] void all_rows(const DirectDepthwise<int8_t>& op, Requantizer requantizer,
                                int8_t* out) {
  using Rows = Pass<kSize, kStride>;
  for (int64_t row = 0; row < op.rows; row += Rows::kRows) {
    const Rows pass(op, row, out);
    int64_t channel = 0;
    for (; channel + kVectorLanes <= op.channels; channel += kVectorLanes) {
      pass.template run<true, Scaler>(channel, requantizer);
    }
    if (channel < op.channels) pass.template run<false, Scaler>(channel, requantizer);
  }
}

template <int kSize, int kStride>
void by_scaling(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer, int8_t* out) {
  switch (requantizer.scaling) {
    case Scaling::kRectified:
      return all_rows<kSize, kStride, ShiftScaler<false>>(op, requantizer, out);
    case Scaling::kRightShift:
      return all_rows<kSize, kStride, ShiftScaler<true>>(op, requantizer, out);
    case Scaling::kFloat32:
      return all_rows<kSize, kStride, FloatScaler>(op, requantizer, out);
    case Scaling::kAny:
      return all_rows<kSize, kStride, ExactScaler>(op, requantizer, out);
  }
}

}  // namespace

void direct_depthwise(const DirectDepthwise<int8_t>& op, const Requantizer& requantizer,
                      int8_t* out) {
  if (op.size == 3)
    return (op.stride == 1 ? by_scaling<3, 1> : by_scaling<3, 2>)(op, requantizer, out);
  (op.stride == 1 ? by_scaling<5, 1> : by_scaling<5, 2>)(op, requantizer, out);
}

}  // namespace tegula::kernels::avx512
