#include "toolchain/options.h"

#include "base/text.h"
#include "package_file/format.h"

namespace tegula::toolchain {

Result<Options> with_model_read(Options options) {
  if (!options.memory) options.memory = std::make_shared<SourceMemory>();
  if (!options.model_bytes) {
    TG_ASSIGN(options.model_bytes, read_model_file(options.model));
    options.memory->constants.adopt(*options.model_bytes);
  }
  return options;
}

Result<size_t> input_of(const InputData& data, const Graph& graph) {
  const int64_t count = std::ssize(graph.inputs);
  if (data.name.empty()) {
    if (data.index >= -count && data.index < count) return (data.index + count) % count;
    return fail(Cause::kBadArgument, "there is no input {}; the model has {}", data.index, count);
  }
  if (const std::optional<size_t> index = find_named(graph, graph.inputs, data.name)) return *index;
  return fail(Cause::kBadArgument, "the model has no input named '{}'; its inputs are {}",
              printable(data.name), quoted_names(graph, graph.inputs));
}

}  // namespace tegula::toolchain
