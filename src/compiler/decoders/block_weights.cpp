#include "compiler/decoders/decoders.h"
#include "compiler/editor.h"
#include "kernels/decoder.h"

namespace tegula {
namespace {

struct StoredBlocks {
  BlockFormat format;
  std::vector<Tensor> tensors;
};

Constant transposed_matrix(const Constant& constant, int64_t width, int64_t rows, int64_t columns) {
  return *Constant::derive(Rearranged{width, {rows, columns}, {1, rows}}, {constant});
}

// For floats [rows, depth] whose blocks lie along each row, though they may be stored by columns.
std::optional<StoredBlocks> stored_blocks(const Constant& weights, int64_t rows, int64_t depth) {
  const Constant* data = &weights;
  bool is_by_rows = true;
  for (; is_transposed_matrix(*data, is_by_rows ? rows : depth, is_by_rows ? depth : rows);
       is_by_rows = !is_by_rows)
    data = data->sources().data();
  const auto* recipe =
      data->recipe() != nullptr ? std::get_if<BlockScaled>(data->recipe()) : nullptr;
  if (recipe == nullptr || recipe->length != depth ||
      (is_by_rows ? recipe->outer : recipe->inner) != rows || depth % recipe->block != 0 ||
      recipe->block % kernels::kWidestLanes != 0 || recipe->block > BlockFormat::kLargest)
    return std::nullopt;
  const std::span sources = data->sources();
  // A small constant no longer shows how it was stored.
  const bool has_4_bits = std::ranges::all_of(sources, [&](const Constant& source) {
    constexpr size_t kMostScanned = 4096;
    const auto fits = [&](uint8_t byte) {
      return static_cast<uint8_t>(byte + (recipe->is_signed ? 8 : 0)) < 16;
    };
    return &source == &sources[1] || source.widens_nibbles() ||
           (source.size() <= kMostScanned && std::ranges::all_of(source.decoded().span(), fits));
  });
  StoredBlocks result{{has_4_bits ? 4 : 8, recipe->block}};
  for (size_t i = 0; i < sources.size(); ++i) {
    const DType type = i == 1 ? DType::kFloat32 : recipe->is_signed ? DType::kInt8 : DType::kUInt8;
    const int64_t columns = i == 0 ? depth : depth / recipe->block;
    result.tensors.push_back(
        {.type = type,
         .shape = {rows, columns},
         .data = is_by_rows ? sources[i]
                            : transposed_matrix(sources[i], size_of(type), rows, columns)});
  }
  return result;
}

}  // namespace

void use_block_weights(Graph& graph) {
  if (std::ranges::none_of(graph.tensors, [](const Tensor& own) { return own.data.is_encoded(); }))
    return;
  Editor editor(graph);
  editor.run([&](Node& node) {
    const auto* product = std::get_if<Convolution>(&node.op);
    const auto* gather = std::get_if<Gather>(&node.op);
    const bool multiplies =
        product != nullptr && product->window.is_pointwise() && product->groups == 1;
    const bool embeds =
        gather != nullptr && gather->axis == 0 && graph.input(node).shape.size() == 2;
    if (!multiplies && !embeds) return;
    const Tensor weights = graph.input(node, multiplies ? 1 : 0);
    const std::optional<StoredBlocks> found =
        stored_blocks(weights.data, weights.shape[0], weights.channels());
    if (!found) return;
    std::vector inputs = {node.inputs[multiplies ? 0 : 1]};
    if (const Tensor indices = graph.tensors[inputs[0]]; embeds && indices.type != DType::kInt64)
      inputs[0] = editor.add(Convert{}, inputs, indices.shape, DType::kInt64);
    for (const Tensor& tensor : found->tensors) inputs.push_back(editor.put(tensor));
    if (embeds) {
      node.op = BlockRows{found->format};
      node.inputs = inputs;
      return;
    }
    const BlockProduct op{found->format, true};
    const std::span bias = graph.input(node, 2).data.as<float>();
    if (is_open(product->clamp) && std::ranges::count(bias, 0) == std::ssize(bias)) {
      node.op = op;
      node.inputs = inputs;
    } else {
      node.inputs = {editor.add(op, inputs, graph.output(node).shape), node.inputs[2]};
      node.op = Binary{.clamp = product->clamp};
    }
  });
}

}  // namespace tegula
