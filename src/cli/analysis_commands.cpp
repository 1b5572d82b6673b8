#include "cli/parser.h"
#include "toolchain/settings.h"

namespace tegula::cli {
namespace {

template <typename Field>
CLI::Option* add_amount(CLI::App& app, const char* name, Field& field, std::string_view unit,
                        const char* help) {
  return app.add_option_function<std::string>(
      name,
      [=, &field](const std::string& text) {
        field = usable(name, toolchain::parse_amount(text, unit));
      },
      help);
}

void add_run(Parser& parser) {
  const auto own = std::make_shared<toolchain::RunOptions>();
  CLI::App* app = parser.add_with_inputs("run", "Run a model on a file, many files or a folder",
                                         command_for(own, toolchain::run_model));
  app->get_option("--input")->required();
  app->add_option("-o,--output", own->output, "Write output_<i>.npy files there")->type_name("DIR");
  app->add_option("--labels", own->labels,
                  "Name the classes: text, JSON, YAML or CSV. Default: the model's own")
      ->type_name("FILE");
  app->add_option("--dump", own->dump, "Write every layer's output there")->type_name("DIR");
}

void add_eval(Parser& parser) {
  const auto own = std::make_shared<toolchain::EvalOptions>();
  CLI::App* app =
      parser.add_with_model_options("eval", "Measure accuracy, or agreement with another model",
                                    command_for(own, toolchain::evaluate_model));
  app->add_option("--data", own->data, "A folder for each class, or arrays or a table of samples")
      ->required()
      ->type_name("PATH");
  app->add_option("--against", own->against, "Compare with this model, which needs no true classes")
      ->type_name("MODEL");
  app->add_option("--labels", own->labels,
                  "Name the classes: text, JSON, YAML or CSV. Default: the model's own")
      ->type_name("FILE");
  app->add_option("--truth", own->truth, "Each sample's true class, as an array or a table")
      ->type_name("FILE");
}

void add_profile(Parser& parser) {
  const auto own = std::make_shared<toolchain::ProfileOptions>();
  CLI::App* app = parser.add_with_inputs("profile", "Show what each layer costs",
                                         command_for(own, toolchain::profile_model));
  app->add_option("--by", own->by, "What a row is")->check(CLI::IsMember({"layer", "instruction"}));
  app->add_option("--html", own->html, "Write a page that explains the costs")->type_name("FILE");
  app->add_option("--trace", own->trace, "Write a timeline for Perfetto")->type_name("FILE");
  app->add_option("--against", own->against, "Take the cycles from the log of a split model's run")
      ->type_name("FILE");
  app->add_option("--csv", own->csv, "Write the rows for a spreadsheet")->type_name("FILE");
  add_cache_length(*app, own->cache_length);
}

void add_tune(Parser& parser) {
  const auto own = std::make_shared<toolchain::TuneOptions>();
  CLI::App* app =
      parser.add_with_inputs("tune", "Find the fastest exact kernels for this machine's GPU",
                             command_for(own, toolchain::tune_model));
  add_amount(*app, "--seconds", own->seconds, "s", "Start no trial after this long. Default: 60")
      ->type_name("SECONDS");
}

void add_compare(Parser& parser) {
  const auto own = std::make_shared<toolchain::CompareOptions>();
  CLI::App* app = parser.add("compare", "Show what changed between two saved profiles",
                             command_for(own, toolchain::compare_saved_profiles));
  app->add_option("OLD", own->older, "What `tegula profile --json` printed before")->required();
  app->add_option("NEW", own->newer, "The same, after a change")->required();
  app->add_option("--metric", own->rules.metric,
                  "Default: running_cycles, or milliseconds unless both have some")
      ->check(CLI::IsMember(report::comparable_metrics()));
  add_amount(*app, "--threshold", own->rules.threshold_percent, "%",
             "Fail if the total grew by more than this")
      ->type_name("PERCENT");
}

void add_verify(Parser& parser) {
  const auto own = std::make_shared<toolchain::VerifyOptions>();
  CLI::App* app =
      parser.add_with_inputs("verify", "Name the first layer that differs from reference",
                             command_for(own, toolchain::verify_model));
  app->add_option("--against", own->against,
                  "Compare the dumps there, or a board's log, in place of backends")
      ->type_name("DIR|FILE")
      ->excludes("--backends");
  add_amount(*app, "--tolerance", own->tolerance, "",
             "For floats, as a share of a tensor's largest magnitude. Default: 1e-4")
      ->type_name("SHARE");
}

}  // namespace

void add_analysis_commands(Parser& parser) {
  add_run(parser);
  add_eval(parser);
  add_profile(parser);
  add_tune(parser);
  add_compare(parser);
  add_verify(parser);
}

}  // namespace tegula::cli
