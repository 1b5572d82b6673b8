#pragma once

#include <list>

#include "runtime/cache.h"
#include "runtime/context.h"
#include "runtime/flexible_model.h"
#include "runtime/flexible_port.h"
#include "runtime/stage_profile.h"

namespace tegula {

/// A context whose inputs may have another shape in each run. It runs one program, or one stage
/// after another, on inner contexts that share its threads and arena. The calls that it has in
/// common with `Context` mean the same.
class FlexibleContext final : private StageHost {
 public:
  /// Sees each stage of a run, or its one program, just before it starts.
  using Observer =
      std::function<void(const std::shared_ptr<const Model>&, std::span<const Bytes> inputs)>;

  static Result<std::unique_ptr<FlexibleContext>> create(std::shared_ptr<const FlexibleModel> model,
                                                         int threads);

  FlexibleContext(std::shared_ptr<const FlexibleModel> model, int threads);
  ~FlexibleContext() { close(); }
  void close();

  const FlexibleModel& model() const { return *model_; }
  Result<FlexiblePort*> port(PortKind kind, int64_t index);
  Result<std::span<FlexiblePort>> ports(PortKind kind);
  Status set_shape(int64_t input, std::span<const int64_t> sizes);

  Status run(const Request& request = {});
  Status submit(const Request& request, RequestThread::Callback callback);
  std::optional<Status> wait(std::optional<std::chrono::milliseconds> limit) {
    return thread_.wait(limit);
  }
  void stop();

  Status reset_state();
  Status copy_state(const Context& from);
  Status copy_state(const FlexibleContext& from);
  /// The context that has the state. It is null if no run has changed that.
  Result<const Context*> state_holder() const;
  bool has_cache() const { return cache_.has_value(); }
  Result<const Cache*> cache() const;
  Status truncate_cache(int64_t length);

  /// For an input to follow. It lasts even if this context does not.
  Result<FollowedOutput> as_followed(int64_t output);

  Result<Profile> profile(ProfileRows rows) const;
  void observe(Observer observer) { observer_ = std::move(observer); }

 private:
  struct Inner {
    std::shared_ptr<const Model> model;
    std::shared_ptr<Context> context;
    int weight;
  };

  Status begin(const Request& request);
  Status execute();
  Result<std::shared_ptr<Context>> inner_for(const std::shared_ptr<const Model>& model);
  Status run_inner(Context& context, size_t group);
  Status run_whole(const FlexibleModel::Program& program);
  Status run_stages();
  Result<std::span<uint8_t>> output_memory(size_t index, const Tensor& like);

  Result<std::vector<Bytes>> run_stage(const std::shared_ptr<const Model>& stage,
                                       std::span<const Bytes> inputs) override;
  Status count_layer(const Layer& layer, double milliseconds) override;
  Status check_going() const override;

  std::shared_ptr<const FlexibleModel> model_;
  ContextOptions options_;
  std::vector<FlexiblePort> inputs_;
  std::shared_ptr<std::vector<FlexiblePort>> shared_outputs_;
  std::vector<FlexiblePort>& outputs_ = *shared_outputs_;
  std::optional<Cache> cache_;
  std::vector<Shape> shapes_;  // Of the inputs.
  Shape asked_;
  std::list<Inner> inners_;  // The last used first.
  int inner_weight_ = 0;
  std::shared_ptr<Context> state_holder_;
  StageProfile profile_;
  Observer observer_;
  ProcessFlag is_busy_;
  std::atomic<bool> is_closing_ = false;
  StopCounter stops_ = 0;
  Request request_;
  StopSignal signal_;
  RequestThread thread_;
};

}  // namespace tegula
