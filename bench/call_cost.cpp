// Prints the median nanoseconds of a run of a package: its kernels alone, then through the C API.
#include <algorithm>
#include <chrono>

#include <tegula/tegula.h>

#include "base/file.h"
#include "package_file/format.h"
#include "runtime/model.h"

namespace {

using namespace tegula;

constexpr int kRounds = 21;
constexpr int kCalls = 20'000;

template <typename Call>
double nanoseconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         kCalls;
}

Status measure(const char* path) {
  TG_ASSIGN(const Bytes file, read_file(path));
  TG_ASSIGN(Package package, read_package(file));
  TG_ASSIGN(const auto model, Model::load(std::move(package), 0));
  std::vector<ZeroedBytes> memory;
  std::vector<uint8_t*> tensors;
  for (const Tensor& tensor : model->graph().tensors) {
    tensors.push_back(memory.emplace_back(tensor.bytes()).data());
  }
  const ZeroedBytes scratch(model->needs().scratch_bytes_per_worker);
  const std::array areas = {scratch.data()};
  const Workers workers(1);
  const StopSignal never;
  const Frame frame{tensors, {}, areas, 0, workers, never};

  const tg_source source{.size = sizeof source, .path = path};
  tg_model* loaded = nullptr;
  tg_context* context = nullptr;
  if (tg_model_load(&source, 0, &loaded) != TG_OK ||
      tg_context_create(loaded, nullptr, &context) != TG_OK ||
      tg_context_run(context, nullptr) != TG_OK) {
    return fail("{}", tg_last_error());
  }
  std::array<double, kRounds> bare{}, through_api{};
  for (int round = 0; round < kRounds; ++round) {
    bare[round] = nanoseconds_of([&] {
      for (const auto& executable : model->group(0).executables)
        (void)executable->run(frame, nullptr);
    });
    through_api[round] = nanoseconds_of([&] { tg_context_run(context, nullptr); });
  }
  tg_context_destroy(context);
  tg_model_unload(loaded);
  std::ranges::sort(bare);
  std::ranges::sort(through_api);
  fmt::print("{} {}\n", bare[kRounds / 2], through_api[kRounds / 2]);
  return {};
}

}  // namespace

int main(int argc, char** argv) try {
  const Status status = argc == 2 ? measure(argv[1]) : fail("usage: tegula_call_cost PACKAGE");
  if (!status) std::fprintf(stderr, "error: %s\n", status.error().message.c_str());
  return status ? 0 : 1;
} catch (...) {
  return 1;
}
