#include "api/model_handle.h"

#include "graph/port_name.h"

using namespace tegula;

namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace

tg_tensor_info api::info_of(const Tensor& tensor) {
  return {
      .name = port_name(tensor).c_str(),
      .type = static_cast<tg_type>(tensor.type),
      .rank = tensor.shape == kAnyShape ? 0 : static_cast<int32_t>(tensor.shape.size()),
      .shape = tensor.shape.data(),
      .bytes = check_possibly_empty_shape(tensor.shape) ? static_cast<size_t>(tensor.bytes()) : 0,
      .scale = tensor.scale,
      .zero_point = tensor.zero_point};
}

tg_model::tg_model(api::Opened opened)
    : Opened(std::move(opened)),
      signatures(pointers_to(graph().signatures)),
      metadata(pointers_to(graph().metadata)) {
  if (!flexible) return;
  for (const std::vector<std::string>& names : flexible->ports().size_names)
    size_names.push_back(pointers_to(names));
}

Result<std::optional<ContextOptions>> tg_model::fixed_options(
    const tg_context_options& given) const {
  ContextOptions own{given.threads != 0 ? given.threads : 1,
                     given.max_batch != 0 ? given.max_batch : 1};
  if (given.is_flexible != 0 && !flexible) {
    return fail(Cause::kBadArgument,
                "only a model with free sizes can have a flexible context, and only in libtegula");
  }
  // Several groups or a batch are things that only a fixed program has.
  const bool prefers_stages =
      runs_in_stages && fixed && fixed->group_count() == 1 && own.max_batch == 1;
  if (given.is_flexible != 0 || !fixed || prefers_stages) {
    if (own.max_batch == 1) return std::nullopt;
    return fail(Cause::kBadArgument,
                "a flexible context has no largest batch; set its inputs' shapes");
  }
  if (own.max_batch <= 1 || !flexible || !graph().has_free_batch || graph().has_independent_rows)
    return own;
  if (!has_proved_rows) {
    const Status proof = flexible->prove_independent_rows(fixed->package());
    if (!proof) return tl::unexpected(cannot_repeat(proof.error()));
    has_proved_rows = true;
  }
  own.has_proved_rows = true;
  return own;
}
