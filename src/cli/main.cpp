#include <algorithm>
#include <cmath>
#include <cstdio>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "runtime/context.h"

namespace tegula::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kMostRuns = 100'000'000;

using Command = Result<std::string> (*)(const Options&);

template <typename T>
T usable(const char* option, Result<T> value) {
  if (!value) throw CLI::ValidationError(option, value.error().message);
  return std::move(*value);
}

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

template <typename T, typename Field>
void add_choice(CLI::App& app, const char* name, Field& field,
                const std::vector<std::pair<std::string, T>>& choices, const char* help) {
  std::vector<std::string> words;
  for (const auto& choice : choices) words.push_back(choice.first);
  app.add_option_function<std::string>(
         name,
         [=, &field](const std::string& word) {
           field = choices[std::ranges::find(words, word) - words.begin()].second;
         },
         help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

void add_input_options(CLI::App& app, InputOptions& options) {
  add_numbers(app, "--mean", options.mean, true, "Subtracted from pixels of 0 to 255");
  add_numbers(app, "--std", options.deviation, false, "Divides pixels, after --mean");
  app.add_flag("--bgr", options.bgr, "The model takes its channels as B, G, R");
  add_choice<Resizing>(app, "--resize", options.resize,
                       {{"stretch", Resizing::kStretch},
                        {"pad", Resizing::kPad},
                        {"crop", Resizing::kCrop},
                        {"none", Resizing::kNone}},
                       "How a picture gets the input's size. Default: stretch");
  add_choice<Layout>(app, "--layout", options.layout,
                     {{"nhwc", Layout::kNhwc}, {"nchw", Layout::kNchw}},
                     "The layout of the arrays, where it is not the model's");
  add_choice<Meaning>(app, "--input-as", options.meaning,
                      {{"pixels", Meaning::kPixels}, {"raw", Meaning::kRaw}},
                      "Arrays hold pixels of 0 to 255, or the input's stored values");
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "tegula " TEGULA_VERSION);
    app_.require_subcommand(0, 1);

    CLI::App* compile = add_for_model("compile", "Write a package", compile_command);
    compile->add_option("-o,--output", options_.output, "The package to write")
        ->required()
        ->type_name("FILE.tgl");

    CLI::App* run = add_with_inputs("run", "Run a model", run_command);
    run->get_option("--input")->required();
    run->add_option("-o,--output", options_.output, "Write output_<i>.npy files there")
        ->type_name("DIR");
    run->add_option("--labels", options_.labels, "Print the top classes; one label per line")
        ->type_name("FILE");

    add_for_model("inspect", "Show inputs, outputs, memory and where each layer runs",
                  inspect_command)
        ->add_flag("--disassemble", options_.disassemble, "List the NPU's program");

    add_with_inputs("profile", "Show what each layer costs", profile_command)
        ->add_option("--by", options_.by, "What a row is")
        ->check(CLI::IsMember({"layer", "instruction"}));

    add_with_inputs("bench", "Time the run call, after warm-up", bench_command)
        ->add_option("--runs", options_.runs, "Default: as many as fit a second")
        ->check(CLI::Range(1, kMostRuns));

    add("targets", "List the NPU targets, or show one", targets_command)
        ->add_option("NAME", options_.target, "A target's name, or a target file");

    add("ops", "List the operators, and the backends that run each", ops_command)
        ->add_option("--target", options_.target, "The NPU to ask. Default: npu1")
        ->type_name("NAME|FILE.json");

    add("devices", "List what models can run on", devices_command);
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      if (command_ == nullptr) throw CLI::RequiredError("a command");
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      fmt::print(stderr, "error: {}\nRun with --help for usage.\n", error.what());
      return kWrongUsage;
    }
    const Result<std::string> output = command_(options_);
    if (output && std::fwrite(output->data(), 1, output->size(), stdout) == output->size() &&
        std::fflush(stdout) == 0) {
      return 0;
    }
    fmt::print(stderr, "error: {}\n",
               output ? "cannot write to standard output" : output.error().message);
    return kFailed;
  }

 private:
  CLI::App* add(const char* name, const char* help, Command command) {
    CLI::App* app = app_.add_subcommand(name, help);
    app->callback([this, command] { command_ = command; });
    app->add_flag("--json", options_.json, "Print one JSON document");
    return app;
  }

  CLI::App* add_for_model(const char* name, const char* help, Command command) {
    CLI::App* app = add(name, help, command);
    app->add_option("MODEL", options_.model, "A TFLite or Circle model, or a .tgl package")
        ->required();
    app->add_option_function<std::string>(
           "--backends",
           [this](const std::string& list) {
             options_.backends = usable("--backends", backends_named(list));
           },
           "From cpu, npu and reference, in order of preference. Default: cpu; for profile, "
           "npu,cpu")
        ->type_name("LIST");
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
    app->add_option("--outputs", options_.outputs, "Stop at these tensors")->type_name("NAME");
    add_choice<bool>(*app, "--io", options_.wants_int8_io, {{"model", false}, {"int8", true}},
                     "int8 removes the layers that convert inputs and outputs");
    app->add_option("--device", options_.device, "An index from `tegula devices`");
    app->add_option("--threads", options_.threads, "CPU threads. Default: 1")
        ->check(CLI::Range(1, kMaxThreads));
    return app;
  }

  CLI::App* add_with_inputs(const char* name, const char* help, Command command) {
    CLI::App* app = add_for_model(name, help, command);
    app->add_option("-i,--input", options_.inputs,
                    "A .npy array, a picture or raw bytes for each input")
        ->type_name("[NAME=]FILE");
    add_input_options(*app, options_.input_options);
    app->add_option("--save-input", options_.save_input, "Write the tensors that the model gets")
        ->type_name("DIR|FILE.npy");
    return app;
  }

  CLI::App app_{"Compiles, runs and profiles models for edge devices.", "tegula"};
  Options options_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace tegula::cli

int main(int argc, char** argv) {
  try {
    return tegula::cli::Parser().run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory; the model's tensors are larger than this machine can hold\n",
               stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return tegula::cli::kFailed;
}
