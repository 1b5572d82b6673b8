#include "toolchain/options.h"

#include "base/text.h"
#include "package_file/format.h"
#include "runtime/model.h"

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
  return data.name.empty() ? checked_port(graph, PortKind::kInput, data.index)
                           : port_named(graph, PortKind::kInput, data.name);
}

}  // namespace tegula::toolchain
