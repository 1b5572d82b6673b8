#include <numeric>

#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {

WindowAxis GraphMaker::random_axis(int64_t input, bool for_pool) {
  WindowAxis axis = centred(one_of({1, 1, 2, 3, 3, 3, 5, 7}), one_of({1, 1, 1, 1, 2, 3}),
                            for_pool ? 1 : one_of({1, 1, 1, 2, 5}));
  if (axis.span() <= input && between(0, 2) == 0) axis.before = axis.after = 0;
  if (!for_pool && between(0, 9) == 0) axis.before += between(1, 9);
  return axis;
}

TensorId GraphMaker::random_convolution(TensorId x, Window window, int64_t channels,
                                        int64_t groups) {
  const auto zero_point = static_cast<int32_t>(one_of({0, 0, -128, 127, between(-20, 20)}));
  const Rounding rounding = random_rounding(shape(x)[3] / groups * window.taps());
  return convolution(x, window, channels, groups, {zero_point, rounding});
}

TensorId GraphMaker::random_binary(TensorId x, TensorId same_shape) {
  using enum Binary::Kind;
  Shape other = shape(x);
  for (int64_t& size : other) size = one_of({1, size});
  TensorId y = same_shape;
  if (const int64_t source = between(0, 4); source == 0) {
    y = constant({one_of({1, shape(x)[3]})});
  } else if (source == 1) {
    y = constant(other);
  } else if (source == 2) {
    y = random_reduction(x);
  }
  if (between(0, 1) == 0) std::swap(x, y);
  // In floats, the later kinds turn a difference in the last bit into a large one.
  constexpr std::array kKinds = {
      kAdd,    kSubtract,    kMultiply,    kPrelu, kMaximum,  kMinimum, kSquaredDifference,
      kDivide, kFloorDivide, kFloorModulo, kEqual, kNotEqual, kLess,    kLessEqual};
  const TensorId result = binary(kKinds[between(0, is_float() ? 6 : std::ssize(kKinds) - 1)], x, y);
  return builder_.tensor(result).type == DType::kBool ? lookup(result) : result;
}

TensorId GraphMaker::random_reduction(TensorId x) {
  Shape axes = {1, 2};
  if (between(0, 2) != 0) {
    axes = {0, 1, 2, 3};
    std::erase_if(axes, [&](int64_t /*axis*/) { return between(0, 1) == 0; });
  }
  if (between(0, 2) != 0) return mean(x, axes);
  return reduce(between(0, 1) == 0 ? Reduce::Kind::kMax : Reduce::Kind::kMin, x, axes);
}

// Every freedom of a strided copy at once: order, steps of either sign or none, and a border.
TensorId GraphMaker::random_copy(TensorId x) {
  const Shape in = shape(x);
  Shape order = {0, 1, 2, 3};
  for (int64_t swaps = between(0, 2); swaps > 0; --swaps) {
    const int64_t first = between(0, 3);
    std::swap(order[first], order[between(0, 3)]);
  }
  StridedCopy copy = must(transposition(in, order));
  StridedCopy::Box& box = copy.boxes[0];
  for (size_t axis = 0; axis < order.size(); ++axis) {
    const int64_t length = in[order[axis]];
    const int64_t step = std::clamp(one_of({1, 1, 1, 1, 0, -1, 2, -3, 9}), -length, length);
    const int64_t skipped = between(0, 3) == 0 ? between(0, length - 1) : 0;
    box.source_step[axis] = step;
    box.source_start[axis] = step < 0 ? length - 1 - skipped : skipped;
    box.size[axis] = step == 0 ? length + 1 : divide_up(length - skipped, std::abs(step));
    box.target_start[axis] = one_of({0, 0, 0, 0, 0, 1});
    copy.shape[axis] = box.target_start[axis] + box.size[axis] + one_of({0, 0, 0, 0, 0, 2});
  }
  if (copy.shape != box.size) copy.fill = is_float() ? 0 : 0x1234;
  return move(copy, {x});
}

TensorId GraphMaker::random_matmul(TensorId x) {
  const Shape in = shape(x);
  const int64_t batch = in[0] * one_of({1, in[1]});
  const int64_t m = element_count(in, 0, 3) / batch;
  const int64_t n = std::min(m, one_of({1, 5, 8, 33}));
  const TensorId left = move(Reshape{{batch, m, in[3]}}, {x});
  const TensorId right = lookup(move(slice(shape(left), 1, m - n, n), {left}));
  return move(Reshape{{in[0], in[1], in[2], n}}, {matmul(left, right)});
}

TensorId GraphMaker::random_layer(TensorId x, const std::vector<TensorId>& earlier,
                                  int64_t most_elements) {
  const Shape in = shape(x);
  const int64_t most_channels = std::max<int64_t>(most_elements / element_count(in, 0, 3), 1);
  const int64_t channels = std::min(one_of({1, 3, 8, 12, 17, 32, 64, 100, 257}), most_channels);
  const int64_t axis = one_of({0, 1, 2, 3, 3, 3});
  const auto window = [&](bool for_pool) {
    return Window{random_axis(in[1], for_pool), random_axis(in[2], for_pool)};
  };
  switch (between(0, 20)) {
    case 0:
    case 1:
      return random_convolution(x, {}, channels);
    case 2:
    case 3:
      return random_convolution(
          x, window(false), in[3] * (most_channels > 3 * in[3] ? one_of({1, 1, 2, 3}) : 1), in[3]);
    case 4: {
      const int64_t groups = std::gcd(in[3], int64_t{12});
      return random_convolution(x, window(false), round_up(channels, groups), groups);
    }
    case 5:
    case 6: {
      const auto kind = static_cast<Pool::Kind>(between(0, type_ == DType::kInt8 ? 2 : 1));
      return pool(x, kind, window(true));
    }
    case 7:
    case 8:
    case 14:
      return random_binary(
          x, *std::ranges::find_if(earlier, [&](TensorId id) { return shape(id) == in; }));
    case 9:
      return between(0, 3) == 0 && type_ != DType::kInt16 ? softmax(x) : lookup(x);
    case 10:
      return move(Reshape{axis < 2 ? Shape{in[0], 1, 1, element_count(in, 1)}
                                   : Shape{in[1], in[0], in[3], in[2]}},
                  {x});
    case 11:
      return move(must(transposition(in, axis < 2 ? Shape{0, 3, 1, 2} : Shape{0, 2, 1, 3})), {x});
    case 12: {
      const int64_t begin = between(0, in[axis] / 2);
      const TensorId part = move(slice(in, axis, begin, between(1, in[axis] - begin)), {x});
      return move(must(concatenation({shape(part), in}, axis)), {part, x});
    }
    case 13: {
      const Shape before = {0, between(0, 2), between(0, 2), axis == 3 ? 1 : 0};
      const TensorId padded =
          move(padding(in, before, {0, 1, between(0, 2), 0}, builder_.tensor(x).zero_point), {x});
      return random_convolution(padded, window(false), channels);
    }
    case 15:
    case 16:
      return random_copy(x);
    case 17:
      return random_matmul(x);
    default:
      return random_convolution(x, window(false), channels);
  }
}

Graph GraphMaker::random_graph(int64_t most_elements) && {
  Shape in = {one_of({1, 1, 1, 3}), 1, 1, one_of({1, 3, 4, 7, 16, 33, 96, 257})};
  const auto side = static_cast<int64_t>(std::sqrt(most_elements / element_count(in)));
  in[1] = between(1, std::max<int64_t>(side * one_of({1, 1, 3}), 1));
  in[2] = between(1, std::max<int64_t>(most_elements / element_count(in) / one_of({1, 2, 20}), 1));
  std::vector<TensorId> tensors = {input(in)};
  for (int64_t left = between(1, 6); left > 0; --left) {
    const TensorId x =
        between(0, 4) == 0 ? tensors[between(0, std::ssize(tensors) - 1)] : tensors.back();
    tensors.push_back(random_layer(x, tensors, most_elements));
    if (element_count(shape(tensors.back())) > 4 * most_elements) break;
  }
  std::vector<TensorId> outputs = {tensors.back()};
  for (const TensorId id : tensors) {
    if (between(0, 3) == 0) outputs.push_back(id);
  }
  return std::move(*this).build(std::move(outputs));
}

}  // namespace tegula::testing
