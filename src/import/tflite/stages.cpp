#include "import/tflite/stages.h"

#include "import/tflite/selection.h"

namespace tegula::tflite {

Layer ScopeBlock::layer(size_t index) const {
  return layer_of(scope_.translation.model, scope_.graph, *operators_[index], index);
}

bool ScopeBlock::is_needed_from(size_t index, const std::string& name) const {
  const auto last = last_readers_.find(std::stoi(name));
  return last != last_readers_.end() && last->second >= index;
}

void ScopeBlock::lower(Draft& draft) {
  if (last_readers_.empty()) {
    for (size_t index = 0; index < size(); ++index) {
      for (const int32_t input : copy_of(operators_[index]->inputs())) last_readers_[input] = index;
    }
    for (const int32_t output : outputs_) last_readers_[output] = size();
  }
  Translation translation(scope_.translation.model, scope_.translation.numerics, draft.assembler());
  translation.draft = &draft;
  Scope stage(translation, scope_.graph, scope_.depth_);
  stage.before_ = &scope_;
  draft.lower_each([&](size_t index) {
    const Layer own = layer(index);
    draft.assembler().begin_layer(own);
    stage.run(*operators_[index]);
  });
  for (size_t index = draft.first(); index < draft.end(); ++index) {
    for (const int32_t output : copy_of(operators_[index]->outputs())) {
      if (stage.values_.contains(output))
        draft.write(std::to_string(output), {stage.values_.at(output)});
    }
  }
}

void ScopeBlock::run_alone(size_t index) {
  scope_.run(*operators_[index]);
  for (const int32_t output : copy_of(operators_[index]->outputs())) {
    if (scope_.values_.contains(output)) scope_.values_.at(output).is_data = true;
  }
}

}  // namespace tegula::tflite
