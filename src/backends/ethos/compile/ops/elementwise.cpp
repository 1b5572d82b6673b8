#include <map>
#include <numeric>

#include "backends/ethos/compile/lowering.h"
#include "base/elements.h"
#include "embedded/row_functions.h"
#include "ethos/output_unit.h"

namespace tegula::ethos {
namespace {

// The chip works on eight channels at a time, so a row with an odd count of them is cut up anew.
Volume filling_the_chip(const Shape& shape) {
  Volume size = volume_of(shape);
  const int64_t row = size.x * size.c;
  if ((size.c % 8 != 0 || size.c > kLongestAxis) && std::gcd(row, kBrick) >= 8)
    size = {size.y, row / std::gcd(row, kBrick), std::gcd(row, kBrick)};
  return size;
}

// Axes merge where each input is broadcast along both or along neither. The volumes are of the two
// and the output.
Result<std::array<Volume, 3>> broadcast_volumes(const Site& site) {
  const Shape& shape = site.output().shape;
  const auto is_plain = [&](size_t i) {
    return is_one_of(site.input(i).elements(), {int64_t{1}, site.output().elements()});
  };
  const auto plain = [&](size_t i) {
    return site.input(i).elements() == 1 ? Volume() : filling_the_chip(shape);
  };
  if (is_plain(0) && is_plain(1)) return std::array{plain(0), plain(1), filling_the_chip(shape)};
  std::array<Shape, 3> sizes;
  const int64_t kept_axes = std::ranges::count_if(shape, [](int64_t size) { return size > 1; });
  for (size_t back = shape.size(); back > 0; --back) {
    const auto size_in = [&](const Shape& own) {
      return back <= own.size() ? own[own.size() - back] : 1;
    };
    const std::array own = {size_in(site.input(0).shape), size_in(site.input(1).shape),
                            size_in(shape)};
    if (own[2] == 1) continue;
    const bool merges = kept_axes > 3 && !sizes[2].empty() &&
                        (sizes[0].back() == 1) == (own[0] == 1) &&
                        (sizes[1].back() == 1) == (own[1] == 1);
    for (size_t i = 0; i < 3; ++i) (merges ? sizes[i].back() : sizes[i].emplace_back(1)) *= own[i];
  }
  if (sizes[2].size() > 3) return fail("it broadcasts along more than three axes");
  return std::array{volume_of(sizes[0]), volume_of(sizes[1]), volume_of(sizes[2])};
}

// A stride of 0 repeats rows and columns.
View repeated(View view, Volume size) {
  if (view.map.size.y != size.y) view.map.strides.y = 0;
  if (view.map.size.x != size.x) view.map.strides.x = 0;
  view.map = part_of(view.map, {{0, size.y}, {0, size.x}, {0, size.c}});
  view.is_whole = false;
  return view;
}

// Gives the largest sum.
Result<int64_t> align_operands(const Binary::Scaling& scaling, Operation& op,
                               int64_t element_bytes) {
  const int64_t step = element_bytes == 1 ? 255 : 65535;
  const auto gain = [&](size_t i) {
    return std::ldexp(scaling.multipliers[i].fraction,
                      scaling.multipliers[i].exponent - 31 + scaling.headroom_bits);
  };
  const auto is_factor = [&](size_t i) {
    return gain(i) >= 0 && gain(i) <= UINT16_MAX && gain(i) == std::floor(gain(i)) &&
           scaling.multipliers[i].exponent <= 0;
  };
  const auto most = static_cast<int64_t>(
      (gain(0) + gain(1)) * static_cast<double>(element_bytes == 1 ? step : step / 2 + 1));
  if (is_factor(0) && is_factor(1)) {
    op.scale_of_a = {static_cast<uint32_t>(gain(0))};
    op.scale_of_b = {static_cast<uint32_t>(gain(1))};
    return most;
  }
  const int headroom = element_bytes == 1 ? 20 : 15;
  const size_t fine = gain(0) < gain(1) ? 0 : 1;
  const Multiplier own = scaling.multipliers[fine];
  if (scaling.headroom_bits != headroom || gain(1 - fine) != std::ldexp(1, headroom - 1) ||
      own.fraction < 0 || own.exponent > 0 || own.exponent < -32)
    return fail("the chip cannot bring its inputs to one scale as it does");
  op.scaled = fine == 0 ? Scaled::kA : Scaled::kB;
  op.scale_of_a = {static_cast<uint32_t>(own.fraction), 31 - own.exponent - headroom};
  op.scale_of_b = {0};
  return most;
}

// The scale between two tensors, if it gives the whole table.
std::optional<Scale> scale_behind(const Site& site, const std::function<int32_t(int32_t)>& entry) {
  const Tensor& input = site.input();
  const Tensor& output = site.output();
  if (input.scale <= 0 || output.scale <= 0) return std::nullopt;
  const Multiplier own = to_multiplier(double{input.scale} / output.scale);
  const auto scaling = scale_for(own, tegula::Rounding::kTwice, UINT16_MAX);
  const IntegerRange inputs = range_of(input.type);
  const IntegerRange outputs = range_of(output.type);
  for (int32_t x = inputs.low; x <= inputs.high; ++x) {
    if (!scaling || entry(x) != tg_requantize(x - input.zero_point, own.fraction, own.exponent,
                                              output.zero_point, outputs.low, outputs.high))
      return std::nullopt;
  }
  return scaling->first;
}

// The chip's own tanh or logistic, and the scale to its input, if they give the whole table of
// int16.
std::optional<std::pair<Activation, Scale>> curve_behind(
    float input_scale, const std::function<int32_t(int32_t)>& entry) {
  // Its input is in 12,288ths. TFLite rounds a factor near 3 or 6, and keeps 15 bits of any other.
  double factor = input_scale * 12288.0;
  int32_t shift = 0;
  for (; factor <= INT16_MAX / 2.0 && shift <= 30; ++shift) factor *= 2;
  const Scale general{static_cast<uint32_t>(std::clamp<double>(factor, 0, INT16_MAX)), shift};
  for (const Scale scale : {general, Scale{3}, Scale{6}}) {
    for (const bool is_tanh : {false, true}) {
      int32_t x = INT16_MIN;
      while (x <= INT16_MAX && entry(x) == kernels::interpolated_sigmoid(
                                               is_tanh, scaled(x, scale, Rounding::kNearest)))
        ++x;
      if (x > INT16_MAX)
        return std::pair{is_tanh ? Activation::kTanh : Activation::kSigmoid, scale};
    }
  }
  return std::nullopt;
}

// The points between which a table of int16 is made, if it is.
std::optional<std::vector<int16_t>> points_behind(const std::function<int32_t(int32_t)>& entry) {
  std::vector<int16_t> points;
  for (int32_t x = INT16_MIN; x < INT16_MAX; x += 128)
    points.push_back(static_cast<int16_t>(entry(x)));
  // The last lies past the inputs.
  const int32_t guess = points.back() + (entry(INT16_MAX) - points.back()) * 128 / 127;
  points.emplace_back();
  for (const int32_t last : {guess, guess + 1, guess - 1, guess + 2, guess - 2}) {
    points.back() = static_cast<int16_t>(last);
    int32_t x = INT16_MAX;
    while (x >= INT16_MIN && tg_interpolate(points.data(), x) == entry(x)) --x;
    const auto is_steep = [](int32_t a, int32_t b) { return b - a != static_cast<int16_t>(b - a); };
    if (x < INT16_MIN && std::ranges::adjacent_find(points, is_steep) == points.end())
      return points;
  }
  return std::nullopt;
}

}  // namespace

Status lower(const Binary& op, Site& site) {
  static const std::map<Binary::Kind, Kind> kinds = {{Binary::Kind::kAdd, Kind::kAdd},
                                                     {Binary::Kind::kSubtract, Kind::kSubtract},
                                                     {Binary::Kind::kMultiply, Kind::kMultiply},
                                                     {Binary::Kind::kMinimum, Kind::kMinimum},
                                                     {Binary::Kind::kMaximum, Kind::kMaximum}};
  const auto kind = kinds.find(op.kind);
  if (kind == kinds.end()) return fail("the chip has no such arithmetic");
  if (!is_one_of(site.input().type, {DType::kInt8, DType::kInt16}) ||
      size_of(site.output().type) > 2 || !(op.scaling || op.chooses_a_value()))
    return fail("its integers wrap, and the chip's do not");
  if (op.scaling) TG_TRY(scale_for({}, op.scaling->rounding, 0));
  TG_ASSIGN(const auto sizes, broadcast_volumes(site));
  std::array views = {site.in(0, sizes[0]), site.in(1, sizes[1]), site.out(sizes[2])};
  if (op.chooses_a_value()) {
    for (View& view : views) view.map.zero_point = 0;
  }
  if (sizes[0] != sizes[2] && sizes[1] != sizes[2]) {
    View& deep = views[sizes[0].c == sizes[2].c ? 0 : 1];
    deep = repeated(deep, sizes[2]);
  }
  Operation& own = site.combine(kind->second, views[0], views[1], views[2])
                       .limit(range_of(site.output().type, op.clamp))
                       .op;
  if (op.chooses_a_value()) return {};
  const int64_t bytes = size_of(site.input().type);
  if (bytes == 2 && (site.input(0).zero_point != 0 || site.input(1).zero_point != 0))
    return fail("the chip's int16 arithmetic has no zero points");
  int64_t most = bytes == 1 ? 255 * 255 : 1 << 30;
  if (op.kind != Binary::Kind::kMultiply) {
    TG_ASSIGN(most, align_operands(*op.scaling, own, bytes));
  }
  TG_ASSIGN(std::tie(own.scale, own.rounding),
            scale_for(op.scaling->multipliers[2], op.scaling->rounding, most));
  return {};
}

Status lower(const Lookup& /*op*/, Site& site) {
  const Tensor& table = site.input(1);
  const Volume size = filling_the_chip(site.output().shape);
  const View input = site.in(0, size);
  const View output = site.out(size);
  if (is_8_bit(site.input().type) && is_8_bit(table.type)) {
    // The chip takes the bits as int8, and its table starts with the lowest.
    std::vector<uint8_t> entries(table.data.data(), table.data.data() + 256);
    std::rotate(entries.begin(), entries.begin() + 128, entries.end());
    site.rescale(input.with_zero_point(0), output.with_zero_point(0))
        .look_up(Bytes(std::move(entries)));
    return {};
  }
  if (site.input().type == DType::kUInt8 || !is_one_of(table.type, {DType::kInt8, DType::kInt16}))
    return fail("the chip has no table from {} to {}", name_of(site.input().type),
                name_of(table.type));
  const uint8_t* const entries = table.data.data();
  const auto entry = [&](int32_t x) {
    return load_element<int32_t>(entries, table.type, x & (table.elements() - 1));
  };
  if (const std::optional<Scale> scale = scale_behind(site, entry)) {
    site.rescale(input, output, *scale, Rounding::kTwice);
    return {};
  }
  const bool is_wide = site.input().type == DType::kInt16 && table.type == DType::kInt16;
  if (const auto curve = is_wide ? curve_behind(site.input().scale, entry) : std::nullopt) {
    site.rescale(input.with_zero_point(0), output.with_zero_point(0), curve->second).op.activation =
        curve->first;
    return {};
  }
  const auto points = is_wide ? points_behind(entry) : std::nullopt;
  if (!points)
    return fail("its table is not made of 512 straight lines, as the chip's of 16 bits are");
  site.rescale(input.with_zero_point(0), output.with_zero_point(0)).look_up(segments_of(*points));
  return {};
}

}  // namespace tegula::ethos
