#include "toolchain/export_check.h"

#include "backends/registry/defaults.h"
#include "base/elements.h"
#include "compiler/compiler.h"
#include "compiler/quantize/output_error.h"
#include "compiler/source.h"
#include "export/moves.h"
#include "graph/port_name.h"
#include "runtime/context.h"

namespace tegula::toolchain {
namespace {

Result<std::unique_ptr<Context>> context_for(Result<Package> compiled, int threads) {
  TG_ASSIGN(Package package, std::move(compiled));
  TG_ASSIGN(auto model, Model::load(std::move(package), std::nullopt));
  return Context::create(std::move(model), {threads});
}

Result<std::vector<Tensor>> outputs_for(Context& context, std::span<const Constant> inputs) {
  TG_ASSIGN(const auto input_ports, context.ports(PortKind::kInput));
  for (size_t i = 0; i < input_ports.size(); ++i) TG_TRY(input_ports[i].write(inputs[i].span()));
  TG_TRY(context.run());
  TG_ASSIGN(const auto ports, context.ports(PortKind::kOutput));
  const Graph& graph = context.model().graph(0);
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < ports.size(); ++i) {
    Tensor& output = outputs.emplace_back(graph.tensors[graph.outputs[i]]);
    std::vector<uint8_t> bytes(output.bytes());
    TG_TRY(ports[i].read(bytes));
    output.data = Bytes(std::move(bytes));
  }
  return outputs;
}

// In the file's order of axes, and in float32 where the file has that for narrower floats.
Tensor as_in_file(Tensor tensor, const Shape& axes, DType type) {
  if (!axes.empty()) tensor = exporting::transposed(tensor, axes);
  if (tensor.type == type) return tensor;
  std::vector<float> values;
  for (int64_t i = 0; i < tensor.elements(); ++i)
    values.push_back(static_cast<float>(load_number(tensor.data.data(), tensor.type, i)));
  tensor.type = type;
  tensor.data = Bytes(std::move(values));
  return tensor;
}

double step_of(const Graph& graph, TensorId output) {
  for (auto node = graph.nodes.rbegin();
       node != graph.nodes.rend() && graph.tensors[output].scale == 0; ++node) {
    const auto* convert = std::get_if<Convert>(&node->op);
    const bool keeps_steps =
        convert != nullptr
            ? convert->kind == Convert::Kind::kDequantize
            : node->inputs.size() == 1 && (std::holds_alternative<Reshape>(node->op) ||
                                           std::holds_alternative<StridedCopy>(node->op));
    if (node->outputs[0] == output && keeps_steps) output = node->inputs[0];
  }
  return graph.tensors[output].scale;
}

void add_differences(const Tensor& got, const Tensor& wanted, ExportDifference& found,
                     quantize::Difference& sums) {
  // An ONNX file does not say what the steps of an output are.
  const auto real = [&](const Tensor& own, int64_t i) {
    const double stored = load_number(own.data.data(), own.type, i);
    return wanted.scale > 0 ? (stored - wanted.zero_point) * wanted.scale : stored;
  };
  found.values += wanted.elements();
  for (int64_t i = 0; i < wanted.elements(); ++i) {
    const double a = real(got, i);
    const double b = real(wanted, i);
    if (std::isnan(a) && std::isnan(b)) continue;
    sums.add(static_cast<float>(a), static_cast<float>(b));
    if (a == b) continue;
    ++found.different;
    found.largest = std::max(
        found.largest, found.step > 0 ? std::round(std::abs(a - b) / found.step) : std::abs(a - b));
  }
  found.error = sums.relative();
}

}  // namespace

Result<std::vector<ExportDifference>> compare_export(const Graph& graph,
                                                     const exporting::Exported& exported,
                                                     const Bytes& file,
                                                     std::span<const quantize::Sample> samples,
                                                     int threads) {
  TG_ASSIGN(const auto own,
            context_for(compile({graph}, defaults::on_host(), defaults::target(), {}), threads));
  TG_ASSIGN(const auto other,
            about("reading the exported file", context_for(package_from(file, {}), threads)));
  const Graph& read = other->model().graph(0);
  std::vector<ExportDifference> found;
  for (const TensorId id : graph.outputs)
    found.push_back({.output = port_name(graph.tensors[id]), .step = step_of(graph, id)});
  std::vector<quantize::Difference> sums(found.size());

  // An ONNX file has its states as ports, after the others.
  std::vector<Constant> file_inputs(graph.inputs.size());
  for (size_t i = graph.inputs.size(); i < read.inputs.size(); ++i)
    file_inputs.emplace_back(graph.states[i - graph.inputs.size()].initial);
  for (const quantize::Sample& sample : samples) {
    for (size_t i = 0; i < sample.size(); ++i) {
      Tensor input = graph.tensors[graph.inputs[i]];
      input.data = sample[i];
      file_inputs[i] =
          as_in_file(input, exported.input_axes[i], read.tensors[read.inputs[i]].type).data;
    }
    TG_ASSIGN(const std::vector<Tensor> wanted,
              outputs_for(*own, std::vector<Constant>(sample.begin(), sample.end())));
    TG_ASSIGN(const std::vector<Tensor> got, outputs_for(*other, file_inputs));
    for (size_t i = 0; i < wanted.size(); ++i)
      add_differences(got[i], as_in_file(wanted[i], exported.output_axes[i], got[i].type), found[i],
                      sums[i]);
    for (size_t i = wanted.size(); i < got.size(); ++i)
      file_inputs[sample.size() + i - wanted.size()] = got[i].data;
  }
  return found;
}

}  // namespace tegula::toolchain
