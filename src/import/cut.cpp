#include "import/cut.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/one_of.h"

namespace tegula::importing {
namespace {

constexpr int kMostOutputs = 32;

bool reads_only_a_shape(const Step& step) {
  return is_one_of<std::string_view>(step.op, {"Shape", "ShapeOf", "Size", "SHAPE", "RANK"});
}

bool sums_products(const Step& step) {
  const auto has = [&](const char* part) { return step.op.find(part) != std::string::npos; };
  return step.op.ends_with("Conv") ||
         std::ranges::any_of(std::array{"Convol", "ConvT", "ConvI", "CONV", "MatMul", "MATMUL",
                                        "Gemm", "FULLY_", "LSTM", "GRU"},
                             has);
}

// The fewest tensors that part a source from a sink are found by a maximum flow, in which each
// tensor is an edge that carries 1.
class Network {
 public:
  static constexpr size_t kSource = 0, kSink = 1;

  size_t add_point() {
    edges_at_.emplace_back();
    return edges_at_.size() - 1;
  }

  // Each edge lies beside its reverse.
  void link(size_t from, size_t to, int room = kMostOutputs + 1) {
    edges_at_[from].push_back(edges_.size());
    edges_.push_back({to, room});
    edges_at_[to].push_back(edges_.size());
    edges_.push_back({from, 0});
  }

  // Which points still reach the sink once the flow is full. Nothing if it is past the limit.
  std::vector<bool> side_of_sink() {
    for (int flow = 0; flow <= kMostOutputs; ++flow) {
      std::vector<size_t> way_on(edges_at_.size());
      std::vector<bool> reaches(edges_at_.size());
      reaches[kSink] = true;
      for (std::vector<size_t> waiting = {kSink}; !waiting.empty();) {
        const size_t point = waiting.back();
        waiting.pop_back();
        for (const size_t edge : edges_at_[point]) {
          const size_t from = edges_[edge].to;
          if (reaches[from] || edges_[edge ^ 1].room == 0) continue;
          reaches[from] = true;
          way_on[from] = edge ^ 1;
          waiting.push_back(from);
        }
      }
      if (!reaches[kSource]) return reaches;
      for (size_t point = kSource; point != kSink; point = edges_[way_on[point]].to) {
        --edges_[way_on[point]].room;
        ++edges_[way_on[point] ^ 1].room;
      }
    }
    return {};
  }

 private:
  struct Edge {
    size_t to;
    int room;
  };

  std::vector<Edge> edges_;
  std::vector<std::vector<size_t>> edges_at_ = {{}, {}};
};

}  // namespace

std::vector<std::string> cut_before_refused(std::span<const Step> steps,
                                            const std::vector<std::string>& inputs,
                                            const std::vector<std::string>& outputs) {
  Network network;
  std::set<std::string_view> data(inputs.begin(), inputs.end());
  std::set<std::string_view> lost;
  std::map<std::string_view, size_t> ends;  // Of each tensor's edge, which starts one point before.
  std::vector<std::string_view> in_order;
  const bool has_sums = std::ranges::any_of(
      steps, [](const Step& step) { return sums_products(step) && !step.is_refused; });
  const auto link_reads = [&](const std::vector<std::string>& names, size_t to) {
    for (const std::string& name : names) {
      if (ends.contains(name)) network.link(ends.at(name), to);
    }
  };
  for (const Step& step : steps) {
    const auto reads_from = [&](const std::set<std::string_view>& names) {
      return std::ranges::any_of(step.reads,
                                 [&](const std::string& name) { return names.contains(name); });
    };
    if (step.is_refused || reads_from(lost)) {
      lost.insert(step.writes.begin(), step.writes.end());
      link_reads(step.reads, Network::kSink);
      continue;
    }
    if (reads_only_a_shape(step) || !reads_from(data)) continue;
    const size_t point = network.add_point();
    link_reads(step.reads, point);
    if (!has_sums || sums_products(step)) network.link(Network::kSource, point);
    for (const std::string& name : step.writes) {
      if (name.empty() || !data.insert(name).second) continue;
      const size_t start = network.add_point();
      network.link(point, start);
      network.link(start, ends[in_order.emplace_back(name)] = network.add_point(), 1);
    }
  }
  link_reads(outputs, Network::kSink);

  const std::vector<bool> reaches = network.side_of_sink();
  std::vector<std::string> cut;
  for (const std::string_view name : in_order) {
    if (!reaches.empty() && reaches[ends.at(name)] && !reaches[ends.at(name) - 1])
      cut.emplace_back(name);
  }
  return cut;
}

}  // namespace tegula::importing
