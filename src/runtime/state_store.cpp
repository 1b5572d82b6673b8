#include "runtime/state_store.h"

#include <algorithm>
#include <set>

#include "base/fork.h"

namespace tegula {
namespace {

Status cannot_continue() {
  return fail(Cause::kWrongOrder,
              "the model has another state at these shapes, so they cannot carry on from the runs "
              "so far; reset the state first, or use a context for each shape");
}

}  // namespace

StateStore::Identity StateStore::identity_of(const Graph& graph, const State& state) {
  const Tensor& tensor = graph.tensors[state.current];
  return {state.name, tensor.type, tensor.shape, tensor.scale, tensor.zero_point};
}

int64_t StateStore::bytes_for(const Package& package) {
  std::set<Identity> counted;
  int64_t bytes = 0;
  for (const ShapeGroup& group : package.groups) {
    for (const State& state : group.graph.states) {
      if (counted.insert(identity_of(group.graph, state)).second)
        bytes += 2 * std::ssize(state.initial);
    }
  }
  return bytes;
}

StateStore::StateStore(const Package& package) : package_(package) {
  std::map<std::set<const Entry*>, size_t> histories;
  for (const ShapeGroup& group : package.groups) {
    std::vector<Entry*>& own = by_group_.emplace_back();
    for (const State& state : group.graph.states) {
      const auto [entry, is_new] = states_.try_emplace(identity_of(group.graph, state));
      const int64_t bytes = std::ssize(state.initial);
      if (is_new) entry->second = {state.initial, ZeroedBytes(bytes), ZeroedBytes(bytes)};
      own.push_back(&*entry);
    }
    histories_.push_back(
        histories.try_emplace({own.begin(), own.end()}, histories_.size()).first->second);
  }
  reset();
}

void StateStore::reset() {
  for (auto& [identity, buffers] : states_)
    std::ranges::copy(buffers.initial.span(), buffers.current.data());
  advanced_.reset();
}

Status StateStore::check_continues(size_t group) const {
  return advanced_.value_or(histories_[group]) == histories_[group] ? Status() : cannot_continue();
}

void StateStore::bind(size_t group, const MemoryPlan& plan, std::span<uint8_t*> tensors) const {
  const std::vector<State>& states = package_.groups[group].graph.states;
  for (size_t i = 0; i < states.size(); ++i) {
    const Buffers& buffers = by_group_[group][i]->second;
    tensors[states[i].current] = buffers.current.data();
    for (const TensorId id : plan.next_states[i].tensors) tensors[id] = buffers.next.data();
  }
}

void StateStore::advance(size_t group, std::span<uint8_t* const> tensors) {
  const std::vector<State>& states = package_.groups[group].graph.states;
  std::optional<ForkGuard> whole_state;  // A child gets all of the new state, or none.
  if (!states.empty()) whole_state.emplace();
  for (size_t i = 0; i < states.size(); ++i) {
    Buffers& buffers = by_group_[group][i]->second;
    // A next value that is also an output, or another state's, was written there.
    if (const uint8_t* made = tensors[states[i].next]; made != buffers.next.data())
      std::memcpy(buffers.next.data(), made, buffers.initial.size());
    std::swap(buffers.current, buffers.next);
  }
  advanced_ = histories_[group];
}

Status StateStore::copy_from(const StateStore& other) {
  if (&other == this) return {};
  if (!other.advanced_) {
    reset();
    return {};
  }
  const std::vector<Entry*>& theirs = other.by_group_[*other.advanced_];
  std::set<Identity> wanted;
  for (const Entry* entry : theirs) wanted.insert(entry->first);
  const auto same = std::ranges::find_if(by_group_, [&](const std::vector<Entry*>& own) {
    return own.size() == wanted.size() && std::ranges::all_of(own, [&](const Entry* entry) {
             return wanted.contains(entry->first);
           });
  });
  if (same == by_group_.end()) return cannot_continue();
  advanced_ = same - by_group_.begin();
  for (const Entry* entry : theirs) {
    const Buffers& from = entry->second;
    std::memcpy(states_.at(entry->first).current.data(), from.current.data(), from.initial.size());
  }
  return {};
}

}  // namespace tegula
