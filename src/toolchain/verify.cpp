#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "toolchain/board_runs.h"
#include "toolchain/commands.h"
#include "toolchain/model_layers.h"
#include "verify/dump_reader.h"
#include "verify/verdict.h"

namespace tegula::toolchain {
namespace {

using verify::Capture;
using verify::Verdict;

// A fault in carrying state shows from the second step, and one deep in a delay line later.
constexpr int64_t kStepsWithState = 8;

// The rules that one file can be read under.
constexpr std::array kRivalNumerics = {Numerics::kTflite, Numerics::kTflm, Numerics::kLitert};

Result<Capture> alone_on(const ModelLayers& layers, BackendList backends, const Capture& given) {
  return verify::capture_alone(layers.graph(), layers.compiler(std::move(backends)), layers.feed(),
                               given);
}

Result<Verdict> judge_backends(const ModelLayers& layers, const Capture& expected, Package package,
                               double tolerance) {
  const BackendList backends = package.backends;
  TG_ASSIGN(const Capture actual, layers.capture(backends));
  const auto run_alone = [&]() -> Result<std::pair<Capture, Capture>> {
    TG_ASSIGN(Capture alone, alone_on(layers, backends, expected));
    return std::pair{expected, std::move(alone)};
  };
  TG_ASSIGN(Verdict verdict,
            verify::judge(list_of(backends), expected, actual, tolerance, run_alone));
  TG_ASSIGN(const std::vector<Tensor> outputs,
            verify::run_package(std::move(package), layers.feed()));
  verify::check_outputs(verdict, actual, outputs, tolerance);
  return verdict;
}

// The list as it is, and then with each later backend first, so that each runs all that it can.
Result<std::vector<Verdict>> verify_backends(const ModelLayers& layers, const Session& session,
                                             double tolerance) {
  Package own = session.context->model().package();
  own.groups = {ShapeGroup(own.groups[session.request.group])};
  BackendList order = own.backends;
  if (order == defaults::reference_alone()) {
    return fail(
        "reference is what the others are compared with; list one in " TG_OPTION("backends"));
  }
  TG_ASSIGN(const Capture expected, layers.capture(defaults::reference_alone()));
  std::vector<Verdict> verdicts;
  for (size_t turn = 0; turn < order.size();
       ++turn, std::rotate(order.begin(), order.begin() + 1, order.end())) {
    if (order[0] == &defaults::reference()) continue;
    TG_ASSIGN(Package package, turn == 0 ? own : layers.compiler(order)(layers.graph()));
    if (!package.uses(order[0]) && !layers.graph().nodes.empty()) {
      layers.listener().note(fmt::format("{} takes no layer of this model", order[0]->name()));
      continue;
    }
    std::erase_if(package.backends, [&](const Backend* backend) {
      return backend != order[0] && !package.uses(backend);
    });
    TG_ASSIGN(verdicts.emplace_back(),
              judge_backends(layers, expected, std::move(package), tolerance));
  }

  return verdicts;
}

// Each stage is a model of its own, with the inputs that it first had in a run.
Result<std::vector<Verdict>> verify_stages(Options options, const Session& whole,
                                           double tolerance) {
  std::vector<std::pair<std::shared_ptr<const Model>, std::vector<Bytes>>> stages;
  std::set<const Model*> seen;
  whole.staged->observe(
      [&](const std::shared_ptr<const Model>& model, std::span<const Bytes> inputs) {
        if (seen.insert(model.get()).second)
          stages.push_back({model, {inputs.begin(), inputs.end()}});
      });
  TG_TRY(about(options.subject(), whole.run()));
  options.listener.note = Listener::ignore;
  std::vector<Verdict> verdicts;
  for (const auto& [model, inputs] : stages) {
    Session session;
    TG_ASSIGN(session.context, Context::create(model));
    TG_ASSIGN(const std::span<TensorPort> ports, session.context->ports(PortKind::kInput));
    for (size_t i = 0; i < ports.size(); ++i) TG_TRY(ports[i].write(inputs[i].span()));
    TG_ASSIGN(const ModelLayers layers, ModelLayers::of(options, session));
    TG_ASSIGN(const std::vector<Verdict> own, verify_backends(layers, session, tolerance));
    for (const Verdict& part : own) {
      auto sum = std::ranges::find(verdicts, part.subject, &Verdict::subject);
      if (sum == verdicts.end()) sum = verdicts.insert(sum, {part.subject});
      sum->layers += part.layers;
      sum->tipped += part.tipped;
      sum->findings.insert(sum->findings.end(), part.findings.begin(), part.findings.end());
    }
  }
  return verdicts;
}

Result<Capture> all_on_reference(const ModelLayers& layers) {
  TG_ASSIGN(Capture capture, layers.capture(defaults::reference_alone()));
  layers.add_vanished(capture, defaults::reference_alone());
  return capture;
}

Result<Verdict> judge_dump(const ModelLayers& layers, const Capture& expected, const Capture& dump,
                           const VerifyOptions& own) {
  return verify::judge(*own.against, expected, dump, own.tolerance, [&] {
    // Dumped values can be ones that no layer takes, such as an index out of range.
    return std::pair{alone_on(layers, defaults::reference_alone(), dump).value_or(Capture()), dump};
  });
}

Result<bool> matches_under(Numerics numerics, const ModelLayers& layers, const Capture& dump,
                           const Verdict& usual, const VerifyOptions& own) {
  TG_ASSIGN(const ModelLayers other, layers.with_numerics(numerics));
  TG_ASSIGN(const Capture expected, all_on_reference(other));
  TG_ASSIGN(const Verdict verdict, judge_dump(other, expected, dump, own));
  return verdict.findings.empty() && verdict.layers == usual.layers;
}

// Dumps are a folder, and a board's log is a file.
bool is_against_log(const VerifyOptions& own) {
  std::error_code ignored;
  return own.against && std::filesystem::exists(*own.against, ignored) &&
         !std::filesystem::is_directory(*own.against, ignored);
}

Result<std::vector<Verdict>> verify_dump(const ModelLayers& layers, const VerifyOptions& own) {
  TG_ASSIGN(const Capture expected, all_on_reference(layers));
  TG_ASSIGN(const verify::Dump dump,
            is_against_log(own) ? logged_values(*own.against, layers.graph(), expected)
                                : verify::read_dump(*own.against, expected, layers.inputs()));
  for (const std::string& text : dump.notes) layers.listener().note(*own.against + ": " + text);
  TG_ASSIGN(Verdict verdict, judge_dump(layers, expected, dump.values, own));
  const Numerics used = layers.graph().numerics;
  if (verdict.findings.empty() || std::ranges::count(kRivalNumerics, used) == 0) {
    return std::vector{verdict};
  }
  if (!layers.has_source())
    layers.listener().note(
        "verify the source model to learn if other " TG_OPTION("numerics") " would match");
  for (const Numerics numerics : kRivalNumerics) {
    // A model that cannot be read under some rules does not match under them.
    if (layers.has_source() && numerics != used &&
        matches_under(numerics, layers, dump.values, verdict, own).value_or(false)) {
      verdict.matching_numerics.push_back(numerics);
    }
  }
  return std::vector{verdict};
}

Options options_for(Options options, const VerifyOptions& own) {
  options.may_run_in_stages = !own.against;
  if (!own.against) return options;
  options.backends = defaults::reference_alone();
  options.device.reset();
  if (!options.has_inputs()) options.inputs = verify::dumped_inputs(*own.against);
  return options;
}

std::string failure_in(std::span<const Verdict> verdicts) {
  for (const Verdict& verdict : verdicts) {
    if (verdict.findings.empty()) continue;
    const verify::LayerValue& first = verdict.findings[0].value;
    return fmt::format("{} differs from reference, first in {}{}", verdict.subject,
                       describe(Layer{first.tensor.name, first.op}),
                       verdict.matching_numerics.empty()
                           ? ""
                           : fmt::format("; it matches with " TG_OPTION("numerics {}"),
                                         name_of(verdict.matching_numerics[0])));
  }
  return "";
}

}  // namespace

Result<Answer> verify_model(const Options& options, const VerifyOptions& own, Format format) {
  if (own.against && options.backends) {
    return fail(Cause::kBadArgument, TG_OPTION("against") " excludes " TG_OPTION("backends"));
  }
  const Options effective = options_for(options, own);
  TG_ASSIGN(const Session session, open_session(effective));
  const auto answer_for = [&](std::span<const Verdict> verdicts, Numerics numerics,
                              int64_t steps) -> Result<Answer> {
    if (verdicts.empty())
      return fail("only reference runs this model, so there is nothing to compare");
    return Answer{verify::verdict_report(verdicts, numerics, steps, format), failure_in(verdicts)};
  };
  if (session.staged) {
    TG_ASSIGN(const std::vector<Verdict> verdicts,
              verify_stages(effective, session, own.tolerance));
    return answer_for(verdicts, session.staged->model().ports().graph.numerics, 1);
  }
  if (is_against_log(own) && !effective.has_inputs())
    TG_TRY(take_logged_inputs(*own.against, session));
  TG_ASSIGN(ModelLayers layers, ModelLayers::of(effective, session));
  if (!own.against && !layers.graph().states.empty()) layers = layers.over_steps(kStepsWithState);
  TG_ASSIGN(
      const std::vector<Verdict> verdicts,
      own.against ? verify_dump(layers, own) : verify_backends(layers, session, own.tolerance));
  TG_ASSIGN(Answer answer, answer_for(verdicts, layers.graph().numerics,
                                      layers.graph().states.empty() ? 1 : layers.feed().batch));

  if (own.against && !is_against_log(own) && !effective.has_inputs() && !answer.failure.empty()) {
    answer.failure += "; the inputs were random, so give " TG_OPTION(
        "input") " those that the dump was made with";
  }
  return answer;
}

}  // namespace tegula::toolchain
