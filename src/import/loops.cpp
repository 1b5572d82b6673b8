#include "import/loops.h"

#include <algorithm>
#include <numeric>

#include "graph/loops.h"
#include "import/arithmetic.h"
#include "import/movement.h"

namespace tegula::importing {
namespace {

std::vector<Value> listed(const Value& number, const Round& round) {
  std::vector<Value> all = {number};
  for (const auto* part : {&round.carried, &round.slices})
    all.insert(all.end(), part->begin(), part->end());
  if (std::ranges::any_of(all, &Value::is_empty)) refuse("a loop cannot hold an empty tensor");
  return all;
}

Round round_of(std::span<const Value> values, int64_t carried) {
  return {{values.begin(), values.begin() + carried}, {values.begin() + carried, values.end()}};
}

bool is_held_alike(const Value& a, const Value& b) {
  const auto form = [](const Value& x) {
    return std::tie(x.type, x.shape, x.scale, x.zero_point, x.is_unsigned, x.is_float64);
  };
  return form(a) == form(b);
}

bool may_open(const Assembler& assembler, int64_t rounds) {
  const std::vector<int64_t>& open = assembler.open_loops;
  return rounds > assembler.freedom.most_unrolled_rounds && open.size() < kMostNestedLoops &&
         rounds <= kMostLoopRounds /
                       std::accumulate(open.begin(), open.end(), int64_t{1}, std::multiplies());
}

}  // namespace

// The nodes of an attempt that fails are needed by nothing, and so are left out of the graph.
std::optional<Round> as_loop(Assembler* assembler, int64_t rounds, const Round& first,
                             const LoopBody& body) {
  if (assembler == nullptr || !may_open(*assembler, rounds)) return std::nullopt;
  const int64_t carried = std::ssize(first.carried);
  assembler->open_loops.push_back(rounds);
  const Result<Round> whole = catching([&] {
    const std::vector<Value> before = listed(number(kind(DType::kInt64), 0), first);
    const std::vector<Value> given = assembler->add(LoopBegin{rounds, carried}, before, before);
    const Round next = body(given[0], round_of(std::span(given).subspan(1), carried));
    if (!std::ranges::equal(first.carried, next.carried, is_held_alike))
      refuse("its rounds differ");
    const std::vector<Value> after = listed(given[0], next);
    return round_of(
        assembler->add(LoopEnd{rounds, carried}, after, {after.begin() + 1, after.end()}), carried);
  });
  assembler->open_loops.pop_back();
  return whole ? std::optional(*whole) : std::nullopt;
}

Round repeat(const Round& first, const std::function<Round(const Round&)>& body) {
  const int64_t rounds = first.slices[0].size(0);
  Assembler* assembler = nullptr;
  for (const auto* part : {&first.carried, &first.slices}) {
    for (const Value& value : *part)
      assembler = value.assembler != nullptr ? value.assembler : assembler;
  }
  if (const auto whole =
          as_loop(assembler, rounds, first,
                  [&](const Value& /*number*/, const Round& given) { return body(given); }))
    return *whole;

  Round whole{first.carried};
  std::vector<std::vector<Value>> slices;
  // With no rounds, one is lowered on zeros for the shapes of its slices.
  for (int64_t round = 0; round < std::max<int64_t>(rounds, 1); ++round) {
    Round given{whole.carried};
    for (const Value& all : first.slices) {
      given.slices.push_back(rounds > 0 ? without_axis(take(all, 0, {round, 1}), 0)
                                        : filled(all, {all.shape.begin() + 1, all.shape.end()}, 0));
    }
    Round next = body(given);
    if (rounds > 0) whole.carried = std::move(next.carried);
    slices.resize(next.slices.size());
    for (size_t i = 0; i < slices.size(); ++i) slices[i].push_back(std::move(next.slices[i]));
  }
  for (std::vector<Value>& parts : slices)
    whole.slices.push_back(take(stack(std::move(parts), 0), 0, {0, rounds}));
  return whole;
}

}  // namespace tegula::importing
