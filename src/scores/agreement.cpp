#include "scores/agreement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "graph/port_name.h"
#include "io/layout.h"
#include "io/npy.h"

namespace tegula::scores {
namespace {

struct ChannelsLast {
  Shape shape;
  std::vector<double> values;
};

ChannelsLast with_channels_last(const Tensor& output, Layout layout) {
  const RealValues values(output);
  if (output.shape.size() != 4 || layout == Layout::kNhwc) return {output.shape, values.all()};
  ChannelsLast moved{in_other_layout(output.shape, layout)};
  const int64_t channels = output.shape[1];
  const int64_t pixels = element_count(output.shape, 2);
  for (int64_t i = 0; i < output.shape[0] * pixels; ++i) {
    for (int64_t c = 0; c < channels; ++c)
      moved.values.push_back(values[(i / pixels * channels + c) * pixels + i % pixels]);
  }
  return moved;
}

double share_on_same_side(std::span<const double> own, std::span<const double> other) {
  const auto [low, high] = std::ranges::minmax(other);
  const double border = dividing_score(low, high);
  double same = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    if ((own[i] > border && other[i] > border) || (own[i] <= border && other[i] <= border)) ++same;
  }
  return same / static_cast<double>(own.size());
}

}  // namespace

std::vector<size_t> counterparts(std::span<const Tensor> own, std::span<const Tensor> other) {
  std::vector<size_t> in_order(own.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  std::vector<size_t> by_name;
  for (const Tensor& tensor : own)
    by_name.push_back(std::ranges::find(other, port_name(tensor), port_name) - other.begin());
  return std::ranges::is_permutation(by_name, in_order) ? by_name : in_order;
}

void AgreementCounter::Sums::add(std::span<const double> own, std::span<const double> other,
                                 int64_t row_length) {
  double product = 0;
  double own_square = 0;
  double other_square = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    if (std::isinf(own[i]) && own[i] == other[i]) continue;  // A mask's, which both models keep.
    squared_error += (own[i] - other[i]) * (own[i] - other[i]);
    product += own[i] * other[i];
    own_square += own[i] * own[i];
    other_square += other[i] * other[i];
  }
  squared_value += other_square;
  if (own_square != 0 && other_square != 0)
    cosines += product / std::sqrt(own_square * other_square);
  if (own_square == 0 && other_square == 0) ++cosines;
  if (own.size() == 1) {
    own_lone.push_back(own[0]);
    other_lone.push_back(other[0]);
    return;
  }
  for (size_t first = 0; first < own.size(); first += row_length) {
    const std::vector<Ranked> mine = highest_of(own.subspan(first, row_length), 1);
    const std::vector<Ranked> theirs = highest_of(other.subspan(first, row_length), 1);
    ++rows;
    if (!mine.empty() && !theirs.empty() && mine[0].index == theirs[0].index) ++same_rows;
  }
}

Status AgreementCounter::add(std::span<const Tensor> own, std::span<const Tensor> other) {
  if (own.size() != other.size())
    return fail("it has {} outputs, but the first model has {}", other.size(), own.size());
  sums_.resize(own.size());
  const std::vector<size_t> places = counterparts(own, other);
  for (size_t i = 0; i < own.size(); ++i) {
    const Tensor& counterpart = other[places[i]];
    const ChannelsLast mine = with_channels_last(own[i], own_layout_);
    ChannelsLast theirs = with_channels_last(counterpart, other_layout_);
    // A converter may change the layout of the inputs alone.
    if (mine.shape != theirs.shape && own[i].shape == counterpart.shape)
      theirs = with_channels_last(counterpart, own_layout_);
    const Shape sizes = without_ones(mine.shape);
    if (sizes != without_ones(theirs.shape)) {
      return fail(
          "its output '{}' is {}, but the first model's '{}' is {}; only outputs of one shape can "
          "be compared",
          printable(port_name(counterpart)), to_string(counterpart.shape),
          printable(port_name(own[i])), to_string(own[i].shape));
    }
    sums_[i].name = port_name(own[i]);
    sums_[i].add(mine.values, theirs.values, sizes.empty() ? 1 : sizes.back());
  }
  ++runs_;
  return {};
}

Agreement AgreementCounter::build() const {
  Agreement agreement;
  for (const Sums& sums : sums_) {
    const double same =
        sums.rows > 0 ? static_cast<double>(sums.same_rows) / static_cast<double>(sums.rows)
        : sums.own_lone.empty() ? 1
                                : share_on_same_side(sums.own_lone, sums.other_lone);
    const double error =
        sums.squared_error == 0 ? 0 : std::sqrt(sums.squared_error / sums.squared_value);
    agreement.outputs.push_back({sums.name, same, std::isnan(error) ? INFINITY : error,
                                 sums.cosines / static_cast<double>(runs_)});
  }
  return agreement;
}

}  // namespace tegula::scores
