// A second family of NPUs, as small as can be. It runs layer and RMS normalisation whole, and no
// primitive at all. Its one instruction is the composite's epsilon and whether it subtracts the
// mean.
#include <map>
#include <numeric>

#include "backends/backend_compiler.h"
#include "backends/npu_backend.h"

namespace tegula::toy {

const Backend& run_half();

namespace {

class ToyDevice final : public NpuDevice {
 public:
  int64_t memory_bytes() const override { return std::ssize(memory_); }
  Usage usage() const override { return {used_}; }

  Result<DeviceBlock> allocate(int64_t bytes) override {
    const int64_t end = used_ += round_up(bytes, 4);
    if (end > memory_bytes()) return fail(Cause::kOutOfMemory, "the toy is full");
    return DeviceBlock(*this, end - round_up(bytes, 4), bytes);
  }
  Status upload(uint32_t address, ByteSpan bytes) override {
    std::ranges::copy(bytes, mapped(address));
    return {};
  }
  Status download(uint32_t address, std::span<uint8_t> bytes) override {
    std::copy_n(mapped(address), bytes.size(), bytes.begin());
    return {};
  }

  uint8_t* mapped(uint32_t address) override { return &memory_[address]; }

 private:
  void release(uint32_t /*address*/, uint32_t /*bytes*/) override {}

  std::vector<uint8_t> memory_ = std::vector<uint8_t>(1 << 20);
  std::atomic<int64_t> used_ = 4;
};

class ToyExecutable final : public Executable {
 public:
  ToyExecutable(PartitionView view, ToyDevice* device) : view_(std::move(view)), device_(device) {}

  Status run(const Frame& frame, Measurement* measurement) const override {
    std::map<TensorId, std::vector<float>> values;
    const auto place_of = [&](TensorId id) {
      const uint32_t address = frame.device_addresses[id];
      return reinterpret_cast<float*>(address != 0 ? device_->mapped(address) : frame.tensors[id]);
    };
    const Border border = view_.border();
    for (const TensorId id : border.inputs)
      values[id].assign(place_of(id), place_of(id) + view_.graph.tensors[id].elements());
    for (size_t i = 0; i < view_.composites.size(); ++i) {
      const Composite& composite = *view_.composites[i];
      const uint64_t rows =
          normalize(view_.partition.blobs[0].as<float>().subspan(2 * i), composite,
                    values[composite.output] = values.at(composite.inputs[0]));
      if (measurement != nullptr) append_bytes(measurement->device_counters, rows);
    }
    for (const TensorId id : border.outputs) std::ranges::copy(values.at(id), place_of(id));
    return {};
  }

 private:
  uint64_t normalize(std::span<const float> instruction, const Composite& composite,
                     std::span<float> all) const {
    const auto parameter = [&](size_t i) {
      return view_.graph.tensors[composite.inputs[i]].data.as<float>();
    };
    const size_t length = parameter(1).size();
    const auto count = static_cast<float>(length);
    for (size_t first = 0; first < all.size(); first += length) {
      const std::span row = all.subspan(first, length);
      const float mean = instruction[1] * std::accumulate(row.begin(), row.end(), 0.0F) / count;
      for (float& value : row) value -= mean;
      const float power = std::inner_product(row.begin(), row.end(), row.begin(), 0.0F) / count;
      for (size_t i = 0; i < length; ++i) {
        row[i] = row[i] / std::sqrt(power + instruction[0]) * parameter(1)[i] +
                 (composite.inputs.size() > 2 ? parameter(2)[i] : 0);
      }
    }
    return all.size() / length;
  }

  PartitionView view_;
  ToyDevice* device_;
};

class ToyLoader final : public Loader {
 public:
  explicit ToyLoader(NpuDevice* device) : device_(static_cast<ToyDevice*>(device)) {}
  Result<LoadedPartition> load(const PartitionView& view) override {
    return LoadedPartition{std::make_unique<ToyExecutable>(view, device_)};
  }

 private:
  ToyDevice* device_;
};

class ToyBackend final : public NpuBackend {
 public:
  std::string_view family_name() const override { return "toy"; }
  bool knows_target(const std::string& name) const override { return name == "toy-1"; }
  Result<NpuTarget> find_target(const std::string& name) const override {
    return NpuTarget{this, name};
  }
  Result<NpuTarget> read_target(std::string_view text) const override {
    return find_target(std::string(text));
  }
  NpuFacts facts(const NpuTarget& target) const override { return {target.text, 100}; }
  int64_t block_bytes(int64_t bytes) const override { return round_up(bytes, 4); }
  std::unique_ptr<NpuDevice> make_device(const NpuTarget& /*target*/) const override {
    return std::make_unique<ToyDevice>();
  }

  Status check(const Graph& /*graph*/, const Node& /*node*/) const override {
    return fail("it only normalises");
  }

  std::vector<const Composite*> claim(const Graph& graph) const override {
    std::vector<const Composite*> claimed;
    for (const Composite& composite : graph.composites) {
      if (std::holds_alternative<Normalization>(composite.op)) claimed.push_back(&composite);
    }
    return claimed;
  }

  Result<std::unique_ptr<Loader>> loader(const LoadRequest& request) const override {
    return std::make_unique<ToyLoader>(request.npu);
  }

  Result<NpuProfile> profile(const ShapeGroup& group, const NpuTarget& /*target*/,
                             std::span<const Measurement> measurements) const override {
    NpuProfile profile{.cores_used = 1};
    for (const PartitionView& view : views_of(group)) {
      const Measurement& measurement = measurements[profile.instructions.size()];
      std::vector<ProfileRow>& rows = profile.instructions.emplace_back();
      if (view.partition.backend != this) continue;
      for (const Composite* composite : view.composites) {
        const auto count = load_unaligned<uint64_t>(&measurement.device_counters[8 * rows.size()]);
        ProfileRow& row = rows.emplace_back(
            row_for(group.graph, group.graph.nodes[composite->nodes.begin].layer, this));
        row.instruction = "NORMALIZE";
        row.counters = {static_cast<double>(count) / 1e4,
                        {{counter::kRunningCycles, 10 * count}, {"rows", count}}};
      }
    }
    return profile;
  }
};

class ToyAssembler final : public PartitionCompiler {
 public:
  using PartitionCompiler::PartitionCompiler;

  Result<std::vector<Bytes>> compile(const PartitionView& view) override {
    std::vector<float> words;
    for (const Composite* composite : view.composites) {
      const auto& op = std::get<Normalization>(composite->op);
      words.insert(words.end(), {op.epsilon, op.subtracts_mean ? 1.0F : 0.0F});
    }
    return std::vector{Bytes(std::move(words))};
  }
};

class ToyCompiler final : public BackendCompiler {
 public:
  const Backend& backend() const override { return run_half(); }
  Result<std::unique_ptr<PartitionCompiler>> start(const CompileTarget& /*target*/) const override {
    return std::make_unique<ToyAssembler>(backend());
  }
  std::string list_targets(Format format) const override {
    return format == Format::kJson ? R"([{"name": "toy-1"}])" : "toy-1\n";
  }
};

}  // namespace

const Backend& run_half() {
  static constexpr ToyBackend kHalf;
  return kHalf;
}

const BackendCompiler& compile_half() {
  static constexpr ToyCompiler kHalf;
  return kHalf;
}

}  // namespace tegula::toy
