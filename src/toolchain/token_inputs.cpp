#include "toolchain/token_inputs.h"

#include "base/elements.h"

namespace tegula::toolchain {

std::optional<Tensor> usual_input(const Tensor& declared, TokenRun run) {
  const std::string& name = declared.name;
  const bool is_mask = name == "attention_mask";
  const bool counts = name == "position_ids" || name == "cache_position";
  if (!is_mask && !counts && name != "token_type_ids") return std::nullopt;
  Tensor input = declared;
  input.shape = {run.batch, is_mask ? run.past + run.count : run.count};
  if (declared.shape.size() == 1 && counts) input.shape = {run.count};
  if (declared.shape.size() != input.shape.size()) return std::nullopt;
  input.data = make_bytes(input.bytes(), [&](uint8_t* to) {
    for (int64_t i = 0; i < input.elements() && (is_mask || counts); ++i)
      store_element(to, input.type, i, is_mask ? 1 : run.past + i % run.count);
  });
  return input;
}

}  // namespace tegula::toolchain
