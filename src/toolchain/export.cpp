#include "backends/registry/compile_halves.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "data/label_file.h"
#include "graph/loops.h"
#include "graph/port_name.h"
#include "toolchain/calibration.h"
#include "toolchain/commands.h"
#include "toolchain/export_check.h"
#include "toolchain/inputs.h"
#include "toolchain/output_names.h"
#include "toolchain/session.h"

namespace tegula::toolchain {
namespace {

constexpr size_t kSamplesChecked = 4;

struct ExportedGraphs {
  Graph model;
  Graph written;  // The same, or with an NPU's programs in place of their layers.
};

Result<ExportedGraphs> graphs_to_export(const Options& options, LayerErrors& errors) {
  if (options.shapes.size() > 1)
    return fail(Cause::kBadArgument,
                "an exported file has one shape for each input; give " TG_OPTION("shape") " once");
  TG_ASSIGN(CompileRequest request, request_for(options, &errors));
  // Nothing of a backend's goes into the file, but for the programs of an NPU that other runtimes
  // drive.
  const bool has_programs =
      request.target && compiler_of(request.target->family).exports_programs();
  request.backends = has_programs ? defaults::on_npu() : defaults::on_host();
  request.is_for_export = true;
  if (!has_programs) request.pins.clear();
  TG_ASSIGN(Package package, package_from(*options.model_bytes, request));
  if (package.groups.size() > 1)
    return fail(Cause::kBadArgument,
                "the package has several shape groups; choose one with " TG_OPTION("shape"));
  note_effects_of_options(package, options);
  if (has_programs) note_fallbacks(package, options.listener);
  ShapeGroup& group = package.groups[0];
  TG_ASSIGN(Graph written,
            has_programs ? compiler_of(package.target.family).with_programs(group) : group.graph);
  TG_TRY(unroll_loops(written));
  const Graph& graph = group.graph;
  if ((graph.has_free_batch || graph.has_free_sizes) && options.shapes.empty())
    options.listener.note(
        "its free sizes are fixed at their defaults; choose others with " TG_OPTION("shape"));
  return ExportedGraphs{graph, std::move(written)};
}

// A few of the calibration's, or else seeded ones.
Result<std::vector<quantize::Sample>> samples_to_check(Options options, Graph graph) {
  std::vector<quantize::Sample> samples;
  if (options.has_samples() && !options.wants_int8_io) {
    options.listener = {};
    TG_ASSIGN(samples, read_samples(options, graph));
    samples.resize(std::min(samples.size(), kSamplesChecked));
    return samples;
  }
  for (uint32_t seed = 0; seed < kSamplesChecked; ++seed) {
    quantize::Sample& sample = samples.emplace_back();
    for (uint32_t i = 0; i < graph.inputs.size(); ++i)
      sample.emplace_back(random_input(spec_of(graph, i, 1), seed << 16 | i));
  }
  return samples;
}

std::string describe(const ExportDifference& own) {
  const std::string subject = fmt::format("output '{}'", printable(own.output));
  if (own.different == 0) return subject + " has the same bytes";
  return fmt::format("{} differs in {} of {} values, by at most {:.3g}{}; its error is {:.2g}%",
                     subject, with_commas(own.different), with_commas(own.values), own.largest,
                     own.step == 0      ? ""
                     : own.largest == 1 ? " step"
                                        : " steps",
                     100 * own.error);
}

std::string as_json(const ExportOptions& own, size_t bytes, const exporting::Exported& exported,
                    std::span<const ExportDifference> differences) {
  Json json = {{"file", own.output},
               {"bytes", bytes},
               {"notes", exported.notes},
               {"inexact", exported.inexact},
               {"outputs", Json::array()}};
  for (const ExportDifference& each : differences) {
    json["outputs"].push_back(
        {{"name", each.output},
         {"values", each.values},
         {"different", each.different},
         {"largest_difference", each.step > 0 ? each.largest * each.step : each.largest},
         {"error", each.error}});
  }
  return to_text(json);
}

}  // namespace

Result<Answer> export_model(const Options& given, const ExportOptions& own, Format format) {
  const bool is_tflite = ends_in_one_of(own.output, ".tflite");
  if (!is_tflite && !ends_in_one_of(own.output, ".onnx"))
    return fail(Cause::kBadArgument,
                "{}: the name chooses the format, so it must end in .tflite or .onnx", own.output);
  TG_TRY(check_output_file(TG_OPTION("output"), own.output, OutputKind::kModel, given));
  TG_ASSIGN(const Options options, with_model_read(given));
  LayerErrors errors;
  TG_ASSIGN(const ExportedGraphs graphs,
            about(options.subject(), graphs_to_export(options, errors)));
  const Graph& graph = graphs.model;
  TG_ASSIGN(exporting::Exported exported,
            about(options.subject(),
                  (is_tflite ? exporting::to_tflite : exporting::to_onnx)(graphs.written)));
  if (!data::archived_label_files(*options.model_bytes).empty())
    exported.notes.emplace_back(
        "the labels that are packed into the source are not packed into this file");
  const Bytes file(std::move(exported.file));
  TG_ASSIGN(const auto samples, samples_to_check(options, graph));
  const Result<std::vector<ExportDifference>> compared =
      compare_export(graph, exported, file, samples, options.threads);
  // Random inputs can be out of range for a model, but a file that does not load is of no use.
  if (!compared && compared.error().cause != Cause::kBadArgument)
    return about(options.subject(), Result<Answer>(tl::unexpected(compared.error())));
  if (!compared)
    options.listener.warning(
        "the file was not compared with the model, which fails on the test's inputs: " +
        compared.error().message);
  TG_TRY(write_file(own.output, file.span()));

  for (const std::string& note : exported.notes) options.listener.note(note);
  for (const std::string& line : exported.inexact) options.listener.note("not exact: " + line);
  const std::vector<ExportDifference> differences =
      compared.value_or(std::vector<ExportDifference>());
  if (format == Format::kJson) {
    const std::string document = as_json(own, file.size(), exported, differences);
    return Answer{options.quantizes() ? with_errors(document, errors) : document};
  }
  std::string text =
      fmt::format("{}wrote {}: {} bytes\n", options.quantizes() ? error_table(errors) : "",
                  own.output, with_commas(file.size()));
  if (compared) {
    text += fmt::format(
        "Read back, and run on {} {}:\n", samples.size(),
        options.has_samples() && !options.wants_int8_io ? "of the samples" : "random inputs");
  }
  for (const ExportDifference& each : differences) text += fmt::format("  {}\n", describe(each));
  return Answer{text};
}

}  // namespace tegula::toolchain
