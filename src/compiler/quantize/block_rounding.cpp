#include "compiler/quantize/block_rounding.h"

#include "embedded/float_rules.h"
#include "kernels/vectorised.h"

namespace tegula::quantize {
namespace {

using kernels::kPanel;
// One number for each row of a panel. Loops over these become vectors.
using Across = std::array<float, kPanel>;

float nearest_step(float x, float half_range) {
  constexpr float kShifter = 0x1.8p23F;  // Adding it rounds to an integer.
  return std::min(std::max(x, -half_range), half_range - 1) + kShifter - kShifter;
}

float inverse_of(float scale) { return std::abs(scale) > 1e-30F ? 1 / scale : 0; }

// Tries where the largest weight should fall, and for each the scale that fits those steps best.
void choose_scales(const Across* weights, const float* powers, int64_t count, float half_range,
                   Across* best) {
  Across extreme{};
  for (int64_t k = 0; k < count; ++k) {
    for (int i = 0; i < kPanel; ++i)
      extreme[i] = std::abs(weights[k][i]) > std::abs(extreme[i]) ? weights[k][i] : extreme[i];
  }
  Across gain;
  gain.fill(-1);
  for (int trial = -8; trial <= 14; ++trial) {
    Across inverse;
    Across products{};
    Across squares{};
    const float place = -half_range - 0.125F * static_cast<float>(trial);
    for (int i = 0; i < kPanel; ++i) inverse[i] = place * inverse_of(extreme[i]);
    for (int64_t k = 0; k < count; ++k) {
      for (int i = 0; i < kPanel; ++i) {
        const float step = nearest_step(weights[k][i] * inverse[i], half_range);
        products[i] += powers[k] * step * weights[k][i];
        squares[i] += powers[k] * step * step;
      }
    }
    for (int i = 0; i < kPanel; ++i) {
      const float scale = tg_round_to_bfloat16(products[i] * inverse_of(squares[i]));
      const float own = scale * (2 * products[i] - scale * squares[i]);
      if (own > gain[i]) std::tie(gain[i], (*best)[i]) = std::pair{own, scale};
    }
  }
}

class BlockRounder {
 public:
  BlockRounder(const Tensor& weights, BlockForm form, const InputMoments* moments)
      : floats_(weights.data.decoded()),
        rows_(weights.shape[0]),
        depth_(weights.shape[1]),
        form_(form),
        blocks_(divide_up(depth_, form.block)),
        half_range_(static_cast<float>(1 << (form.bits - 1))),
        powers_(depth_, 1),
        weights_(depth_),
        steps_(depth_),
        scales_(blocks_) {
    if (moments == nullptr) return;
    for (int64_t first = 0; first < depth_; first += InputMoments::kLongestRun)
      feedback_.push_back(
          moments->feedback({first, std::min(first + InputMoments::kLongestRun, depth_)}));
    // What an error costs once the later weights have made up for it.
    for (const InputMoments::Feedback& run : feedback_) {
      for (size_t k = 0; k < run.order.size(); ++k) powers_[run.order[k]] = run.costs[k];
    }
  }

  RoundedBlocks all() && {
    const int64_t row_size = blocks_ * form_.block;
    std::vector<uint8_t> steps(rows_ * row_size * form_.bits / 8);
    std::vector<uint16_t> scales;
    for (int64_t first = 0; first < rows_; first += kPanel) {
      const int64_t count = std::min(kPanel, rows_ - first);
      round_panel(floats_.as<float>().subspan(first * depth_, count * depth_));
      for (int64_t i = 0; i < count; ++i) {
        for (const Across& own : scales_) scales.push_back(std::bit_cast<uint32_t>(own[i]) >> 16);
        for (int64_t k = 0; k < row_size; ++k) {
          const int64_t bit = ((first + i) * row_size + k) * form_.bits;
          steps[bit / 8] |= static_cast<int>((k < depth_ ? steps_[k][i] : 0) + half_range_)
                            << bit % 8;
        }
      }
    }
    return {form_, Bytes(std::move(steps)), Bytes(std::move(scales)),
            squared_size_ > 0 ? std::sqrt(squared_error_ / squared_size_) : 0};
  }

 private:
  void round_panel(std::span<const float> rows) {
    std::ranges::fill(weights_, Across{});
    for (int64_t i = 0; i < std::ssize(rows) / depth_; ++i) {
      for (int64_t k = 0; k < depth_; ++k) weights_[k][i] = rows[i * depth_ + k];
    }
    const kernels::Vectorised choose([](auto... all) { choose_scales(all...); });
    for (int64_t first = 0; first < depth_; first += form_.block) {
      choose(&weights_[first], &powers_[first], std::min(form_.block, depth_ - first), half_range_,
             &scales_[first / form_.block]);
    }
    for (int64_t k = 0; k < depth_ && feedback_.empty(); ++k)
      round_column(k, weights_[k], weights_[k]);
    for (const InputMoments::Feedback& run : feedback_) {
      // The weights go through the same shares as their errors, which gives the results' size.
      const int64_t size = std::ssize(run.order);
      std::vector<std::array<Across, 2>> done(size);
      for (int64_t k = 0; k < size; ++k) {
        const int64_t column = run.order[k];
        std::array aims = {weights_[column], weights_[column]};
        kernels::best_kernels().attention->product({&run.shares[k * size], 0, done.data(), false, 1,
                                                    k, 2 * kPanel, aims[0].data(), 0, true});
        done[k] = {round_column(column, aims[0], aims[1]), weights_[column]};
      }
    }
  }

  // Gives how far the column now is from its weights.
  Across round_column(int64_t k, const Across& aims, const Across& sizes) {
    const Across& scales = scales_[k / form_.block];
    Across errors;
    for (int i = 0; i < kPanel; ++i) {
      steps_[k][i] = nearest_step(aims[i] * inverse_of(scales[i]), half_range_);
      const float rounded = steps_[k][i] * scales[i];
      errors[i] = weights_[k][i] - rounded;
      squared_error_ += powers_[k] * (aims[i] - rounded) * (aims[i] - rounded);
      squared_size_ += powers_[k] * sizes[i] * sizes[i];
    }
    return errors;
  }

  Bytes floats_;
  int64_t rows_, depth_;
  BlockForm form_;
  int64_t blocks_;
  float half_range_;
  std::vector<float> powers_;
  std::vector<InputMoments::Feedback> feedback_;
  std::vector<Across> weights_, steps_, scales_;  // Of the panel.
  double squared_error_ = 0;
  double squared_size_ = 0;
};

}  // namespace

RoundedBlocks round_blocks(const Tensor& weights, BlockForm form, const InputMoments* moments) {
  return BlockRounder(weights, form, moments).all();
}

}  // namespace tegula::quantize
