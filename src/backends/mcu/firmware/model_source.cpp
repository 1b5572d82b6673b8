#include "backends/mcu/firmware/model_source.h"

#include <map>
#include <set>

#include "base/text.h"
#include "base/version.h"
#include "embedded/kernels/simd/shared.h"
#include "graph/port_name.h"
#include "split/mem_format.h"

namespace tegula::aot {
namespace {

constexpr size_t kLongestComment = 72;

// A name from the model, as the text of a C comment. Nothing in it can end the comment, join two
// lines or make a trigraph.
std::string comment_text(std::string_view name) {
  std::string text(name.substr(0, kLongestComment));
  for (char& letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~';
    if (!is_plain || letter == '*' || letter == '\\' || letter == '?') letter = '_';
  }
  return name.size() > kLongestComment ? text + "..." : text;
}

std::string type_constant(DType type) {
  std::string text(name_of(type));
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return "TG_MCU_" + text;
}

std::string banner(std::string_view what) {
  return fmt::format("/* {} Written by {}; each split writes it anew. */\n", what, build_version());
}

class Writer {
 public:
  explicit Writer(const SplitModel& model)
      : model_(model),
        graph_(model.graph()),
        program_(model.program),
        macro_(model.capitals()),
        npu_(model.npu->source()) {}

  ModelSource build() && {
    // The functions come first, since they decide the constants and the includes.
    std::string functions = reset_function();
    functions += npu_.functions + run_function();
    if (!constants_.empty())
      constants_.resize(round_up(std::ssize(constants_), 4) + TG_WEIGHT_SLACK);
    return {header(),
            preamble() + blobs() + tensor_table("inputs", graph_.inputs, graph_.inputs) +
                tensor_table("outputs", graph_.outputs, program_.outputs) + npu_.tables + functions,
            std::move(constants_)};
  }

 private:
  std::string run_signature() const {
    return fmt::format("int {0}_run({0}_arena* arena{1})", model_.name, npu_.parameters);
  }

  std::string tensor_macros(std::string_view kind, std::span<const TensorId> ids,
                            std::span<const TensorId> places) const {
    std::string text = fmt::format("#define {}_{}S {}\n", macro_, kind, ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      const Tensor& tensor = graph_.tensors[ids[i]];
      text += fmt::format(
          "/* '{3}': {4} {5} */\n#define {0}_{1}_{2}_OFFSET {6}\n#define {0}_{1}_{2}_BYTES {7}\n",
          macro_, kind, i, comment_text(port_name(tensor)), to_string(tensor.shape),
          name_of(tensor.type), *program_.offsets[places[i]], tensor.bytes());
    }
    return text + "\n";
  }

  std::string header() const {
    return banner("A model that runs with no framework.") +
           fmt::format(R"(#ifndef {0}_TEGULA_H
#define {0}_TEGULA_H

#include "embedded/mcu_model.h"
{2}
#ifdef __cplusplus
extern "C" {{
#endif

#define {0}_USES_NPU {3}

/* The arena holds inputs, outputs, scratch and state. Its first bytes are the state, which must
 * last between runs; the rest is free for other uses then. */
#define {0}_ARENA_BYTES {4}
#define {0}_STATE_BYTES {5}

typedef union {{
  uint8_t bytes[{0}_ARENA_BYTES];
  uint64_t alignment;
}} {1}_arena;

/* Inputs and outputs share bytes. A run overwrites the inputs, and writing the next inputs may
 * overwrite the outputs. */
{6}{7}extern const tg_mcu_tensor {1}_inputs[];
extern const tg_mcu_tensor {1}_outputs[];

{8}/* Gives the state its first value. Call it before the first run. */
void {1}_reset({1}_arena* arena);

/* Gives TG_MCU_OK, or the cause of a failure. After a failure the state is as it was. */
{9};

#ifdef __cplusplus
}}
#endif

#endif
)",
                       macro_, model_.name, npu_.includes, model_.uses_npu() ? 1 : 0,
                       program_.arena_bytes, program_.state_bytes,
                       tensor_macros("INPUT", graph_.inputs, graph_.inputs),
                       tensor_macros("OUTPUT", graph_.outputs, program_.outputs), npu_.declarations,
                       run_signature());
  }

  std::string preamble() const {
    std::string text = banner("A model's layers as calls.") + fmt::format(R"(
/* A fused multiply-add would round once where the reference rounds twice. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#endif

#include "{}.h"

)",
                                                                          model_.name);
    for (const std::string_view name : headers_) {
      text += fmt::format("#include \"embedded/kernels/{}\"\n", name);
    }
    return text + "\n#define AT(offset) ((void*)(arena->bytes + (offset)))\n\n";
  }

  std::string blobs() const {
    const std::string& text = npu_.blobs;
    if (constants_.empty()) return text;
    return text + fmt::format(R"(/* Each kernel's parameters, weights and tables. */
static const union {{
  uint32_t words[{}];
  uint64_t alignment;
}} constants = {{{{
#include "constants.mem"
}}}};

#define CONSTANT(offset) ((const void*)((const uint8_t*)constants.words + (offset)))

)",
                              constants_.size() / 4);
  }

  std::string tensor_table(std::string_view kind, std::span<const TensorId> ids,
                           std::span<const TensorId> places) const {
    std::string text = fmt::format("const tg_mcu_tensor {}_{}[] = {{\n", model_.name, kind);
    for (size_t i = 0; i < ids.size(); ++i) {
      const Tensor& tensor = graph_.tensors[ids[i]];
      text +=
          fmt::format("    {{{}, {}, {}, {:.8e}F, {}}},\n", *program_.offsets[places[i]],
                      tensor.bytes(), type_constant(tensor.type), tensor.scale, tensor.zero_point);
    }
    // C has no empty arrays.
    return text + (ids.empty() ? "    {0, 0, 0, 0, 0}};\n\n" : "};\n\n");
  }

  // Equal bytes are stored once.
  int64_t offset_of(const Bytes& bytes) {
    const auto [entry, is_new] = constant_offsets_.emplace(as_text(bytes.span()), 0);
    if (is_new) entry->second = append_aligned(constants_, bytes.span(), mcu::kAlignment);
    return entry->second;
  }

  std::string address_of(const mcu::Argument& argument, int64_t scratch_offset) {
    using enum mcu::Argument::Place;
    if (argument.place == kConstant) {
      return fmt::format("CONSTANT({})", offset_of(argument.constant) + argument.offset);
    }
    const int64_t start =
        argument.place == kScratch ? scratch_offset : *program_.offsets[argument.tensor];
    return fmt::format("AT({})", start + argument.offset);
  }

  std::string statements(std::span<const mcu::Call> calls, int64_t scratch_offset = 0) {
    std::string text;
    for (const mcu::Call& call : calls) {
      headers_.insert(call.kernel.header);
      std::vector<std::string> arguments;
      for (const mcu::Argument& argument : call.arguments) {
        arguments.push_back(address_of(argument, scratch_offset));
      }
      const std::string expression = fmt::format("{}({})", call.kernel.name, join(arguments, ", "));
      text += call.kernel.can_fail
                  ? fmt::format("  if ({}) return {};\n", expression, call.failure.code)
                  : fmt::format("  {};\n", expression);
    }
    return text;
  }

  std::string reset_function() {
    return fmt::format("void {0}_reset({0}_arena* arena) {{\n{1}}}\n\n", model_.name,
                       program_.resets.empty() ? "  (void)arena;\n" : statements(program_.resets));
  }

  std::string run_function() {
    std::string text = run_signature() + " {\n" + npu_.locals;
    const auto address = [&](TensorId id) { return fmt::format("AT({})", *program_.offsets[id]); };
    if (program_.actions.empty()) text += "  (void)arena;\n";
    size_t jobs = 0;
    std::optional<LayerId> previous;
    for (const mcu::Action& action : program_.actions) {
      if (action.layer && std::exchange(previous, action.layer) != action.layer) {
        const Layer& layer = graph_.layers[*action.layer];
        text += fmt::format("  /* {}{} '{}' */\n", action.npu != nullptr ? "The NPU, from " : "",
                            comment_text(layer.op), comment_text(layer.name));
      }
      text += action.npu != nullptr ? model_.npu->run_job(jobs++, address)
                                    : statements(action.calls, action.scratch_offset);
    }
    if (!program_.commits.empty())
      text += "  /* The next state */\n" + statements(program_.commits);
    return text + "  return TG_MCU_OK;\n}\n";
  }

  const SplitModel& model_;
  const Graph& graph_;
  const mcu::Program& program_;
  std::string macro_;
  NpuFirmware::Source npu_;
  std::vector<uint8_t> constants_;
  std::map<std::string_view, int64_t> constant_offsets_;
  std::set<std::string_view> headers_;
};

}  // namespace

ModelSource source_of(const SplitModel& model) { return Writer(model).build(); }

}  // namespace tegula::aot
