#include "runtime/explanation.h"

#include <algorithm>

#include "base/text.h"
#include "isa/vector.h"
#include "package/layer_map.h"

namespace tegula {
namespace {

using Sentences = std::vector<std::string>;

// Less padding than this is not worth a sentence.
constexpr double kNotablePadding = 1.05;

// A stream that DRAM holds back is busy for about as long as DRAM is.
constexpr double kDramShareOfStream = 0.8;

void add_limit(ProfileRow& row, const Busy& busy, const Timing& timing, Sentences& sentences) {
  const Counters& c = row.counters;
  const auto cycles = static_cast<double>(std::max<uint64_t>(c.running_cycles, 1));
  // Work overlaps that of the neighbouring layers, so it can outlast the layer's own cycles.
  const auto percent = [&](auto work) {
    return fmt::format("{:.0f}%", 100 * std::clamp(static_cast<double>(work) / cycles, 0.0, 1.0));
  };
  const uint64_t traffic = std::max(c.dram_read_bytes, c.dram_write_bytes);
  const double dram = static_cast<double>(traffic) / timing.dram_bytes_per_cycle;
  if (busy.control >= std::max(busy.compute, busy.streams)) {
    row.limited_by = "control";
    sentences.push_back(fmt::format(
        "Issuing its {} control instructions takes {} of the time; the busiest core computes {}.",
        with_commas(busy.instructions), percent(busy.control), percent(busy.compute)));
  } else if (busy.compute >= busy.streams) {
    row.limited_by = "compute";
    sentences.push_back(
        fmt::format("Its busiest core computes {} of the time.", percent(busy.compute)));
  } else if (dram >= kDramShareOfStream * static_cast<double>(busy.streams)) {
    row.limited_by = "dram";
    sentences.push_back(fmt::format(
        "It waits for DRAM {} of the time: {} {} bytes takes {}, and the busiest core computes {}.",
        percent(std::min(dram, cycles - static_cast<double>(busy.compute))),
        traffic == c.dram_read_bytes ? "reading" : "writing", with_commas(traffic), percent(dram),
        percent(busy.compute)));
  } else {
    row.limited_by = "streams";
    sentences.push_back(
        fmt::format("Its busiest stream moves data {} of the time; the busiest core computes {}.",
                    percent(busy.streams), percent(busy.compute)));
  }
}

// The cores count channels in bytes.
void add_padding(int64_t channels, int64_t lane_bytes, DType type, std::string_view where,
                 Sentences& sentences) {
  const int64_t padded = round_up(channels * size_of(type), lane_bytes) / size_of(type);
  if (static_cast<double>(padded) < kNotablePadding * static_cast<double>(channels)) return;
  sentences.push_back(fmt::format("{} channel{} padded to {}{}.", channels,
                                  channels == 1 ? " is" : "s are", padded, where));
}

void add_waste(const Graph& graph, const Node& node, const Timing& timing, Sentences& sentences) {
  const auto* convolution = std::get_if<Convolution>(&node.op);
  const Tensor& output = graph.output(node);
  if (std::holds_alternative<Pool>(node.op)) {
    add_padding(output.channels(), isa::kBlockChannels, output.type, "", sentences);
  }
  if (convolution == nullptr) return;
  const int64_t groups = convolution->groups;
  const Tensor& weights = graph.input(node, 1);
  if (groups > 1 && weights.channels() == 1 && groups == output.channels()) {
    add_padding(groups, isa::kBlockChannels, output.type, "", sentences);
    if (timing.depthwise_macs_per_cycle < timing.matmul_macs_per_cycle) {
      sentences.push_back(fmt::format("A core does {} depthwise MACs a cycle, against {} dense.",
                                      timing.depthwise_macs_per_cycle,
                                      timing.matmul_macs_per_cycle));
    }
  } else {
    add_padding(weights.channels(), timing.matmul_k, output.type,
                groups > 1 ? " at each group's input" : " at its input", sentences);
    add_padding(output.channels() / groups, timing.matmul_n, output.type,
                groups > 1 ? " at each group's output" : " at its output", sentences);
  }
  if (weights.zero_point != 0) sentences.emplace_back("Its weights' zero point adds work.");
}

void add_host_work(const ProfileRow& row, const Graph& graph, std::span<const Node> nodes,
                   Sentences& sentences) {
  int64_t bytes = 0;
  for (const Node& node : nodes) bytes += graph.output(node).bytes();
  sentences.push_back(
      row.counters.macs > 0
          ? fmt::format("It does {} MACs on {}.", with_commas(row.counters.macs),
                        name_of(row.backend))
          : fmt::format("It writes {} bytes on {}.", with_commas(bytes), name_of(row.backend)));
  if (row.reason.starts_with("it ")) {
    sentences.push_back(fmt::format("I{}.", row.reason.substr(1)));
  } else if (!row.reason.empty()) {
    sentences.push_back(fmt::format("It is refused by {}.", row.reason));
  }
}

}  // namespace

void explain(ProfileRow& row, const Busy& busy, const Graph& graph, std::span<const Node> nodes,
             const Timing& timing) {
  Sentences sentences;
  if (row.layer == kSetUpLayer) {
    row.limited_by = "control";
    sentences.push_back(
        fmt::format("Every run spends {} instructions on routes, descriptors and core programs.",
                    with_commas(busy.instructions)));
  } else if (row.backend != Backend::kNpu && !nodes.empty()) {
    add_host_work(row, graph, nodes, sentences);
  } else if (busy.instructions > 0) {
    add_limit(row, busy, timing, sentences);
    // An unrolled layer repeats its nodes, so the first that wastes anything speaks for all.
    for (const Node& node : nodes) {
      if (sentences.size() == 1) add_waste(graph, node, timing, sentences);
    }
  }
  row.explanation = join(sentences, " ");
}

}  // namespace tegula
