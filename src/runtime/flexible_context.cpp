#include "runtime/flexible_context.h"

#include <algorithm>
#include <system_error>

namespace tegula {
namespace {

// An inner context on the host is only a table of addresses. One with a device's layers has memory
// there too.
constexpr int kMostInnerWeight = 128;
constexpr int kWeightOnDevice = 16;

int weight_of(const Model& model) {
  const BackendList& backends = model.package().backends;
  return std::ranges::any_of(backends,
                             [&](const Backend* own) {
                               return own->traits().has_own_memory && model.package().uses(own);
                             })
             ? kWeightOnDevice
             : 1;
}

}  // namespace

Result<std::unique_ptr<FlexibleContext>> FlexibleContext::create(
    std::shared_ptr<const FlexibleModel> model, int threads) {
  TG_TRY(check_threads(threads));
  return std::make_unique<FlexibleContext>(std::move(model), threads);
}

FlexibleContext::FlexibleContext(std::shared_ptr<const FlexibleModel> model, int threads)
    : model_(std::move(model)),
      options_{.threads = threads, .workspace = std::make_shared<Workspace>(threads)},
      inputs_(model_->ports().graph.inputs.size()),
      shared_outputs_(
          std::make_shared<std::vector<FlexiblePort>>(model_->ports().graph.outputs.size())),
      shapes_(model_->ports().default_shapes) {
  const Graph& graph = model_->ports().graph;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i].declare(PortKind::kInput, i, graph.tensors[graph.inputs[i]]);
    if (check_possibly_empty_shape(shapes_[i])) inputs_[i].reshape(shapes_[i]);
  }
  for (size_t i = 0; i < outputs_.size(); ++i)
    outputs_[i].declare(PortKind::kOutput, i, graph.tensors[graph.outputs[i]]);
  if (!model_->ports().cache) return;
  cache_.emplace(*model_);
  // A mask is a little longer in each run, and that must not allocate.
  for (const GrowingAxis& mask : model_->ports().cache->masks) {
    if (const std::optional<size_t> input = find_named(graph, graph.inputs, mask.input))
      inputs_[*input].reserve_per_row(model_->cache_limit());
  }
}

void FlexibleContext::close() {
  is_closing_ = true;
  stop();
  thread_.close();
}

void FlexibleContext::stop() {
  ++stops_;
  if (is_busy_) model_->device().arbiter().wake();
}

Result<std::span<FlexiblePort>> FlexibleContext::ports(PortKind kind) {
  TG_TRY(check_idle(is_busy_));
  return kind == PortKind::kInput ? inputs_ : outputs_;
}

Result<FlexiblePort*> FlexibleContext::port(PortKind kind, int64_t index) {
  TG_ASSIGN(const size_t position, checked_port(model_->ports().graph, kind, index));
  TG_ASSIGN(const std::span<FlexiblePort> all, ports(kind));
  return &all[position];
}

Status FlexibleContext::set_shape(int64_t input, std::span<const int64_t> sizes) {
  TG_ASSIGN(FlexiblePort* const own, port(PortKind::kInput, input));
  const size_t index = own - inputs_.data();
  asked_.assign(sizes.begin(), sizes.end());
  TG_TRY(model_->ports().check_fits(index, asked_));
  own->reshape(shapes_[index] = asked_);
  return {};
}

Status FlexibleContext::reset_state() {
  TG_TRY(check_idle(is_busy_));
  state_holder_.reset();
  return cache_ ? cache_->truncate(0) : Status();
}

Result<const Cache*> FlexibleContext::cache() const {
  TG_TRY(check_idle(is_busy_));
  if (cache_) return &*cache_;
  return no_cache_in_context();
}

Status FlexibleContext::truncate_cache(int64_t length) {
  TG_ASSIGN(const Cache* own, cache());
  if (length == 0) return reset_state();
  if (state_holder_ && length != own->length()) {
    return fail(Cause::kBadArgument,
                "the model also has state that does not grow, so it can only be reset");
  }
  return cache_->truncate(length);
}

Status FlexibleContext::copy_state(const FlexibleContext& from) {
  TG_TRY(check_idle(is_busy_));
  TG_ASSIGN(const Context* holder, from.state_holder());
  if (cache_ || from.cache_) {
    TG_TRY(cache());
    TG_ASSIGN(const Cache* theirs, from.cache());
    TG_TRY(cache_->copy_from(*theirs));
  }
  if (holder != nullptr) return copy_state(*holder);
  state_holder_.reset();
  return {};
}

Result<FollowedOutput> FlexibleContext::as_followed(int64_t output) {
  TG_ASSIGN(const FlexiblePort* own, port(PortKind::kOutput, output));
  return [own, keeper = shared_outputs_](Shape& shape) -> Result<Followed> {
    TG_TRY(own->check_shaped());
    shape = own->tensor().shape;
    return own->memory().map([&](std::span<uint8_t> memory) {
      return Followed{&own->tensor(), memory};
    });
  };
}

Status FlexibleContext::copy_state(const Context& from) {
  TG_TRY(check_idle(is_busy_));
  TG_ASSIGN(std::shared_ptr<Context> own, inner_for(from.shared_model()));
  TG_TRY(own->copy_state(from));
  state_holder_ = std::move(own);
  return {};
}

Result<const Context*> FlexibleContext::state_holder() const {
  TG_TRY(check_idle(is_busy_));
  return state_holder_.get();
}

Result<Profile> FlexibleContext::profile(ProfileRows rows) const {
  TG_TRY(check_idle(is_busy_));
  if (profile_.empty()) return no_profile();
  return profile_.build(model_->target(), rows);
}

Status FlexibleContext::begin(const Request& request) {
  if (request.group != 0 || request.batch != 1) {
    return fail(Cause::kBadArgument,
                "a flexible context takes no shape group or batch; set its inputs' shapes");
  }
  if (is_busy_.test_and_set())
    return fail(Cause::kWrongOrder, "the context is already serving a request; wait for it first");
  signal_ = signal_for(request, stops_, model_->device(), StopSignal::Clock::now());
  const auto check = [&]() -> Status {
    if (is_closing_) return fail(Cause::kStopped, "the context is being destroyed");
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].follows()) {
        TG_TRY(inputs_[i].take_followed(asked_));
        TG_TRY(model_->ports().check_fits(i, asked_));
        inputs_[i].reshape(shapes_[i] = asked_);
      }
      TG_TRY(inputs_[i].input_memory());
    }
    return {};
  };
  Status ready = check();
  if (!ready) {
    is_busy_.clear();
    return ready;
  }
  request_ = request;
  request_.within = &signal_;
  for (FlexiblePort& output : outputs_) output.set_has_value(false);
  return {};
}

Status FlexibleContext::execute() {
  profile_.clear();
  Status status;
  try {
    status = (cache_ ? cache_->begin(shapes_) : model_->program_for(shapes_))
                 .and_then([&](const FlexibleModel::Program& program) {
                   return program.model ? run_whole(program) : run_stages();
                 });
    if (status && cache_ && !request_.keeps_state) cache_->advance();
  } catch (const std::bad_alloc&) {
    status = fail(Cause::kOutOfMemory, "out of memory");
  }
  if (!status) profile_.clear();
  for (FlexiblePort& output : outputs_) output.set_has_value(status.has_value());
  is_busy_.clear();
  return status;
}

Status FlexibleContext::run(const Request& request) {
  TG_TRY(begin(request));
  return execute();
}

Status FlexibleContext::submit(const Request& request, RequestThread::Callback callback) {
  TG_TRY(begin(request));
  try {
    thread_.post([this] { return execute(); }, std::move(callback));
  } catch (const std::system_error& error) {
    is_busy_.clear();
    return fail(Cause::kOutOfMemory, "cannot start a thread: {}", error.what());
  }
  return {};
}

Result<std::shared_ptr<Context>> FlexibleContext::inner_for(
    const std::shared_ptr<const Model>& model) {
  if (const auto known = std::ranges::find(inners_, model, &Inner::model); known != inners_.end()) {
    inners_.splice(inners_.begin(), inners_, known);
    return known->context;
  }
  const int weight = weight_of(*model);
  for (; inner_weight_ + weight > kMostInnerWeight; inners_.pop_back())
    inner_weight_ -= inners_.back().weight;
  TG_ASSIGN(std::shared_ptr<Context> context, Context::create(model, options_));
  inners_.push_front({model, context, weight});
  inner_weight_ += weight;
  return context;
}

Status FlexibleContext::run_inner(Context& context, size_t group) {
  TG_TRY(check_going());
  request_.group = static_cast<int64_t>(group);
  TG_TRY(context.run(request_));
  if (request_.is_profiled) profile_.add(context.shared_model(), group, context.measurements());
  return {};
}

Result<std::span<uint8_t>> FlexibleContext::output_memory(size_t index, const Tensor& like) {
  if (index < outputs_.size()) return outputs_[index].output_memory(like);
  return cache_->output(index - outputs_.size(), like);
}

Status FlexibleContext::run_whole(const FlexibleModel::Program& program) {
  TG_ASSIGN(const std::shared_ptr<Context> context, inner_for(program.model));
  TG_ASSIGN(const std::span<TensorPort> ins, context->ports(PortKind::kInput));
  std::vector<Bytes> observed;
  for (size_t i = 0; i < ins.size(); ++i) {
    std::span<uint8_t> memory;
    if (i < inputs_.size()) {
      TG_ASSIGN(memory, inputs_[i].input_memory());
    }
    if (cache_)
      memory = cache_->input(i, memory).first(program.model->tensor(PortKind::kInput, i).bytes());
    TG_TRY(ins[i].bind(memory));
    if (observer_) observed.emplace_back(std::vector(memory.begin(), memory.end()));
  }
  if (observer_) observer_(program.model, observed);
  TG_ASSIGN(const std::span<TensorPort> outs, context->ports(PortKind::kOutput));
  for (size_t i = 0; i < outs.size(); ++i) {
    TG_ASSIGN(const std::span<uint8_t> memory,
              output_memory(i, program.model->tensor(PortKind::kOutput, i, program.group)));
    TG_TRY(outs[i].bind(memory));
  }
  const bool has_state = !program.model->graph(program.group).states.empty();
  if (has_state)
    TG_TRY(state_holder_ ? context->copy_state(*state_holder_) : context->reset_state());
  TG_TRY(run_inner(*context, program.group));
  if (has_state && !request_.keeps_state) state_holder_ = context;
  return {};
}

// The inputs are copied, since the model may keep a value that it has compiled a stage for.
Status FlexibleContext::run_stages() {
  std::vector<Tensor> inputs;
  for (const FlexiblePort& input : inputs_) {
    TG_ASSIGN(const std::span<uint8_t> memory, input.input_memory());
    inputs.emplace_back(input.tensor()).data = Bytes(std::vector(memory.begin(), memory.end()));
  }
  if (cache_) std::ranges::move(cache_->tensors(), std::back_inserter(inputs));
  TG_ASSIGN(const std::vector<Tensor> results, model_->run_in_stages(std::move(inputs), *this));
  for (size_t i = 0; i < results.size(); ++i) {
    TG_ASSIGN(const std::span<uint8_t> memory, output_memory(i, results[i]));
    std::ranges::copy(results[i].data.decoded().span(), memory.begin());
  }
  if (request_.is_profiled && profile_.empty()) profile_.add({"(outputs)", "Identity"}, 0);
  return {};
}

Result<std::vector<Bytes>> FlexibleContext::run_stage(const std::shared_ptr<const Model>& stage,
                                                      std::span<const Bytes> inputs) {
  if (observer_) observer_(stage, inputs);
  TG_ASSIGN(const std::shared_ptr<Context> context, inner_for(stage));
  TG_ASSIGN(const std::span<TensorPort> ins, context->ports(PortKind::kInput));
  TG_ASSIGN(const std::span<TensorPort> outs, context->ports(PortKind::kOutput));
  for (size_t i = 0; i < ins.size(); ++i)
    TG_TRY(ins[i].bind({const_cast<uint8_t*>(inputs[i].data()), inputs[i].size()}));
  std::vector<Bytes> results;
  for (size_t i = 0; i < outs.size(); ++i) {
    const auto memory = std::make_shared<ZeroedBytes>(stage->tensor(PortKind::kOutput, i).bytes());
    const std::span bytes(memory->data(), memory->size());
    TG_TRY(outs[i].bind(bytes));
    results.emplace_back(memory, bytes);
  }
  TG_TRY(run_inner(*context, 0));
  return results;
}

Status FlexibleContext::count_layer(const Layer& layer, double milliseconds) {
  if (request_.is_profiled) profile_.add(layer, milliseconds);
  return check_going();
}

Status FlexibleContext::check_going() const {
  return signal_.is_raised() ? signal_.reason() : Status();
}

}  // namespace tegula
