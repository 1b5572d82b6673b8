#include "import/stages/stage.h"

#include <algorithm>

namespace tegula::importing {
namespace {

constexpr int64_t kMostCounterElements = 64;

bool is_input(const Value& value) { return value.is_data && !value.is_empty(); }

bool has_form_of(const Held& held, const Held& like) {
  const auto form = [](const Value& x) {
    return std::tie(x.shape, x.type, x.scale, x.zero_point, x.is_unsigned, x.is_float64, x.scales,
                    x.zero_points, x.scale_axis);
  };
  return !held.is_sequence && form(held.value) == form(like.value) && held.traits == like.traits;
}

bool has_same_data(const Constant& a, const Constant& b) {
  return a.identity() == b.identity() ||
         std::ranges::equal(a.unaligned().span(), b.unaligned().span());
}

Held with_values(Held held, std::span<const Bytes> values) {
  if (is_input(held.value)) held.value.data = values[held.value.id];
  for (Held& item : held.items) item = with_values(std::move(item), values);
  return held;
}

}  // namespace

Value as_argument(Value value) {
  value.is_data = value.is_data || value.elements() <= kMostCounterElements;
  return value;
}

bool Stage::fits(Block& block, std::vector<Bytes>& inputs) const {
  inputs.clear();
  for (const auto& [name, like] : reads) {
    const Held held = block.get(name);
    if (!has_form_of(held, like) ||
        (like.value.is_constant() && !has_same_data(like.value.data, held.value.data)))
      return false;
    if (is_input(like.value)) inputs.push_back(held.value.data.decoded());
  }
  return true;
}

void Stage::leave_results(Block& block, std::span<const Bytes> values) const {
  for (const std::string& name : spent) block.drop(name);
  for (const auto& [name, held] : writes) block.set(name, with_values(held, values));
}

Draft::Draft(Block& block, size_t first, Freedom freedom, ConstantPool& constants)
    : block_(block), first_(first), constants_(constants), assembler_(freedom) {
  stage_->end = first;
  assembler_.reveal = [this](TensorId id) { return reveal(id); };
}

Held Draft::read(const std::string& name) {
  Held held = block_.get(name);
  if (held.is_sequence) needs_values("it reads a sequence");
  Value& like = stage_->reads.emplace_back(Stage::Read{name, held}).like.value;
  if (!is_input(held.value)) return held;
  Value& value = held.value;
  value.alias.clear();
  value.source_axes.clear();
  const Value input = assembler_.input(value);
  inputs_.push_back({input.id, stage_->reads.size() - 1, std::exchange(like.data, {})});
  std::tie(value.assembler, value.id, value.data, value.is_data) =
      std::tuple{&assembler_, input.id, Constant(), false};
  return held;
}

Constant Draft::reveal(TensorId id) {
  const auto input = std::ranges::find(inputs_, id, &Input::id);
  if (input == inputs_.end()) return {};
  revealed_.push_back(input - inputs_.begin());
  Budget::add_file(std::ssize(input->data));
  return input->data;
}

void Draft::lower_each(const std::function<void(size_t)>& lower) {
  for (size_t& end = stage_->end; end < block_.size(); ++end) {
    const std::array before = {stage_->reads.size(), inputs_.size(), revealed_.size()};
    try {
      concerning(describe(block_.layer(end)), [&] { lower(end); });
    } catch (const Refusal& refusal) {
      if (refusal.error.cause != Cause::kNeedsValues) throw;
      assembler_.abandon_layer();
      stage_->reads.resize(before[0]);
      inputs_.resize(before[1]);
      revealed_.resize(before[2]);
      return;
    }
  }
}

Held Draft::detached(Held held) {
  for (Held& item : held.items) item = detached(std::move(item));
  Value& value = held.value;
  if (value.assembler == nullptr) {
    // Each variant of this stage then gives the same constant, which the next is quick to know.
    value.data = constants_.shared(value.data);
    value.is_data = false;
    return held;
  }
  size_t position = std::ranges::find(inputs_, value.id, &Input::id) - inputs_.begin();
  if (position == inputs_.size()) {
    const size_t output = std::ranges::find(outputs_, value.id, &Value::id) - outputs_.begin();
    if (output == outputs_.size()) outputs_.push_back(value);
    position += output;
  }
  std::tie(value.assembler, value.id, value.is_data) = std::tuple{nullptr, position, true};
  return held;
}

void Draft::write(const std::string& name, const Held& held) {
  if (block_.is_needed_from(end(), name)) stage_->writes.push_back({name, detached(held)});
}

std::pair<std::shared_ptr<Stage>, std::optional<Graph>> Draft::finish() && {
  for (const size_t i : revealed_) stage_->reads[inputs_[i].read].like.value.data = inputs_[i].data;
  for (const Stage::Read& own : stage_->reads) {
    if (!block_.is_needed_from(end(), own.name)) stage_->spent.push_back(own.name);
  }
  if (outputs_.empty()) return {stage_, std::nullopt};
  Graph graph = std::move(assembler_).build(outputs_);
  graph.inputs.resize(inputs_.size());  // Less those of the operator that ended it.
  return {stage_, std::move(graph)};
}

}  // namespace tegula::importing
