#include "backends/opencl/program.h"

#include <algorithm>

#include "base/overloaded.h"

namespace tegula::opencl {
namespace {

// A running kernel cannot be stopped, and a desktop resets a GPU whose kernel takes seconds. So a
// large layer has several launches, each of at most this many operations for each compute unit.
constexpr int64_t kOperationsPerLaunch = int64_t{1} << 28;

// Enough to fill a GPU's warps. A processor shares out whole groups, and so needs many of them.
constexpr int64_t kGroupItemsOnGpu = 128;
constexpr int64_t kGroupItemsOnProcessor = 16;

class Writer {
 public:
  Writer(const Graph& graph, std::span<const Unit> units, const Border& border,
         const Limits& limits)
      : graph_(graph), limits_(limits) {
    for (int64_t step = 0; step < std::ssize(units); ++step) {
      for (int64_t i = units[step].nodes.begin; i < units[step].nodes.end; ++i) {
        for (const TensorId id : graph.nodes[i].inputs) last_uses_[id] = step;
      }
    }
    for (const TensorId id : border.outputs) last_uses_[id] = std::ssize(units);
    for (const TensorId id : border.inputs) place_of(id);
  }

  void add_alias(const Node& reshape) {
    const size_t place = place_of(reshape.inputs[0]);
    program_.places[reshape.outputs[0]] = place;
    if (const auto busy = busy_until_.find(place); busy != busy_until_.end())
      busy->second = std::max(busy->second, last_uses_[reshape.outputs[0]]);
  }

  void add(const Kernel& kernel, int64_t node) {
    const auto [known, is_new] = kernels_.try_emplace(kernel.name(), program_.kernels.size());
    if (is_new) program_.kernels.push_back(kernel);
    Program::Launch launch{
        .kernel = known->second, .group_items = kernel.group_items, .node = node};
    if (launch.group_items == 0)
      launch.group_items = limits_.is_processor() ? kGroupItemsOnProcessor : kGroupItemsOnGpu;
    for (const Argument* argument : kernel.parameters()) {
      launch.arguments.push_back(std::visit(
          Overloaded{[&](Bits number) {
                       return Program::Binding{.bytes = size_of(argument->type),
                                               .bits = number.bits};
                     },
                     [&](const auto& memory) {
                       return Program::Binding{place_of(memory), bytes_of(graph_, *argument),
                                               argument->texel_bytes};
                     }},
          argument->value));
    }
    const int64_t parts =
        1 + kernel.operations / (kOperationsPerLaunch * std::max<int64_t>(limits_.units, 1));
    const int64_t share = round_up(divide_up(kernel.items, parts), launch.group_items);
    for (int64_t first = 0; first < kernel.items; first += share) {
      launch.items = {first, std::min(first + share, kernel.items)};
      program_.launches.push_back(launch);
    }
  }

  void end_unit() {
    scratch_.clear();
    ++step_;
    std::erase_if(busy_until_, [&](const auto& busy) {
      if (busy.second < step_) idle_.emplace(program_.buffers[busy.first].bytes, busy.first);
      return busy.second < step_;
    });
  }

  Program build() && { return std::move(program_); }

 private:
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
    const auto [known, is_new] = scratch_.try_emplace(scratch.number);
    if (is_new) known->second = take_buffer(scratch.bytes, step_);
    return known->second;
  }

  size_t place_of(Fault /*fault*/) {
    if (!program_.fault) program_.fault = add_buffer({sizeof(int32_t)});
    return *program_.fault;
  }

  const Graph& graph_;
  const Limits& limits_;
  Program program_;
  int64_t step_ = 0;
  std::map<TensorId, int64_t> last_uses_;
  std::map<size_t, int64_t> busy_until_;
  std::multimap<int64_t, size_t> idle_;  // By size.
  std::map<int, size_t> scratch_;
  std::map<std::pair<const void*, Shape>, size_t> constants_;
  std::map<std::string, size_t> kernels_;
};

}  // namespace

int64_t Program::bytes_of(bool constants) const {
  int64_t bytes = 0;
  for (const Buffer& buffer : buffers)
    bytes += (buffer.content != nullptr) == constants ? buffer.bytes : 0;
  return bytes;
}

Result<Program> program_for(const Graph& graph, std::span<const Unit> units, const Border& border,
                            const Limits& limits, const Chooser& chooser) {
  Writer writer(graph, units, border, limits);
  for (const Unit& unit : units) {
    TG_ASSIGN(const Work work, work_for(graph, unit, limits, chooser));
    if (work.empty()) writer.add_alias(graph.nodes[unit.nodes.begin]);
    for (const Kernel& kernel : work) writer.add(kernel, unit.nodes.begin);
    writer.end_unit();
  }
  return std::move(writer).build();
}

Program program_of(const Kernel& kernel) {
  const Graph none;
  const Limits limits;
  Writer writer(none, {}, {}, limits);
  writer.add(kernel, 0);
  return std::move(writer).build();
}

}  // namespace tegula::opencl
