#include "backends/cpu/bands.h"

#include <array>
#include <chrono>
#include <cstring>

#include "backends/cpu/convolution/regions.h"
#include "backends/cpu/convolution/winograd.h"
#include "backends/kernel_constants.h"
#include "kernels/caches.h"

namespace tegula::cpu {
namespace {

// A smaller tensor stays in the cache anyway.
int64_t band_bytes() { return kernels::usable_caches().second_level_bytes / 2; }

// Every band fetches the weights again.
constexpr int64_t kMostBandedWeightBytes = 128 << 10;
constexpr int64_t kLeastBandRows = 4;
// Each worker computes again the rows that its windows share with the next one's.
constexpr int64_t kLeastRowsPerWorker = 12;
constexpr size_t kMostStages = 8;
// With no convolution, each element is a row, and a band has so many.
constexpr int64_t kElementsInBand = 8192;

bool is_convolution(const Node& node) { return std::holds_alternative<Convolution>(node.op); }

bool works_by_elements(const Graph& graph, const Node& node) {
  return std::visit(
      [&]<typename Op>(const Op& /*op*/) {
        if constexpr (std::is_same_v<Op, Binary>) return !may_divide_by_zero(graph, node);
        return std::is_same_v<Op, Unary> || std::is_same_v<Op, Convert> ||
               std::is_same_v<Op, Lookup> || std::is_same_v<Op, Select>;
      },
      node.op);
}

bool works_in_bands(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<Convolution>(&node.op);
  if (op == nullptr) return works_by_elements(graph, node);
  return !suits_winograd(*op, graph, node) && !suits_regions(*op, graph, node) &&
         !pads_against_non_finite_weights(graph, node) &&
         std::max(op->window.y.before, op->window.y.after) < op->window.y.span() &&
         graph.input(node, 1).bytes() <= kMostBandedWeightBytes &&
         graph.output(node).shape[1] >= 2 * kLeastBandRows;
}

struct Stage {
  HostKernel::Rows compute;
  WindowAxis y;
  int64_t height, row_bytes;  // Of its output.
  int64_t scale;              // The kernel's own rows in each.
  TensorId output;
  int64_t offset = 0;  // In scratch, of the rows that it holds for the next stage.
};

class Bands {
 public:
  Bands(const Graph& graph, Interval run, std::span<const HostKernel> kernels)
      : first_(graph.nodes[run.begin]), last_(graph.nodes[run.end - 1]) {
    const bool has_maps = std::ranges::any_of(std::span(&first_, run.size()), is_convolution);
    for (int64_t i = 0; i < run.size(); ++i) {
      const Node& node = graph.nodes[run.begin + i];
      const Tensor& output = graph.output(node);
      const auto* op = std::get_if<Convolution>(&node.op);
      const int64_t row = has_maps ? element_count(output.shape, 2) : 1;
      stages_.push_back({kernels[i].rows, op != nullptr ? op->window.y : WindowAxis(),
                         has_maps ? output.shape[1] : output.elements(), row * size_of(output.type),
                         op != nullptr ? 1 : row, node.outputs[0]});
      work_bytes_ = std::max(work_bytes_, round_up(kernels[i].scratch_bytes, 64));
    }
    rows_ = graph.output(last_).bytes() / stages_.back().row_bytes;
    if (!has_maps) band_rows_ = kElementsInBand;
    while (has_maps && band_rows_ < stages_.back().height &&
           lay_out(band_rows_ + kLeastBandRows) <= work_bytes_ + band_bytes()) {
      band_rows_ += kLeastBandRows;
    }
    scratch_bytes_ = lay_out(band_rows_);
  }

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }

  void operator()(const Frame& frame, Part part) const {
    const int64_t height = stages_.back().height;
    Held held;
    for (Interval rest = part.of(rows_); !rest.empty();) {
      const int64_t first = rest.begin % height;
      const int64_t count = std::min({band_rows_, height - first, rest.size()});
      if (first == 0) held = {};
      run_band(frame, part, rest.begin / height, {first, first + count}, held);
      rest.begin += count;
    }
  }

 private:
  using Held = std::array<Interval, kMostStages>;  // Each stage's rows of one image.

  // Gives the bytes of scratch.
  int64_t lay_out(int64_t rows) {
    int64_t bytes = work_bytes_;
    for (size_t i = stages_.size() - 1; i-- > 0;) {
      rows = std::min(stages_[i + 1].y.span(rows), stages_[i].height);
      stages_[i].offset = bytes;
      bytes += round_up(rows * stages_[i].row_bytes, 64);
    }
    return bytes;
  }

  void run_band(const Frame& frame, Part part, int64_t image, Interval band, Held& held) const {
    // Rows that a stage still holds are not computed again, so their inputs are not wanted.
    const size_t last = stages_.size() - 1;
    Held wanted;
    Held fresh;
    wanted[last] = fresh[last] = band;
    for (size_t i = last; i-- > 0;) {
      wanted[i] = fresh[i + 1].empty()
                      ? held[i]
                      : stages_[i + 1].y.reach(fresh[i + 1]).within({0, stages_[i].height});
      fresh[i] = {std::max(wanted[i].begin, held[i].end), wanted[i].end};
    }

    uint8_t* const scratch = frame.scratch[part.index];
    InputRows input{frame, first_.inputs[0]};
    for (size_t i = 0; i <= last; ++i) {
      const Stage& stage = stages_[i];
      const int64_t top = image * stage.height;
      const int64_t first_byte = (top + wanted[i].begin) * stage.row_bytes;
      uint8_t* const rows =
          i == last ? frame.output<uint8_t>(last_) + first_byte : scratch + stage.offset;
      const int64_t kept_bytes = (fresh[i].begin - wanted[i].begin) * stage.row_bytes;
      const Clock::time_point start = part.milliseconds ? Clock::now() : Clock::time_point();
      if (kept_bytes > 0) {
        std::memmove(rows, rows + (wanted[i].begin - held[i].begin) * stage.row_bytes, kept_bytes);
      }
      if (!fresh[i].empty())
        stage.compute(input, Interval{top + fresh[i].begin, top + fresh[i].end}.scaled(stage.scale),
                      rows + kept_bytes, scratch);
      if (part.milliseconds != nullptr) {
        const double own = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
        part.milliseconds[i] += own;
        part.milliseconds[0] -= own;
      }
      std::tie(input.tensor, input.start, input.first_byte, input.is_band) =
          std::tuple(stage.output, rows, first_byte, true);
    }
    held = wanted;
    held[last] = {};
  }

  using Clock = std::chrono::steady_clock;

  const Node& first_;
  const Node& last_;
  std::vector<Stage> stages_;
  int64_t rows_;  // Of the last stage, through the batch.
  int64_t band_rows_ = kLeastBandRows;
  int64_t work_bytes_ = 0;  // The kernels' own scratch, which comes first.
  int64_t scratch_bytes_;
};

}  // namespace

std::vector<Interval> banded_runs(const PartitionView& view) {
  const Graph& graph = view.graph;
  const Interval nodes = view.nodes();
  std::vector<bool> is_claimed(nodes.size());
  for (const Composite* composite : view.composites)
    std::fill_n(is_claimed.begin() + (composite->nodes.begin - nodes.begin),
                composite->nodes.size(), true);
  const auto bytes_of = [&](int64_t i) { return graph.output(graph.nodes[i]).bytes(); };
  const auto may_join = [&](int64_t i) {
    return !is_claimed[i - nodes.begin] && works_in_bands(graph, graph.nodes[i]);
  };
  const auto feeds_next = [&](int64_t i) {
    const TensorId id = graph.nodes[i].outputs[0];
    if (i + 1 == nodes.end || (*view.last_uses)[id] != i + 1 || bytes_of(i) <= band_bytes())
      return false;
    const Node& next = graph.nodes[i + 1];
    return may_join(i) && may_join(i + 1) &&
           (is_convolution(next) || graph.output(next).shape == graph.tensors[id].shape);
  };
  std::vector<Interval> runs;
  for (int64_t first = nodes.begin; first < nodes.end; ++first) {
    if (!feeds_next(first)) continue;
    // It ends on the smallest tensor, since that one goes through memory.
    int64_t last = first + 1;
    for (int64_t i = last; i + 1 < first + int64_t{kMostStages} && feeds_next(i); ++i) {
      if (bytes_of(i + 1) <= bytes_of(last) || (last == i && !is_convolution(graph.nodes[i + 1])))
        last = i + 1;
    }
    runs.push_back({first, last + 1});
    first = last;
  }
  return runs;
}

JoinedKernel join_in_bands(const Graph& graph, Interval run, std::span<const HostKernel> kernels) {
  const Bands bands(graph, run, kernels);
  int64_t cycles = 0;
  for (const HostKernel& kernel : kernels) cycles += kernel.cycles;
  return {run, std::max<int64_t>(bands.rows() / kLeastRowsPerWorker, 1),
          HostKernel{{}, bands.scratch_bytes(), bands, bands.rows(), cycles}};
}

}  // namespace tegula::cpu
