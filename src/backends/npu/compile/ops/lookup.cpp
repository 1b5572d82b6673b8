#include <algorithm>

#include "backends/npu/compile/ops/rows.h"

namespace tegula::npu {

DataId add_lookup(Lowering& lowering, DataId input, int64_t bytes, const ByteTable& table) {
  const ByteMap map(table);
  const auto kernel = [map](uint32_t words) {
    return std::vector{map.work(stream_address(Stream::kData), stream_address(Stream::kResults),
                                words * kWordBytes, stream_address(Stream::kParameters))};
  };
  const int64_t table_bytes = map.needs_table() ? std::ssize(table) : 0;
  Lowered lowered{RowOp{0, {kWordBytes}, kWordBytes, table_bytes, kernel, map}, {{input}}, bytes};
  if (map.needs_table()) {
    lowered.parameters =
        lowering.constant(table_bytes, [&] { return std::vector(table.begin(), table.end()); });
  }
  return lowering.add(std::move(lowered));
}

Result<DataId> lower(const Lookup& op, const Node& node, Lowering& lowering) {
  const Tensor& entries = lowering.graph.input(node, 1);
  if (is_wide(lowering.graph, node)) return lower_wide(op, node, lowering);
  ByteTable table{};
  std::ranges::copy(entries.data.span(), table.begin());
  return add_lookup(lowering, lowering.data_of(node.inputs[0]), lowering.graph.input(node).bytes(),
                    table);
}

}  // namespace tegula::npu
