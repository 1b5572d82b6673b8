#include "compiler/quantize/correlations.h"

#include <algorithm>

namespace tegula::quantize {
namespace {

constexpr int64_t kLargestBlock = 128;

}  // namespace

Correlations::Correlations(const Graph& graph, const Node& convolution)
    : input_(graph.input(convolution).shape),
      output_(graph.output(convolution).shape),
      window_(std::get<Convolution>(convolution.op).window),
      groups_(std::get<Convolution>(convolution.op).groups),
      depth_(element_count(graph.input(convolution, 1).shape, 1)),
      block_(std::min(depth_, window_.taps() > kLargestBlock
                                  ? kLargestBlock
                                  : round_down(kLargestBlock, window_.taps()))),
      sums_(groups_ * depth_),
      products_(groups_ * depth_ * block_) {
  for (int64_t i = 0; i < depth_; ++i)
    order_.push_back(i % window_.taps() * (depth_ / window_.taps()) + i / window_.taps());
}

void Correlations::add(std::span<const float> input, int64_t most_pixels) {
  const int64_t all = element_count(output_, 0, 3);
  const int64_t count = std::min(all, most_pixels);
  const int64_t width = groups_ * depth_;
  std::vector<float> patches(count * width);
  for (int64_t i = 0; i < count; ++i) {
    // One from each equal share of the pixels, at a place that changes from share to share.
    const Interval share = even_share(all, count, i);
    const int64_t pixel =
        share.begin +
        static_cast<int64_t>(static_cast<uint64_t>(pixels_ + i) * 2654435761U >> 8) % share.size();
    for (int64_t tap = 0; tap < window_.taps(); ++tap) {
      const int64_t y = window_.y.position(pixel / output_[2] % output_[1], tap / window_.x.size);
      const int64_t x = window_.x.position(pixel % output_[2], tap % window_.x.size);
      if (y < 0 || y >= input_[1] || x < 0 || x >= input_[2]) continue;
      const float* from =
          &input[((pixel / output_[2] / output_[1] * input_[1] + y) * input_[2] + x) * input_[3]];
      for (int64_t channel = 0; channel < input_[3]; ++channel)
        patches[i * width + channel * window_.taps() + tap] = from[channel];
    }
    if (pivots_.empty()) pivots_.assign(patches.begin(), patches.begin() + width);
    for (int64_t j = 0; j < width; ++j) sums_[j] += patches[i * width + j] -= pivots_[j];
  }
  pixels_ += count;
  for (int64_t group = 0; group < groups_; ++group) {
    for (int64_t first = 0; first < depth_; first += block_) {
      const int64_t start = group * depth_ + first;
      const int64_t size = std::min(block_, depth_ - first);
      for (int64_t i = 0; i < count; ++i) {
        const float* values = &patches[i * width + start];
        for (int64_t j = 0; j < size; ++j) {
          const float value = values[j];
          if (value == 0) continue;
          float* row = &products_[(start + j) * block_];
          for (int64_t k = 0; k <= j; ++k) row[k] += value * values[k];
        }
      }
    }
  }
}

double Correlations::mean(int64_t group, int64_t index) const {
  return pivots_[group * depth_ + index] +
         sums_[group * depth_ + index] / static_cast<double>(pixels_);
}

// It factors the covariance as U D U', with U upper triangular (Chee and others, "QuIP", 2023). The
// means are left out, since the bias makes up for those.
std::vector<float> Correlations::feedback(int64_t group, int64_t first) const {
  const int64_t start = group * depth_ + first;
  const int64_t size = std::min(block_, depth_ - first);
  const auto pixels = static_cast<double>(pixels_);
  std::vector<double> covariance(size * size);
  double trace = 0;
  for (int64_t j = 0; j < size; ++j) {
    for (int64_t k = 0; k <= j; ++k)
      covariance[j * size + k] =
          products_[(start + j) * block_ + k] - sums_[start + j] * sums_[start + k] / pixels;
    trace += covariance[j * size + j];
  }
  std::vector<float> shares(size * size);
  if (!std::isnormal(trace) || trace < 0) return shares;
  // The fewer pixels there are, the less their correlations are trusted.
  const double doubt = 0.01 + static_cast<double>(size) / pixels;
  for (int64_t j = 0; j < size; ++j)
    covariance[j * size + j] +=
        doubt * (covariance[j * size + j] + trace / static_cast<double>(size)) / 2;
  for (int64_t k = size - 1; k > 0; --k) {
    const double* last = &covariance[k * size];
    for (int64_t j = 0; j < k; ++j) {
      const double share = last[j] / last[k];
      shares[j * size + k] = static_cast<float>(share);
      for (int64_t i = 0; i <= j; ++i) covariance[j * size + i] -= share * last[i];
    }
  }
  return shares;
}

}  // namespace tegula::quantize
