#include "backends/mcu/firmware/model_header.h"

#include "backends/mcu/firmware/statements.h"
#include "base/version.h"
#include "graph/port_name.h"

namespace tegula::aot {
namespace {

// In each, {0} is the prefix of macros, and {1} that of symbols.
constexpr std::string_view kFastArena =
    R"(/* A second arena, for fast RAM: scratch, and the tensors that are read most. Nothing in it lasts. */
typedef union {{
  uint8_t bytes[{0}_FAST_BYTES];
  uint64_t alignment;
}} {1}_fast_arena;

)";

constexpr std::string_view kWeights =
    R"(/* The constants that are compiled in, or a blob that has been checked. */
typedef struct {1}_weights {1}_weights;
const {1}_weights* {1}_own_weights(void);

/* Gives null unless the blob is an undamaged constants.bin of a model with the same layers, inputs and
 * outputs, at a multiple of 8 bytes. It is not copied. */
#define {0}_WEIGHTS_BYTES {2}
const {1}_weights* {1}_check_weights(const void* blob, size_t bytes);

)";

std::string tensor_macros(const SplitModel& model, std::string_view kind,
                          std::span<const TensorId> ids, std::span<const TensorId> places) {
  const std::string macro = model.capitals();
  std::string text = fmt::format("#define {}_{}S {}\n", macro, kind, ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const Tensor& tensor = model.graph().tensors[ids[i]];
    text += fmt::format(
        "/* '{3}': {4} {5} */\n#define {0}_{1}_{2}_OFFSET {6}\n#define {0}_{1}_{2}_BYTES {7}\n",
        macro, kind, i, comment_text(port_name(tensor)), to_string(tensor.shape),
        name_of(tensor.type), model.program.addresses[places[i]]->offset, tensor.bytes());
  }
  return text + "\n";
}

std::string weights_parameter(const SplitModel& model) {
  return model.takes_weights ? fmt::format(", const {}_weights* weights", model.name) : "";
}

}  // namespace

std::string banner(std::string_view what) {
  return fmt::format("/* {} Written by {}; each split writes it anew. */\n", what, build_version());
}

std::string reset_signature(const SplitModel& model) {
  return fmt::format("void {0}_reset({0}_arena* arena{1})", model.name, weights_parameter(model));
}

std::string run_signature(const SplitModel& model) {
  return fmt::format("int {0}_run({0}_arena* arena{1}{2}{3})", model.name,
                     model.has_fast_arena ? fmt::format(", {}_fast_arena* fast", model.name) : "",
                     weights_parameter(model), model.npu->source().parameters);
}

std::string header_of(const SplitModel& model, int64_t constant_bytes) {
  const Graph& graph = model.graph();
  const mcu::Program& program = model.program;
  const NpuFirmware::Source npu = model.npu->source();
  const std::string macro = model.capitals();
  std::string declarations = npu.declarations;
  if (model.has_fast_arena) declarations += fmt::format(kFastArena, macro, model.name);
  if (model.takes_weights) declarations += fmt::format(kWeights, macro, model.name, constant_bytes);
  return banner("A model that runs with no framework.") +
         fmt::format(R"(#ifndef {0}_TEGULA_H
#define {0}_TEGULA_H

#include <stddef.h>

#include "embedded/mcu_model.h"
{2}
#ifdef __cplusplus
extern "C" {{
#endif

#define {0}_USES_NPU {3}
#define {0}_TAKES_WEIGHTS {11}

/* The arena holds inputs, outputs, scratch and state. Its first bytes are the state, which must
 * last between runs; the rest is free for other uses then. */
#define {0}_ARENA_BYTES {4}
#define {0}_STATE_BYTES {5}
#define {0}_FAST_BYTES {12}

typedef union {{
  uint8_t bytes[{0}_ARENA_BYTES];
  uint64_t alignment;
}} {1}_arena;

/* Inputs and outputs share bytes. A run overwrites the inputs, and writing the next inputs may
 * overwrite the outputs. */
{6}{7}extern const tg_mcu_tensor {1}_inputs[];
extern const tg_mcu_tensor {1}_outputs[];

{8}/* Gives the state its first value. Call it before the first run. */
{10};

/* Gives TG_MCU_OK, or the cause of a failure. After a failure the state is as it was. */
{9};

/* Yours to define, if the model is compiled with {0}_HOOK. embedded/mcu_trace.h helps. */
void {1}_hook(const tg_mcu_event* event);

#ifdef __cplusplus
}}
#endif

#endif
)",
                     macro, model.name, npu.includes, model.uses_npu() ? 1 : 0, program.arena_bytes,
                     program.state_bytes, tensor_macros(model, "INPUT", graph.inputs, graph.inputs),
                     tensor_macros(model, "OUTPUT", graph.outputs, program.outputs), declarations,
                     run_signature(model), reset_signature(model), model.takes_weights ? 1 : 0,
                     model.has_fast_arena ? std::max(program.fast_bytes, mcu::kAlignment) : 0);
}

}  // namespace tegula::aot
