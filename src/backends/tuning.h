#pragma once

#include <functional>

#include "backends/backend.h"

// Choosing a backend's kernels by timing them on this machine's device.
namespace tegula {

struct TuningRequest {
  std::span<const PartitionView> partitions;  ///< The backend's own, all of one graph.
  /// Those tensors, each with the right values of one run as its data.
  std::function<Result<std::vector<Tensor>>(const std::vector<TensorId>&)> values_of;
  std::function<bool(const Tensor& expected, const Tensor& actual)> is_right;
  double seconds = 0;
  std::function<void(int64_t done, int64_t all)> on_progress;
};

struct TunedLayer {
  struct Trial {
    enum class Outcome : uint8_t { kRight, kWrong, kFailed };
    std::string kernel;
    Outcome outcome = Outcome::kRight;
    double milliseconds = 0;
    std::string error;  ///< Why it failed to build or to run.
  };

  LayerId layer = 0;
  int64_t count = 1;  ///< Of the layers with its shapes, which share its choice.
  int64_t macs = 0;
  bool is_float = false;
  std::vector<Trial> trials;     ///< The default comes first.
  std::optional<size_t> chosen;  ///< None if no trial was right.
};

struct Tuning {
  std::string device;
  std::string driver;
  /// Multiply-accumulates a second, measured with no memory traffic.
  double float_peak = 0;
  double int8_peak = 0;
  std::string multiplication;  ///< How the device multiplies int8.
  std::vector<TunedLayer> layers;
  bool is_complete = true;  ///< The time sufficed for every trial.
  std::string file;         ///< Where the choices are kept.
};

}  // namespace tegula
