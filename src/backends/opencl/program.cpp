#include "backends/opencl/program.h"

#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"

namespace tegula::opencl {
namespace {

// A fused multiply-add rounds once where the host rounds twice.
constexpr std::string_view kPrelude = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define LOAD1(from) (*(from))
#define STORE1(value, to) (*(to) = (value))
)"
#include "opencl_rules.inc"
    ;

// Only the device's own take vectors.
constexpr std::string_view kOwnDivision = "#define TG_ROOT sqrt\n";
constexpr std::string_view kDivisionInIntegers =
    "#define TG_DIVIDE tg_exact_quotient\n#define TG_ROOT tg_exact_root\n";

class Writer {
 public:
  Writer(const Graph& graph, Interval nodes, const Border& border, const Limits& limits)
      : graph_(graph) {
    program_.source = limits.divides_exactly ? kOwnDivision : kDivisionInIntegers;
    program_.source += kPrelude;
    for (const int lanes : {2, 4, 8, 16}) {
      program_.source += fmt::format(
          "#define LOAD{0}(from) vload{0}(0, from)\n#define STORE{0}(value, to) vstore{0}(value, "
          "0, to)\n",
          lanes);
    }
    for (int64_t i = nodes.begin; i < nodes.end; ++i) {
      for (const TensorId id : graph.nodes[i].inputs) last_uses_[id] = i - nodes.begin;
    }
    for (const TensorId id : border.outputs) last_uses_[id] = nodes.size();
    for (const TensorId id : border.inputs) place_of(id);
  }

  void add(const Node& node, const Work& work) {
    if (work.empty()) {
      const size_t place = place_of(node.inputs[0]);
      program_.places[node.outputs[0]] = place;
      if (const auto busy = busy_until_.find(place); busy != busy_until_.end()) {
        busy->second = std::max(busy->second, last_uses_[node.outputs[0]]);
      }
    }
    scratch_.reset();
    for (const Kernel& kernel : work) {
      Program::Launch launch{name_of(kernel), {}, kernel.items, step_};
      for (const Argument& argument : kernel.arguments) {
        std::visit(
            Overloaded{[&](int32_t word) { launch.arguments.emplace_back(word); },
                       [&](const auto& memory) {
                         launch.arguments.emplace_back(Program::BufferIndex{place_of(memory)});
                       }},
            argument.value);
      }
      program_.launches.push_back(std::move(launch));
    }
    ++step_;
    std::erase_if(busy_until_, [&](const auto& busy) {
      if (busy.second < step_) idle_.emplace(program_.buffers[busy.first].bytes, busy.first);
      return busy.second < step_;
    });
  }

  Program build() && { return std::move(program_); }

 private:
  // Nodes of one shape share a kernel, since building takes far longer than running.
  std::string name_of(const Kernel& kernel) {
    std::vector<std::string> declarations;
    for (const Argument& argument : kernel.arguments) declarations.push_back(argument.declaration);
    const std::string text =
        fmt::format("({}) {{\n  const int id = get_global_id(0);\n  if (id >= {}) return;{}}}\n",
                    join(declarations, ", "), kernel.items, kernel.body);
    const auto [known, is_new] = names_.try_emplace(text, fmt::format("k{}", names_.size()));
    if (is_new) program_.source += "kernel void " + known->second + text;
    return known->second;
  }

  size_t add_buffer(Program::Buffer buffer) {
    program_.buffers.push_back(std::move(buffer));
    return program_.buffers.size() - 1;
  }

  // The smallest idle one that is large enough, or else the largest, made larger.
  size_t take_buffer(int64_t bytes, int64_t last_step) {
    if (idle_.empty()) idle_.emplace(0, add_buffer({}));
    auto chosen = idle_.lower_bound(bytes);
    if (chosen == idle_.end()) --chosen;
    const size_t index = chosen->second;
    idle_.erase(chosen);
    program_.buffers[index].bytes = std::max(program_.buffers[index].bytes, bytes);
    busy_until_[index] = last_step;
    return index;
  }

  size_t place_of(TensorId id) {
    if (const auto known = program_.places.find(id); known != program_.places.end())
      return known->second;
    const Tensor& tensor = graph_.tensors[id];
    return program_.places[id] = tensor.is_constant()
                                     ? place_of(Packed{tensor.bytes(),
                                                       [&tensor] { return tensor.data.decoded(); },
                                                       tensor.data.identity(),
                                                       {tensor.bytes()}})
                                     : take_buffer(tensor.bytes(), last_uses_[id]);
  }

  size_t place_of(const Packed& packed) {
    if (packed.source == nullptr) return add_buffer({packed.bytes, packed.make});
    const auto [known, is_new] =
        constants_.try_emplace({packed.source, packed.layout}, program_.buffers.size());
    if (is_new) add_buffer({packed.bytes, packed.make});
    return known->second;
  }

  size_t place_of(Scratch scratch) {
    if (!scratch_) scratch_ = take_buffer(scratch.bytes, step_);
    return *scratch_;
  }

  size_t place_of(Fault /*fault*/) {
    if (!program_.fault) program_.fault = add_buffer({sizeof(int32_t)});
    return *program_.fault;
  }

  const Graph& graph_;
  Program program_;
  int64_t step_ = 0;
  std::map<TensorId, int64_t> last_uses_;
  std::map<size_t, int64_t> busy_until_;
  std::multimap<int64_t, size_t> idle_;  // By size.
  std::optional<size_t> scratch_;
  std::map<std::pair<const void*, Shape>, size_t> constants_;
  std::map<std::string, std::string> names_;
};

}  // namespace

Result<Program> program_for(const Graph& graph, Interval nodes, const Border& border,
                            const Limits& limits) {
  Writer writer(graph, nodes, border, limits);
  for (int64_t i = nodes.begin; i < nodes.end; ++i) {
    TG_ASSIGN(const Work work, work_for({graph, graph.nodes[i], limits}));
    writer.add(graph.nodes[i], work);
  }
  return std::move(writer).build();
}

}  // namespace tegula::opencl
