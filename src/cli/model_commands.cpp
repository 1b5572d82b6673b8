#include "cli/parser.h"

namespace tegula::cli {
namespace {

constexpr int kMostRunsAskedFor = 100'000'000;

}  // namespace

void add_model_commands(Parser& parser) {
  const auto own = std::make_shared<toolchain::ListOptions>();
  const auto compiling = std::make_shared<toolchain::CompileOptions>();
  parser
      .add_for_model("compile", "Write a package", command_for(compiling, toolchain::compile_model))
      ->add_option("-o,--output", compiling->output, "The package to write")
      ->required()
      ->type_name("FILE.tgl");

  const auto exported = std::make_shared<toolchain::ExportOptions>();
  parser
      .add_for_model("export", "Write a TFLite or ONNX file",
                     command_for(exported, toolchain::export_model))
      ->add_option("-o,--output", exported->output, "The file to write")
      ->required()
      ->type_name("FILE.tflite|FILE.onnx");

  const auto inspecting = std::make_shared<toolchain::InspectOptions>();
  parser
      .add_for_model("inspect", "Show inputs, outputs, memory and where each layer runs",
                     command_for(inspecting, toolchain::inspect_model))
      ->add_flag("--disassemble", inspecting->disassembles, "List the NPU's program");

  const auto timing = std::make_shared<toolchain::BenchOptions>();
  CLI::App* bench = parser.add_with_inputs("bench", "Time the run call, after warm-up",
                                           command_for(timing, toolchain::bench_model));
  bench->add_option("--runs", timing->runs, "Default: as many as fit a second")
      ->check(CLI::Range(1, kMostRunsAskedFor));
  add_cache_length(*bench, timing->cache_length);

  parser
      .add("targets", "List the NPU targets, or show one",
           command_for(own, toolchain::list_targets))
      ->add_option("NAME", own->target, "A target's name, or a target file");

  parser
      .add("ops", "List the operators, and the backends that run each",
           command_for(own, toolchain::list_operators))
      ->add_option("--target", own->target, "The NPU to ask. Default: npu1")
      ->type_name("NAME|FILE.json");

  parser.add("devices", "List what models can run on", command_for(own, toolchain::list_devices));
}

}  // namespace tegula::cli
