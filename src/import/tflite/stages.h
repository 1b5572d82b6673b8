#pragma once

#include "import/tflite/translation.h"

namespace tegula::tflite {

/// A scope of a run, as the driver sees it. A tensor's name there is its index.
class ScopeBlock final : public Block {
 public:
  /// The operators must outlive it.
  ScopeBlock(Scope& scope, std::span<const file::Operator* const> operators,
             std::vector<int32_t> outputs)
      : scope_(scope),
        operators_(operators),
        outputs_(std::move(outputs)),
        site_{&scope.graph, scope.depth_ == 0 ? nullptr : &scope.graph} {}

  const Site& site() const override { return site_; }
  size_t size() const override { return operators_.size(); }
  Layer layer(size_t index) const override;
  bool is_needed_from(size_t index, const std::string& name) const override;
  Held get(const std::string& name) override { return {scope_.values_.at(std::stoi(name))}; }
  void set(const std::string& name, const Held& held) override {
    scope_.set(std::stoi(name), held.value);
  }
  void drop(const std::string& name) override { scope_.values_.erase(std::stoi(name)); }
  void lower(Draft& draft) override;
  void run_alone(size_t index) override;

 private:
  Scope& scope_;
  std::span<const file::Operator* const> operators_;
  std::vector<int32_t> outputs_;
  Site site_;
  std::unordered_map<int32_t, size_t> last_readers_;  // Found when a stage is lowered.
};

}  // namespace tegula::tflite
