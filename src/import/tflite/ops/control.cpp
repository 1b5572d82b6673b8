#include "import/folding.h"
#include "import/tflite/ops/table.h"

// In an import, a call lowers the subgraph's operators, and in a run it computes them. So the same
// code unrolls a loop and drives it.
namespace tegula::tflite {
namespace {

bool holds(const std::vector<Value>& condition) {
  if (condition.empty() || condition[0].is_empty()) refuse("its condition is missing");
  return integers_of(known(condition[0], "condition"))[0] != 0;
}

void lower_while(const Operator& op) {
  const auto& options = op.options<file::WhileOptions>();
  if (!op.has_options<file::WhileOptions>()) refuse("its options are missing");
  std::vector<Value> values = op.inputs();
  const Translation& translation = op.scope().translation;
  const bool may_stage =
      translation.assembler.freedom.may_run_in_stages && !translation.model.has_variables();
  for (int64_t round = 0; holds(op.scope().call(options.condition(), values)); ++round) {
    if (may_stage && round == kMostUnrolledBeforeStages) needs_values("its rounds are many");
    values = op.scope().call(options.body(), values);
  }
  op.produce_all(values);
}

void lower_if(const Operator& op) {
  const auto& options = op.options<file::IfOptions>();
  if (!op.has_options<file::IfOptions>()) refuse("its options are missing");
  std::vector<Value> values = op.inputs();
  const int32_t subgraph = holds(values) ? options.then_subgraph() : options.else_subgraph();
  values.erase(values.begin());
  op.produce_all(op.scope().call(subgraph, values));
}

void lower_composite(const Operator& op) {
  const file::CompositeOptions* options = op.source().more_options_as_CompositeOptions();
  if (options == nullptr) refuse("its options are missing");
  op.produce_all(op.scope().call(options->subgraph(), op.inputs()));
}

void lower_call_once(const Operator& op) {
  if (!op.has_options<file::CallOnceOptions>()) refuse("its options are missing");
  bool& is_initialising = op.scope().translation.is_initialising;
  const bool before = std::exchange(is_initialising, true);
  op.scope().call(op.options<file::CallOnceOptions>().subgraph(), {});
  is_initialising = before;
}

// A handle is an empty value that carries its variable's name.
void lower_var_handle(const Operator& op) {
  const auto& options = op.options<file::VarHandleOptions>();
  Value handle = empty({}, {0});
  handle.name = copy_of(options.container()) + '/' + copy_of(options.name());
  op.produce(handle);
}

void lower_read_variable(const Operator& op) {
  op.produce(op.scope().translation.read(op.input().name, op.output()));
}

void lower_assign_variable(const Operator& op) {
  op.scope().translation.assign(op.input(0).name, op.input(1));
}

}  // namespace

Lowerings control_lowerings() {
  return {
      {"ASSIGN_VARIABLE", lower_assign_variable},
      {"CALL_ONCE", lower_call_once},
      {"IF", lower_if},
      {"READ_VARIABLE", lower_read_variable},
      {"STABLEHLO_COMPOSITE", lower_composite},
      {"VAR_HANDLE", lower_var_handle},
      {"WHILE", lower_while},
  };
}

}  // namespace tegula::tflite
