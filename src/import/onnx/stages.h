#pragma once

#include "import/onnx/scope.h"

namespace tegula::onnx {

Held held_of(const Operand& x);
Operand operand_of(const Held& held);

/// A scope of a run, as the driver sees it.
class ScopeBlock final : public Block {
 public:
  explicit ScopeBlock(Scope& scope) : scope_(scope) {}

  /// The main graph, or one whose arguments a call has set.
  void run() { scope_.translation_.driver->run(*this); }
  void run_called();

  const Site& site() const override { return scope_.site_; }
  size_t size() const override { return scope_.needed_.nodes.size(); }
  Layer layer(size_t index) const override;
  bool is_needed_from(size_t index, const std::string& name) const override;
  Held get(const std::string& name) override { return held_of(scope_.operand(name)); }
  void set(const std::string& name, const Held& held) override {
    scope_.set(name, operand_of(held));
  }
  void drop(const std::string& name) override { scope_.values_.erase(name); }
  void lower(Draft& draft) override;
  void run_alone(size_t index) override;

 private:
  const SourceNode& node(size_t index) const { return *scope_.needed_.nodes[index]; }

  Scope& scope_;
};

}  // namespace tegula::onnx
