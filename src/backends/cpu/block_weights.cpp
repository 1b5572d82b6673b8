#include "backends/cpu/block_weights.h"

namespace tegula::cpu {
namespace {

using kernels::kPanel;

// Calls `visit(place in [rows, columns], place in [panel][columns][kPanel])`.
template <typename Visit>
void for_each_in_panels(int64_t rows, int64_t columns, Visit visit) {
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = row / kPanel * columns * kPanel + row % kPanel;
    for (int64_t i = 0; i < columns; ++i) visit(row * columns + i, first + i * kPanel);
  }
}

// Adds to each of four bytes the offset that makes it unsigned, and keeps its low bits.
struct Quads {
  int64_t rows, words;  // Of the packed form.
  bool has_4_bits;
  uint32_t offsets;

  // Adjacent values of 4 bits may still share a byte.
  void pack(const uint8_t* from, bool is_narrow, uint32_t* to) const {
    const auto quad = [&](int64_t at) {
      if (!is_narrow) return load_unaligned<uint32_t>(from + 4 * at) ^ offsets;
      uint32_t word = load_unaligned<uint16_t>(from + 2 * at);
      word = (word | word << 8) & 0x00FF00FF;
      return (word | word << 4) ^ offsets;
    };
    for_each_in_panels(rows, words, [&](int64_t plain, int64_t packed) {
      to[packed] = has_4_bits
                       ? (quad(2 * plain) & 0x0F0F0F0F) | (quad(2 * plain + 1) & 0x0F0F0F0F) << 4
                       : quad(plain);
    });
  }

  void unpack(const uint32_t* from, uint32_t* to) const {
    const auto bytes = [&](uint32_t word) {
      word = (word ^ offsets) & 0x0F0F0F0F;
      return word | (word & offsets) * 30;  // The sign fills the high half.
    };
    for_each_in_panels(rows, words, [&](int64_t plain, int64_t packed) {
      if (!has_4_bits) return void(to[plain] = from[packed] ^ offsets);
      to[2 * plain] = bytes(from[packed]);
      to[2 * plain + 1] = bytes(from[packed] >> 4);
    });
  }
};

const uint8_t* packed_steps(const Constant& steps, const Quads& quads, WeightStore& store) {
  // The quantizer stores bytes in panels, so that they are used where they lie.
  const Recipe from_panels =
      Rearranged{1,
                 {quads.rows / kPanel, kPanel, quads.words, 4},
                 {quads.rows > kPanel ? 4 * kPanel * quads.words : 0, 4, 4 * kPanel, 1}};
  if (!quads.has_4_bits && quads.offsets == 0 && steps.recipe() != nullptr &&
      *steps.recipe() == from_panels)
    return steps.sources()[0].data();
  const auto pack = [&](uint8_t* to) {
    const bool is_narrow = quads.has_4_bits && steps.widens_nibbles();
    quads.pack((is_narrow ? steps.sources()[0] : steps).unaligned().data(), is_narrow,
               reinterpret_cast<uint32_t*>(to));
  };
  const auto unpack = [quads](const uint8_t* from, uint8_t* to) {
    quads.unpack(reinterpret_cast<const uint32_t*>(from), reinterpret_cast<uint32_t*>(to));
  };
  return store
      .in_place_of<uint8_t>(steps, {"block steps", {quads.rows, quads.words, quads.offsets}},
                            round_up(quads.rows, kPanel) * 4 * quads.words, pack, unpack,
                            kLeastReleasedBytes)
      .data();
}

// Weights that were trained in bfloat16 often have such scales.
bool are_all_bfloat16(const Constant& scales) {
  const Bytes answer = scales.form({"are bfloat16", {}}, [&] {
    const Bytes bytes = scales.decoded();
    return Bytes(std::vector<uint8_t>{std::ranges::all_of(
        bytes.as<uint32_t>(), [](uint32_t bits) { return (bits & 0xFFFF) == 0; })});
  });
  return answer.data()[0] != 0;
}

const uint8_t* packed_scales(const Tensor& scales, bool are_short, WeightStore& store) {
  const int64_t rows = scales.shape[0];
  const int64_t blocks = scales.shape[1];
  const int64_t width = are_short ? 2 : 4;
  const auto pack = [&](uint8_t* to) {
    const Bytes from = scales.data.decoded();
    for_each_in_panels(rows, blocks, [&](int64_t plain, int64_t packed) {
      std::copy_n(from.data() + 4 * plain + 4 - width, width, to + packed * width);
    });
  };
  const auto unpack = [=](const uint8_t* from, uint8_t* to) {
    for_each_in_panels(rows, blocks, [&](int64_t plain, int64_t packed) {
      std::copy_n(from + packed * width, width, to + 4 * plain + 4 - width);
    });
  };
  return store
      .in_place_of<uint8_t>(scales.data, {"block scales", scales.shape},
                            round_up(rows, kPanel) * blocks * width, pack, unpack,
                            kLeastReleasedBytes)
      .data();
}

}  // namespace

PackedBlocks::PackedBlocks(const BlockFormat& format, const Site& site)
    : panels_(divide_up(site.input(1).shape[0], kPanel)) {
  const Tensor& steps = site.input(1);
  const int32_t offset = format.offset(steps.type);
  const int64_t rows = steps.shape[0];
  first_ = {.zero_point = format.zero_point + offset,
            .has_4_bits = format.bits == 4,
            .has_short_scales = are_all_bfloat16(site.input(2).data),
            .block = format.block,
            .blocks = site.input(2).shape[1]};
  const Quads quads{rows, depth() * format.bits / 32, first_.has_4_bits, 0x01010101U * offset};
  first_.steps = packed_steps(steps.data, quads, site.store);
  first_.scales = packed_scales(site.input(2), first_.has_short_scales, site.store);
  if (site.node.inputs.size() < 4) return;
  const Constant& zero_points = site.input(3).data;
  const auto pack = [&](uint8_t* to) {
    const Bytes from = zero_points.decoded();
    for_each_in_panels(rows, first_.blocks, [&](int64_t plain, int64_t packed) {
      to[packed] = (from.data()[plain] + offset) & ((1 << format.bits) - 1);
    });
  };
  first_.zero_points =
      site.store
          .shared<uint8_t>(zero_points, {"block zeros", {rows, format.bits, offset}},
                           panels_ * kPanel * first_.blocks, pack)
          .data();
}

kernels::WeightPanel PackedBlocks::panel(int64_t index) const {
  kernels::WeightPanel own = first_;
  const int64_t blocks = index * kPanel * own.blocks;
  own.steps += blocks * own.block / (own.has_4_bits ? 2 : 1);
  own.scales += blocks * (own.has_short_scales ? 2 : 4);
  if (own.zero_points != nullptr) own.zero_points += blocks;
  return own;
}

void PackedBlocks::decode_row(int64_t row, float* out) const {
  const kernels::WeightPanel own = panel(row / kPanel);
  const uint8_t* steps = own.steps + 4 * (row % kPanel);
  for (int64_t at = row % kPanel; at < own.blocks * kPanel; at += kPanel) {
    const float scale =
        own.has_short_scales
            ? std::bit_cast<float>(uint32_t{load_unaligned<uint16_t>(own.scales + 2 * at)} << 16)
            : load_unaligned<float>(own.scales + 4 * at);
    const int32_t zero_point = own.zero_points != nullptr ? own.zero_points[at] : own.zero_point;
    const auto put = [&](int shift, int mask) {
      for (int i = 0; i < 4; ++i)
        *out++ = static_cast<float>((steps[i] >> shift & mask) - zero_point) * scale;
    };
    for (const float* const end = out + own.block; out != end; steps += 4 * kPanel) {
      put(0, own.has_4_bits ? 15 : 255);
      if (own.has_4_bits) put(4, 15);
    }
  }
}

}  // namespace tegula::cpu
