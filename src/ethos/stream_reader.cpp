#include "ethos/stream_reader.h"

#include <algorithm>

#include "base/one_of.h"
#include "ethos/commands.h"

namespace tegula::ethos {
namespace {

namespace c = command;

constexpr size_t kMostOperations = 1 << 18;

struct Payload {
  const Chip* chip = nullptr;
  ByteSpan commands;
};

Result<Payload> open_payload(ByteSpan bytes) {
  const size_t words = bytes.size() / 4;
  const auto word = [&](size_t i) { return load_unaligned<uint32_t>(&bytes[4 * i]); };
  if (words == 0 || word(0) != c::kPayloadMagic)
    return fail("its command stream does not start with COP1");
  Payload payload;
  for (size_t i = 1; i < words; ++i) {
    const uint32_t tag = word(i) & 0xFF;
    if (tag == c::kConfigurationRecord && i + 2 < words) {
      const auto chips = all_chips();
      const auto found = std::ranges::find(chips, word(i + 1), &Chip::configuration);
      if (word(i + 1) >> 28 == 2)
        return fail("it is for an Ethos-U85, and only the U55 and U65 are emulated");
      if (found == chips.end())
        return fail("no Ethos-U55 or U65 has its configuration, {:#x}", word(i + 1));
      payload.chip = &*found;
      i += 2;
    } else if (tag == c::kStreamRecord && payload.chip != nullptr) {
      const size_t length = word(i) >> 16 | (word(i) & 0xFF00) << 8;
      if (length > words - i - 1)
        return fail("its command stream has {} of {} words", words - i - 1, length);
      payload.commands = bytes.subspan(4 * (i + 1), 4 * length);
      return payload;
    } else if (tag != c::kEmptyRecord) {
      break;
    }
  }
  return fail("the header of its command stream is damaged");
}

bool is_register(uint16_t code) {
  constexpr std::pair<uint16_t, uint16_t> kRuns[] = {
      {0x100, 0x105},   {0x107, 0x107},   {0x109, 0x10D},   {0x10F, 0x10F},   {0x111, 0x118},
      {0x11A, 0x11C},   {0x11F, 0x129},   {0x12D, 0x12D},   {0x12F, 0x133},   {0x180, 0x181},
      {0x185, 0x185},   {0x189, 0x18D},   {0x18F, 0x18F},   {0x4000, 0x4006}, {0x4010, 0x4016},
      {0x4020, 0x4026}, {0x4030, 0x4034}, {0x4080, 0x4086}, {0x4090, 0x4093}};
  return std::ranges::any_of(kRuns,
                             [&](auto run) { return code >= run.first && code <= run.second; });
}

class Registers {
 public:
  explicit Registers(const Chip& chip) : chip_(chip) {}

  void set(uint16_t code, uint32_t parameter, uint32_t word) {
    at(code) = (code & c::kLong) != 0 ? uint64_t{parameter} << 32 | word : parameter;
  }

  Result<Operation> copy() {
    Operation op;
    const auto side = [&](uint16_t region, uint16_t start) {
      return Span{static_cast<int>(at(region)),
                  {address(start), address(start) + address(c::kCopyBytes)}};
    };
    op.from = side(c::kFromRegion, c::kFrom);
    op.to = side(c::kToRegion, c::kTo);
    if ((op.from.region | op.to.region) >> 9 != 0)
      return fail("copies with strides are not emulated");
    return op;
  }

  Result<Operation> kernel(Kind kind) {
    Operation op{kind};
    op.output =
        map(c::kOutput, 1, {size(c::kOutputHeight), size(c::kOutputWidth), size(c::kOutputDepth)});
    if (!op.is_elementwise()) TG_TRY(read_window(op));
    const auto extent = [&](const Axis& axis, int64_t outputs) {
      const int64_t inside = axis.span(outputs) - axis.before - axis.after;
      return op.upscale == Upscale::kNone || inside < 1 ? inside : divide_up(inside, 2);
    };
    op.input = map(c::kInput, 2,
                   {extent(op.y, op.output.size.y), extent(op.x, op.output.size.x),
                    op.mixes_channels() ? size(c::kInputDepth) : op.output.size.c});
    if (op.input.size.y < 1 || op.input.size.x < 1) return fail("its padding leaves no input");
    if (op.is_binary()) read_second(op);
    read_scaling(op);
    op.block = {size(c::kBlockHeight), size(c::kBlockWidth), size(c::kBlockDepth)};
    op.layout = {bits(c::kSecondStart), bits(c::kInputsEnd), bits(c::kSumsStart)};
    op.block_dependency = bits(c::kBlockDependency);
    if (op.has_weights() && size(c::kCores) != chip_.cores)
      return fail("it is for {} cores", size(c::kCores));
    const bool are_fields_known =
        std::max({op.input.element_bytes, op.second.element_bytes, op.output.element_bytes}) <= 4 &&
        std::max(op.rounding, op.operand_rounding) <= Rounding::kNearest &&
        op.scaled <= Scaled::kB && bits(c::kSumFormat) <= 1 &&
        is_one_of(op.activation, {Activation::kNone, Activation::kTanh, Activation::kSigmoid,
                                  Activation::kTable}) &&
        is_one_of(op.range, {Range::kOwn, Range::kUInt8, Range::kInt8, Range::kInt16}) &&
        op.block_dependency <= kMostBlockDependency;
    if (!are_fields_known)
      return fail("a precision, rounding, activation or dependency has a value that means nothing");
    return op;
  }

 private:
  uint64_t& at(uint16_t code) {
    return values_[(code & 0xFF) | ((code & c::kLong) != 0 ? 0x100 : 0)];
  }
  int32_t bits(uint16_t code, int first = 0, int count = 16) {
    return static_cast<int32_t>(at(code) >> first & ((1 << count) - 1));
  }
  int64_t size(uint16_t code) { return bits(code) + 1; }
  int32_t number(uint16_t code, bool is_signed) {
    return is_signed ? static_cast<int16_t>(at(code)) : bits(code);
  }
  int64_t address(uint16_t code) {
    return static_cast<int64_t>(at(code) & (chip_.is_u65 ? 0xFFFFFFFFFF : 0xFFFFFFFF));
  }
  // Its sum with an address wraps.
  int64_t stride(uint16_t code) { return static_cast<int32_t>(at(code)); }
  Scale scale(uint16_t code) { return {static_cast<uint32_t>(at(code)), bits(code, 32, 6)}; }

  Map map(const c::MapRegisters& own, int first_size_bit, Volume volume) {
    Map result{.region = bits(own.region),
               .width0 = size(own.width0),
               .height0 = size(own.height0),
               .height1 = size(own.height1),
               .size = volume,
               .strides = {stride(own.strides + 1), stride(own.strides), stride(own.strides + 2)},
               .element_bytes = 1 << bits(own.precision, first_size_bit, 2),
               .is_signed = bits(own.precision, 0, 1) != 0,
               .in_bricks = bits(own.precision, 6, 1) != 0};
    for (uint16_t i = 0; i < 4; ++i) result.bases[i] = address(own.bases + i);
    result.zero_point = number(own.zero_point, result.is_signed);
    return result;
  }

  Status read_window(Operation& op) {
    const auto axis = [&](uint16_t span, int bit, int high_bits, uint16_t before, uint16_t after) {
      const int64_t dilation = 1 + bits(c::kWindowStride, 3 + bit, 1);
      return Axis{bits(span) / dilation + 1,
                  1 + bits(c::kWindowStride, bit, 1) + 2 * bits(c::kWindowStride, high_bits, 3),
                  dilation, bits(before), bits(after)};
    };
    op.y = axis(c::kWindowHeight, 1, 9, c::kPadTop, c::kPadBottom);
    op.x = axis(c::kWindowWidth, 0, 6, c::kPadLeft, c::kPadRight);
    op.takes_taps_first = op.kind == Kind::kConvolve && bits(c::kWindowStride, 2, 1) != 0;
    if (bits(c::kWindowStride, 5, 1) != 0)
      return fail("pieces of a window other than 8 by 8 are not emulated");
    if (bits(c::kUpscale) > 2) return fail("there is no upscaling {}", bits(c::kUpscale));
    op.upscale = static_cast<Upscale>(bits(c::kUpscale));
    return {};
  }

  void read_second(Operation& op) {
    const auto along = [&](int bit, int64_t full) {
      return bits(c::kBroadcast, bit, 1) != 0 ? 1 : full;
    };
    const Volume& full = op.output.size;
    op.second = map(c::kSecond, 2, {along(0, full.y), along(1, full.x), along(2, full.c)});
    op.is_reversed = bits(c::kBroadcast, 6, 1) != 0;
    if (bits(c::kBroadcast, 7, 1) != 0) op.scalar = number(c::kScalar, op.second.is_signed);
  }

  void read_scaling(Operation& op) {
    const auto span = [&](uint16_t region, uint16_t start) {
      return Span{bits(region),
                  {address(start), address(start) + static_cast<uint32_t>(at(start + 1))}};
    };
    if (bits(c::kOutput.precision, 8, 1) != 0) op.scale = scale(c::kOutputScale);
    for (int64_t core = 0; core < chip_.cores && op.has_weights(); ++core) {
      op.weights[core] = span(c::kWeightRegion, c::kWeights[core]);
      if (!op.scale) op.scales[core] = span(c::kScaleRegion, c::kScales[core]);
    }
    op.rounding = static_cast<Rounding>(bits(c::kOutput.precision, 14, 2));
    if (is_one_of(op.kind, {Kind::kAdd, Kind::kSubtract})) {
      op.scaled = static_cast<Scaled>(bits(c::kInput.precision, 8, 2));
      op.operand_rounding = static_cast<Rounding>(bits(c::kInput.precision, 14, 2));
      op.scale_of_a = scale(c::kScaleOfA);
      op.scale_of_b = scale(c::kScaleOfB);
    }
    op.has_wide_sums = bits(c::kSumFormat) == 1;
    const int32_t activation = bits(c::kActivation, 0, 5);
    op.activation = static_cast<Activation>(activation >= 16 ? activation & ~7 : activation);
    op.table_slot = op.has_table() ? activation & 7 : 0;
    op.range = static_cast<Range>(bits(c::kActivation, 12, 3));
    const bool is_signed =
        op.range == Range::kOwn ? op.output.is_signed : op.range != Range::kUInt8;
    op.low = number(c::kLow, is_signed);
    op.high = number(c::kHigh, is_signed);
  }

  const Chip& chip_;
  std::array<uint64_t, 0x200> values_{};
};

Result<Operation> started_by(uint16_t code, uint32_t parameter, Registers& registers) {
  const auto among = [&](Kind first, Kind last) -> Result<Operation> {
    const uint32_t kind = static_cast<uint32_t>(first) + parameter;
    if (kind > static_cast<uint32_t>(last))
      return fail("command {:#x} has no mode {}", code, parameter);
    return registers.kernel(static_cast<Kind>(kind));
  };
  switch (code) {
    case c::kConvolve:
      return registers.kernel(Kind::kConvolve);
    case c::kDepthwise:
      return registers.kernel(Kind::kDepthwise);
    case c::kPool:
      return among(Kind::kMaxPool, Kind::kSumChannels);
    case c::kElementwise:
      return among(Kind::kMultiply, Kind::kShiftLeft);
    case c::kCopy:
      return registers.copy();
    default:
      return fail("there is no command {:#x}", code);
  }
}

}  // namespace

Result<const Chip*> chip_of(ByteSpan payload) {
  return open_payload(payload).map([](const Payload& own) { return own.chip; });
}

Result<Stream> read_stream(ByteSpan payload) {
  TG_ASSIGN(const Payload opened, open_payload(payload));
  const auto word = [&](int64_t i) { return load_unaligned<uint32_t>(&opened.commands[4 * i]); };
  const int64_t words = std::ssize(opened.commands) / 4;
  Stream stream{opened.chip};
  Registers registers(*opened.chip);
  std::optional<int64_t> kernels;
  std::optional<int64_t> copies;
  for (int64_t i = 0; i < words; ++i) {
    const auto code = static_cast<uint16_t>(word(i));
    const uint32_t parameter = word(i) >> 16;
    if (code == c::kStop) return stream;
    if (is_register(code)) {
      const bool is_long = (code & c::kLong) != 0;
      if (is_long && ++i == words) break;
      registers.set(code, parameter, word(i));
    } else if (code == c::kWaitForKernels || code == c::kWaitForCopies) {
      std::optional<int64_t>& most = code == c::kWaitForKernels ? kernels : copies;
      most = std::min<int64_t>(most.value_or(15), parameter & 15);
    } else if (code != c::kInterrupt && code != c::kCounterMask) {
      if (stream.operations.size() == kMostOperations)
        return fail("its command stream is past the limit of {} operations", kMostOperations);
      Operation& op = stream.operations.emplace_back();
      TG_ASSIGN(op, about(fmt::format("word {} of its command stream", i),
                          started_by(code, parameter, registers)));
      op.word = i;
      op.waits_for_kernels = std::exchange(kernels, std::nullopt);
      op.waits_for_copies = std::exchange(copies, std::nullopt);
    }
  }
  return fail("its command stream has no STOP, so a chip would run on past its end");
}

}  // namespace tegula::ethos
