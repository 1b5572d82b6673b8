#include <algorithm>

#include "backends/npu/compile/bottleneck/bottleneck.h"

namespace tegula::npu {
namespace {

// Each core's two locks for its totals, which the core above it reads.
constexpr int kTotalsReady = 0;
constexpr int kTotalsRead = 1;

// A core with no channels does no arithmetic, but takes its streams in the same order as the
// others, so that it never holds up a broadcast.
class BottleneckScript {
 public:
  BottleneckScript(const Bottleneck& op, const BottleneckPlan& plan, const BottleneckBlock& block,
                   const ArrayLayout& layout, int row)
      : op_(op),
        plan_(plan),
        block_(block),
        layout_(layout),
        window_(op.depthwise->window),
        row_(row),
        pieces_(op, plan, layout, row / layout.rows_per_source()),
        own_(Interval{row, row + 1}.scaled(plan.core_channels()).within({0, op.input().channels})),
        line_columns_(window_.x.reach({0, op.output().width})),
        line_row_(line_columns_.size() * plan.group_channels),
        cursor_(block.inputs.begin) {}

  void write(Script& script) {
    for (const WindowOp* layer : {op_.expand, op_.depthwise, op_.project}) {
      if (layer != nullptr && layer->table) tables_[layer] = layer->table->embed_in(script);
    }
    const int64_t resident = plan_.keeps_weights() ? pieces_.bytes(plan_) : 0;
    fill(script, {0, window_.y.span(plan_.tile_rows)});
    script.wait(Stream::kParameters, resident);
    script.wait(Stream::kData, 1);
    script.for_each(divide_up(block_.rows.size(), plan_.tile_rows), [&](Script& body, int64_t i) {
      const int64_t first = block_.rows.begin + i * plan_.tile_rows;
      write_tile(body, {first, std::min(first + plan_.tile_rows, block_.rows.end)});
    });
    script.drop(Stream::kParameters, resident);
    const int64_t data = block_.inputs.size() * op_.input_row_bytes();
    script.drop(Stream::kData, round_up(std::max<int64_t>(data, 1), layout_.chunk) -
                                   (cursor_ - block_.inputs.begin) * op_.input_row_bytes());
    if (is_last())
      script.drop_padding(Stream::kResults, block_.rows.size() * op_.output_row_bytes());
    take_totals_back(script);
  }

 private:
  bool is_last() const { return row_ == plan_.rows - 1; }
  int64_t place_in_source() const { return row_ - pieces_.rows.begin; }
  uint32_t local(int64_t offset) const { return layout_.core_address(offset); }
  uint32_t line_address(int64_t row) const { return local(plan_.lines + row * line_row_); }
  uint32_t input_address(int64_t row) const {
    return stream_address(Stream::kData, (row - cursor_) * op_.input_row_bytes());
  }

  void drop_input_before(Script& script, int64_t row) {
    if (row > cursor_)
      script.drop(Stream::kData, (row - std::exchange(cursor_, row)) * op_.input_row_bytes());
  }

  template <typename Work>
  void with_weights(Script& script, int64_t bytes, const Work& work) const {
    if (plan_.keeps_weights()) bytes = 0;
    script.wait(Stream::kParameters, bytes);
    work();
    script.drop(Stream::kParameters, bytes);
  }

  void fill(Script& script, Interval rows) const {
    if (rows.empty() || own_.empty()) return;
    script.run(isa::Fill{line_address(rows.begin), word(rows.size() * line_row_),
                         fill_pattern(op_.depthwise->padding_value, 1)});
  }

  void look_up(Script& script, const WindowOp* layer, uint32_t values, int64_t bytes) const {
    if (const auto table = tables_.find(layer); table != tables_.end())
      script.run(layer->table->work(values, values, word(bytes), table->second));
  }

  void write_tile(Script& script, Interval tile) {
    const Interval wanted = window_.y.reach(tile);
    const int64_t kept = held_.within(wanted).size();
    if (kept > 0 && !own_.empty()) {
      isa::Copy shift{line_address(wanted.begin - held_.begin), line_address(0)};
      shift.axes[3].count = kept * line_row_;
      script.run(shift);
    }
    const Interval fresh = Interval{wanted.begin + kept, wanted.end}.within(block_.inputs);
    if (!held_.empty() && fresh.size() < wanted.size() - kept) fill(script, {kept, wanted.size()});
    held_ = wanted;

    if (op_.residual) {
      drop_input_before(script, fresh.empty() ? tile.begin : std::min(tile.begin, fresh.begin));
    } else if (!fresh.empty()) {
      drop_input_before(script, fresh.begin);
    }
    for (int64_t group = 0; group < plan_.groups; ++group) {
      const Interval channels =
          Interval{group, group + 1}.scaled(plan_.group_channels).within({0, own_.size()});
      with_weights(script, pieces_.group_bytes(), [&] {
        for (int64_t first = fresh.begin; first < fresh.end; first += plan_.expand_rows) {
          const Interval rows{first, std::min(first + plan_.expand_rows, fresh.end)};
          if (group == 0) script.wait(Stream::kData, (rows.end - cursor_) * op_.input_row_bytes());
          if (!channels.empty()) make_lines(script, rows, channels);
          if (group + 1 == plan_.groups && !op_.residual) drop_input_before(script, rows.end);
        }
        if (!channels.empty()) filter_lines(script, tile.size(), channels);
      });
    }
    if (is_last()) script.wait(Stream::kResults, tile.size() * op_.output_row_bytes());
    for (int64_t group = 0; group < plan_.output_groups; ++group) {
      with_weights(script, pieces_.output_group_bytes(), [&] {
        if (!own_.empty()) project(script, tile.size() * op_.output().width, group);
      });
    }
    if (is_last()) send(script, tile);
  }

  // `channels` count from the core's first.
  void make_lines(Script& script, Interval rows, Interval channels) const {
    const Interval columns = line_columns_.within({0, op_.input().width});
    if (columns.empty()) return;
    const int64_t pixel = plan_.group_channels;
    const uint32_t first =
        line_address(rows.begin - held_.begin) + (columns.begin - line_columns_.begin) * pixel;
    const int64_t pitch = op_.input_pitch();
    if (op_.expand == nullptr) {
      isa::Copy copy{
          word(input_address(rows.begin) + columns.begin * pitch + own_.begin + channels.begin),
          first};
      copy.axes[1] = {word(rows.size()), static_cast<int32_t>(op_.input_row_bytes()),
                      word(line_row_)};
      copy.axes[2] = {word(columns.size()), static_cast<int32_t>(pitch), word(pixel)};
      copy.axes[3].count = channels.size();
      return script.run(copy);
    }
    const WindowOp& expand = *op_.expand;
    const Blocks weights{stream_address(Stream::kParameters,
                                        place_in_source() * pixel / kBlock * expand.block_bytes()),
                         expand.block_bytes()};
    const int64_t width = op_.input().width;
    script.run(tile_operation(expand,
                              pixel_walk(input_address(rows.begin) + columns.begin * pitch,
                                         rows.size() * width - columns.begin, pitch),
                              {local(plan_.sums), word(channels.size()), 0}, expand.depth(),
                              weights));
    TileShape made(expand, RowForm::kExact, rows.size(), columns.size());
    made.pitch = width;
    script.run(requantization(expand, made, local(plan_.sums), channels.size(),
                              {word(weights.address + expand.weight_bytes()), weights.step},
                              {first, pixel, line_row_}));
    for (int64_t row = 0; row < rows.size(); ++row)
      look_up(script, &expand, first + row * line_row_, columns.size() * pixel);
  }

  void filter_lines(Script& script, int64_t rows, Interval channels) const {
    const WindowOp& depthwise = *op_.depthwise;
    const TileShape tile(depthwise, plan_.form, rows, op_.output().width);
    const Blocks weights{
        stream_address(Stream::kParameters,
                       pieces_.expand_bytes + place_in_source() * plan_.group_channels / kBlock *
                                                  depthwise.block_bytes()),
        depthwise.block_bytes()};
    script.run(tile_operation(depthwise,
                              line_walk(window_, tile, line_address(0), plan_.group_channels),
                              {local(plan_.sums), word(channels.size()), 0}, 1, weights));
    const int64_t pixel = plan_.core_channels();
    script.run(requantization(depthwise, tile, local(plan_.sums), channels.size(),
                              {word(weights.address + depthwise.weight_bytes()), weights.step},
                              {local(plan_.middle + channels.begin), pixel, tile.width * pixel}));
    if (channels.end == own_.size())
      look_up(script, &depthwise, local(plan_.middle), rows * tile.width * pixel);
  }

  void take_totals_back(Script& script) {
    if (std::exchange(has_lent_totals_, false))
      script.acquire(layout_.core_lock(Side::kEast, kTotalsRead));
  }

  void project(Script& script, int64_t pixels, int64_t group) {
    const WindowOp& layer = *op_.project;
    const Interval channels = Interval{group, group + 1}
                                  .scaled(plan_.output_group_channels)
                                  .within({0, layer.output.channels});
    const uint32_t piece =
        stream_address(Stream::kParameters, plan_.keeps_weights() ? pieces_.group_bytes() : 0);
    const uint32_t totals = local(plan_.totals);
    take_totals_back(script);
    script.run(
        tile_operation(layer, pixel_walk(local(plan_.middle), pixels, plan_.core_channels()),
                       {totals, word(channels.size()), 0}, own_.size(),
                       {word(piece + op_.project_bytes(place_in_source() * plan_.core_channels())),
                        pieces_.project_block_bytes}));
    if (row_ > 0) {
      script.acquire(layout_.core_lock(Side::kSouth, kTotalsReady));
      script.run(isa::AddSums{totals,
                              word(layout_.target->base_address(Side::kSouth) + plan_.totals),
                              word(pixels * round_up(channels.size(), kBlock))});
      script.release(layout_.core_lock(Side::kSouth, kTotalsRead));
    }
    if (!is_last()) {
      has_lent_totals_ = true;
      return script.release(layout_.core_lock(Side::kEast, kTotalsReady));
    }
    const int64_t pitch = op_.output_pitch();
    script.run(requantization(layer, {layer, RowForm::kExact, pixels, 1}, totals, channels.size(),
                              {word(piece + pieces_.project_bytes), isa::kConstantsBytes},
                              {stream_address(Stream::kResults, channels.begin), pitch, pitch}));
  }

  void send(Script& script, Interval tile) const {
    const uint32_t results = stream_address(Stream::kResults);
    const int64_t bytes = tile.size() * op_.output_row_bytes();
    look_up(script, op_.project, results, bytes);
    if (op_.residual)
      script.run(combination(*op_.residual, results, input_address(tile.begin), bytes));
    script.drop(Stream::kResults, bytes);
  }

  const Bottleneck& op_;
  const BottleneckPlan& plan_;
  const BottleneckBlock& block_;
  const ArrayLayout& layout_;
  const Window& window_;
  const int row_;
  const BottleneckPieces pieces_;
  const Interval own_;  // The core's wide channels.
  const Interval line_columns_;
  const int64_t line_row_;  // In bytes.

  std::map<const WindowOp*, uint32_t> tables_;
  int64_t cursor_;  // The row of input at the data stream's cursor.
  Interval held_;   // The rows that the line buffer holds.
  bool has_lent_totals_ = false;
};

}  // namespace

Script bottleneck_script(const Bottleneck& op, const BottleneckPlan& plan,
                         const BottleneckBlock& block, const WaveWriter& writer, int row) {
  Script script(writer.layout, writer.handlers);
  BottleneckScript(op, plan, block, writer.layout, row).write(script);
  return script;
}

}  // namespace tegula::npu
