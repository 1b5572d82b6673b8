#include "backends/opencl/loaded_program.h"

#include <algorithm>

#include "base/text.h"

namespace tegula::opencl {

cl_event* Lane::event_for(double* milliseconds) {
  return milliseconds != nullptr ? &events_.emplace_back(nullptr, milliseconds).first : nullptr;
}

Status Lane::send(size_t buffer, int64_t bytes, const void* from, double* milliseconds) {
  return outcome(cl().EnqueueWriteBuffer(queue_.get(), buffers_[buffer], CL_FALSE, 0, bytes, from,
                                         0, nullptr, event_for(milliseconds)),
                 "send a tensor");
}

Status Lane::fetch(size_t buffer, int64_t bytes, void* to, double* milliseconds) {
  return outcome(cl().EnqueueReadBuffer(queue_.get(), buffers_[buffer], CL_FALSE, 0, bytes, to, 0,
                                        nullptr, event_for(milliseconds)),
                 "fetch a tensor");
}

Status Lane::launch(size_t index, double* milliseconds) {
  const BoundKernel& bound = kernels_[index];
  return outcome(
      cl().EnqueueNDRangeKernel(queue_.get(), bound.kernel.get(), 1, nullptr, &bound.items,
                                &bound.group_items, 0, nullptr, event_for(milliseconds)),
      "start a kernel");
}

Status Lane::wait() {
  const cl_int code = cl().Finish(queue_.get());
  for (const auto& [event, total] : events_) {
    if (event == nullptr) continue;
    const Owned<cl_event> owned(event);
    const auto start =
        value_from<cl_ulong>(cl().GetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    const auto end =
        value_from<cl_ulong>(cl().GetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    *total += static_cast<double>(std::max(start, end) - start) / 1e6;
  }
  events_.clear();
  return outcome(code, "finish the run");
}

Result<std::unique_ptr<LoadedProgram>> LoadedProgram::load(const OpenDevice& device,
                                                           const Program& program) {
  const DeviceInfo& info = *device.info;
  if (const int64_t bytes = program.bytes_of(true) + program.bytes_of(false);
      bytes > info.memory_bytes) {
    return fail(
        Cause::kOutOfMemory,
        "its layers on opencl need {} bytes, and {} has {}; move some with " TG_OPTION("place"),
        with_commas(bytes), info.name, with_commas(info.memory_bytes));
  }
  auto loaded = std::make_unique<LoadedProgram>(device, program);
  TG_ASSIGN(loaded->built_, build(device, program.kernels));
  for (const Kernel& kernel : program.kernels) loaded->names_.push_back(kernel.name());
  for (const Program::Buffer& buffer : program.buffers) {
    loaded->constants_.emplace_back();
    if (!buffer.content) continue;
    TG_ASSIGN(loaded->constants_.back(), device.buffer(buffer.bytes, buffer.content().data()));
  }
  return loaded;
}

Result<std::unique_ptr<Lane>> LoadedProgram::make_lane() const {
  auto lane = std::make_unique<Lane>();
  TG_ASSIGN(lane->queue_, create("make a queue", cl().CreateCommandQueue, device_.context,
                                 device_.id, CL_QUEUE_PROFILING_ENABLE));
  for (size_t i = 0; i < constants_.size(); ++i) {
    if (!constants_[i]) {
      TG_ASSIGN(lane->own_.emplace_back(), device_.buffer(program_.buffers[i].bytes));
    }
    lane->buffers_.push_back((constants_[i] ? constants_[i] : lane->own_.back()).get());
  }
  for (const Program::Launch& launch : program_.launches) TG_TRY(bind(launch, *lane));
  return lane;
}

// A kernel object holds its arguments, so each launch of each lane needs its own.
Status LoadedProgram::bind(const Program::Launch& launch, Lane& lane) const {
  TG_ASSIGN(Owned<cl_kernel> kernel,
            create("make a kernel", cl().CreateKernel, built_[launch.kernel].get(),
                   names_[launch.kernel].c_str()));
  cl_uint position = 0;
  const auto set = [&](size_t bytes, const void* value) {
    return outcome(cl().SetKernelArg(kernel.get(), position++, bytes, value), "set an argument");
  };
  for (const Program::Binding& argument : launch.arguments) {
    if (!argument.buffer) {
      TG_TRY(set(argument.bytes, &argument.bits));
      continue;
    }
    cl_mem memory = lane.buffers_[*argument.buffer];
    if (argument.texel_bytes != 0) {
      TG_ASSIGN(lane.own_.emplace_back(),
                device_.image(memory, argument.bytes, argument.texel_bytes));
      memory = lane.own_.back().get();
    }
    TG_TRY(set(sizeof(cl_mem), &memory));
  }
  const std::array range = {static_cast<int32_t>(launch.items.begin),
                            static_cast<int32_t>(launch.items.end)};
  TG_TRY(set(sizeof range, range.data()));

  int64_t group = launch.group_items;
  if (!program_.kernels[launch.kernel].cooperates) {
    const auto own_limit = static_cast<int64_t>(value_from<size_t>(
        cl().GetKernelWorkGroupInfo, kernel.get(), device_.id, CL_KERNEL_WORK_GROUP_SIZE));
    group = std::max<int64_t>(std::min({group, device_.info->limits.group_items, own_limit}), 1);
  }
  lane.kernels_.push_back({std::move(kernel),
                           static_cast<size_t>(round_up(launch.items.size(), group)),
                           static_cast<size_t>(group)});
  return {};
}

}  // namespace tegula::opencl
