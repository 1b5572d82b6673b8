#include "import/onnx/stages.h"

#include <algorithm>

#include "import/onnx/selection.h"

namespace tegula::onnx {
namespace {

// What follows the places of its axes among a tensor's traits.
constexpr int64_t kOtherTraits = 3;

Held as_data(Held held) {
  held.value.is_data = true;
  for (Held& item : held.items) item = as_data(std::move(item));
  return held;
}

}  // namespace

Held held_of(const Operand& x) {
  Held held{x.stored(), x.places(), x.is_sequence()};
  held.traits.insert(held.traits.end(),
                     {x.is_real() ? 1 : 0, x.source_type(), x.is_rounded() ? 1 : 0});
  for (size_t i = 0; held.is_sequence && i < x.items().size(); ++i)
    held.items.push_back(held_of(x.items()[i]));
  return held;
}

Operand operand_of(const Held& held) {
  const auto others = held.traits.end() - kOtherTraits;
  std::vector<Operand> items;
  for (const Held& item : held.items) items.push_back(operand_of(item));
  const Operand x = held.is_sequence
                        ? Operand::sequence(std::move(items))
                        : Operand(held.value, {held.traits.begin(), others}, others[0] != 0);
  return x.typed(static_cast<int32_t>(others[1]), others[2] != 0);
}

void ScopeBlock::run_called() {
  for (auto& [name, x] : scope_.values_) {
    if (x && !x->is_sequence() && !x->stored().is_data)
      x = x->with(as_argument(x->stored())).typed(x->source_type(), x->is_rounded());
  }
  run();
}

Layer ScopeBlock::layer(size_t index) const { return layer_of(node(index)); }

bool ScopeBlock::is_needed_from(size_t index, const std::string& name) const {
  const NeededNodes& needed = scope_.needed_;
  return std::ranges::any_of(needed.readers_of(name), [&](const SourceNode* reader) {
    const auto position = needed.positions.find(reader);
    return reader == nullptr || (position != needed.positions.end() && position->second >= index);
  });
}

void ScopeBlock::lower(Draft& draft) {
  Translation translation{
      .program = scope_.translation_.program, .assembler = &draft.assembler(), .draft = &draft};
  Scope stage(translation, scope_.graph_, scope_.needed_);
  stage.before_ = &scope_;
  stage.opset_ = scope_.opset_;
  stage.depth_ = scope_.depth_;
  stage.settings_ = scope_.settings_;
  // A graph's own results leave in the source's order, since a stage is quicker at that.
  ByName<Operand> results;
  draft.lower_each([&](size_t index) {
    stage.run_layer(node(index), [&] {
      for (const std::string& name : node(index).outputs) {
        if (!stage.values_.contains(name)) continue;
        const Operand x = stage.operand(name);
        const bool leaves = scope_.depth_ == 0 && !x.is_sequence() &&
                            std::ranges::count(scope_.needed_.readers_of(name), nullptr) > 0;
        results[name] = leaves ? x.movable().in_order().typed(x.source_type(), x.is_rounded()) : x;
      }
    });
  });
  for (size_t index = draft.first(); index < draft.end(); ++index) {
    for (const std::string& name : node(index).outputs) {
      if (results.contains(name)) draft.write(name, held_of(results.at(name)));
    }
  }
}

void ScopeBlock::run_alone(size_t index) {
  scope_.run(node(index));
  for (const std::string& name : node(index).outputs) {
    const auto made = scope_.values_.find(name);
    // The items of a sequence are as they were given, and a loop may add one in every round.
    if (made != scope_.values_.end() && made->second &&
        !(made->second->is_sequence() && node(index).op == "SequenceInsert"))
      made->second = operand_of(as_data(held_of(*made->second)));
  }
}

}  // namespace tegula::onnx
