#pragma once

#include <gmock/gmock.h>

#include "backends/npu/program.h"
#include "backends/registry/registry.h"
#include "runtime/context.h"
#include "runtime/profile.h"
#include "target/target.h"

namespace tegula::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;

inline const Backend* const kReference = *backend_named("reference");
inline const Backend* const kCpu = *backend_named("cpu");
inline const Backend* const kNpu = *backend_named("npu");
inline const Backend* const kOpenCl = *backend_named("opencl");
inline const Backend* const kMcu = *backend_named("mcu");

using Buffer = std::vector<uint8_t>;
using Buffers = std::vector<Buffer>;

/// The value, or an exception that fails the test with the error's message.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : spell_options(result.error().message, Spelling::kFlags);
}

inline Bytes file_of(const std::string& content) {
  return Bytes(Buffer(content.begin(), content.end()));
}

/// How many times more random cases to try than `make test` does.
int sweep_factor();

/// A file of the checkout.
std::string source_path(std::string_view relative);

/// A file of the folder of real models and facts beside the checkout, if that is there.
std::optional<std::string> shared_path(std::string_view relative);

/// With what its format allows folded.
Graph import_file(const std::string& path);

/// From `prefix_<i>.npy`, which must have the shapes and types of those tensors.
Buffers read_arrays(const std::string& prefix, const Graph& graph, std::span<const TensorId> ids);

/// A built-in target's name, or the text of a target file.
Target target_from(std::string_view name_or_json);

NpuTarget npu_target(std::string_view name_or_json);

Package compile_for(Graph graph, const BackendList& backends, std::string_view target = "npu1");
std::unique_ptr<Context> context_for(Package package, const Buffers& inputs, int threads = 1);
Buffers outputs_of(Context& context);
Buffers run(Package package, const Buffers& inputs, int threads = 1);
Buffers random_inputs(const Graph& graph, uint32_t seed);
Profile profile_of(Package package);

inline BackendList placement_of(const Package& package) {
  return backends_by_layer(package.groups[0], package.backends[0]);
}

/// By layer, as the command line shows them.
std::vector<std::string> reasons_of(const ShapeGroup& group);

inline npu::NpuProgram first_program(const Package& package) {
  return must(npu::program_in(package.groups[0].partitions[0]));
}

/// Reports only the first byte that differs.
::testing::AssertionResult same_bytes(const Buffers& actual, const Buffers& expected);

/// Makes TEGULA_ISA this name while it lives.
class ForcedKernels {
 public:
  explicit ForcedKernels(const char* name);
  ~ForcedKernels();

 private:
  std::optional<std::string> earlier_;
};

/// Calls `test` under each slower set of kernels that this processor runs, unless one is forced.
void with_other_kernels(const std::function<void()>& test);

/// On `reference`, on `cpu` with each kernel set and thread count, and on `npu,cpu`.
void expect_on_every_backend(const Graph& graph, const Buffers& inputs, const Buffers& expected);

}  // namespace tegula::testing
