#include "ethos/disassemble.h"

#include <fmt/core.h>

namespace tegula::ethos {
namespace {

// Arm's names, by kind.
constexpr std::array kMnemonics = {
    "CONV", "DEPTHWISE", "POOL MAX", "POOL AVERAGE", "POOL REDUCE_SUM", "MUL",
    "ADD",  "SUB",       "MIN",      "MAX",          "LRELU",           "ABS",
    "CLZ",  "SHR",       "SHL",      "DMA"};

std::string place_text(int region, int64_t offset) {
  return region == kOnChip ? fmt::format("chip:{:#x}", offset)
                           : fmt::format("{}:{:#x}", region, offset);
}

std::string map_text(const Map& map) {
  return fmt::format("{} {}{}{} at {}{}", to_string(map.size), map.is_signed ? "i" : "u",
                     8 * map.element_bytes, map.in_bricks ? " NHCWB16" : "",
                     place_text(map.region, map.bases[0]),
                     map.hulls(map.whole()).size() > 1 ? " in tiles" : "");
}

std::string kernel_text(const Operation& op) {
  std::string text = map_text(op.input);
  if (op.is_binary())
    text += (op.is_reversed ? ", reversed with " : ", ") +
            (op.scalar ? std::to_string(*op.scalar) : map_text(op.second));
  text += " -> " + map_text(op.output);
  if (op.y.taps * op.x.taps * op.y.stride * op.x.stride > 1)
    text += fmt::format("; window {}x{} by {}x{}", op.y.taps, op.x.taps, op.y.stride, op.x.stride);
  if (op.y.dilation * op.x.dilation > 1)
    text += fmt::format(", dilated {}x{}", op.y.dilation, op.x.dilation);
  if (op.upscale != Upscale::kNone) text += "; upscaled";
  if (op.has_weights())
    text += fmt::format("; {} bytes of weights at {}",
                        op.weights[0].bytes.size() + op.weights[1].bytes.size(),
                        place_text(op.weights[0].region, op.weights[0].bytes.begin));
  if (op.activation != Activation::kNone)
    text += op.has_table()                       ? fmt::format("; table {}", op.table_slot)
            : op.activation == Activation::kTanh ? "; tanh"
                                                 : "; sigmoid";
  return text + fmt::format("; block {}, dependency {}", to_string(op.block), op.block_dependency);
}

}  // namespace

std::string to_string(const Volume& volume) {
  return fmt::format("{}x{}x{}", volume.y, volume.x, volume.c);
}

std::string describe(const Operation& op) {
  return fmt::format("{} at word {}", kMnemonics[static_cast<size_t>(op.kind)], op.word);
}

std::string disassemble(const Operation& op) {
  std::string text;
  if (op.waits_for_kernels) text += fmt::format("KERNEL_WAIT {}; ", *op.waits_for_kernels);
  if (op.waits_for_copies) text += fmt::format("DMA_WAIT {}; ", *op.waits_for_copies);
  text += fmt::format("{} ", kMnemonics[static_cast<size_t>(op.kind)]);
  if (op.kind != Kind::kCopy) return text + kernel_text(op);
  return text + fmt::format("{} bytes at {} -> {}", op.from.bytes.size(),
                            place_text(op.from.region, op.from.bytes.begin),
                            place_text(op.to.region, op.to.bytes.begin));
}

}  // namespace tegula::ethos
