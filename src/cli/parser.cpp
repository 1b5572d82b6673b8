#include "cli/parser.h"

#include <cmath>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/program.h"
#include "base/shortage.h"
#include "base/text.h"
#include "cli/quantizing.h"
#include "runtime/context.h"

namespace tegula::cli {
namespace {

Result<std::vector<double>> parse_numbers(const std::string& list, bool allows_zero) {
  std::vector<double> numbers;
  for (const std::string& text : split(list, ',')) {
    char* end = nullptr;
    const double number = numbers.emplace_back(std::strtod(text.c_str(), &end));
    if (text.empty() || *end != '\0' || !std::isfinite(number)) {
      return fail("'{}' is not a number, or a list such as 123.7,116.3,103.5", printable(list));
    }
    if (number == 0 && !allows_zero) return fail("pixels cannot be divided by 0");
  }
  return numbers;
}

void add_numbers(CLI::App& app, const char* name, std::vector<double>& numbers, bool allows_zero,
                 const char* help) {
  app.add_option_function<std::string>(
         name,
         [=, &numbers](const std::string& list) {
           numbers = usable(name, parse_numbers(list, allows_zero));
         },
         help)
      ->type_name("V[,V,V]");
}

void add_input_options(CLI::App& app, InputOptions& options) {
  add_numbers(app, "--mean", options.mean, true, "Subtracted from pixels of 0 to 255");
  add_numbers(app, "--std", options.deviation, false, "Divides pixels, after --mean");
  std::vector<std::pair<std::string, const UsualPixels*>> conventions;
  for (const UsualPixels& usual : usual_pixels()) conventions.emplace_back(usual.name, &usual);
  add_choice(app, "--pixels", options.usual, conventions,
             "What pixels become. Default: what the model or package says");
  app.get_option("--pixels")->excludes("--mean")->excludes("--std");
  app.add_flag_callback(
      "--bgr", [&options] { options.bgr = true; }, "The model takes its channels as B, G, R");
  app.add_flag_callback(
         "--rgb", [&options] { options.bgr = false; },
         "It takes R, G, B, whatever its package says")
      ->excludes("--bgr");
  add_choice<Resizing>(app, "--resize", options.resize,
                       {{"stretch", Resizing::kStretch},
                        {"pad", Resizing::kPad},
                        {"crop", Resizing::kCrop},
                        {"none", Resizing::kNone}},
                       "How a picture gets the input's size. Default: the package's, or stretch");
  add_choice<Layout>(app, "--layout", options.layout,
                     {{"nhwc", Layout::kNhwc}, {"nchw", Layout::kNchw}},
                     "The layout of the arrays, where it is not the model's");
  add_choice<Meaning>(app, "--input-as", options.meaning,
                      {{"pixels", Meaning::kPixels}, {"raw", Meaning::kRaw}},
                      "Arrays hold pixels of 0 to 255, or the input's stored values");
  app.add_flag("--clip", options.may_clip, "Accept values far outside a quantized input's range");
}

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

}  // namespace

Result<double> parse_amount(const std::string& text, std::string_view unit) {
  char* end = nullptr;
  const double amount = std::strtod(text.c_str(), &end);
  if (end != text.c_str() && (*end == '\0' || end == unit) && std::isfinite(amount) &&
      amount >= 0) {
    return amount;
  }
  return fail("'{}' is not a number from 0 up", printable(text));
}

Parser::Parser() : app_("Compiles, runs and profiles models for edge devices.", "tegula") {
  app_.set_version_flag("--version", "tegula " TEGULA_VERSION);
  app_.require_subcommand(0, 1);
}

Result<int> Parser::run(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
    if (!command_) throw CLI::RequiredError("a command");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app_.exit(error);
    print_message("error", fmt::format("{}\nRun with --help for usage.", error.what()));
    return kWrongUsage;
  }
  TG_ASSIGN(const std::string output, run_naming_shortages(command_, options_));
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

CLI::App* Parser::add_with_model_options(const char* name, const char* help, Command command) {
  CLI::App* app = add(name, help, std::move(command));
  app->add_option("MODEL", options_.model,
                  "A TFLite, Circle, ONNX or OpenVINO IR (.xml) model, or a .tgl package")
      ->required();
  app->add_option_function<std::string>(
         "--backends",
         [this](const std::string& list) {
           options_.backends = usable("--backends", backends_named(list));
         },
         "From cpu, npu, opencl, mcu and reference, in order of preference. Default: cpu; for "
         "profile, npu,cpu")
      ->type_name("LIST");
  app->add_option_function<std::vector<std::string>>(
         "--place",
         [this](const std::vector<std::string>& texts) {
           for (const std::string& text : texts)
             options_.pins.push_back(usable("--place", parse_pin(text)));
         },
         "Pin a layer, or every layer of an operator type; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=BACKEND");
  app->add_option("--target", options_.target, "The NPU to compile for. Default: npu1")
      ->type_name("NAME|FILE.json");
  app->add_option_function<std::vector<std::string>>(
         "--shape",
         [this](const std::vector<std::string>& sets) {
           for (const std::string& set : sets) {
             options_.shapes.push_back(usable("--shape", parse_shapes(set)));
           }
         },
         "Input shapes; each repeat adds a shape group")
      ->allow_extra_args(false)
      ->type_name("[NAME=]1x96x96x3[,...]");
  app->add_option_function<std::string>(
         "--numerics",
         [this](const std::string& word) {
           options_.numerics = usable("--numerics", numerics_named(word));
         },
         "Whose rounding a TFLite model gets. Default: tflite")
      ->type_name("tflite|tflm|litert");
  app->add_option("--signature", options_.signature,
                  "Which of a TFLite model's signatures to run. Default: serving_default")
      ->type_name("NAME");
  app->add_option("--outputs", options_.outputs, "Stop at these tensors")->type_name("NAME");
  add_choice<bool>(*app, "--io", options_.wants_int8_io, {{"model", false}, {"int8", true}},
                   "int8 removes the layers that convert inputs and outputs");
  CLI::Option* quantize =
      app->add_option("--quantize", "Quantize a float model, by the samples of --calibration")
          ->expected(1)
          ->type_name("TYPE")
          ->check(CLI::IsMember({"int8"}));
  quantize->needs(
      app->add_option("--calibration", options_.calibration, "A folder of pictures or .npy arrays")
          ->type_name("DIR")
          ->needs(quantize));
  app->add_option_function<std::string>(
         "--max-error",
         [this](const std::string& text) {
           options_.max_error_percent =
               text == "inf" ? INFINITY : usable("--max-error", parse_amount(text, "%"));
         },
         fmt::format("Fail if quantizing puts an output further off. Default: {:g}",
                     100 * quantize::kUsualErrorLimit))
      ->type_name("PERCENT")
      ->needs(quantize);
  add_input_options(*app, options_.input_options);
  app->add_option("--device", options_.device, "An index from `tegula devices`");
  app->add_option("--threads", options_.threads, "CPU threads. Default: 1")
      ->check(CLI::Range(1, kMaxThreads));
  return app;
}

CLI::App* Parser::add_with_inputs(const char* name, const char* help, Command command) {
  CLI::App* app = add_with_model_options(name, help, std::move(command));
  app->add_option("-i,--input", options_.inputs,
                  "A .npy array, a picture or raw bytes for each input")
      ->type_name("[NAME=]FILE");
  app->add_option("--save-input", options_.save_input, "Write the tensors that the model gets")
      ->type_name("DIR|FILE.npy");
  app->add_flag("--like-coredla", options_.input_options.is_like_coredla,
                "Pad, resize and scale pictures as dla_aot_splitter does")
      ->excludes("--calibration");
  return app;
}

}  // namespace tegula::cli
