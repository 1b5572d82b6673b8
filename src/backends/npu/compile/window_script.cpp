#include "backends/npu/compile/window_script.h"

#include <algorithm>

namespace tegula::npu {
namespace {

using Kind = WindowOp::Kind;

isa::Divide::Axis divisor_axis(const WindowAxis& axis, Interval outputs, int64_t input_size) {
  const int64_t first = axis.position(outputs.begin);
  const Interval inside =
      Interval{-first, input_size - first}.within({0, axis.span(outputs.size())});
  return {word(outputs.size()), word(axis.stride), word(axis.size), word(inside.begin),
          word(inside.end)};
}

// The script of one core in a column that has a block. A core with no channels skips the arithmetic
// but consumes its streams in the same order as the others, so that it never holds up a broadcast.
class CoreScript {
 public:
  CoreScript(const WindowOp& op, const Tiling& tiling, const WindowWave& wave,
             const ArrayLayout& layout, int column, int row)
      : op_(op),
        wave_(wave),
        layout_(layout),
        row_(row),
        tile_rows_(tiling.tile_rows),
        form_(tiling.form),
        block_(wave.blocks[column]),
        input_(wave.inputs[column]),
        data_(data_runs(op, wave)),
        parameters_(parameter_pieces(op, wave, layout, row / layout.rows_per_source())),
        sums_(layout.work.end - tiling.sums_bytes),
        line_(sums_ - tiling.line_buffer_bytes),
        other_(line_ - tiling.other_bytes),
        left_(wave.window.x.position(block_.columns.begin)),
        line_columns_(wave.window.x.span(block_.columns.size())),
        line_pixel_(op.is_matmul() ? data_.pixel_bytes : wave.core_channels),
        line_row_(line_columns_ * line_pixel_),
        stream_row_(input_.columns.size() * data_.pixel_bytes),
        channels_(wave.channels_of(0, {row, row + 1})) {}

  void write(Script& script) {
    if (op_.table && wave_.ends_sums && !is_idle()) table_ = op_.table->embed_in(script);
    script.wait(Stream::kData, 1);
    if (!op_.is_direct() && present_columns().size() < line_columns_) {
      fill(script, {0, wave_.window.y.span(std::min(tile_rows_, block_.rows.size()))});
    }
    script.for_each(wave_.groups, [&](Script& body, int64_t group) { write_group(body, group); });
    const int64_t data = data_.count * (input_.pixels() * data_.pixel_bytes +
                                        block_.pixels() * other_pixel_bytes(op_, wave_));
    script.drop(Stream::kData, round_up(std::max<int64_t>(data, 1), layout_.chunk) - data);
  }

 private:
  bool is_idle() const { return channels_.empty(); }

  Interval present_columns() const {
    return Interval{left_, left_ + line_columns_}.within(input_.columns);
  }

  // The address of this core's first block, in a piece with that many bytes per block.
  uint32_t own_block(int64_t block_bytes, int64_t offset = 0) const {
    const int64_t index =
        row_ % layout_.rows_per_source() * wave_.core_channels / isa::kBlockChannels;
    return stream_address(Stream::kParameters, index * block_bytes + offset);
  }

  void write_group(Script& script, int64_t group) {
    channels_ = wave_.channels_of(group, {row_, row_ + 1});
    const bool single_pass = wave_.passes() == 1;
    if (op_.combination) receive_other(script);
    block_step_ = parameters_.pass_bytes + (single_pass ? parameters_.constant_bytes : 0);
    script.for_each(wave_.passes(), [&](Script& body, int64_t pass) {
      body.wait(Stream::kParameters, parameters_.blocks * block_step_);
      write_pass(body, pass, single_pass);
      body.drop(Stream::kParameters, parameters_.blocks * block_step_);
    });
    if (!wave_.ends_sums) return;
    if (!single_pass) {
      block_step_ = parameters_.constant_bytes;
      script.wait(Stream::kParameters, parameters_.blocks * block_step_);
      const int64_t first = block_.rows.begin % op_.output.height;
      write_epilogue(script, block_.rows.begin / op_.output.height,
                     {first, first + block_.rows.size()}, 0);
      script.drop(Stream::kParameters, parameters_.blocks * block_step_);
    }
    script.drop_padding(Stream::kResults, block_.pixels() * pitch_of(channels_.size()));
  }

  void receive_other(Script& script) const {
    const int64_t pixel = other_pixel_bytes(op_, wave_);
    const int64_t own = pitch_of(channels_.size());
    const int64_t at_once = std::max<int64_t>(layout_.half_piece(Stream::kData) / pixel, 1);
    if (is_idle()) return script.drop(Stream::kData, block_.pixels() * pixel);
    for (int64_t first = 0; first < block_.pixels(); first += at_once) {
      const int64_t count = std::min(at_once, block_.pixels() - first);
      isa::Copy copy{stream_address(Stream::kData, row_ * wave_.core_channels),
                     layout_.core_address(other_ + first * own)};
      copy.axes[2] = {word(count), static_cast<int32_t>(pixel), word(own)};
      copy.axes[3].count = own;
      script.run({copy}, count * pixel, 0);
    }
  }

  // Consumes exactly one run of the data stream.
  void write_pass(Script& script, int64_t pass, bool with_epilogue) {
    const int64_t height = op_.output.height;
    const int64_t first_image = block_.rows.begin / height;
    next_row_ = input_.rows.begin;
    script.for_each(
        divide_up(block_.rows.end, height) - first_image, [&](Script& tiles, int64_t i) {
          const int64_t image = first_image + i;
          const Interval rows =
              Interval{block_.rows.begin - image * height, block_.rows.end - image * height}.within(
                  {0, height});
          held_ = {};
          tiles.for_each(divide_up(rows.size(), tile_rows_), [&](Script& body, int64_t index) {
            const int64_t first = rows.begin + index * tile_rows_;
            const Interval tile{first, std::min(first + tile_rows_, rows.end)};
            if (op_.is_direct()) {
              multiply_from_ring(body, tile, pass);
            } else {
              work_on_lines(body, image, tile, pass);
            }
            if (with_epilogue && wave_.ends_sums)
              write_epilogue(body, image, tile, parameters_.pass_bytes);
          });
        });
    script.drop(Stream::kData, (input_.rows.end - next_row_) * stream_row_);
  }

  void multiply_from_ring(Script& script, Interval tile, int64_t pass) {
    script.wait(Stream::kData, tile.size() * stream_row_);
    if (op_.kind == Kind::kBlocks) script.wait(Stream::kResults, tile.size() * channels_.size());
    accumulate(script, pixel_walk(stream_address(Stream::kData), tile.size(), stream_row_), pass);
    script.drop(Stream::kData, tile.size() * stream_row_);
    next_row_ += tile.size();
  }

  // The line buffer holds this core's channels of the padded input rows under one tile. Rows that
  // the tile before also needed move up, so each row crosses the stream once.
  void work_on_lines(Script& script, int64_t image, Interval tile, int64_t pass) {
    const Window& window = wave_.window;
    const int64_t top = window.y.position(tile.begin);
    const Interval wanted{top, top + window.y.span(tile.size())};
    const int64_t kept = held_.within(wanted).size();
    if (kept > 0 && !is_idle()) {
      isa::Copy shift{line_address(top - held_.begin), line_address(0)};
      shift.axes[3].count = kept * line_row_;
      script.run(shift);
    }
    held_ = wanted;
    const Interval fresh{top + kept, wanted.end};
    const Interval present = fresh.within({0, input_.pixels() > 0 ? op_.input.height : 0});
    if (present.empty()) {
      fill(script, {kept, wanted.size()});
    } else {
      fill(script, {kept, present.begin - top});
      fill(script, {present.end - top, wanted.size()});
      script.drop(Stream::kData,
                  (image * op_.input.height + present.begin - next_row_) * stream_row_);
      receive(script, {present.begin - top, present.end - top});
      next_row_ = image * op_.input.height + present.end;
    }
    int64_t channel = 0;
    if (op_.kind == Kind::kGrouped) {
      channel = channels_.begin / (op_.output.channels / op_.groups) * op_.depth() -
                wave_.input_channels.begin;
    }
    accumulate(script, line_walk(window, shape_of(tile), line_address(0, channel), line_pixel_),
               pass);
  }

  TileShape shape_of(Interval tile) const {
    return {op_, form_, tile.size(), block_.columns.size()};
  }

  uint32_t line_address(int64_t row, int64_t offset = 0) const {
    return layout_.core_address(line_ + row * line_row_ + offset);
  }

  void fill(Script& script, Interval rows) const {
    if (rows.empty() || is_idle()) return;
    script.run(isa::Fill{line_address(rows.begin), word(rows.size() * line_row_),
                         fill_pattern(op_.padding_value, op_.element_bytes)});
  }

  void receive(Script& script, Interval rows) const {
    const Interval columns = present_columns();
    const int64_t channel = op_.is_matmul() ? 0 : row_ * wave_.core_channels;
    const int64_t bytes = op_.is_matmul() ? line_pixel_ : pitch_of(channels_.size());
    const int64_t rows_at_once =
        std::max<int64_t>(layout_.half_piece(Stream::kData) / stream_row_, 1);
    for (int64_t first = rows.begin; first < rows.end; first += rows_at_once) {
      const int64_t count = std::min(rows_at_once, rows.end - first);
      isa::Copy copy{
          stream_address(Stream::kData,
                         (columns.begin - input_.columns.begin) * data_.pixel_bytes + channel),
          line_address(first, (columns.begin - left_) * line_pixel_)};
      copy.axes[1] = {word(count), static_cast<int32_t>(stream_row_), word(line_row_)};
      if (bytes == data_.pixel_bytes && bytes == line_pixel_) {
        copy.axes[3].count = columns.size() * bytes;
      } else {
        copy.axes[2] = {word(columns.size()), static_cast<int32_t>(data_.pixel_bytes),
                        word(line_pixel_)};
        copy.axes[3].count = bytes;
      }
      if (!is_idle()) {
        script.wait(Stream::kData, count * stream_row_);
        script.run(copy);
      }
      script.drop(Stream::kData, count * stream_row_);
    }
  }

  void accumulate(Script& script, const isa::Walk& walk, int64_t pass) const {
    if (is_idle()) return;
    const int64_t first_quad = wave_.quads.begin + pass * wave_.pass_quads;
    const Interval inputs = Interval{first_quad, first_quad + wave_.pass_quads}
                                .within(wave_.quads)
                                .scaled(isa::kQuadChannels)
                                .within({0, op_.depth()});
    const isa::Sums sums{layout_.core_address(sums_), word(channels_.size()),
                         !wave_.starts_sums || pass > 0};
    script.run(tile_operation(op_, walk, sums, inputs.size(), {own_block(block_step_), block_step_},
                              channels_.begin));
  }

  void write_epilogue(Script& script, int64_t image, Interval tile,
                      int64_t constants_offset) const {
    if (is_idle()) return;
    const int64_t pixels = tile.size() * block_.columns.size();
    const int64_t bytes = pixels * pitch_of(channels_.size());
    const uint32_t sums = layout_.core_address(sums_);
    const uint32_t channels = channels_.size();
    const isa::Output output{stream_address(Stream::kResults), word(pitch_of(channels)),
                             op_.range.low, op_.range.high};
    if (op_.kind == Kind::kBlocks) return script.drop(Stream::kResults, bytes);
    script.wait(Stream::kResults, bytes);
    if (op_.has_constants()) {
      script.run(requantization(op_, shape_of(tile), sums, channels,
                                {own_block(block_step_, constants_offset), block_step_},
                                {output.address, output.pixel_step, bytes / tile.size()}));
    } else if (op_.kind == Kind::kMax) {
      script.run(isa::Divide{sums, channels, {word(pixels), 0, 1, 0, 1}, {1, 0, 1, 0, 1}, output});
    } else {
      script.run(isa::Divide{sums, channels, divisor_axis(op_.window.y, tile, op_.input.height),
                             divisor_axis(op_.window.x, block_.columns, op_.input.width), output,
                             op_.kind == Kind::kAverageTiesUp});
    }
    if (op_.table) script.run(op_.table->work(output.address, output.address, word(bytes), table_));
    if (op_.combination) {
      const int64_t row = image * op_.output.height + tile.begin - block_.rows.begin;
      script.run(combination(*op_.combination, output.address,
                             layout_.core_address(other_ + row * (bytes / tile.size())), bytes));
    }
    script.drop(Stream::kResults, bytes);
  }

  const WindowOp& op_;
  const WindowWave& wave_;
  const ArrayLayout& layout_;
  const int row_;
  const int64_t tile_rows_;
  const RowForm form_;
  const Region block_, input_;
  const DataRuns data_;
  const ParameterPieces parameters_;
  const int64_t sums_, line_, other_;  // Offsets in local memory.
  const int64_t left_, line_columns_;
  const int64_t line_pixel_, line_row_, stream_row_;  // In bytes.

  uint32_t table_ = 0;
  Interval channels_;       // Of the current group.
  int64_t block_step_ = 0;  // In the current piece of parameters.
  int64_t next_row_ = 0;    // At the data stream's cursor.
  Interval held_;           // The rows of the image that the line buffer holds.
};

}  // namespace

std::optional<Scripts> window_scripts(const WindowOp& op, const Tiling& tiling,
                                      const WindowWave& wave, const ArrayLayout& layout,
                                      const Handlers& handlers) {
  const int64_t room = std::min(
      layout.work.size() - tiling.sums_bytes - tiling.line_buffer_bytes - tiling.other_bytes,
      layout.half_piece(Stream::kParameters));
  Scripts scripts;
  for (int column = 0; column < layout.columns; ++column) {
    for (int row = 0; row < layout.rows; ++row) {
      Script script(layout, handlers);
      const ParameterPieces pieces =
          parameter_pieces(op, wave, layout, row / layout.rows_per_source());
      if (column >= std::ssize(wave.blocks)) {
        script.drop(Stream::kParameters,
                    wave.groups * pieces.blocks *
                        (wave.passes() * pieces.pass_bytes + pieces.constant_bytes));
      } else {
        CoreScript(op, tiling, wave, layout, column, row).write(script);
      }
      scripts.push_back(std::move(script).build());
      if (std::ssize(scripts.back()) * kWordBytes > room) return std::nullopt;
    }
  }
  return scripts;
}

}  // namespace tegula::npu
