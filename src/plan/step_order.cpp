#include "plan/step_order.h"

#include <numeric>
#include <random>
#include <set>
#include <tuple>

namespace tegula {
namespace {

// The more steps there are, the narrower the beam, so that the search stays within a tenth of a
// second.
constexpr int64_t kMostSearchWork = 4'000'000;
constexpr int64_t kWidestBeam = 256;
// Where thousands of steps are ready at once, even one prefix has too many moves to rank them all.
constexpr int64_t kMostMoves = 2 * kMostSearchWork;

// The start of an order: the steps that have run so far.
struct Prefix {
  std::vector<bool> done;
  std::vector<size_t> ready;
  int64_t peak = 0;
  int64_t alive = 0;
  uint64_t key = 0;  // Equal for equal sets of steps.
};

// A prefix and one more step.
struct Move {
  int64_t peak;
  int64_t alive;
  size_t prefix;
  size_t step;

  auto rank() const { return std::tie(peak, alive, prefix, step); }
};

class Search {
 public:
  explicit Search(const Steps& steps)
      : steps_(steps),
        readers_(steps.buffer_bytes.size()),
        writers_(readers_.size()),
        is_kept_(readers_.size()) {
    std::mt19937_64 random;
    for (size_t i = 0; i < steps.steps.size(); ++i) {
      for (const Step::Read& read : steps.steps[i].reads) readers_[read.buffer].push_back(i);
      for (const size_t buffer : steps.steps[i].writes) writers_[buffer] = i;
      keys_.push_back(random());
    }
    for (const size_t buffer : steps.kept) is_kept_[buffer] = true;
  }

  std::vector<size_t> run() const {
    const int64_t count = std::ssize(steps_.steps);
    const auto width = static_cast<size_t>(
        std::clamp<int64_t>(kMostSearchWork / std::max<int64_t>(count * count, 1), 1, kWidestBeam));
    std::vector<Prefix> beam = {start()};
    std::vector<std::vector<Move>> history;
    std::vector<size_t> order(count);
    for (int64_t ranked = 0; std::ssize(history) < count;) {
      const std::vector<Move> moves = ranked_moves(beam);
      ranked += std::ssize(moves);
      if (ranked > kMostMoves) {
        std::iota(order.begin(), order.end(), 0);
        return order;
      }
      std::vector<Prefix> next;
      std::vector<Move>& taken = history.emplace_back();
      std::set<uint64_t> seen;
      for (const Move& move : moves) {
        if (next.size() == width) break;
        if (!seen.insert(beam[move.prefix].key ^ keys_[move.step]).second) continue;
        // Copying a prefix takes time in proportion to all the steps, so a beam of one moves it.
        Prefix& prefix = beam[move.prefix];
        next.push_back(extended(width == 1 ? std::move(prefix) : Prefix(prefix), move));
        taken.push_back(move);
      }
      beam = std::move(next);
    }
    for (size_t level = count, at = 0; level-- > 0; at = history[level][at].prefix) {
      order[level] = history[level][at].step;
    }
    return order;
  }

 private:
  bool outlives_its_writer(size_t buffer) const {
    return is_kept_[buffer] || !readers_[buffer].empty();
  }

  bool is_ready(const Prefix& prefix, size_t step) const {
    return std::ranges::all_of(steps_.steps[step].reads, [&](const Step::Read& read) {
      return !writers_[read.buffer] || prefix.done[*writers_[read.buffer]];
    });
  }

  Prefix start() const {
    Prefix prefix{.done = std::vector<bool>(steps_.steps.size())};
    for (size_t step = 0; step < steps_.steps.size(); ++step) {
      if (is_ready(prefix, step)) prefix.ready.push_back(step);
    }
    for (size_t buffer = 0; buffer < readers_.size(); ++buffer) {
      if (!writers_[buffer] && outlives_its_writer(buffer)) {
        prefix.alive += steps_.buffer_bytes[buffer];
      }
    }
    return prefix;
  }

  Move move_of(const Prefix& prefix, size_t prefix_index, size_t index) const {
    const Step& step = steps_.steps[index];
    int64_t during = prefix.alive + step.scratch_bytes;
    int64_t after = prefix.alive;
    for (const size_t buffer : step.writes) {
      during += steps_.buffer_bytes[buffer];
      if (outlives_its_writer(buffer)) after += steps_.buffer_bytes[buffer];
    }
    int64_t saving = 0;
    for (const Step::Read& read : step.reads) {
      const auto waits = [&](size_t reader) { return reader != index && !prefix.done[reader]; };
      // Search from the back, since the last readers are the likeliest not to have run.
      const std::vector<size_t>& readers = readers_[read.buffer];
      if (is_kept_[read.buffer] || std::any_of(readers.rbegin(), readers.rend(), waits)) continue;
      after -= steps_.buffer_bytes[read.buffer];
      saving = std::max(saving, steps_.saving(step, read));
    }
    return {std::max(prefix.peak, during - saving), after, prefix_index, index};
  }

  std::vector<Move> ranked_moves(const std::vector<Prefix>& beam) const {
    std::vector<Move> moves;
    for (size_t i = 0; i < beam.size(); ++i) {
      for (const size_t step : beam[i].ready) moves.push_back(move_of(beam[i], i, step));
    }
    std::ranges::sort(moves, {}, &Move::rank);
    return moves;
  }

  Prefix extended(Prefix prefix, const Move& move) const {
    prefix.done[move.step] = true;
    prefix.peak = move.peak;
    prefix.alive = move.alive;
    prefix.key ^= keys_[move.step];
    std::erase(prefix.ready, move.step);
    for (const size_t buffer : steps_.steps[move.step].writes) {
      for (const size_t reader : readers_[buffer]) {
        if (is_ready(prefix, reader) && std::ranges::count(prefix.ready, reader) == 0) {
          prefix.ready.push_back(reader);
        }
      }
    }
    return prefix;
  }

  const Steps& steps_;
  std::vector<std::vector<size_t>> readers_;
  std::vector<std::optional<size_t>> writers_;
  std::vector<bool> is_kept_;
  std::vector<uint64_t> keys_;
};

}  // namespace

std::vector<size_t> frugal_order(const Steps& steps) { return Search(steps).run(); }

}  // namespace tegula
