#include "backends/npu/compile/folding.h"

#include <algorithm>

namespace tegula::npu {

void drop_unread(LoweredPartition& partition) {
  std::vector<bool> is_read(partition.values.size());
  const auto is_needed = [&](const Operation& operation) {
    return is_read[operation.output] || partition.values[operation.output].home ||
           std::holds_alternative<WindowOp>(operation.op);
  };
  for (auto last = partition.operations.rbegin(); last != partition.operations.rend(); ++last) {
    if (!is_needed(*last)) continue;
    for (const ValueId id : last->inputs) is_read[id] = true;
    if (last->parameters) is_read[*last->parameters] = true;
  }
  std::erase_if(partition.operations, std::not_fn(is_needed));
}

void fold_tables(LoweredPartition& partition) {
  std::vector<int64_t> reads(partition.values.size());
  for (const Operation& operation : partition.operations) {
    for (const ValueId id : operation.inputs) ++reads[id];
    if (operation.parameters) ++reads[*operation.parameters];
  }
  std::vector<Operation> kept;
  std::map<ValueId, size_t> windows;  // By output.
  for (Operation& operation : partition.operations) {
    const auto* rows = std::get_if<RowOp>(&operation.op);
    const ValueId input = operation.inputs[0];
    const auto maker = windows.find(input);
    if (rows == nullptr || !rows->lookup || maker == windows.end() || reads[input] > 1 ||
        partition.values[input].home) {
      if (std::holds_alternative<WindowOp>(operation.op)) windows[operation.output] = kept.size();
      kept.push_back(std::move(operation));
      continue;
    }
    Operation& host = kept[maker->second];
    std::optional<ByteMap>& table = std::get<WindowOp>(host.op).table;
    const ByteMap both = table ? table->then(*rows->lookup) : *rows->lookup;
    // Two lines that each round seldom make one line.
    if (both.needs_table() && !rows->lookup->needs_table() && !(table && table->needs_table())) {
      kept.push_back(std::move(operation));
      continue;
    }
    table = both;
    host.output = operation.output;
    windows[host.output] = maker->second;
  }
  partition.operations = std::move(kept);
}

}  // namespace tegula::npu
