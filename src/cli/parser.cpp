#include "cli/parser.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/json.h"
#include "base/program.h"
#include "base/shortage.h"
#include "base/text.h"
#include "cli/messages.h"
#include "compiler/quantize/quantize.h"
#include "runtime/context.h"
#include "toolchain/settings.h"

namespace tegula::cli {
namespace {

// A model can be within every limit and still too large for this process.
Result<std::string> run_naming_shortages(const Command& command, const Options& options) {
  try {
    return command(options);
  } catch (const std::exception& error) {
    const char* shortage = shortage_in(error);
    if (shortage == nullptr || options.model.empty()) throw;
    return fail(Cause::kOutOfMemory, "{}: {}; this needs more than the process may have",
                options.model, shortage);
  }
}

std::string_view name_of(Cause cause) {
  switch (cause) {
    case Cause::kBadFile:
    case Cause::kNeedsValues:
      return "bad_file";
    case Cause::kCannotWrite:
      return "cannot_write";
    case Cause::kBadArgument:
    case Cause::kNeedsSizes:
      return "bad_argument";
    case Cause::kWrongOrder:
      return "wrong_order";
    case Cause::kWrongDevice:
      return "wrong_device";
    case Cause::kOutOfMemory:
      return "out_of_memory";
    case Cause::kDeviceFault:
      return "device_fault";
    case Cause::kTimedOut:
      return "timed_out";
    case Cause::kStopped:
      return "stopped";
  }
  return {};
}

Result<int> print_as_json(std::string_view cause, std::string_view message, int status) {
  TG_TRY(print_output(to_text(
      {{"error", {{"cause", cause}, {"message", spell_options(message, Spelling::kFlags)}}}})));
  return status;
}

}  // namespace

Result<std::string> text_of(Result<toolchain::Answer> answer) {
  TG_ASSIGN(toolchain::Answer own, std::move(answer));
  if (own.failure.empty()) return std::move(own.text);
  TG_TRY(print_output(own.text));
  return fail("{}", own.failure);
}

Parser::Parser() : app_("Compiles, runs and profiles models for edge devices.", "tegula") {
  app_.set_version_flag("--version", "tegula " TEGULA_VERSION);
  app_.add_flag("--json-errors")
      ->description("Print a failure as one JSON document, to standard output");
  app_.require_subcommand(0, 1);
  options_.listener = printing_listener();
}

Result<int> Parser::run(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
    if (!command_) throw CLI::RequiredError("a command");
    if (const Status fits = toolchain::check_settings(options_); !fits)
      throw CLI::ValidationError(spell_options(fits.error().message, Spelling::kFlags));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app_.exit(error);
    if (app_.count("--json-errors") > 0) return print_as_json("usage", error.what(), kWrongUsage);
    print_message("error", fmt::format("{}\nRun with --help for usage.", error.what()));
    return kWrongUsage;
  }
  Result<std::string> answer = run_naming_shortages(command_, options_);
  if (!answer && app_.count("--json-errors") > 0)
    return print_as_json(name_of(answer.error().cause), answer.error().message, 1);
  TG_ASSIGN(const std::string output, std::move(answer));
  TG_TRY(print_output(options_.json ? output : printable_lines(output)));
  return 0;
}

CLI::App* Parser::add(const char* name, const char* help, Command command) {
  CLI::App* app = app_.add_subcommand(name, help);
  app->callback([this, command = std::move(command)] { command_ = command; });
  app->add_flag("--json", options_.json, "Print one JSON document");
  return app;
}

CLI::App* Parser::add_for_model(const char* name, const char* help, Command command) {
  CLI::App* app = add_with_model_options(name, help, std::move(command));
  for (const char* option : {"--pixels", "--mean", "--std", "--bgr", "--rgb", "--resize",
                             "--layout", "--input-as", "--clip"}) {
    app->get_option(option)->needs("--calibration");
  }
  return app;
}

CLI::Option* Parser::add_setting(CLI::App& app, const std::string& name, const std::string& help) {
  const auto apply = [this, name](const std::string& text) {
    usable(("--" + name).c_str(), toolchain::apply_setting(options_, name, text));
  };
  CLI::Option* option = app.add_option_function<std::string>("--" + name, apply, help);
  const std::vector<std::string> words = toolchain::words_of_setting(name);
  return words.empty() ? option : option->transform(CLI::IsMember(words, CLI::ignore_case));
}

CLI::Option* Parser::add_repeated(CLI::App& app, const std::string& name, const char* help) {
  const auto apply = [this, name](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      usable(("--" + name).c_str(), toolchain::apply_setting(options_, name, text));
    }
  };
  return app.add_option_function<std::vector<std::string>>("--" + name, apply, help)
      ->allow_extra_args(false);
}

void Parser::add_input_options(CLI::App& app) {
  InputOptions& options = options_.input_options;
  add_setting(app, "mean", "Subtracted from pixels of 0 to 255")->type_name("V[,V,V]");
  add_setting(app, "std", "Divides pixels, after --mean")->type_name("V[,V,V]");
  add_setting(app, "pixels", "What pixels become. Default: what the model or package says")
      ->excludes("--mean")
      ->excludes("--std");
  app.add_flag_callback(
      "--bgr", [&options] { options.bgr = true; }, "The model takes its channels as B, G, R");
  app.add_flag_callback(
         "--rgb", [&options] { options.bgr = false; },
         "It takes R, G, B, whatever its package says")
      ->excludes("--bgr");
  add_setting(app, "resize",
              "How a picture gets the input's size. Default: the package's, or stretch");
  add_setting(app, "layout", "The layout of the arrays, where it is not the model's");
  add_setting(app, "input-as", "Arrays hold pixels of 0 to 255, or the input's stored values");
  app.add_flag("--clip", options.may_clip, "Accept values far outside a quantized input's range");
}

CLI::App* Parser::add_with_model_options(const char* name, const char* help, Command command) {
  CLI::App* app = add(name, help, std::move(command));
  app->add_option("MODEL", options_.model,
                  "A TFLite, Circle, ONNX or OpenVINO IR (.xml) model, or a .tgl package")
      ->required();
  add_setting(*app, "backends",
              "From cpu, npu, opencl, mcu and reference, in order of preference. Default: cpu; for "
              "profile, npu,cpu")
      ->type_name("LIST");
  add_repeated(*app, "place", "Pin a layer, a node, a module or an operator type; may be repeated")
      ->type_name("NAME=BACKEND");
  add_setting(*app, "target", "The NPU to compile for. Default: npu1")->type_name("NAME|FILE.json");
  add_setting(*app, "arena-limit",
              "For a split or an Ethos-U: take the fastest plan that fits, as in 49152 or 48K")
      ->type_name("BYTES");
  add_repeated(*app, "shape",
               "Input shapes; repeat it for other inputs, or for another shape group")
      ->type_name("[NAME=]1x96x96x3[,...]");
  add_setting(*app, "numerics", "Whose rounding a TFLite model gets. Default: tflite")
      ->type_name("tflite|tflm|litert");
  add_setting(*app, "signature",
              "Which of a TFLite model's signatures to run. Default: serving_default")
      ->type_name("NAME");
  add_repeated(*app, "state", "Feed that output to that input of the next run; may be repeated")
      ->type_name("OUTPUT=INPUT");
  add_setting(*app, "cache-limit",
              fmt::format("The most positions of a state that grows. Default: {}",
                          DeclaredCache::kUsualLimit))
      ->type_name("COUNT");
  app->add_flag("--last-position", options_.keeps_last_position,
                "Give only the last token's logits of a decoder");
  app->add_option("--outputs", options_.outputs, "Stop at these tensors")->type_name("NAME");
  add_setting(*app, "io", "int8 removes the layers that convert inputs and outputs");
  CLI::Option* quantize =
      add_setting(*app, "quantize", "Quantize a float model. int8 and int16 need --calibration")
          ->type_name("TYPE");
  add_setting(*app, "calibration", "A folder or a file of samples")
      ->type_name("DIR")
      ->needs(quantize);
  add_repeated(*app, "keep-float",
               "Leave a layer, a module or an operator type in float; may be repeated")
      ->type_name("NAME")
      ->needs(quantize);
  add_setting(
      *app, "max-error",
      fmt::format("Quantize to within this error, or fail. Default: aim for {:g}, fail past {:g}",
                  100 * quantize::kUsualErrorBudget, 100 * quantize::kUsualErrorLimit))
      ->type_name("PERCENT")
      ->needs(quantize);
  add_input_options(*app);
  app->add_option("--device", options_.device, "An index from `tegula devices`");
  app->add_option("--threads", options_.threads, "CPU threads. Default: 1")
      ->check(CLI::Range(1, kMaxThreads));
  return app;
}

CLI::App* Parser::add_with_inputs(const char* name, const char* help, Command command) {
  CLI::App* app = add_with_model_options(name, help, std::move(command));
  app->add_option("-i,--input", options_.inputs,
                  "An array, a picture, a recording, a table or raw bytes for each input")
      ->type_name("[NAME=]FILE");
  app->add_option("--save-input", options_.save_input, "Write the tensors that the model gets")
      ->type_name("DIR|FILE.npy");
  app->add_flag("--like-coredla", options_.input_options.is_like_coredla,
                "Pad, resize and scale pictures as dla_aot_splitter does")
      ->excludes("--calibration");
  return app;
}

void add_cache_length(CLI::App& app, std::optional<int64_t>& length) {
  app.add_option(
         "--cache-length", length,
         "For a decoder: the tokens of the prefill, after which one is decoded. Default: 128")
      ->check(CLI::Range(int64_t{1}, DeclaredCache::kLargestLimit));
}

}  // namespace tegula::cli
