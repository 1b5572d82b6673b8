#include "backends/cpu/convolution/strips.h"

#include "kernels/caches.h"

namespace tegula::cpu {
namespace {

// A larger input comes from main memory, so each strip is prefetched while the one before is
// computed.
constexpr int64_t kCachedInputBytes = 8 << 20;

// With fewer pixels in a strip, partial tiles and the set-up per strip take noticeable time.
constexpr int64_t kLeastPixels = 48;

int64_t bytes_per_value(StripLayout layout) { return layout == StripLayout::kFloats ? 4 : 2; }

}  // namespace

Strips::Strips(const Window& window, const Tensor& input, const Tensor& output, StripFormat format,
               const kernels::IntegerKernels& set)
    : kernels_(&set),
      format_(format),
      type_(input.type),
      window_(window),
      images_(input.shape[0]),
      height_(input.shape[1]),
      width_(input.shape[2]),
      output_height_(output.shape[1]),
      output_width_(output.shape[2]),
      input_channels_(input.channels()),
      zero_point_(static_cast<int16_t>(type_ == DType::kFloat32 ? 0 : input.zero_point)),
      pixel_step_(input_channels_ * format.repeats) {
  if (window.is_pointwise()) {
    // One column of pixels, so that strips need not end where rows do.
    height_ = output_height_ = images_ * height_ * width_;
    images_ = width_ = output_width_ = 1;
  }
  row_step_ = (window.x.before + width_ + window.x.after) * pixel_step_;
  // A strip fills half of the first-level cache, or of the second where the weights are large.
  const kernels::Caches caches = kernels::usable_caches();
  const bool is_heavy = format.weight_bytes > caches.second_level_bytes / 4;
  const int64_t values = (is_heavy ? caches.second_level_bytes : caches.first_level_bytes) / 2 /
                         bytes_per_value(format.layout);
  const int64_t in_cache = (values / row_step_ - window.y.span()) / window.y.stride + 1;
  // Neighbouring strips both copy the rows that they share, so a strip is at least twice that tall.
  const int64_t shared_rows = 2 * (window.y.span() - window.y.stride) / window.y.stride;
  const int64_t least_pixels = is_heavy ? 3 * kLeastPixels : kLeastPixels;
  strip_rows_ = std::max({in_cache, shared_rows, divide_up(least_pixels, output_width_)});
  if (output_width_ == 1) strip_rows_ = round_down(strip_rows_, kLeastPixels);
  if (format.layout == StripLayout::kRowPairs) strip_rows_ = round_up(strip_rows_, 2);
  strip_rows_ = std::min(strip_rows_, output_height_);
  strip_bytes_ = count_strip_bytes();
}

bool Strips::is_padded() const {
  return window_.x.before + window_.x.after + window_.y.before + window_.y.after > 0;
}

bool Strips::is_in_place() const {
  return !format_.reads_past && format_.repeats == 1 && !is_padded();
}

// Includes the slack that kernels may read. `kInt8Quads` uses one half for the values and the other
// for their excess.
int64_t Strips::count_strip_bytes() const {
  int64_t rows = window_.y.span(strip_rows_ + strip_rows_ / 4);
  if (format_.layout == StripLayout::kRowPairs) rows = 2 * RowPairing(window_.y).pairs_in(rows);
  const double values = static_cast<double>(rows) * static_cast<double>(row_step_);
  return round_up(bytes_per_value(format_.layout) * static_cast<int64_t>(std::min(values, 0x1p58)) +
                      2 * kernels::kSlackBytes,
                  128);
}

int64_t Strips::scratch_bytes() const {
  if (is_in_place()) return 0;
  if (format_.layout == StripLayout::kInt8Quads)
    return strip_bytes_ + window_.taps() * input_channels_;
  if (format_.layout == StripLayout::kRowPairs) return strip_bytes_ + 2 * width_ * input_channels_;
  return strip_bytes_;
}

Interval Strips::first_strip(Interval rows) const {
  const int64_t end =
      images_ == 1 ? rows.end : std::min(rows.end, round_up(rows.begin + 1, output_height_));
  // A short remainder joins the strip before it.
  const bool last = end - rows.begin <= strip_rows_ + strip_rows_ / 4;
  return {rows.begin, last ? end : rows.begin + strip_rows_};
}

template <typename From, typename To>
void Strips::fill_rows(const From* top, Interval wanted, To* strip) const {
  const Interval present = wanted.within({0, height_});
  const int64_t input_row = width_ * input_channels_;
  const auto padding = static_cast<To>(zero_point_);
  const auto pad = [&](To* from, To* end) {
    if constexpr (std::is_floating_point_v<To>) {
      std::memset(from, 0, (end - from) * sizeof(To));
    } else {
      std::fill(from, end, padding);
    }
  };
  To* done = strip;
  const int64_t rows_at_once = row_step_ == width_ * pixel_step_ ? present.size() : 1;
  const int64_t count = rows_at_once * input_row;
  for (int64_t y = present.begin; y < present.end; y += rows_at_once) {
    const From* from = top + (y - present.begin) * input_row;
    To* to = strip + offset(y - wanted.begin, window_.x.before);
    pad(done, to);
    done = to + count * format_.repeats;
    if (format_.repeats > 1) {
      for (int64_t i = 0; i < count; ++i) to = std::fill_n(to, format_.repeats, from[i]);
    } else if constexpr (sizeof(From) < sizeof(To)) {
      kernels_->widen(from, to, count);
    } else {
      std::copy_n(from, count, to);
    }
  }
  pad(done, strip + wanted.size() * row_step_);
}

template <typename From>
void Strips::fill_pairs(const From* top, Interval wanted, uint8_t* scratch) const {
  const RowPairing pairing(window_.y);
  const int64_t count = width_ * input_channels_;
  From* absent = nullptr;
  const auto row = [&](int64_t y) -> const From* {
    if (y >= 0 && y < height_) return top + (y - std::max<int64_t>(wanted.begin, 0)) * count;
    if (absent == nullptr) {
      absent = reinterpret_cast<From*>(scratch + strip_bytes_);
      std::fill_n(absent, count, static_cast<From>(zero_point_));
    }
    return absent;
  };
  const kernels::RowPair padding{zero_point_, zero_point_};
  auto* to = reinterpret_cast<kernels::RowPair*>(scratch);
  const int64_t pairs = pairing.pairs_in(wanted.size());
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const int64_t y = wanted.begin + pairing.upper_of(pair);
    const From* upper = row(y);
    const From* lower = y + pairing.distance < wanted.end ? row(y + pairing.distance) : upper;
    to = std::fill_n(to, window_.x.before * pixel_step_, padding);
    if (std::is_same_v<From, int8_t> && format_.repeats == 1) {
      kernels_->pair_rows(reinterpret_cast<const int8_t*>(upper),
                          reinterpret_cast<const int8_t*>(lower), to, count);
      to += count;
    } else if (format_.repeats == 1) {
      for (int64_t i = 0; i < count; ++i) *to++ = {upper[i], lower[i]};
    } else {
      for (int64_t i = 0; i < count; ++i) {
        to = std::fill_n(to, format_.repeats, kernels::RowPair{upper[i], lower[i]});
      }
    }
    to = std::fill_n(to, window_.x.after * pixel_step_, padding);
  }
}

Strip Strips::fill(InputRows input, Interval strip, uint8_t* scratch) const {
  const int64_t index = images_ == 1 ? 0 : strip.begin / output_height_;
  const int64_t row_bytes = width_ * input_channels_ * size_of(type_);
  const auto row_at = [&](int64_t y) { return input.at((index * height_ + y) * row_bytes); };
  const int64_t first = strip.begin - index * output_height_;
  const Interval wanted = window_.y.reach({first, first + strip.size()});
  const uint8_t* const top = row_at(std::clamp<int64_t>(wanted.begin, 0, height_));
  const auto* const bytes = reinterpret_cast<const int8_t*>(top);
  const auto* const words = reinterpret_cast<const int16_t*>(top);

  Strip filled{scratch, strip.size(), output_width_, window_.y.stride * row_step_,
               window_.x.stride * pixel_step_};
  if (!input.is_band && images_ * height_ * row_bytes > kCachedInputBytes) {
    const Interval next =
        Interval{wanted.end, wanted.end + strip.size() * window_.y.stride}.within({0, height_});
    if (!next.empty()) filled.upcoming = {row_at(next.begin), next.size() * row_bytes};
  }
  if (is_in_place()) {
    filled.start = top;
  } else if (format_.layout == StripLayout::kFloats) {
    fill_rows(reinterpret_cast<const float*>(top), wanted, reinterpret_cast<float*>(scratch));
  } else if (format_.layout == StripLayout::kInt16) {
    auto* const to = reinterpret_cast<int16_t*>(scratch);
    type_ == DType::kInt8 ? fill_rows(bytes, wanted, to) : fill_rows(words, wanted, to);
  } else if (format_.layout == StripLayout::kRowPairs) {
    type_ == DType::kInt8 ? fill_pairs(bytes, wanted, scratch) : fill_pairs(words, wanted, scratch);
  } else {
    auto* const to = reinterpret_cast<int8_t*>(scratch);
    const int64_t half = strip_bytes_ / 2;
    if (is_padded()) fill_rows(bytes, wanted, to);
    const bool has_excess = kernels_->split(format_.side, is_padded() ? to : bytes, to, to + half,
                                            wanted.size() * row_step_);
    filled.excess = has_excess ? half : 0;
    filled.spare = reinterpret_cast<int32_t*>(scratch + 2 * half);
  }
  return filled;
}

}  // namespace tegula::cpu
