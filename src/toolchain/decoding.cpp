#include "toolchain/decoding.h"

#include "base/text.h"
#include "toolchain/inputs.h"
#include "toolchain/token_inputs.h"

namespace tegula::toolchain {

Result<std::optional<Decoding>> Decoding::of(const Session& session,
                                             std::optional<int64_t> length) {
  const FlexibleModel* model = session.staged ? &session.staged->model() : nullptr;
  if (model == nullptr || !model->ports().cache || model->ports().cache->tokens.empty() ||
      !find_named(model->ports().graph, model->ports().graph.inputs,
                  model->ports().cache->tokens)) {
    if (!length) return std::nullopt;
    return no_cache_in_context();
  }
  if (length >= model->cache_limit()) {
    return fail(Cause::kBadArgument,
                TG_OPTION("cache-length") " must be under the " TG_OPTION("cache-limit") " of {}",
                model->cache_limit());
  }
  return Decoding(*session.staged, length.value_or(std::clamp<int64_t>(model->cache_limit() - 1, 1,
                                                                       kUsualCacheLength)));
}

Status Decoding::prepare_prefill() const { return prepare(0, length_); }
Status Decoding::prepare_decode() const { return prepare(length_, 1); }

Status Decoding::prepare(int64_t past, int64_t count) const {
  TG_TRY(context_->truncate_cache(past));
  const DeclaredPorts& ports = context_->model().ports();
  Graph graph = ports.graph;
  const size_t tokens = *find_named(graph, graph.inputs, ports.cache->tokens);
  const std::string& size_name = ports.size_names[graph.inputs[tokens]][1];
  TG_ASSIGN(const std::span<FlexiblePort> inputs, context_->ports(PortKind::kInput));
  const TokenRun run{inputs[tokens].tensor().shape[0], past, count};
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& input = graph.tensors[graph.inputs[i]];
    if (const std::optional<Tensor> usual = usual_input(input, run)) {
      input = *usual;
    } else if (i == tokens || (!size_name.empty() && input.shape.size() > 1 &&
                               ports.size_names[graph.inputs[i]][1] == size_name)) {
      input.shape = inputs[i].tensor().shape;
      input.shape[1] = count;
      input.data = Bytes(random_input(spec_of(graph, i, 1), 0));
    } else {
      continue;
    }
    TG_TRY(context_->set_shape(static_cast<int64_t>(i), input.shape));
    TG_TRY(inputs[i].write(input.data.span()));
  }
  return {};
}

void Decoding::note_copying(const Listener& listener) const {
  const Result<const Cache*> cache = context_->cache();
  if (cache && !(*cache)->why_copied().empty())
    listener.note("each token copies the cache and compiles a program, since " +
                  (*cache)->why_copied());
}

}  // namespace tegula::toolchain
