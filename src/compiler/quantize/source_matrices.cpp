#include "compiler/quantize/source_matrices.h"

#include <algorithm>

#include "base/text.h"
#include "compiler/quantize/weights.h"
#include "import/onnx/operator.h"
#include "kernels/decoder.h"

namespace tegula::quantize {
namespace {

using onnx::SourceNode;
using onnx::Subgraph;

// A smaller table, such as one of positions, stays float unless it is tied to a product.
constexpr int64_t kLeastTableElements = 1 << 20;

onnx::ByName<const SourceNode*> makers_in(const Subgraph& graph) {
  onnx::ByName<const SourceNode*> makers;
  for (const SourceNode& node : graph.nodes) {
    if (!node.outputs.empty() && !node.inputs.empty()) makers[node.outputs[0]] = &node;
  }
  return makers;
}

int64_t integer_of(const SourceNode& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  return found != node.attributes.end() && !found->second.integers.empty()
             ? found->second.integers[0]
             : 0;
}

bool is_plain_gemm(const SourceNode& node, const Subgraph& graph) {
  const bool has_bias = node.inputs.size() > 2 && !node.inputs[2].empty();
  return integer_of(node, "transA") == 0 &&
         (!has_bias || graph.constants.contains(node.inputs[2])) &&
         std::ranges::all_of(node.attributes, [](const auto& own) {
           return own.second.reals.empty() || own.second.reals[0] == 1;
         });
}

class MatrixFinder {
 public:
  explicit MatrixFinder(const Subgraph& graph) : graph_(graph), makers_(makers_in(graph)) {}

  std::vector<SourceMatrix> all() && {
    for (const SourceNode& node : graph_.nodes) {
      if (!node.domain.empty() || node.inputs.size() < 2 || node.outputs.size() != 1) continue;
      if (node.op == "Gather" && integer_of(node, "axis") == 0) {
        if (SourceMatrix* own = find(node.inputs[0], false)) own->lookups.push_back(&node);
      } else if (node.op == "MatMul" || (node.op == "Gemm" && is_plain_gemm(node, graph_))) {
        if (SourceMatrix* own = find(node.inputs[1], integer_of(node, "transB") == 0))
          own->products.push_back(&node);
      }
    }
    std::erase_if(matrices_, [](const SourceMatrix& own) {
      return own.products.empty() && own.weights.elements() < kLeastTableElements;
    });
    return std::move(matrices_);
  }

 private:
  SourceMatrix* find(std::string name, bool is_by_columns) {
    for (int step = 0; step < 2 && makers_.contains(name); ++step) {
      const SourceNode& maker = *makers_.at(name);
      const auto order = maker.attributes.find("perm");
      if (maker.full_name() == "Transpose") {
        if (order == maker.attributes.end() || order->second.integers == Shape{1, 0})
          is_by_columns = !is_by_columns;
      } else if (maker.full_name() != "Identity") {
        break;
      }
      name = maker.inputs[0];
    }
    const auto stored = graph_.constants.find(name);
    if (stored == graph_.constants.end()) return nullptr;
    importing::Value weights = stored->second.decode();
    if (weights.type != DType::kFloat32 || weights.rank() != 2 || weights.is_empty())
      return nullptr;
    if (is_by_columns) weights = importing::swap_last_axes(weights);
    if (weights.channels() < kLeastDepth || weights.channels() > BlockFormat::kLargest)
      return nullptr;
    const Bytes bytes = weights.data.decoded();
    const auto [known, is_new] = by_content_.try_emplace(
        {weights.shape, std::hash<std::string_view>()(as_text(bytes.span()))}, matrices_.size());
    if (!is_new &&
        std::ranges::equal(matrices_[known->second].weights.data.decoded().span(), bytes.span()))
      return &matrices_[known->second];
    return &matrices_.emplace_back(SourceMatrix{weights});
  }

  const Subgraph& graph_;
  onnx::ByName<const SourceNode*> makers_;
  std::vector<SourceMatrix> matrices_;
  std::map<std::pair<Shape, size_t>, size_t> by_content_;
};

// Bytes are stored in the order in which `cpu` reads them, and two nodes say how to undo that. So a
// load packs nothing, and never holds a table of embeddings twice.
void add_steps(const std::string& name, int64_t rows, const RoundedBlocks& blocks,
               onnx::Changes& changes) {
  using kernels::kPanel;
  const int64_t columns = std::ssize(blocks.steps) / rows;
  if (blocks.form.bits != 8 || rows % kPanel != 0)
    return changes.constants.push_back({name, onnx::kUInt8Code, {rows, columns}, blocks.steps});
  const Rearranged to_panels{
      1, {rows / kPanel, columns / 4, kPanel, 4}, {kPanel * columns, 4, columns, 1}};
  changes.constants.push_back({name + " in panels", onnx::kUInt8Code, to_panels.shape,
                               Constant::derive(to_panels, {blocks.steps})->decoded()});
  changes.constants.push_back(
      {name + " shape", onnx::kInt64Code, {2}, Bytes(Shape{rows, columns})});
  changes.first_nodes.push_back({.op = "Transpose",
                                 .inputs = {name + " in panels"},
                                 .outputs = {name + " by rows"},
                                 .attributes = {{"perm", onnx::setting({0, 2, 1, 3})}}});
  changes.first_nodes.push_back(
      {.op = "Reshape", .inputs = {name + " by rows", name + " shape"}, .outputs = {name}});
}

}  // namespace

bool has_attention(const Subgraph& graph) {
  const onnx::ByName<const SourceNode*> makers = makers_in(graph);
  const std::function<bool(const std::string&, int)> follows_softmax = [&](const std::string& name,
                                                                           int steps) {
    const auto maker = makers.find(name);
    if (maker == makers.end()) return false;
    const SourceNode& node = *maker->second;
    return node.op == "Softmax" ||
           (steps > 0 &&
            follows_softmax(node.op == "Where" ? node.inputs.back() : node.inputs[0], steps - 1));
  };
  return std::ranges::any_of(graph.nodes, [&](const SourceNode& node) {
    return node.op.ends_with("Attention") ||
           (node.op == "MatMul" && !node.inputs.empty() && follows_softmax(node.inputs[0], 3));
  });
}

std::vector<SourceMatrix> find_matrices(const Subgraph& graph) { return MatrixFinder(graph).all(); }

void replace_by_blocks(const SourceMatrix& matrix, const RoundedBlocks& blocks,
                       onnx::Changes& changes) {
  using onnx::setting;
  const std::string name =
      (matrix.products.empty() ? matrix.lookups : matrix.products)[0]->outputs[0];
  const std::string steps = name + " (steps)";
  const std::string scales = name + " (scales)";
  const int64_t rows = matrix.weights.shape[0];
  const int64_t depth = matrix.weights.shape[1];
  const auto [bits, block] = blocks.form;
  add_steps(steps, rows, blocks, changes);
  changes.constants.push_back(
      {scales, onnx::kBrainFloatCode, {rows, divide_up(depth, block)}, blocks.scales});
  const auto add = [&, bits = bits, block = block](const SourceNode& old, std::string op,
                                                   std::vector<std::string> inputs) -> SourceNode& {
    return changes.nodes.emplace_back(
        SourceNode{.domain = "com.microsoft",
                   .op = std::move(op),
                   .inputs = std::move(inputs),
                   .outputs = old.outputs,
                   .attributes = {{"bits", setting({bits})}, {"block_size", setting({block})}},
                   .name = old.name});
  };
  for (const SourceNode* old : matrix.products) {
    SourceNode& node = add(*old, "MatMulNBits", {old->inputs[0], steps, scales});
    if (old->inputs.size() > 2) node.inputs.insert(node.inputs.end(), {"", "", old->inputs[2]});
    node.attributes.insert({{"K", setting({depth})},
                            {"N", setting({rows})},
                            {"accuracy_level", setting({bits == 4 ? 4 : 0})}});
  }
  for (const SourceNode* old : matrix.lookups)
    add(*old, "GatherBlockQuantized", {steps, old->inputs[1], scales});
}

}  // namespace tegula::quantize
