// Source models and packages.
#include <numeric>

#include "compiler/compiler.h"
#include "compiler/source.h"
#include "fuzz/readers.h"
#include "package_file/format.h"
#include "report/report.h"
#include "runtime/flexible_context.h"
#include "support/graph_maker.h"
#include "toolchain/flexible_source.h"

namespace tegula::testing {
namespace {

// A valid model may ask for any amount of work, which is no finding.
bool is_quick(const Graph& graph) {
  int64_t bytes = 0;
  for (const Tensor& tensor : graph.tensors) bytes += tensor.bytes();
  if (bytes > 1 << 20) return false;
  const std::vector<uint64_t> macs = macs_by_layer(graph);
  return std::accumulate(macs.begin(), macs.end(), uint64_t{0}) < 1 << 22;
}

Status inspect_and_run(Package package) {
  TG_TRY(report::inspection(package, false, Format::kJson));
  TG_ASSIGN(const auto model, Model::load(std::move(package)));
  TG_ASSIGN(const auto context, Context::create(model));
  const Buffers inputs = random_inputs(model->graph(), 0);
  TG_ASSIGN(const std::span<TensorPort> ports, context->ports(PortKind::kInput));
  for (size_t i = 0; i < inputs.size(); ++i) TG_TRY(ports[i].write(inputs[i]));
  TG_TRY(context->run({.timeout = kRunLimit, .is_profiled = true}));
  TG_ASSIGN(const Profile profile, context->profile(ProfileRows::kLayers));
  report::profile(profile, Format::kText);
  return {};
}

// The content chooses the backends, so that a finding comes back from its file alone.
Status compile_and_run(Graph graph, ByteSpan file) {
  static const std::array<BackendList, 5> choices = {
      {{kCpu}, {kCpu}, {kReference}, {kMcu, kCpu}, {kNpu, kCpu}}};
  if (!is_quick(graph)) return {};
  TG_ASSIGN(Package package, compile({std::move(graph)}, choices[hash_bytes(file) % choices.size()],
                                     defaults::target()));
  return inspect_and_run(std::move(package));
}

// Free sizes are small, and so are the values, which may become sizes.
Status run_flexibly(const Bytes& file, const std::string& path) {
  std::optional<KeptSource> kept;
  const Result<Package> package =
      package_from(file, {.path = path, .may_run_in_stages = true}, &kept);
  if (!kept) return package ? Status() : tl::unexpected(package.error());
  TG_ASSIGN(const auto model, toolchain::make_flexible(std::move(*kept), std::nullopt));
  TG_ASSIGN(const auto context, FlexibleContext::create(model, 1));
  Graph ports = model->ports().graph;
  for (size_t i = 0; i < ports.inputs.size(); ++i) {
    Tensor& input = ports.tensors[ports.inputs[i]];
    for (int64_t& size : input.shape)
      size = size < 0 ? static_cast<int64_t>(file.size() % 4) : size;
    TG_TRY(check_shape(input.shape));
    if (input.elements() > 1 << 14) return {};
    TG_TRY(context->set_shape(static_cast<int64_t>(i), input.shape));
    Buffer values(input.bytes());
    for (size_t at = 0; at < values.size(); at += size_of(input.type))
      values[at] = (at / size_of(input.type) + file.size()) % 2;
    TG_ASSIGN(FlexiblePort* const port, context->port(PortKind::kInput, static_cast<int64_t>(i)));
    TG_TRY(port->write(values));
  }
  return context->run({.timeout = kRunLimit, .is_profiled = true});
}

Status read_source(ByteSpan file, ImportOptions options) {
  const Bytes copy = copy_of(file);
  if (hash_bytes(file) % 2 == 0)
    options.freedom = {.most_unrolled_rounds = 2, .may_run_in_stages = true};
  Result<Graph> graph = import_model(copy, options);
  if (!graph)
    return is_flexible(graph.error()) ? run_flexibly(copy, options.path)
                                      : tl::unexpected(graph.error());
  fold_into_producers(*graph, folding_for(copy));
  return compile_and_run(std::move(*graph), file);
}

Buffers contents_of(std::initializer_list<std::string_view> endings) {
  Buffers files;
  for (const std::string_view ending : endings) {
    for (const std::string& path : files_in("tests/data", ending))
      files.push_back(content_of(path));
  }
  return files;
}

Status read_tflite(ByteSpan file) {
  return read_source(file, {.numerics = static_cast<Numerics>(hash_bytes(file) % 3)});
}

Status read_onnx(ByteSpan file) {
  return read_source(file, {.path = source_path("tests/data/onnx/external/model.onnx")});
}

const std::vector<std::string>& ir_paths() {
  static const std::vector<std::string> paths = files_in("tests/data", ".xml");
  return paths;
}

// A last byte says whose weights lie beside the XML.
Buffers ir_seeds() {
  Buffers seeds = contents_of({".xml"});
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i].push_back(i);
  return seeds;
}

Status read_ir(ByteSpan file) {
  if (file.empty()) return read_source(file, {});
  return read_source(file.first(file.size() - 1),
                     {.path = ir_paths()[file.back() % ir_paths().size()]});
}

// Packages without their headers, so that every one gets a valid checksum. A last byte gives the
// format.
Buffers package_seeds() {
  Buffers seeds;
  const auto add_file = [&](const Buffer& file) {
    seeds.emplace_back(file.begin() + sizeof(PackageHeader), file.end())
        .push_back(file[offsetof(PackageHeader, version)] - 1);
  };
  const auto add = [&](const Graph& graph, const BackendList& backends) {
    add_file(must(write_package(compile_for(graph, backends))));
  };
  for (const Buffer& file : contents_of({".tgl"})) add_file(file);
  for (const char* name : {"encoded", "normalized"})
    add(import_file(source_path(fmt::format("tests/data/onnx/{}/model.onnx", name))), {kCpu});
  for (const std::string& path : files_in("tests/data/onnx/staged", ".onnx")) {
    Package package{.backends = {kCpu}, .target = defaults::target()};
    package.source = {.file = Bytes(content_of(path)), .runs_in_stages = true};
    add_file(must(write_package(package)));
  }
  for (const std::string& path : files_in("tests/data/onnx/composed", ".onnx")) {
    const Graph graph =
        must(import_model(Bytes(content_of(path)), {.freedom = {.most_unrolled_rounds = 8}}));
    if (std::ranges::any_of(graph.nodes, [](const Node& node) { return !check_portable(node.op); }))
      add(graph, {kCpu});
  }
  for (const std::string& path : files_in("tests/data/operators", ".tflite")) {
    if (path.ends_with(".tflm.tflite") || path.ends_with(".litert.tflite")) continue;
    add(import_file(path), {kCpu});
  }
  for (uint32_t seed = 0; seed < 24; ++seed) {
    add(GraphMaker(seed).random_graph(200), {seed % 2 == 0 ? kNpu : kMcu, kCpu});
  }
  return seeds;
}

Status read_payload(ByteSpan input) {
  const ByteSpan payload = input.first(input.empty() ? 0 : input.size() - 1);
  const uint32_t version = (input.empty() ? 0 : input.back()) % kPackageFormatVersion + 1;
  Buffer file;
  append_bytes(file, PackageHeader{.version = version,
                                   .payload_bytes = payload.size(),
                                   .checksum = hash_bytes(payload)});
  file.insert(file.end(), payload.begin(), payload.end());
  TG_ASSIGN(Package package, read_package(copy_of(file)));
  if (package.groups.empty()) return run_flexibly(copy_of(file), "");
  for (const ShapeGroup& group : package.groups) {
    if (!is_quick(group.graph)) return {};
    for (const Partition& partition : group.partitions) {
      const Result<npu::NpuProgram> program = npu::program_in(partition);
      if (partition.backend == kOpenCl || (program && program->scratch_bytes > 1 << 24)) return {};
    }
  }
  Graph graph = package.groups[0].graph;
  TG_TRY(inspect_and_run(std::move(package)));
  return compile_and_run(std::move(graph), payload);
}

}  // namespace

Reader tflite_reader() {
  return {"tflite", false, [] { return contents_of({".tflite", ".circle"}); }, read_tflite};
}
Reader onnx_reader() {
  return {"onnx", false, [] { return contents_of({".onnx"}); }, read_onnx};
}
Reader ir_reader() { return {"ir", true, ir_seeds, read_ir}; }
Reader package_reader() { return {"package", false, package_seeds, read_payload}; }

}  // namespace tegula::testing
