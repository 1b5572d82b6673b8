#include "backends/ethos/compile/lowering.h"

#include "base/overloaded.h"
#include "embedded/rounding.h"

namespace tegula::ethos {

Map dense_map(Volume size, int64_t element_bytes) {
  return {.width0 = size.x,
          .height0 = size.y,
          .height1 = size.y,
          .size = size,
          .strides = {size.x * size.c * element_bytes, size.c * element_bytes, element_bytes},
          .element_bytes = element_bytes};
}

Map part_of(const Map& map, const Box& box) {
  Map part = map;
  part.bases = {map.address(box.y.begin, box.x.begin, box.c.begin)};
  part.size = {box.y.size(), box.x.size(), box.c.size()};
  part.width0 = part.size.x;
  part.height0 = part.height1 = part.size.y;
  return part;
}

View View::with_zero_point(int32_t zero_point) const {
  View other = *this;
  other.map.zero_point = zero_point;
  return other;
}

View View::part(const Box& box) const {
  View other{tensor, constant, part_of(map, box)};
  other.is_whole = is_whole && other.map.size == map.size;
  return other;
}

View View::as(Volume size) const {
  View other{tensor, constant, dense_map(size, map.element_bytes),
             is_whole && size.elements() == map.size.elements()};
  other.map.bases = map.bases;
  return other.with_zero_point(map.zero_point);
}

Task::Task(Kind kind, View from, View to)
    : op{kind}, input(std::move(from)), output(std::move(to)) {
  op.has_wide_sums =
      input.map.element_bytes == 2 && kind != Kind::kMaxPool && kind != Kind::kAveragePool;
  limit(range_of(output.map.element_bytes == 1 ? DType::kInt8 : DType::kInt16));
}

Task& Task::limit(IntegerRange range) {
  op.low = range.low;
  op.high = range.high;
  return *this;
}

Task& Task::look_up(Bytes entries) {
  op.activation = Activation::kTable;
  table = std::move(entries);
  return *this;
}

View Site::view_of(TensorId id, Volume size) const {
  const Tensor& tensor = graph.tensors[id];
  View view{.map = dense_map(size, size_of(tensor.type)),
            .is_whole = size.elements() == tensor.elements()};
  if (tensor.is_constant())
    view.constant = tensor.data.decoded();
  else
    view.tensor = id;
  return view.with_zero_point(tensor.zero_point);
}

View Site::temporary(Volume size, int64_t element_bytes) {
  View view{.map = dense_map(size, element_bytes)};
  view.map.bases[0] =
      std::exchange(stage.scratch_bytes,
                    stage.scratch_bytes + round_up(size.elements() * element_bytes, kAlignment));
  return view;
}

Task& Site::combine(Kind kind, View a, View b, View to, Scale scale, Rounding rounding) {
  const bool is_reversed = a.map.size != to.map.size;
  if (is_reversed) std::swap(a, b);
  Task& task = add(kind, std::move(a), std::move(to));
  task.op.is_reversed = is_reversed;
  task.op.rounding = rounding;
  if (kind <= Kind::kSubtract) task.op.scale = scale;
  if (!b.constant.empty() && b.map.size.elements() == 1 && b.map.element_bytes < 4) {
    const uint8_t* const value = b.constant.data() + b.map.bases[0];
    task.op.scalar =
        b.map.element_bytes == 1 ? load_unaligned<int8_t>(value) : load_unaligned<int16_t>(value);
    task.op.second = b.map;
  } else {
    task.second = std::move(b);
  }
  return task;
}

Task& Site::rescale(View from, View to, Scale scale, Rounding rounding) {
  Task& task = add(Kind::kAveragePool, std::move(from), std::move(to));
  task.op.scale = scale;
  task.op.rounding = rounding;
  return task;
}

Volume volume_of(const Shape& shape) {
  Shape sizes = shape;
  if (sizes.size() < 3) sizes.insert(sizes.begin(), 3 - sizes.size(), 1);
  return {element_count(sizes, 0, sizes.size() - 2), sizes.rbegin()[1], sizes.back()};
}

Result<std::pair<Scale, Rounding>> scale_for(Multiplier multiplier, tegula::Rounding rule,
                                             int64_t most) {
  if (rule == tegula::Rounding::kFloat64)
    return fail("it rounds as LiteRT does, in floats; leave out " TG_OPTION("numerics"));
  if (rule != tegula::Rounding::kTwice && rule != tegula::Rounding::kOnce)
    return fail(
        "it rounds as ONNX does, in floats; `tegula export -o FILE.tflite` gives a model with "
        "TFLite's rounding, which the chip has");
  const bool is_once = rule == tegula::Rounding::kOnce;
  const Rounding rounding = is_once ? Rounding::kNearest : Rounding::kTwice;
  const int32_t shift = (is_once ? 15 : 31) - multiplier.exponent;
  if (multiplier.fraction == 0) return std::pair{Scale{0, 16}, rounding};
  // Past this the reference wraps, and the chip does not.
  const double largest = std::ldexp(
      static_cast<double>(most), is_once ? multiplier.exponent : std::max(multiplier.exponent, 0));
  if (multiplier.fraction < 0 || shift < 0 || shift > 63 || largest >= 0x1p31 - 0x1p16)
    return fail("its scaling could pass 32 bits");
  return std::pair{Scale{static_cast<uint32_t>(is_once ? tg_top_of_fraction(multiplier.fraction)
                                                       : multiplier.fraction),
                         shift},
                   rounding};
}

Bytes segments_of(std::span<const int16_t> points) {
  std::vector<int16_t> bases_and_slopes;
  for (size_t i = 0; i + 1 < points.size(); ++i)
    bases_and_slopes.insert(bases_and_slopes.end(),
                            {points[i], static_cast<int16_t>(points[i + 1] - points[i])});
  return Bytes(std::move(bases_and_slopes));
}

Result<Stage> lower(const Graph& graph, const Node& node) {
  Site site(graph, node);
  for (const DType type : {site.input().type, site.output().type}) {
    if (!is_one_of(type, {DType::kInt8, DType::kUInt8, DType::kInt16, DType::kInt32}))
      return fail("it handles {}", name_of(type));
  }
  const Status lowered = std::visit(Overloaded{[&](const Reshape& /*op*/) {
                                                 return site.input().is_constant()
                                                            ? fail("it only renames a constant")
                                                            : Status();
                                               },
                                               [&](const auto& op) -> Status {
                                                 if constexpr (requires { lower(op, site); })
                                                   return lower(op, site);
                                                 TG_TRY(check_portable(op));
                                                 return fail("the chip has no operation for it");
                                               }},
                                    node.op);
  TG_TRY(lowered);
  if (std::ssize(site.stage.tasks) > kMostTasks)
    return fail("it would take more than {} operations", kMostTasks);
  for (const Task& task : site.stage.tasks) {
    for (const Volume& size : {task.input.map.size, task.output.map.size}) {
      if (std::max({size.y, size.x, size.c}) > kLongestAxis)
        return fail("it has an axis longer than {}", kLongestAxis);
    }
  }
  return std::move(site.stage);
}

}  // namespace tegula::ethos
