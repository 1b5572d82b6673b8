#include "backends/mcu/firmware/model_source.h"

#include <map>
#include <set>

#include "backends/mcu/firmware/model_header.h"
#include "backends/mcu/firmware/statements.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "embedded/kernels/simd/shared.h"
#include "embedded/weights_blob.h"
#include "graph/layer_shapes.h"
#include "split/board_log.h"
#include "split/mem_format.h"
#include "split/source_files.h"

namespace tegula::aot {
namespace {

constexpr std::string_view kPreamble = R"(
/* A fused multiply-add would round once where the reference rounds twice. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__) && (!defined(__STRICT_ANSI__) || defined(__cplusplus))
#pragma GCC optimize("fp-contract=off")
#endif

)";

constexpr std::string_view kNeedsDouble = R"(#if defined(__SIZEOF_DOUBLE__) && __SIZEOF_DOUBLE__ < 8
#error "this model has layers that need a double of 64 bits"
#endif

)";

constexpr std::string_view kConstants = R"(/* Each kernel's parameters, weights and tables. */
#ifdef {0}_CONSTANTS_SECTION
__attribute__((section({0}_CONSTANTS_SECTION)))
#endif
static const union {{
  uint32_t words[{1}];
  uint64_t alignment;
}} constants = {{{{
#include "constants.mem"
}}}};

#define CONSTANT(offset) ((const void*)((const uint8_t*){2} + (offset)))

)";

constexpr std::string_view kWeightsFunctions =
    R"(const {0}_weights* {0}_own_weights(void) {{ return (const {0}_weights*)&constants; }}

const {0}_weights* {0}_check_weights(const void* blob, size_t bytes) {{
  return tg_blob_fits(blob, bytes, {1}, {2:#x}U) ? (const {0}_weights*)blob : 0;
}}

)";

constexpr std::string_view kHook = R"(#ifdef {0}_HOOK
static const char legend[] = {{
{2}0}};

static void tell(int32_t kind, uint32_t number, uint32_t offset, uint32_t bytes, const void* data) {{
  const tg_mcu_event event = {{kind, number, offset, bytes, data}};
  {1}_hook(&event);
}}
#define TELL(...) tell(__VA_ARGS__)
#else
#define TELL(...) (void)0
#endif
#define BEGIN(layer) TELL(TG_MCU_LAYER_BEGINS, layer, 0, 0, 0)
#define END(layer) TELL(TG_MCU_LAYER_ENDS, layer, 0, 0, 0)
#define SHOW(tensor, offset, bytes, data) TELL(TG_MCU_VALUES, tensor, offset, bytes, data)

)";

std::string type_constant(DType type) {
  std::string text(name_of(type));
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return "TG_MCU_" + text;
}

// C promises strings of only 4,095 characters.
std::string as_characters(std::string_view text) {
  std::string list;
  for (const char letter : text) list += letter == '\n' ? "'\\n',\n" : fmt::format("'{}',", letter);
  return list;
}

bool needs_double(const Graph& graph, const Node& node) {
  const bool is_float = graph.input(node).type == DType::kFloat32;
  return std::visit(
      Overloaded{[&](const Binary& op) {
                   using enum Binary::Kind;
                   return op.scaling ? op.scaling->rounding == Rounding::kFused
                                     : is_float &&
                                           is_one_of(op.kind, {kPower, kFloorDivide, kFloorModulo});
                 },
                 [](const Unary& op) { return op.kind != Unary::Kind::kIdentity; },
                 [&](const Softmax& /*op*/) { return is_float; },
                 []<typename Op>(const Op& op) {
                   if constexpr (requires { op.rounding; })
                     return op.rounding == Rounding::kFloat64;
                   return std::is_same_v<Op, RowQuantize> || std::is_same_v<Op, Detection> ||
                          std::is_same_v<Op, Float64>;
                 }},
      node.op);
}

class Writer {
 public:
  explicit Writer(const SplitModel& model)
      : model_(model),
        graph_(model.graph()),
        program_(model.program),
        npu_(model.npu->source()),
        leaves_(layer_outputs(graph_)),
        legend_(model.graph()),
        constants_(model.takes_weights ? 4 * TG_BLOB_HEADER_WORDS : 0) {}

  ModelSource build() && {
    // The functions come first, since they decide the constants and the includes.
    std::string functions = reset_function();
    functions += npu_.functions + run_function();
    const std::string tables = tensor_table("inputs", graph_.inputs, graph_.inputs) +
                               tensor_table("outputs", graph_.outputs, program_.outputs);
    if (!constants_.empty())
      constants_.resize(round_up(std::ssize(constants_), 4) + TG_WEIGHT_SLACK);
    if (model_.takes_weights) functions.insert(0, seal(tables + functions));
    std::string code = preamble() + npu_.blobs;
    if (!constants_.empty())
      code += fmt::format(kConstants, model_.capitals(), constants_.size() / 4,
                          model_.takes_weights ? "weights" : "constants.words");
    code += fmt::format(kHook, model_.capitals(), model_.name, as_characters(legend_.text())) +
            tables + npu_.tables + functions;
    return {header_of(model_, std::ssize(constants_)), std::move(code), std::move(constants_)};
  }

 private:
  // With the hash of their text, kernels of different releases stay apart in one image.
  std::string shared_name(std::string_view kernel) const {
    return fmt::format("{}_{:08x}", kernel, kernels_hash_);
  }

  std::string preamble() const {
    std::string text = banner("A model's layers as calls.") + std::string(kPreamble);
    if (std::ranges::any_of(graph_.nodes,
                            [&](const Node& node) { return needs_double(graph_, node); }))
      text += kNeedsDouble;
    std::set<std::string> headers = {"kernels/linkage.h"};
    if (model_.takes_weights) headers.emplace("weights_blob.h");
    std::string shared;
    for (const auto& [name, call] : kernels_) {
      headers.insert(fmt::format("kernels/{}", call.kernel.header));
      std::vector<std::string> parameters;
      std::vector<std::string> arguments;
      for (char letter = 'a'; arguments.size() < call.arguments.size(); ++letter) {
        parameters.push_back(fmt::format("const void* {}", letter));
        arguments.push_back(fmt::format("TG_ANY({})", letter));
      }
      const std::string signature =
          fmt::format("TG_SHARED {} {}({})", call.kernel.can_fail ? "int" : "void",
                      shared_name(name), join(parameters, ", "));
      shared += fmt::format("{0};\n{0} {{\n  {1}{2}({3});\n}}\n", signature,
                            call.kernel.can_fail ? "return " : "", name, join(arguments, ", "));
    }
    text += fmt::format("#include \"{}.h\"\n\n", model_.name);
    for (const std::string& name : headers) text += fmt::format("#include \"embedded/{}\"\n", name);
    return text + "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n" + shared +
           "#ifdef __cplusplus\n}\n#endif\n" +
           "\n#define AT(offset) ((void*)(arena->bytes + (offset)))\n" +
           (model_.has_fast_arena ? "#define FAST(offset) ((void*)(fast->bytes + (offset)))\n\n"
                                  : "\n");
  }

  // Fills the blob's header. Comments are no part of its layout, since a model that is trained
  // again may have other names.
  std::string seal(const std::string& code) {
    std::string without_comments;
    for (const std::string& line : split(code, '\n'))
      without_comments += line.starts_with("/*") ? "" : line;
    const uint64_t layout = hash_bytes(as_bytes(without_comments));
    const std::array header = {static_cast<uint32_t>(constants_.size()),
                               static_cast<uint32_t>(layout), static_cast<uint32_t>(layout >> 32)};
    std::memcpy(&constants_[sizeof(uint32_t) * TG_BLOB_BYTES], header.data(), sizeof header);
    const uint32_t crc = tg_crc32(&constants_[4], constants_.size() - 4);
    std::memcpy(constants_.data(), &crc, sizeof crc);
    return fmt::format(kWeightsFunctions, model_.name, constants_.size(), layout);
  }

  std::string tensor_table(std::string_view kind, std::span<const TensorId> ids,
                           std::span<const TensorId> places) const {
    std::string text = fmt::format("const tg_mcu_tensor {}_{}[] = {{\n", model_.name, kind);
    for (size_t i = 0; i < ids.size(); ++i) {
      const Tensor& tensor = graph_.tensors[ids[i]];
      text +=
          fmt::format("    {{{}, {}, {}, {:.8e}F, {}}},\n", program_.addresses[places[i]]->offset,
                      tensor.bytes(), type_constant(tensor.type), tensor.scale, tensor.zero_point);
    }
    // C has no empty arrays.
    return text + (ids.empty() ? "    {0, 0, 0, 0, 0}};\n\n" : "};\n\n");
  }

  // Equal bytes are stored once. Where other weights are to fit, only those of one layer are, since
  // two layers' may be equal by chance.
  int64_t offset_of(const Bytes& bytes) {
    const auto [entry, is_new] = constant_offsets_.try_emplace(
        {model_.takes_weights ? layer_ : std::nullopt, std::string(as_text(bytes.span()))});
    if (is_new) entry->second = append_aligned(constants_, bytes.span(), mcu::kAlignment);
    return entry->second;
  }

  void add_argument(Statement& statement, const mcu::Argument& argument, mcu::Address scratch) {
    if (argument.place == mcu::Argument::Place::kConstant) {
      statement.pattern += "CONSTANT(@)";
      statement.numbers.push_back(offset_of(argument.constant) + argument.offset);
      return;
    }
    const mcu::Address address = program_.address_of(argument, scratch);
    statement.pattern += address.is_fast ? "FAST(@)" : "AT(@)";
    statement.numbers.push_back(address.offset);
  }

  void add_calls(std::span<const mcu::Call> calls, mcu::Address scratch = {}) {
    for (const mcu::Call& call : calls) {
      kernels_.try_emplace(call.kernel.name, call);
      Statement statement{fmt::format("  {}{}(", call.kernel.can_fail ? "if (" : "",
                                      shared_name(call.kernel.name))};
      for (const mcu::Argument& argument : call.arguments) {
        if (!statement.numbers.empty()) statement.pattern += ", ";
        add_argument(statement, argument, scratch);
      }
      statement.pattern +=
          call.kernel.can_fail ? fmt::format(")) return {};\n", call.failure.code) : ");\n";
      statements_.push_back(std::move(statement));
    }
  }

  void show(size_t number, Interval bytes, const mcu::Argument& place, mcu::Address scratch) {
    Statement statement{fmt::format("  SHOW({}, @, @, ", number), {bytes.begin, bytes.size()}};
    add_argument(statement, place, scratch);
    statement.pattern += ");\n";
    statements_.push_back(std::move(statement));
  }

  void end_layer() {
    if (layer_) statements_.push_back({fmt::format("  END({});\n", *layer_)});
    layer_.reset();
  }

  void add_action(const mcu::Action& action) {
    if (action.layer != layer_) {
      end_layer();
      if ((layer_ = action.layer)) {
        const Layer& layer = graph_.layers[*layer_];
        statements_.push_back({fmt::format(
            "  /* {}{} '{}' */\n  BEGIN({});\n", action.npu != nullptr ? "The NPU, from " : "",
            comment_text(layer.op), comment_text(layer.name), *layer_)});
      }
    }
    if (action.npu != nullptr) {
      statements_.push_back({model_.npu->run_job(jobs_++, [&](TensorId id) {
        const mcu::Address address = *program_.addresses[id];
        return fmt::format("{}({})", address.is_fast ? "FAST" : "AT", address.offset);
      })});
    }
    add_calls(action.calls, action.scratch);
    for (const auto& [id, bytes, place] : action.shown) {
      if (!leaves_[id]) continue;
      end_layer();
      const auto kept = program_.kept_channels.find(id);
      show(legend_.number_of(
               id, kept != program_.kept_channels.end() ? kept->second : std::vector<bool>()),
           bytes, place, action.scratch);
    }
  }

  std::string body() {
    const std::string text = to_c(statements_, [&](const Bytes& table) {
      return fmt::format("CONSTANT({})", offset_of(table));
    });
    statements_.clear();
    return std::string("  (void)arena;\n") + (model_.takes_weights ? "  (void)weights;\n" : "") +
           text;
  }

  std::string reset_function() {
    add_calls(program_.resets);
    return fmt::format("{} {{\n{}}}\n\n", reset_signature(model_), body());
  }

  std::string run_function() {
    statements_.push_back({"  TELL(TG_MCU_RUN_BEGINS, 0, 0, sizeof legend - 1, legend);\n"});
    for (const TensorId id : graph_.inputs)
      show(legend_.number_of(id, {}), {0, graph_.tensors[id].bytes()}, mcu::variable(id), {});
    for (const mcu::Action& action : program_.actions) add_action(action);
    end_layer();
    if (!program_.commits.empty()) statements_.push_back({"  /* The next state */\n"});
    add_calls(program_.commits);
    return fmt::format(
        "{} {{\n{}{}{}  TELL(TG_MCU_RUN_ENDS, 0, 0, 0, 0);\n  return TG_MCU_OK;\n}}\n",
        run_signature(model_), npu_.locals, model_.has_fast_arena ? "  (void)fast;\n" : "", body());
  }

  const SplitModel& model_;
  const Graph& graph_;
  const mcu::Program& program_;
  NpuFirmware::Source npu_;
  std::vector<bool> leaves_;
  Legend legend_;
  uint32_t kernels_hash_ = hash_of_embedded_files();
  std::vector<uint8_t> constants_;
  std::map<std::pair<std::optional<LayerId>, std::string>, int64_t> constant_offsets_;
  std::map<std::string_view, mcu::Call> kernels_;  // One call of each.
  std::vector<Statement> statements_;
  std::optional<LayerId> layer_;  // That has begun and not ended.
  size_t jobs_ = 0;
};

}  // namespace

ModelSource source_of(const SplitModel& model) { return Writer(model).build(); }

}  // namespace tegula::aot
