#pragma once

#include <utility>

#include "backends/mcu/call.h"
#include "base/arithmetic.h"
#include "embedded/kernels/loops.h"
#include "embedded/kernels/window.h"
#include "kernels/copy.h"

// What the files in ops/ lower a node with.
namespace tegula::mcu {

template <auto kFunction, typename Return, typename... Pointers>
constexpr Kernel kernel_of(std::string_view name, std::string_view header,
                           Return (* /*signature*/)(Pointers...)) {
  static_assert(sizeof...(Pointers) <= kMostArguments);
  const auto invoke = [](void* const* arguments) {
    const auto spread = [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
      return kFunction(static_cast<Pointers>(arguments[kIndices])...);
    };
    if constexpr (std::is_void_v<Return>) {
      spread(std::index_sequence_for<Pointers...>());
      return 0;
    } else {
      return spread(std::index_sequence_for<Pointers...>());
    }
  };
  return {name, header, !std::is_void_v<Return>, invoke};
}

#define TG_KERNEL_IN(header, function) kernel_of<function>(#function, header, function)

/// `check` has made sure that every size fits.
inline int32_t narrow(int64_t size) { return static_cast<int32_t>(size); }
inline int32_t type_of(const Tensor& tensor) { return static_cast<int32_t>(tensor.type); }
inline tg_float_range float_range(Clamp clamp) { return {clamp.low, clamp.high}; }

template <typename T>
Argument constant(std::vector<T> values) {
  return constant(Bytes(std::move(values)));
}

/// The struct must have no padding, or its bytes would vary.
template <typename T>
Argument parameters(const T& op) {
  return constant(std::vector<T>{op});
}

inline Argument scratch() { return {}; }

tg_output output_of(const Tensor& output, Rounding rounding, Clamp clamp = {});

/// In the fewest loops. The source's steps become the first array's.
tg_loops loops_of(std::span<const kernels::CopyAxis> axes);

/// One node, and the graph that it is in.
struct Site {
  const Graph& graph;
  const Node& node;
  Kernels kernels;

  const Tensor& input(size_t i = 0) const { return graph.input(node, i); }
  const Tensor& output() const { return graph.output(node); }
  Argument in(size_t i = 0) const { return argument_for(graph, node.inputs[i]); }
  Argument out(size_t i = 0) const { return variable(node.outputs[i]); }
  bool is_float() const { return input().type == DType::kFloat32; }

  /// A call that reads each element of a same-sized input for the last time before it writes that
  /// of the output, going forward.
  Lowered elementwise(Call call) const;

  tg_window window_of(const Window& window) const;

  /// The lead of a kernel that goes forward, and writes that many pixels at a time while it still
  /// reads their windows.
  int64_t lead_of(const Window& window, int64_t pixels_at_a_time) const;
};

/// A function in float64 would need a C library to be right to its last bits.
bool has_kernel(const Float64& op);

/// For a lookup from int16 to int16, if its table is smooth enough to be packed.
std::optional<Call> packed_lookup(const Site& site);

Lowered lower(const Binary& op, const Site& site);
Lowered lower(const Convert& op, const Site& site);
Lowered lower(const Convolution& op, const Site& site);
Lowered lower(const Detection& op, const Site& site);
Lowered lower(const Float64& op, const Site& site);
Lowered lower(const Gather& op, const Site& site);
Lowered lower(const L2Normalize& op, const Site& site);
Lowered lower(const Lookup& op, const Site& site);
Lowered lower(const MatMul& op, const Site& site);
Lowered lower(const Pool& op, const Site& site);
Lowered lower(const Reduce& op, const Site& site);
Lowered lower(const Reshape& op, const Site& site);
Lowered lower(const Resize& op, const Site& site);
Lowered lower(const RowQuantize& op, const Site& site);
Lowered lower(const Select& op, const Site& site);
Lowered lower(const Softmax& op, const Site& site);
Lowered lower(const StridedCopy& op, const Site& site);
Lowered lower(const TopK& op, const Site& site);
Lowered lower(const Unary& op, const Site& site);

}  // namespace tegula::mcu
