#pragma once

#include <tegula/tegula.h>

#include "runtime/context.h"

namespace tegula::api {

/// A source model that leaves sizes open, kept with its weights files to be compiled again.
class KeptSource {
 public:
  virtual ~KeptSource() = default;
  virtual Result<Package> compile_for(const std::vector<Shape>& inputs) const = 0;
  virtual Status prove_independent_rows(const Package& package) const = 0;
};

struct ModelBytes {
  Bytes content;
  bool is_own_copy = false;  ///< So a pool may adopt it.
};

/// What is known of a source whose free sizes have not been given, beside its declared ports.
struct Unsized {
  Error why;                                         ///< It cannot run.
  std::vector<std::vector<std::string>> size_names;  ///< By tensor and axis.
  bool has_state = false;
};

struct Opened {
  Package package;  ///< If it is unsized, one graph of nothing but the ports.
  std::shared_ptr<const KeptSource> source;  ///< Null for a package, or sizes that are fixed.
  std::optional<Unsized> unsized;
};

/// Each library has its own: one compiles whatever it is given, and one only reads packages.
/// `npu` is the target of the device that was asked for, or null.
Result<Opened> open_package(const ModelBytes& given, const tg_source& source, const NpuTarget* npu);

}  // namespace tegula::api

struct tg_model {
  tg_model(std::shared_ptr<const tegula::Model> loaded,
           std::shared_ptr<const tegula::api::KeptSource> kept);
  /// Its model has ports and no shape group. The models that are resized from it go to
  /// `its_device`.
  tg_model(tegula::api::Opened opened, int its_device);

  /// The proof that a batch needs takes several imports, so it is made only when one is asked for.
  tegula::Result<tegula::ContextOptions> options_for(const tg_context_options* options) const;

  std::shared_ptr<const tegula::Model> model;
  std::shared_ptr<const tegula::api::KeptSource> source;
  int device = 0;
  std::optional<tegula::api::Unsized> unsized;
  std::vector<std::vector<const char*>> size_names;
  std::vector<const char*> signatures;
  mutable std::atomic<bool> has_proved_rows = false;
};
