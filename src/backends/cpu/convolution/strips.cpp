#include "backends/cpu/convolution/strips.h"

#include <algorithm>

namespace tegula::cpu {
namespace {

// Half of a typical first-level cache.
constexpr int64_t kStripBytes = 16384;

// Fewer, and the kernels' tiles and their set-up per strip start to show.
constexpr int64_t kLeastPixels = 48;

}  // namespace

Strips::Strips(const Window& window, const Tensor& input, const Tensor& output, int64_t repeats)
    : type_(input.type),
      value_bytes_(std::max<int64_t>(size_of(type_), 2)),
      window_(window),
      images_(input.shape[0]),
      height_(input.shape[1]),
      width_(input.shape[2]),
      output_height_(output.shape[1]),
      output_width_(output.shape[2]),
      input_channels_(input.channels()),
      repeats_(repeats),
      zero_point_(static_cast<int16_t>(type_ == DType::kFloat32 ? 0 : input.zero_point)),
      pixel_step_(input_channels_ * repeats) {
  if (window.is_pointwise()) {
    // One column of pixels, so that strips need not end where rows do.
    height_ = output_height_ = images_ * height_ * width_;
    images_ = width_ = output_width_ = 1;
  }
  row_step_ = (window.x.before + width_ + window.x.after) * pixel_step_;
  const int64_t in_cache =
      (kStripBytes / value_bytes_ / row_step_ - window.y.span()) / window.y.stride + 1;
  // Neighbouring strips both widen the rows that they share, so a strip is at least that tall.
  const int64_t shared_rows = 2 * (window.y.span() - window.y.stride) / window.y.stride;
  strip_rows_ = std::max({in_cache, shared_rows, divide_up(kLeastPixels, output_width_)});
  if (output_width_ == 1) strip_rows_ = round_down(strip_rows_, kLeastPixels);
  strip_rows_ = std::min(strip_rows_, output_height_);
}

int64_t Strips::scratch_bytes() const {
  const double elements = static_cast<double>(window_.y.span(strip_rows_ + strip_rows_ / 4)) *
                          static_cast<double>(row_step_);
  return value_bytes_ * (static_cast<int64_t>(std::min(elements, 0x1p58)) + kernels::kWideSlack);
}

int64_t Strips::offset(int64_t tap_y, int64_t tap_x) const {
  return tap_y * window_.y.dilation * row_step_ + tap_x * window_.x.dilation * pixel_step_;
}

Interval Strips::first_strip(Interval rows) const {
  const int64_t end = std::min(rows.end, round_up(rows.begin + 1, output_height_));
  // A short remainder joins the strip before it.
  const bool last = end - rows.begin <= strip_rows_ + strip_rows_ / 4;
  return {rows.begin, last ? end : rows.begin + strip_rows_};
}

template <typename From, typename To>
void Strips::copy_pixels(const From* from, To* to, int64_t pixels) const {
  const int64_t count = pixels * input_channels_;
  if (repeats_ > 1) {
    for (int64_t i = 0; i < count; ++i) to = std::fill_n(to, repeats_, from[i]);
  } else if constexpr (std::is_same_v<From, int8_t>) {
    kernels_->widen(from, to, count);
  } else {
    std::copy_n(from, count, to);
  }
}

template <typename From, typename To>
void Strips::fill_as(const From* input, Interval strip, To* wide) const {
  const int64_t top = window_.y.position(strip.begin % output_height_);
  const Interval wanted{top, top + window_.y.span(strip.size())};
  const Interval present = wanted.within({0, height_});
  const int64_t input_row = width_ * input_channels_;
  const From* image = input + strip.begin / output_height_ * height_ * input_row;

  To* done = wide;
  const int64_t rows_at_once = row_step_ == width_ * pixel_step_ ? present.size() : 1;
  for (int64_t y = present.begin; y < present.end; y += rows_at_once) {
    To* row = wide + (y - top) * row_step_ + window_.x.before * pixel_step_;
    std::fill(done, row, zero_point_);
    copy_pixels(image + y * input_row, row, rows_at_once * width_);
    done = row + rows_at_once * width_ * pixel_step_;
  }
  std::fill(done, wide + wanted.size() * row_step_, zero_point_);
}

Strip Strips::fill(const uint8_t* input, Interval strip, uint8_t* scratch) const {
  auto* const integers = reinterpret_cast<int16_t*>(scratch);
  if (type_ == DType::kInt8) {
    fill_as(reinterpret_cast<const int8_t*>(input), strip, integers);
  } else if (type_ == DType::kInt16) {
    fill_as(reinterpret_cast<const int16_t*>(input), strip, integers);
  } else {
    fill_as(reinterpret_cast<const float*>(input), strip, reinterpret_cast<float*>(scratch));
  }
  return {scratch,
          value_bytes_,
          strip.size(),
          output_width_,
          window_.y.stride * row_step_,
          window_.x.stride * pixel_step_};
}

}  // namespace tegula::cpu
