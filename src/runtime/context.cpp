#include "runtime/context.h"

#include "graph/samples.h"

namespace tegula {
namespace {

using Clock = StopSignal::Clock;

constexpr std::array kPortKinds = {PortKind::kInput, PortKind::kOutput};

int64_t work_bytes(const Model& model, const ContextOptions& options) {
  return model.needs().arena_bytes + options.threads * model.needs().scratch_bytes_per_worker;
}

Status check_options(const Model& model, const ContextOptions& options) {
  TG_TRY(check_threads(options.threads));

  if (options.max_batch < 1 || options.max_batch > kMaxBatch) {
    return fail(Cause::kBadArgument, "the largest batch must be from 1 to {}, not {}", kMaxBatch,
                options.max_batch);
  }
  if (options.max_batch == 1 || options.has_proved_rows) return {};
  for (const ShapeGroup& group : model.package().groups) {
    TG_TRY(check_repeatable(group.graph).map_error(cannot_repeat));
  }
  return {};
}

}  // namespace

Status check_threads(int threads) {
  if (threads >= 1 && threads <= kMaxThreads) return {};
  return fail(Cause::kBadArgument, "the thread count must be from 1 to {}, not {}", kMaxThreads,
              threads);
}

Status check_idle(const ProcessFlag& is_busy) {
  if (!is_busy) return {};
  return fail(Cause::kWrongOrder, "the context is serving a request; wait for it or stop it first");
}

StopSignal signal_for(const Request& request, const StopCounter& context, const Device& device,
                      Clock::time_point submitted) {
  return {context, device.stops(),
          request.timeout ? std::optional(submitted + *request.timeout) : std::nullopt,
          request.should_stop};
}

tl::unexpected<Error> no_profile() {
  return fail(Cause::kWrongOrder,
              "there is no profile; ask for one in a request, and let that request succeed");
}

tl::unexpected<Error> no_cache_in_context() {
  return fail(Cause::kBadArgument, "the model has no cache; load it with a " TG_OPTION(
                                       "state") " that grows, as in 'present.*=past_key_values.*'");
}

Error cannot_repeat(const Error& why) {
  return {fmt::format("the model cannot take a larger batch by repeating its program, since {}; "
                      "compile the source model again, with " TG_OPTION(
                          "shape") " for each size that is needed",
                      why.message),
          Cause::kBadArgument};
}

Result<Footprint> Context::footprint(const Model& model, const ContextOptions& options) {
  TG_TRY(check_options(model, options));
  Footprint total{work_bytes(model, options) + StateStore::bytes_for(model.package()),
                  model.needs().device_scratch_bytes + model.needs().partition_state_bytes};
  for (const PortKind kind : kPortKinds) {
    for (size_t i = 0; i < ports_of(model.graph(), kind).size(); ++i) {
      const Footprint own = TensorPort::footprint(model, kind, i, options.max_batch);
      total = {total.host + own.host, total.device + own.device};
    }
  }
  return total;
}

Context::Context(std::shared_ptr<const Model> model, const ContextOptions& options)
    : model_(std::move(model)),
      options_(options),
      workspace_(options.workspace ? options.workspace
                                   : std::make_shared<Workspace>(options.threads)),
      states_(model_->package()),
      scratch_(options.threads),
      views_(model_->group_count()) {
  workspace_->reserve(work_bytes(*model_, options));
  charge_.add(StateStore::bytes_for(model_->package()));
  for (size_t group = 0; group < views_.size(); ++group) {
    views_[group].tensors = model_->group(group).constants;
    views_[group].device_addresses.resize(views_[group].tensors.size());
  }
  point_into_arena();
}

void Context::point_into_arena() {
  uint8_t* const arena = workspace_->arena();
  if (std::exchange(arena_, arena) == arena) return;
  for (int worker = 0; worker < options_.threads; ++worker) {
    scratch_[worker] =
        arena + model_->needs().arena_bytes + worker * model_->needs().scratch_bytes_per_worker;
  }
  for (size_t group = 0; group < views_.size(); ++group) {
    const auto& offsets = model_->group(group).plan.offsets;
    for (size_t id = 0; id < offsets.size(); ++id) {
      if (offsets[id]) views_[group].tensors[id] = arena + *offsets[id];
    }
  }
}

Result<std::unique_ptr<Context>> Context::create(std::shared_ptr<const Model> model,
                                                 const ContextOptions& options) {
  // The system may promise more than it has, and then kill the process that takes it up.
  TG_ASSIGN(const Footprint needs, footprint(*model, options));
  if (const int64_t memory = Device::host().memory_bytes(); needs.host > memory) {
    return fail(Cause::kOutOfMemory, "out of memory: a run needs {} bytes, and this machine has {}",
                needs.host, memory);
  }
  auto context = std::make_unique<Context>(std::move(model), options);
  const Model& own = context->model();
  if (const int64_t bytes = own.needs().device_scratch_bytes; bytes > 0) {
    TG_ASSIGN(context->device_scratch_, own.device().npu()->allocate(bytes));
  }
  for (const PortKind kind : kPortKinds) {
    for (size_t i = 0; i < ports_of(own.graph(), kind).size(); ++i) {
      TG_ASSIGN(TensorPort port,
                TensorPort::create(own, kind, i, options.max_batch, !options.workspace));
      (kind == PortKind::kInput ? context->inputs_ : context->outputs_).push_back(std::move(port));
    }
  }
  for (size_t group = 0; group < own.group_count(); ++group) {
    for (const auto& executable : own.group(group).executables) {
      TG_ASSIGN(context->views_[group].partitions.emplace_back(), executable->make_state());
    }
  }
  return context;
}

void Context::close() {
  is_closing_ = true;
  stop();
  thread_.close();
}

Result<std::span<TensorPort>> Context::ports(PortKind kind) {
  TG_TRY(check_idle());
  return kind == PortKind::kInput ? inputs_ : outputs_;
}

Result<TensorPort*> Context::port(PortKind kind, int64_t index) {
  TG_ASSIGN(const size_t position, checked_port(model_->graph(), kind, index));
  TG_ASSIGN(const std::span<TensorPort> all, ports(kind));
  return &all[position];
}

Status Context::reset_state() {
  TG_TRY(check_idle());
  states_.reset();
  return {};
}

Status Context::copy_state(const Context& from) {
  TG_TRY(check_idle());
  TG_TRY(from.check_idle());
  return states_.copy_from(from.states_);
}

Status Context::check(const Request& request) const {
  TG_ASSIGN(const size_t group, model_->checked_group(request.group));
  if (request.batch < 1 || request.batch > options_.max_batch) {
    return fail(Cause::kBadArgument,
                "the batch must be from 1 to this context's maximum of {}, not {}",
                options_.max_batch, request.batch);
  }
  TG_TRY(states_.check_continues(group));
  for (const TensorPort& input : inputs_) TG_TRY(input.check_ready(group, request.batch));
  for (const TensorPort& output : outputs_) {
    TG_TRY(output.check_ready(group, request.batch));
    for (const TensorPort& input : inputs_)
      TG_TRY(output.check_apart_from(input, group, request.batch));
    for (const TensorPort* other = outputs_.data(); other != &output; ++other) {
      TG_TRY(output.check_apart_from(*other, group, request.batch));
    }
  }
  return {};
}

Status Context::begin(const Request& request, bool is_queued) {
  if (is_busy_.test_and_set()) {
    return fail(Cause::kWrongOrder, "the context is already serving a request; wait for it first");
  }
  Device& device = model_->device();
  submitted_ = Clock::now();
  signal_ =
      request.within != nullptr ? *request.within : signal_for(request, stops_, device, submitted_);
  // After the signal is set, so that closing either refuses the request or stops it.
  Status ready =
      is_closing_ ? fail(Cause::kStopped, "the context is being destroyed") : check(request);
  if (!ready) {
    is_busy_.clear();
    return ready;
  }
  request_ = request;
  for (TensorPort& output : outputs_) output.set_result(request.group, 0);
  device.count_start();
  ticket_.reset();
  if (is_queued) device.arbiter().enter(ticket_.emplace(Arbiter::Ticket{request.priority}));
  return {};
}

Status Context::execute() {
  Device& device = model_->device();
  Status status = ticket_ ? device.arbiter().wait_for_turn(*ticket_, signal_) : Status();
  const Clock::time_point started = ticket_ ? Clock::now() : submitted_;
  NpuDevice* const recorded = status && request_.recording != nullptr ? device.npu() : nullptr;
  if (recorded != nullptr) recorded->record_into(request_.recording);
  try {
    if (status) status = run_batch();
  } catch (const std::bad_alloc&) {
    status = fail(Cause::kOutOfMemory, "out of memory");
  }
  if (recorded != nullptr) recorded->record_into(nullptr);
  if (!status) measurements_.clear();
  device.count_end(status, started - submitted_, Clock::now() - started);
  if (ticket_) device.arbiter().leave(*ticket_);
  is_busy_.clear();
  return status;
}

// The host has threads enough for whoever calls, so only an NPU makes a caller queue.
Status Context::run(const Request& request) {
  TG_TRY(begin(request, model_->device().npu() != nullptr));
  return execute();
}

Status Context::submit(const Request& request, RequestThread::Callback callback) {
  TG_TRY(begin(request, true));
  try {
    thread_.post([this] { return execute(); }, std::move(callback));
  } catch (const std::system_error& error) {
    stop();
    (void)execute();
    return fail(Cause::kOutOfMemory, "cannot start a thread: {}", error.what());
  }
  return {};
}

void Context::stop() {
  ++stops_;
  if (is_busy_) model_->device().arbiter().wake();
}

Status Context::run_batch() {
  measurements_.clear();
  point_into_arena();
  for (int64_t sample = 0; sample < request_.batch; ++sample) TG_TRY(run_sample(sample));
  if (!request_.keeps_state) states_.advance(request_.group, views_[request_.group].tensors);
  for (TensorPort& output : outputs_) output.set_result(request_.group, request_.batch);
  return {};
}

Status Context::run_sample(int64_t sample) {
  const size_t group = request_.group;
  View& view = views_[group];
  states_.bind(group, model_->group(group).plan, view.tensors);
  for (auto* side : {&inputs_, &outputs_}) {
    for (TensorPort& port : *side) {
      TG_TRY(port.begin_sample(group, sample, view.tensors, view.device_addresses));
    }
  }
  Frame frame{view.tensors,
              view.device_addresses,
              scratch_,
              device_scratch_.address(),
              workspace_->workers(),
              signal_};
  const auto& executables = model_->group(group).executables;
  const auto run_partition = [&](size_t i, Measurement* measurement) {
    frame.state = view.partitions[i].get();
    return executables[i]->run(frame, measurement);
  };
  // Host kernels take about as long on any values, so warming them up needs no emulation.
  for (size_t i = 0; i < executables.size() && request_.warms_up; ++i) {
    if (model_->package().groups[group].partitions[i].backend->traits().is_emulated) continue;
    TG_TRY(run_partition(i, nullptr));
  }
  frame.draw = workspace_->draw;
  if (request_.is_profiled) measurements_.emplace_back(executables.size());
  for (size_t i = 0; i < executables.size(); ++i) {
    TG_TRY(run_partition(i, request_.is_profiled ? &measurements_.back()[i] : nullptr));
  }
  workspace_->draw = frame.draw + 1;
  for (TensorPort& output : outputs_) {
    TG_TRY(output.end_sample(group, sample, view.tensors, view.device_addresses));
  }
  return {};
}

Result<Profile> Context::profile(ProfileRows rows) const {
  TG_TRY(check_idle());
  if (measurements_.empty()) return no_profile();
  TG_ASSIGN(const NpuTarget target, model_->target());
  return make_profile(model_->package(), request_.group, target, measurements_, rows);
}

}  // namespace tegula
