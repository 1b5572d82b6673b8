#include <algorithm>

#include "backends/npu/compile/schedule.h"

namespace tegula::npu {
namespace {

// Bounds the number of a tile's actions, and so the size of its script.
constexpr int64_t kMostTileBytes = 64 << 10;

int64_t bytes_of(const std::vector<TiledOp::Patch>& patches) {
  int64_t bytes = 0;
  for (const TiledOp::Patch& patch : patches) bytes += patch.bytes();
  return bytes;
}

// The limits let the loads and stores of two tiles fit in a memory tile at once.
TiledOp::Limits limits_of(const ArrayLayout& layout) {
  const int64_t buffer = std::min(layout.tile_memory().size() / 4, layout.largest_buffer());
  const int64_t tile_bytes =
      round_down(std::min(buffer - layout.buffer_bytes(32), kMostTileBytes), kWordBytes);
  return {std::min(tile_bytes, layout.largest_piece(Stream::kData)),
          std::min(tile_bytes, layout.largest_piece(Stream::kResults)), tile_bytes,
          layout.core_address(round_down(layout.work.end - TiledOp::kStateBytes, kWordBytes))};
}

class TileScheduler {
 public:
  TileScheduler(const TiledOp& op, const Operation& operation, WaveWriter& writer,
                Residency& residency)
      : op_(op),
        operation_(operation),
        writer_(writer),
        layout_(writer.layout),
        residency_(residency) {}

  Result<double> run() {
    const std::vector<TiledOp::Chain> chains = op_.cut(limits_of(layout_));
    int64_t most_loaded = 0;
    int64_t most_stored = 0;
    for (const TiledOp::Chain& chain : chains) {
      for (const TiledOp::Tile& tile : chain) {
        most_loaded = std::max(most_loaded, bytes_of(tile.loads));
        most_stored = std::max(most_stored, bytes_of(tile.stores));
      }
    }
    const int64_t input_bytes = layout_.buffer_bytes(most_loaded);
    const int64_t output_bytes = layout_.buffer_bytes(most_stored);
    for (const ValueId id : operation_.inputs) TG_TRY(evict(id));
    if (residency_.free_bytes() < 2 * (input_bytes + output_bytes)) {
      for (const ValueId id : residency_.on_chip()) TG_TRY(evict(id));
    }
    const Interval memory = residency_.take_buffer(operation_, 2 * (input_bytes + output_bytes));

    std::vector<Stage> stages;
    for (size_t first = 0; first < chains.size(); first += layout_.columns) {
      const auto chain_set = std::span(chains).subspan(
          first, std::min<size_t>(layout_.columns, chains.size() - first));
      for (size_t link = 0; link < chain_set[0].size(); ++link) {
        const int64_t input = memory.begin + std::ssize(stages) % 2 * (input_bytes + output_bytes);
        stages.push_back(stage(chain_set, link, input,
                               {input + input_bytes, input + input_bytes + output_bytes}));
      }
    }
    TG_TRY(writer_.run(std::move(stages), {2, 2}));
    residency_.release_buffer(memory);
    return cycles_;
  }

 private:
  Status evict(ValueId id) {
    cycles_ += residency_.eviction_cycles(id);
    return residency_.evict(id);
  }

  // As for a `RowOp`, one core per column is enough. The others only discard what they receive.
  std::vector<uint32_t> script(int row, const TiledOp::Tile* tile) const {
    Script script(layout_, writer_.handlers);
    const int64_t table = row < layout_.rows_per_source() ? op_.table_bytes : 0;
    const int64_t loaded = tile != nullptr ? bytes_of(tile->loads) : 0;
    const int64_t data =
        tile != nullptr ? round_up(std::max<int64_t>(loaded, 1), layout_.chunk) : 0;
    if (row == 0 && tile != nullptr) {
      script.wait(Stream::kParameters, table);
      script.wait(Stream::kData, 1);
      script.for_each(std::ssize(tile->actions), [&](Script& body, int64_t i) {
        const TiledOp::Action& action = tile->actions[i];
        body.run(action.work, action.taken, action.given);
      });
      script.drop_padding(Stream::kResults, bytes_of(tile->stores));
      script.drop(Stream::kData, data - loaded);
      script.drop(Stream::kParameters, table);
    } else {
      script.drop(Stream::kParameters, table);
      script.drop(Stream::kData, data);
    }
    return std::move(script).build();
  }

  void add_transfers(const std::vector<TiledOp::Patch>& patches, bool are_loads, int column,
                     int64_t offset, Stage& stage) {
    for (const TiledOp::Patch& patch : patches) {
      DramPlace place =
          residency_.dram_place(are_loads ? operation_.inputs[patch.input] : operation_.output);
      place.offset += patch.offset;
      std::vector<Transfer>& transfers = are_loads ? stage.loads : stage.stores;
      transfers.push_back({column, offset, place, patch.run, patch.inner, patch.outer});
      offset += patch.bytes();
    }
  }

  Stage stage(std::span<const TiledOp::Chain> chain_set, size_t link, int64_t input,
              Interval output) {
    Stage stage;
    Wave& wave = stage.wave;
    wave.parameters = {table_parameters(residency_.parameters_place(operation_), op_.table_bytes)};
    int64_t longest = 0;
    for (int column = 0; column < layout_.columns; ++column) {
      const TiledOp::Tile* tile =
          column < std::ssize(chain_set) ? &chain_set[column][link] : nullptr;
      for (int row = 0; row < layout_.rows; ++row) wave.scripts.push_back(script(row, tile));
      if (tile == nullptr) continue;

      add_transfers(tile->loads, true, column, input, stage);
      add_transfers(tile->stores, false, column, output.begin, stage);
      const int64_t loaded = bytes_of(tile->loads);
      const int64_t stored = bytes_of(tile->stores);
      Task data{layout_.data_channel(column)};
      if (loaded > 0)
        data.chain = {{.address = layout_.tile_address(column, column, input),
                       .length = loaded / kWordBytes}};
      wave.data.push_back({std::move(data)});
      if (stored > 0)
        wave.results.push_back(
            results_task(layout_, column, 0, output.begin, {1, stored}, stored, {}, output.end));
      longest = std::max(longest, loaded + stored);
    }
    const Timing& timing = layout_.target->timing;
    const auto tasks =
        static_cast<int64_t>(2 * (stage.loads.size() + stage.stores.size() + chain_set.size()) +
                             layout_.parameter_sources.size());
    cycles_ += std::max(static_cast<double>(tasks * (timing.descriptor_write_cycles +
                                                     timing.register_write_cycles)),
                        transfer_cycles(layout_, static_cast<int>(chain_set.size()), longest));
    return stage;
  }

  const TiledOp& op_;
  const Operation& operation_;
  WaveWriter& writer_;
  const ArrayLayout& layout_;
  Residency& residency_;
  double cycles_ = 0;
};

}  // namespace

Status check(const TiledOp& op, const ArrayLayout& layout) {
  if (op.table_bytes <= layout.largest_piece(Stream::kParameters)) return {};
  return fail("its table takes {} bytes, and a core's ring holds {}", op.table_bytes,
              layout.largest_piece(Stream::kParameters));
}

Result<double> schedule(const TiledOp& op, const Operation& operation, WaveWriter& writer,
                        Residency& residency) {
  return TileScheduler(op, operation, writer, residency).run();
}

}  // namespace tegula::npu
