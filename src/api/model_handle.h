#pragma once

#include <tegula/tegula.h>

#include "runtime/flexible_context.h"

namespace tegula::api {

struct ModelBytes {
  Bytes content;
  bool is_own_copy = false;  ///< So a pool may adopt it.
};

/// It has at least one of the two.
struct Opened {
  std::shared_ptr<const Model> fixed;
  std::shared_ptr<const FlexibleModel> flexible;
  bool runs_in_stages = false;
};

using Loading = std::function<Result<std::shared_ptr<const Model>>(Package)>;

/// Each library has its own: one compiles whatever it is given, and one only reads packages.
Result<Opened> open_model(const ModelBytes& given, const tg_source& source,
                          std::optional<int> device, const Loading& load);

tg_tensor_info info_of(const Tensor& tensor);

}  // namespace tegula::api

struct tg_model : tegula::api::Opened {
  explicit tg_model(tegula::api::Opened opened);

  /// For what all shape groups have in common.
  const tegula::Graph& graph() const { return fixed ? fixed->graph() : flexible->ports().graph; }
  int device() const { return (fixed ? fixed->device() : flexible->device()).index(); }

  /// Nothing for a flexible context. The proof that a batch needs takes several imports, so it is
  /// made only when one is asked for.
  tegula::Result<std::optional<tegula::ContextOptions>> fixed_options(
      const tg_context_options& given) const;

  std::vector<std::vector<const char*>> size_names;  ///< By declared tensor.
  std::vector<const char*> signatures, metadata;
  mutable std::atomic<bool> has_proved_rows = false;
};
