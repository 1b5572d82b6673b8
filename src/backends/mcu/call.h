#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// A node as calls of the C kernels in embedded/kernels. `split` writes the calls as C, and the
// runtime makes them in its own process.
namespace tegula::mcu {

inline constexpr size_t kMostArguments = 7;

struct Kernel {
  std::string_view name;
  std::string_view header;  ///< In embedded/kernels.
  bool can_fail = false;    ///< It gives nonzero for its call's failure.
  int (*invoke)(void* const* arguments) = nullptr;
};

/// Every argument of a kernel is a pointer, its parameters among them.
struct Argument {
  enum class Place : uint8_t { kConstant, kTensor, kScratch };
  Place place = Place::kScratch;
  Bytes constant;
  TensorId tensor = 0;
  int64_t offset = 0;
};

struct Failure {
  const char* code = "TG_MCU_INDEX_OUT_OF_RANGE";  ///< What a generated model gives.
  const char* message = "an index is out of range";
};

struct Call {
  Kernel kernel;
  std::vector<Argument> arguments;
  Failure failure;
};

struct Lowered {
  std::vector<Call> calls;
  /// By input, as far as it goes: how far below the input an output that overlaps it must start.
  std::vector<std::optional<int64_t>> leads;
  int64_t scratch_bytes = 0;
};

/// The lean kernels need no scratch, and are several times slower.
enum class Kernels : uint8_t { kFast, kLean };

/// For a node that passes `check`.
Lowered lower(const Graph& graph, const Node& node, Kernels kernels = Kernels::kFast);

Argument constant(Bytes bytes);
Argument variable(TensorId id);
Argument argument_for(const Graph& graph, TensorId id);

Call copy_call(Argument from, Argument to, int64_t bytes);

}  // namespace tegula::mcu
