#include "graph/numerics.h"

#include <array>

#include "base/text.h"

namespace tegula {
namespace {

constexpr std::array<std::string_view, 3> kNames = {"tflite", "tflm", "litert"};

}  // namespace

std::string_view name_of(Numerics numerics) { return kNames[static_cast<size_t>(numerics)]; }

Result<Numerics> numerics_named(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<Numerics>(i);
  }
  return fail(Cause::kBadArgument, "no numerics are named '{}'; choose from {}", printable(name),
              join({kNames.begin(), kNames.end()}, ", "));
}

}  // namespace tegula
