#include "package_file/parameters.h"

#include <tuple>

namespace tegula {
namespace {

auto fields(Multiplier& p) { return std::tie(p.fraction, p.exponent); }
auto fields(Clamp& p) { return std::tie(p.low, p.high); }
auto fields(WindowAxis& p) { return std::tie(p.size, p.stride, p.dilation, p.before, p.after); }
auto fields(Window& p) { return std::tie(p.y, p.x); }
auto fields(StridedCopy::Box& p) {
  return std::tie(p.source_start, p.target_start, p.size, p.source_step);
}
auto fields(Binary::Scaling& p) { return std::tie(p.headroom_bits, p.multipliers, p.rounding); }
auto fields(Resize::Sample& p) { return std::tie(p.first, p.second, p.weight); }

auto fields(Convolution& p) {
  return std::tie(p.window, p.groups, p.multipliers, p.clamp, p.rounding);
}
auto fields(Pool& p) { return std::tie(p.kind, p.window, p.clamp); }
auto fields(Reduce& p) { return std::tie(p.axes, p.multiplier, p.kind, p.rounding, p.skips_nan); }
auto fields(Binary& p) { return std::tie(p.kind, p.scaling, p.clamp, p.only_compares); }
auto fields(Convert& p) { return std::tie(p.kind); }
auto fields(Softmax& p) { return std::tie(p.multiplier, p.beta, p.logarithm); }
auto fields(Reshape& p) { return std::tie(p.shape); }
auto fields(StridedCopy& p) { return std::tie(p.shape, p.source_axes, p.boxes, p.fill); }
auto fields(MatMul& p) { return std::tie(p.multiplier, p.rounding); }
auto fields(Unary& p) { return std::tie(p.kind, p.clamp); }
auto fields(TopK& p) { return std::tie(p.axis, p.count, p.takes_smallest, p.only_compares); }
auto fields(Gather& p) { return std::tie(p.axis, p.batch_axes); }
auto fields(Resize& p) { return std::tie(p.arithmetic, p.rows, p.columns); }
auto fields(L2Normalize& p) { return std::tie(p.shifts_first); }
auto fields(RowQuantize& p) { return std::tie(p.is_asymmetric); }
auto fields(Float64& p) { return std::tie(p.kind, p.unary, p.binary); }
auto fields(Recode& p) { return std::tie(p.kind); }
auto fields(Scatter& p) { return std::tie(p.join); }
auto fields(Bitwise& p) { return std::tie(p.kind); }
auto fields(Suppress& p) {
  return std::tie(p.most, p.candidates, p.hides_at_limit, p.sorts_corners);
}
auto fields(Random& p) { return std::tie(p.shape, p.is_normal, p.first, p.second); }
auto fields(LoopBegin& p) { return std::tie(p.rounds, p.carried); }
auto fields(LoopEnd& p) { return std::tie(p.rounds, p.carried); }
auto fields(EthosProgram::Place& p) { return std::tie(p.offset, p.is_unsigned); }
auto fields(EthosProgram& p) {
  return std::tie(p.scratch_bytes, p.fast_bytes, p.places, p.shapes, p.macs);
}
auto fields(Detection& p) {
  return std::tie(p.classes, p.max_detections, p.classes_per_detection, p.detections_per_class,
                  p.score_threshold, p.overlap_threshold, p.scales);
}

auto fields(Normalization& p) { return std::tie(p.subtracts_mean, p.epsilon); }
auto fields(RunningSum& p) { return std::tie(p.axis); }
auto fields(Attention& p) { return std::tie(p.scale, p.softcap); }

auto fields(BlockFormat& p) { return std::tie(p.bits, p.block, p.zero_point); }
auto fields(BlockProduct& p) { return std::tie(p.format, p.is_fine); }
auto fields(BlockRows& p) { return std::tie(p.format); }
auto fields(StoreKeys& p) { return std::tie(p.keys, p.values); }
auto fields(Attend& p) { return std::tie(p.queries, p.value_size, p.scale, p.window); }
auto fields(NormalizeRows& p) { return std::tie(p.how); }
auto fields(FixedFunction& p) { return std::tie(p.kind); }

auto fields(Rearranged& p) { return std::tie(p.element_bytes, p.shape, p.steps, p.start); }
auto fields(Widened& p) { return std::tie(p.from, p.count); }
auto fields(BlockScaled& p) { return std::tie(p.is_signed, p.outer, p.length, p.inner, p.block); }

// One walk serves both directions: `Coder::number` either appends a value or replaces it.
template <typename Coder>
struct Walk {
  template <typename T>
  void operator()(std::vector<T>& list) {
    auto count = static_cast<uint32_t>(list.size());
    coder.number(count);
    list.resize(coder.checked_length(count));
    for (T& item : list) (*this)(item);
  }

  template <typename T, size_t kCount>
  void operator()(std::array<T, kCount>& items) {
    for (T& item : items) (*this)(item);
  }

  template <typename T>
  void operator()(std::optional<T>& value) {
    bool is_there = value.has_value();
    (*this)(is_there);
    if (is_there) (*this)(value ? *value : value.emplace(T{}));
  }

  void operator()(bool& flag) {
    uint8_t byte = flag ? 1 : 0;
    coder.number(byte);
    flag = byte != 0;
  }

  template <typename T>
  void operator()(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      coder.number(value);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([&](auto&... field) { ((*this)(field), ...); }, fields(value));
    }
  }

  Coder coder;
};

struct Encoder {
  template <typename T>
  void number(T value) {
    append_bytes(bytes, value);
  }
  static size_t checked_length(size_t count) { return count; }

  std::vector<uint8_t> bytes;
};

struct Decoder {
  template <typename T>
  void number(T& value) {
    if (rest.size() < sizeof value) return;
    value = load_unaligned<T>(rest.data());
    rest = rest.subspan(sizeof value);
  }
  size_t checked_length(size_t count) {
    is_sound = is_sound && count <= rest.size();
    return is_sound ? count : 0;
  }

  ByteSpan rest;
  bool is_sound = true;
};

template <typename Variant, size_t... kIndices>
Variant default_alternative(size_t index, std::index_sequence<kIndices...> /*all*/) {
  Variant value;
  ((index == kIndices ? void(value.template emplace<kIndices>()) : void()), ...);
  return value;
}

template <typename Variant>
Bytes encode(Variant value) {
  Walk<Encoder> walk;
  std::visit(walk, value);
  return Bytes(std::move(walk.coder.bytes));
}

template <typename Variant>
Result<Variant> decode(std::string_view noun, size_t index, ByteSpan parameters) {
  constexpr size_t kCount = std::variant_size_v<Variant>;
  auto value = default_alternative<Variant>(index, std::make_index_sequence<kCount>());
  Walk<Decoder> walk{{parameters}};
  std::visit(walk, value);
  if (index >= kCount || !walk.coder.is_sound || !walk.coder.rest.empty()) {
    return fail("{} {} is malformed or from a later tegula", noun, index);
  }
  return value;
}

}  // namespace

Bytes encode_primitive(const Primitive& op) { return encode(op); }
Bytes encode_composite(const CompositeOp& op) { return encode(op); }
Bytes encode_recipe(const Recipe& recipe) { return encode(recipe); }

Result<Primitive> decode_primitive(size_t index, ByteSpan parameters) {
  return decode<Primitive>("primitive", index, parameters);
}

Result<CompositeOp> decode_composite(size_t index, ByteSpan parameters) {
  return decode<CompositeOp>("composite", index, parameters);
}

Result<Recipe> decode_recipe(size_t index, ByteSpan parameters) {
  return decode<Recipe>("encoding", index, parameters);
}

}  // namespace tegula
