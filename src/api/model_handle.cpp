#include "api/model_handle.h"

#include "api/boundary.h"

using namespace tegula;

tg_model::tg_model(std::shared_ptr<const Model> loaded, std::shared_ptr<const api::KeptSource> kept)
    : model(std::move(loaded)), source(std::move(kept)) {
  for (const std::string& key : model->graph().signatures) signatures.push_back(key.c_str());
}

tg_model::tg_model(api::Opened opened, int its_device)
    : tg_model(std::make_shared<Model>(std::move(opened.package), WeightStore::Mode::kCount),
               std::move(opened.source)) {
  device = its_device;
  unsized = std::move(opened.unsized);
  for (const std::vector<std::string>& names : unsized->size_names) {
    std::vector<const char*>& own = size_names.emplace_back();
    for (const std::string& name : names) own.push_back(name.c_str());
  }
}

Result<ContextOptions> tg_model::options_for(const tg_context_options* options) const {
  if (unsized) return tl::unexpected(unsized->why);
  TG_ASSIGN(const tg_context_options given, api::read_struct(options));
  ContextOptions own{given.threads != 0 ? given.threads : 1,
                     given.max_batch != 0 ? given.max_batch : 1};
  if (own.max_batch <= 1 || !source) return own;
  if (!has_proved_rows) {
    const Status proof = source->prove_independent_rows(model->package());
    if (!proof) return tl::unexpected(cannot_repeat(proof.error()));
    has_proved_rows = true;
  }
  own.has_proved_rows = true;
  return own;
}
