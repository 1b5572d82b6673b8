#pragma once

#include <map>

#include "compiler/quantize/integer_forms.h"

namespace tegula::quantize {

enum class Clipping : uint8_t { kNone, kLeastSquares };

/// In pixels: how far a resize's samples may move to be those that TFLite has in integers.
inline constexpr double kMostSampleShift = 0.02;

/// Which nodes of a float graph become integers, and with what steps. Nodes go by their results.
struct Choices {
  std::vector<bool> is_integer;
  std::vector<Range> ranges;        ///< For 8 bits.
  std::vector<Range> whole_ranges;  ///< For 16.
  std::vector<bool> has_16_bits;
  std::map<TensorId, std::string> reasons;  ///< For float nodes, and tensors that have 16 bits.

  void widen(TensorId id, std::string reason) {
    has_16_bits[id] = true;
    reasons.emplace(id, std::move(reason));
  }
};

/// `left_float` has more layers than the settings, by their ids.
Choices choices_for(const Graph& graph, std::span<const Statistics> statistics, Clipping clipping,
                    const Forced& forced, const Settings& settings,
                    const std::set<LayerId>& left_float = {});

/// Whether it makes floats of int8 that the model has already.
bool dequantizes_int8(const Graph& graph, const Node& node);

/// Whether it only moves or chooses values of one computed input, and so keeps that input's scale.
bool keeps_scale(const Graph& graph, const Node& node);

inline bool is_float_product(const Graph& graph, const Node& node) {
  return (std::holds_alternative<Convolution>(node.op) ||
          std::holds_alternative<MatMul>(node.op)) &&
         graph.input(node).type == DType::kFloat32;
}

/// Whether it takes rows from a large constant of floats.
bool is_embedding(const Graph& graph, const Node& node);

}  // namespace tegula::quantize
