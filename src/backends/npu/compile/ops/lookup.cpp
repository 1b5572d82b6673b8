#include "backends/npu/compile/ops/ops.h"

namespace tegula::npu {

DataId add_lookup(Lowering& lowering, DataId input, int64_t bytes, DataId table) {
  const auto kernel = [](uint32_t words) {
    return std::vector<isa::VectorOp>{isa::Lookup{
        stream_address(Stream::kData), stream_address(Stream::kResults),
        static_cast<uint32_t>(words * kWordBytes), stream_address(Stream::kParameters)}};
  };
  return lowering.add(
      {RowOp{0, {kWordBytes}, kWordBytes, 256, kernel}, {{input}}, bytes, kAnyPixel, table});
}

Result<DataId> lower(const Lookup& /*op*/, const Node& node, Lowering& lowering) {
  const DataId input = lowering.data_of(node.inputs[0]);
  return add_lookup(lowering, input, lowering.graph.input(node).bytes(),
                    lowering.data_of(node.inputs[1]));
}

}  // namespace tegula::npu
