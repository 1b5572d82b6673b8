#include "runtime/state_store.h"

#include <algorithm>

#include "base/fork.h"

namespace tegula {
namespace {

bool have_like_states(const Graph& one, const Graph& other) {
  return std::ranges::equal(one.states, other.states, [&](const State& a, const State& b) {
    const Tensor& x = one.tensors[a.current];
    const Tensor& y = other.tensors[b.current];
    return std::tie(x.name, x.type, x.shape, x.scale, x.zero_point) ==
           std::tie(y.name, y.type, y.shape, y.scale, y.zero_point);
  });
}

std::vector<size_t> owners_in(const Package& package) {
  std::vector<size_t> owners;
  for (const ShapeGroup& group : package.groups) {
    const auto owner = std::ranges::find_if(package.groups, [&](const ShapeGroup& earlier) {
      return &earlier == &group || have_like_states(earlier.graph, group.graph);
    });
    owners.push_back(owner - package.groups.begin());
  }
  return owners;
}

Status cannot_continue() {
  return fail(Cause::kWrongOrder,
              "the model has another state at these shapes, so they cannot carry on from the runs "
              "so far; reset the state first, or use a context for each shape");
}

}  // namespace

int64_t StateStore::bytes_for(const Package& package) {
  const std::vector<size_t> owners = owners_in(package);
  int64_t bytes = 0;
  for (size_t group = 0; group < owners.size(); ++group) {
    if (owners[group] != group) continue;
    for (const State& state : package.groups[group].graph.states)
      bytes += std::ssize(state.initial);
  }
  return bytes;
}

StateStore::StateStore(const Package& package)
    : package_(package), owners_(owners_in(package)), values_(owners_.size()) {
  for (size_t group = 0; group < owners_.size(); ++group) {
    if (owners_[group] != group) continue;
    for (const State& state : graph(group).states) {
      values_[group].emplace_back(std::ssize(state.initial));
    }
  }
  reset();
}

void StateStore::reset() {
  for (size_t owner = 0; owner < values_.size(); ++owner) {
    for (size_t i = 0; i < values_[owner].size(); ++i) {
      std::ranges::copy(graph(owner).states[i].initial.span(), memory(owner, i));
    }
  }
  advanced_.reset();
}

Status StateStore::check_continues(size_t group) const {
  return advanced_.value_or(owners_[group]) == owners_[group] ? Status() : cannot_continue();
}

void StateStore::advance(size_t group, std::span<uint8_t* const> tensors) {
  const std::vector<State>& states = graph(group).states;
  std::optional<ForkGuard> whole_state;  // A child gets all of the new state, or none.
  if (!states.empty()) whole_state.emplace();
  for (size_t i = 0; i < states.size(); ++i) {
    std::memcpy(memory(group, i), tensors[states[i].next], states[i].initial.size());
  }
  advanced_ = owners_[group];
}

Status StateStore::copy_from(const StateStore& other) {
  if (&other == this) return {};
  if (!other.advanced_) {
    reset();
    return {};
  }
  const auto like = std::ranges::find_if(package_.groups, [&](const ShapeGroup& group) {
    return have_like_states(group.graph, other.graph(*other.advanced_));
  });
  if (like == package_.groups.end()) return cannot_continue();
  advanced_ = like - package_.groups.begin();
  for (size_t i = 0; i < like->graph.states.size(); ++i) {
    std::memcpy(memory(*advanced_, i), other.memory(*other.advanced_, i),
                like->graph.states[i].initial.size());
  }
  return {};
}

}  // namespace tegula
