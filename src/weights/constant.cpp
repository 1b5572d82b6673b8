#include "weights/constant.h"

#include <map>

#include "base/fork.h"

namespace tegula {
namespace {

// A longer chain of recipes is computed, so that no recursion over one is deep.
constexpr int kMostRecipesInChain = 8;

// Guards what can change in any constant. Nothing is computed while it is locked.
constinit ForkSafeMutex constants_mutex;

}  // namespace

struct Constant::State {
  using DerivedKey = std::pair<Recipe, std::vector<const void*>>;

  size_t size = 0;
  size_t alignment = 1;
  int chain = 0;
  int64_t decoding_bytes = 0;
  uint64_t pool = 0;  // That made it.
  std::optional<Recipe> recipe;
  std::vector<Constant> sources;
  std::atomic<const uint8_t*> kept = nullptr;  // Once set, `stored` never changes.

  Bytes stored;
  std::function<void(uint8_t*)> rebuild;
  std::map<FormKey, Bytes> forms;
  std::map<DerivedKey, std::weak_ptr<State>> derived;
  size_t derived_before_sweep = 16;
};

Bytes make_bytes(int64_t size, const std::function<void(uint8_t*)>& fill) {
  const std::shared_ptr<uint8_t> memory = zeros_to_fill(size);
  fill(memory.get());
  return {memory, {memory.get(), static_cast<size_t>(size)}};
}

Constant::Constant(Bytes bytes, size_t alignment) {
  if (bytes.empty()) return;
  state_ = std::make_shared<State>();
  state_->size = bytes.size();
  state_->alignment = alignment;
  state_->stored = std::move(bytes);
}

Result<Constant> Constant::derive(Recipe recipe, std::vector<Constant> sources) {
  Constant result;
  State& state = *(result.state_ = std::make_shared<State>());
  Shape sizes;
  State::DerivedKey key{recipe, {}};
  for (const Constant& source : sources) {
    if (source.empty()) return fail("an encoded constant has no bytes");
    sizes.push_back(std::ssize(source));
    key.second.push_back(source.identity());
    state.decoding_bytes += source.decoding_bytes();
    state.chain = std::max(state.chain, source.state_->chain + 1);
  }
  TG_ASSIGN(state.size, checked_size(recipe, sizes));
  state.decoding_bytes += static_cast<int64_t>(state.size);
  state.recipe = std::move(recipe);
  state.sources = std::move(sources);
  if (state.chain > kMostRecipesInChain) return Constant(result.decoded());

  State& first = *state.sources[0].state_;
  const std::lock_guard lock(constants_mutex);
  if (first.derived.size() >= first.derived_before_sweep) {
    std::erase_if(first.derived, [](const auto& entry) { return entry.second.expired(); });
    first.derived_before_sweep = 2 * first.derived.size() + 16;
  }
  std::weak_ptr<State>& known = first.derived[key];
  if (std::shared_ptr<State> alive = known.lock()) result.state_.swap(alive);
  known = result.state_;
  return result;
}

size_t Constant::size() const { return state_ ? state_->size : 0; }

const Recipe* Constant::recipe() const {
  return state_ && state_->recipe ? &*state_->recipe : nullptr;
}

std::span<const Constant> Constant::sources() const {
  return state_ ? state_->sources : std::span<const Constant>();
}

uint64_t Constant::pool() const { return state_->pool; }
void Constant::set_pool(uint64_t id) const { state_->pool = id; }

int64_t Constant::decoding_bytes() const {
  return state_ && state_->kept == nullptr ? state_->decoding_bytes : 0;
}

bool Constant::is_encoded() const {
  return recipe() != nullptr &&
         (!std::holds_alternative<Rearranged>(*recipe()) || sources()[0].is_encoded());
}

bool Constant::widens_nibbles() const {
  return recipe() != nullptr && std::holds_alternative<Widened>(*recipe()) &&
         size() == 2 * sources()[0].size() &&
         std::get<Widened>(*recipe()).count == std::ssize(*this);
}

const Constant& Constant::unordered() const {
  const bool only_reorders = recipe() != nullptr && inverse_of(*recipe(), std::ssize(sources()[0]));
  return only_reorders ? sources()[0].unordered() : *this;
}

Bytes Constant::unaligned() const {
  std::function<void(uint8_t*)> rebuild;
  {
    const std::lock_guard lock(constants_mutex);
    if (!state_->stored.empty()) return state_->stored;
    rebuild = state_->rebuild;
  }
  if (rebuild) return make_bytes(std::ssize(*this), rebuild);
  std::vector<Bytes> inputs;
  for (const Constant& source : sources()) inputs.push_back(source.unaligned());
  return make_bytes(std::ssize(*this), [&](uint8_t* to) { compute(*recipe(), inputs, to); });
}

Bytes Constant::decoded() const {
  if (empty()) return {};
  Bytes bytes = unaligned();
  if (reinterpret_cast<uintptr_t>(bytes.data()) % state_->alignment == 0) return bytes;
  return make_bytes(std::ssize(bytes),
                    [&](uint8_t* to) { std::memcpy(to, bytes.data(), bytes.size()); });
}

const uint8_t* Constant::data() const {
  if (empty()) return nullptr;
  if (const uint8_t* kept = state_->kept.load(std::memory_order_acquire)) return kept;
  const Bytes bytes = decoded();
  Bytes former;  // Freed once the lock is.
  {
    const std::lock_guard lock(constants_mutex);
    if (const uint8_t* kept = state_->kept) return kept;
    former = std::exchange(state_->stored, bytes);
    state_->kept = bytes.data();
  }
  // The source of a transposition can now be had from this copy.
  if (recipe() != nullptr)
    rebuild_by([bytes](uint8_t* to) { std::memcpy(to, bytes.data(), bytes.size()); });
  return bytes.data();
}

Bytes Constant::form(const FormKey& key, const std::function<Bytes()>& make) const {
  {
    const std::lock_guard lock(constants_mutex);
    if (const auto known = state_->forms.find(key); known != state_->forms.end())
      return known->second;
  }
  const Bytes made = make();
  const std::lock_guard lock(constants_mutex);
  return state_->forms.emplace(key, made).first->second;
}

void Constant::rebuild_by(std::function<void(uint8_t*)> rebuild, size_t least) const {
  if (size() < least) return;
  if (widens_nibbles()) {
    return sources()[0].rebuild_by(
        [rebuild = std::move(rebuild), count = std::ssize(*this)](uint8_t* to) {
          const Bytes wide = make_bytes(count, rebuild);
          for (int64_t i = 0; i < count; ++i) to[i / 2] |= (wide.data()[i] & 15) << i % 2 * 4;
        },
        least);
  }
  if (recipe() != nullptr) {
    const std::optional<Rearranged> back = inverse_of(*recipe(), std::ssize(sources()[0]));
    if (!back) return;
    return sources()[0].rebuild_by(
        [back = *back, rebuild = std::move(rebuild), bytes = std::ssize(*this)](uint8_t* to) {
          compute(back, std::array{make_bytes(bytes, rebuild)}, to);
        },
        least);
  }
  Bytes former;
  const std::lock_guard lock(constants_mutex);
  if (state_->kept != nullptr) return;
  state_->rebuild.swap(rebuild);
  former = std::exchange(state_->stored, {});
}

bool is_transposed_matrix(const Constant& constant, int64_t rows, int64_t columns) {
  const Recipe transposition = Rearranged{sizeof(float), {rows, columns}, {1, rows}};
  return constant.recipe() != nullptr && *constant.recipe() == transposition &&
         constant.sources()[0].size() == constant.size();
}

}  // namespace tegula
