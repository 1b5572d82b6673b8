#include "backends/cpu/bands.h"

#include <array>
#include <chrono>
#include <cstring>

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
constexpr size_t kMostStages = 4;

int64_t row_bytes_of(const Tensor& tensor) {
  return element_count(tensor.shape, 2) * size_of(tensor.type);
}

bool works_in_bands(const Graph& graph, const Node& node) {
  const auto* op = std::get_if<Convolution>(&node.op);
  return op != nullptr && !suits_winograd(*op, graph, node) &&
         !pads_against_non_finite_weights(graph, node) &&
         std::max(op->window.y.before, op->window.y.after) < op->window.y.span() &&
         graph.input(node, 1).bytes() <= kMostBandedWeightBytes &&
         graph.output(node).shape[1] >= 2 * kLeastBandRows;
}

struct Stage {
  HostKernel::Rows compute;
  WindowAxis y;
  int64_t height, row_bytes;  // Of its output.
  int64_t offset = 0;         // In scratch, of the rows that it holds for the next stage.
};

class Bands {
 public:
  Bands(const Graph& graph, Interval run, std::span<const HostKernel> kernels)
      : first_(graph.nodes[run.begin]), last_(graph.nodes[run.end - 1]) {
    for (int64_t i = 0; i < run.size(); ++i) {
      const Node& node = graph.nodes[run.begin + i];
      const Tensor& output = graph.output(node);
      stages_.push_back({kernels[i].rows, std::get<Convolution>(node.op).window.y, output.shape[1],
                         row_bytes_of(output)});
      work_bytes_ = std::max(work_bytes_, round_up(kernels[i].scratch_bytes, 64));
    }
    rows_ = graph.output(last_).shape[0] * stages_.back().height;
    while (band_rows_ < stages_.back().height &&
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
    InputRows input{frame.input<uint8_t>(first_)};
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
      stage.compute(input, {top + fresh[i].begin, top + fresh[i].end}, rows + kept_bytes, scratch);
      if (part.milliseconds != nullptr) {
        const double own = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
        part.milliseconds[i] += own;
        part.milliseconds[0] -= own;
      }
      input = {rows, first_byte, true};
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

std::vector<Interval> banded_runs(const Graph& graph, Interval nodes,
                                  std::span<const int64_t> last_uses) {
  const auto bytes_of = [&](int64_t i) { return graph.output(graph.nodes[i]).bytes(); };
  const auto feeds_next = [&](int64_t i) {
    const TensorId id = graph.nodes[i].outputs[0];
    return i + 1 < nodes.end && last_uses[id] == i + 1 && bytes_of(i) > band_bytes() &&
           works_in_bands(graph, graph.nodes[i]) && works_in_bands(graph, graph.nodes[i + 1]);
  };
  std::vector<Interval> runs;
  for (int64_t first = nodes.begin; first < nodes.end; ++first) {
    if (!feeds_next(first)) continue;
    // It ends on the smallest tensor, since that one goes through memory.
    int64_t last = first + 1;
    for (int64_t i = last; i + 1 < first + int64_t{kMostStages} && feeds_next(i); ++i) {
      if (bytes_of(i + 1) <= bytes_of(last)) last = i + 1;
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
