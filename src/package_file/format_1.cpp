// Format 1 is one FlatBuffer with the bytes inside it. Its tables have the current format's fields
// at the same places, so they are read as those, and what they hold otherwise is then moved over.
#include "package_file/format_1.h"

#include "backends/registry/registry.h"
#include "format_1_generated.h"
#include "graph/validate.h"
#include "package_file/read_tables.h"
#include "package_generated.h"

namespace tegula {
namespace {

constexpr size_t kWidestElement = sizeof(int64_t);

Bytes part_of(const Bytes& file, const flatbuffers::Vector<uint8_t>* bytes) {
  return bytes == nullptr ? Bytes() : file.share({bytes->data(), bytes->size()});
}

Status check_own_size(const format_1::Package& root, size_t file_bytes) {
  UnpackedSize size(file_bytes);
  for (const format_1::ShapeGroup* group : *root.groups()) {
    for (const format_1::Tensor* tensor : *group->tensors()) {
      // Aligned data stays in the file.
      const auto* data = tensor->data();
      if (data != nullptr && reinterpret_cast<uintptr_t>(data->data()) % kWidestElement != 0)
        size.add(0, data);
    }
    for (const format_1::Layer* layer : *group->layers()) size.add(0, layer->reason());
    for (const format_1::Partition* partition : *group->partitions()) {
      if (const format_1::NpuProgram* program = partition->program())
        size.add(0, program->config(), program->layer_map());
    }
  }
  return size.check();
}

// As in "npu: it handles float32; --quantize int8 converts it; opencl: ...".
Reasons reasons_in(std::string_view text, const NpuTarget& target) {
  if (text == "it is pinned there") return {{Reason::Kind::kPinned}};
  if (text == "it has no work of its own to pin") return {{Reason::Kind::kNothingToPin}};
  constexpr size_t kMostReasons = 16;
  Reasons reasons;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find("; "));
    text.remove_prefix(std::min(part.size() + 2, text.size()));
    const size_t colon = part.find(": ");
    const Result<const Backend*> backend = backend_named(part.substr(0, colon));
    if (backend && colon != std::string_view::npos && reasons.size() < kMostReasons) {
      const std::string_view own = part.substr(colon + 2);
      const bool is_small = own.find("repay its transfers") != std::string_view::npos;
      reasons.push_back({is_small ? Reason::Kind::kTooSmall : Reason::Kind::kRefused,
                         for_target(*backend, target), std::string(own)});
    } else if (!reasons.empty()) {
      reasons.back().text.append("; ").append(part);
    }
  }
  return reasons;
}

// A RowQuantize gave either the steps or the scales, as its output's type said.
void add_missing_outputs(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!std::holds_alternative<RowQuantize>(node.op) || node.inputs.size() != 1 ||
        node.outputs.size() != 1 ||
        std::max(node.inputs[0], node.outputs[0]) >= graph.tensors.size()) {
      continue;
    }
    const bool has_scales = graph.output(node).type == DType::kFloat32;
    Tensor missing{.type = has_scales ? DType::kInt16 : DType::kFloat32,
                   .shape = graph.input(node).shape};
    if (!has_scales && !missing.shape.empty()) missing.shape.back() = 1;
    node.outputs.insert(has_scales ? node.outputs.begin() : node.outputs.end(),
                        graph.tensors.size());
    graph.tensors.push_back(std::move(missing));
  }
}

std::vector<Bytes> blobs_in(const Bytes& file, const format_1::NpuProgram& program) {
  std::vector<uint8_t> header;
  append_bytes(header, program.architecture());
  append_bytes(header, std::array{program.program_bytes(), program.scratch_bytes(),
                                  program.columns(), program.rows()});
  return {Bytes(std::move(header)), part_of(file, program.config()),
          part_of(file, program.layer_map())};
}

Status migrate(const Bytes& file, const format_1::ShapeGroup& from, const NpuTarget& target,
               ConstantPool& pool, ShapeGroup& group) {
  Graph& graph = group.graph;
  for (size_t i = 0; i < graph.tensors.size(); ++i) {
    TG_ASSIGN(graph.tensors[i].data,
              pool.stored(part_of(file, from.tensors()->Get(i)->data()), kWidestElement));
  }
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const std::string& op = graph.layers[i].op;
    graph.layers[i].has_dynamic_scales =
        op == "ConvInteger" || op == "MatMulInteger" || op == "DynamicQuantizeLinear";
    group.reasons[i] = reasons_in(from.layers()->Get(i)->reason()->string_view(), target);
  }
  for (size_t i = 0; i < group.partitions.size(); ++i) {
    if (const format_1::NpuProgram* program = from.partitions()->Get(i)->program())
      group.partitions[i].blobs = blobs_in(file, *program);
  }
  add_missing_outputs(graph);
  for (const State& state : graph.states) {
    if (state.current >= graph.tensors.size()) return fail("a state has no tensor");
  }
  name_states(graph);
  return {};
}

// The first packages had no list of pins, and show them only in their layers' reasons.
Status add_pins_from_reasons(Package& package) {
  const ShapeGroup& group = package.groups[0];
  TG_TRY(validate(group.graph));
  const BackendList backends = backends_by_layer(group, package.backends[0]);
  for (size_t i = 0; i < backends.size(); ++i) {
    if (!group.reasons[i].empty() && group.reasons[i][0].kind == Reason::Kind::kPinned)
      package.pins.push_back({group.graph.layers[i].name, backends[i]});
  }
  return {};
}

}  // namespace

Result<Package> migrate_format_1(const Bytes& file, ByteSpan payload, ConstantPool& pool) {
  TG_ASSIGN(const stored::Package* tables, verified_tables(payload));
  flatbuffers::Verifier verifier(payload.data(), payload.size(), 64, 1 << 24);
  if (!format_1::VerifyPackageBuffer(verifier)) return fail("its tables are malformed");
  const format_1::Package& root = *format_1::GetPackage(payload.data());
  TG_TRY(check_own_size(root, payload.size()));
  TG_ASSIGN(const NpuBackend* family, npu_family_named("ai_engine"));
  TG_ASSIGN(Package package, read_tables(*tables, family, file, {}, pool));
  for (size_t i = 0; i < package.groups.size(); ++i)
    TG_TRY(migrate(file, *root.groups()->Get(i), package.target, pool, package.groups[i]));
  if (flatbuffers::VectorLength(root.npu_filter()) > 0)
    package.shared_blobs.push_back({family, part_of(file, root.npu_filter())});
  if (tables->pins() == nullptr && !package.groups.empty()) TG_TRY(add_pins_from_reasons(package));
  return package;
}

}  // namespace tegula
