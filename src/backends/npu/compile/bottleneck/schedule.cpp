#include <algorithm>

#include "backends/npu/compile/bottleneck/bottleneck.h"
#include "backends/npu/compile/window_tiling.h"
#include "isa/verify.h"

namespace tegula::npu {
namespace {

// Two parameter streams may share a shim, and each needs five.
constexpr int64_t kLeastShimDescriptors = 12;

const WindowOp* plain_layer(const Operation& operation, const Residency& residency) {
  const auto* op = std::get_if<WindowOp>(&operation.op);
  const bool is_plain = op != nullptr && op->element_bytes == 1 && op->has_constants() &&
                        operation.parameters && residency.is_constant(*operation.parameters);
  return is_plain ? op : nullptr;
}

// Cuts `operations` down to those that it covers.
std::optional<Bottleneck> bottleneck_at(std::span<const Operation>& operations,
                                        const Residency& residency) {
  size_t count = 0;
  const auto take = [&](bool is_depthwise) -> const WindowOp* {
    if (count == operations.size()) return nullptr;
    const WindowOp* op = plain_layer(operations[count], residency);
    if (op == nullptr || !(is_depthwise ? op->kind == WindowOp::Kind::kDepthwise : op->is_direct()))
      return nullptr;
    if (count > 0 && (operations[count].inputs[0] != operations[count - 1].output ||
                      !residency.is_read_once(operations[count - 1].output)))
      return nullptr;
    ++count;
    return op;
  };
  Bottleneck op;
  op.expand = take(false);
  op.depthwise = take(true);
  op.project = op.depthwise != nullptr ? take(false) : nullptr;
  // A reshape between two of them can regroup the channels.
  if (op.project == nullptr || op.project->input.channels != op.input().channels ||
      (op.expand != nullptr && op.expand->output.channels != op.input().channels))
    return std::nullopt;

  const WindowAxis& y = op.depthwise->window.y;
  if (y.stride == 1 && y.before >= 0 && y.before < y.span() &&
      op.input().height == op.output().height && op.input_row_bytes() == op.output_row_bytes()) {
    const auto next = combination_after(operations.subspan(count - 1), residency);
    if (next && operations[count].inputs[1 - next->own_input] == operations[0].inputs[0]) {
      op.residual = next;
      ++count;
    }
  }
  operations = operations.first(count);
  return op;
}

class BottleneckScheduler {
 public:
  BottleneckScheduler(const Bottleneck& op, std::span<const Operation> operations,
                      WaveWriter& writer, Residency& residency)
      : op_(op),
        operations_(operations),
        input_(operations[0].inputs[0]),
        output_(operations.back().output),
        writer_(writer),
        layout_(writer.layout),
        residency_(residency) {}

  Result<std::optional<Fused>> run() {
    for (const BottleneckPlan& plan : plans()) {
      plan_ = plan;

      if (!pays()) break;
      std::optional<std::vector<Stage>> stages = with_scripts();
      if (!stages) continue;
      if (!plan.input_on_chip) TG_TRY(residency_.evict(input_));
      TG_TRY(write(std::move(*stages)));
      return Fused{operations_.size(), plan.cycles};
    }
    return std::nullopt;
  }

 private:
  int64_t blocks() const { return op_.depthwise->images * plan_.parts; }
  int64_t waves() const { return divide_up(blocks(), plan_.columns); }
  int copies() const { return waves() > 1 ? 2 : 1; }

  int64_t block_rows() const { return divide_up(op_.output().height, plan_.parts); }
  int64_t output_buffer_bytes() const {
    return layout_.buffer_bytes(block_rows() * op_.output_row_bytes());
  }
  int64_t input_buffer_bytes() const {
    const int64_t rows = std::min(op_.depthwise->window.y.span(block_rows()), op_.input().height);
    return plan_.input_on_chip ? 0 : layout_.buffer_bytes(rows * op_.input_row_bytes());
  }

  Interval input_bytes(const BottleneckBlock& block) const {
    const int64_t first = block.image * op_.input().height;
    return Interval{first + block.inputs.begin, first + block.inputs.end}.scaled(
        op_.input_row_bytes());
  }
  Interval output_bytes(const BottleneckBlock& block) const {
    const int64_t first = block.image * op_.output().height;
    return Interval{first + block.rows.begin, first + block.rows.end}.scaled(
        op_.output_row_bytes());
  }

  bool reaches_input() const {
    if (waves() > 1 || !residency_.is_on_chip(input_)) return false;
    for (int column = 0; column < blocks(); ++column) {
      if (!residency_.pieces(input_, column, input_bytes(block_of(op_, plan_, column))))
        return false;
    }
    return true;
  }

  bool buffers_fit() const {
    const std::span evicted(&input_, plan_.input_on_chip ? 0 : 1);
    return std::max(input_buffer_bytes(), output_buffer_bytes()) <= layout_.largest_buffer() &&
           copies() * (input_buffer_bytes() + output_buffer_bytes()) <=
               residency_.free_bytes(evicted);
  }

  // The best first. For each number of columns, it takes the fewest waves that fit.
  std::vector<BottleneckPlan> plans() {
    std::vector<BottleneckPlan> all;
    const int64_t images = op_.depthwise->images;
    const int64_t height = op_.output().height;
    const int most = static_cast<int>(std::min<int64_t>(layout_.columns, images * height));
    for (int columns = most; 2 * columns >= most; --columns) {
      const size_t before = all.size();
      plan_ = {.columns = columns, .parts = 0};
      for (int64_t sets = 1; all.size() == before && plan_.parts < height;
           sets += divide_up(sets, 2)) {
        plan_.parts = std::clamp<int64_t>(sets * columns / images, 1, height);
        plan_.input_on_chip = reaches_input();
        if (plan_.input_on_chip && !buffers_fit()) plan_.input_on_chip = false;
        if (waves() > kMostWaves || !buffers_fit()) continue;
        for (BottleneckPlan plan : bottleneck_plans(op_, writer_, columns, plan_.parts)) {
          plan.input_on_chip = plan_.input_on_chip;
          plan.cycles = with_transfers(plan.cycles);
          all.push_back(plan);
        }
      }
    }
    std::ranges::stable_sort(all, {}, &BottleneckPlan::cycles);
    return all;
  }

  double with_transfers(double wave) const {
    if (plan_.input_on_chip) return wave;
    const double load = transfer_cycles(layout_, plan_.columns, input_buffer_bytes());
    const double store =
        waves() > 1 ? transfer_cycles(layout_, plan_.columns, output_buffer_bytes()) : 0;
    // Whoever reads a stored output has to load it again.
    return residency_.eviction_cycles(input_) + load + store +
           static_cast<double>(waves()) * (std::max({wave, load, store}) + store);
  }

  // One wave on all rows of cores always does. Otherwise the weights may stream many times over, or
  // cores stand idle.
  bool pays() const {
    if (waves() == 1 && plan_.rows == layout_.rows) return true;
    double apart = 0;
    for (const WindowOp* layer : {op_.expand, op_.depthwise, op_.project}) {
      if (layer == nullptr) continue;
      TilingLimits limits{residency_.free_bytes(std::span(&input_, 1))};
      if (plan_.input_on_chip) limits.reaches_input = [](const Tiling&) { return true; };
      const std::optional<Tiling> tiling = best_tiling(*layer, layout_, limits);
      if (!tiling) return true;
      apart += tiling->cycles;
    }
    return plan_.cycles < apart;
  }

  std::optional<Parameters> parameters_of(int source) {
    const BottleneckPieces pieces(op_, plan_, layout_, source);
    if (pieces.rows.empty()) return Parameters();
    const Target& target = *layout_.target;
    Parameters parameters = {{TG_NPU_REGION_FILTER, {}, plan_.groups},
                             {TG_NPU_REGION_FILTER, {}, plan_.output_groups}};
    bool is_legal = std::max(plan_.groups, plan_.output_groups) <= target.max_repeat_count + 1;
    const auto add = [&](ParameterRuns& to, int64_t address, Repeat outer, int64_t run,
                         int64_t group_step) {
      if (run == 0) return;
      to.chain.push_back(make_descriptor(target.shim, address, {outer}, run));
      set_iteration(to.chain.back(), {to.runs, group_step});
      is_legal = is_legal && isa::verify(to.chain.back(), layout_.shim_loads[0].tile, target);
    };
    auto operation = operations_.begin();
    for (const WindowOp* layer : {op_.expand, op_.depthwise}) {
      if (layer == nullptr) continue;
      const int64_t group = plan_.group_channels / kBlock * layer->block_bytes();
      const int64_t row = plan_.groups * group;
      add(parameters[0], residency_.parameters_place(*operation++).offset + pieces.rows.begin * row,
          {pieces.rows.size(), row}, group, group);
    }
    const int64_t first = residency_.parameters_place(*operation).offset;
    const Repeat blocks{plan_.output_group_channels / kBlock, op_.project->block_bytes()};
    add(parameters[1], first + op_.project_bytes(pieces.rows.begin * plan_.core_channels()), blocks,
        pieces.project_block_bytes, blocks.count * blocks.step);
    add(parameters[1], first + op_.project->weight_bytes(), blocks,
        pieces.constant_bytes / blocks.count, blocks.count * blocks.step);
    return is_legal ? std::optional(parameters) : std::nullopt;
  }

  // With their parameters too. Returns nothing if a script or a descriptor does not fit.
  std::optional<std::vector<Stage>> with_scripts() {
    Stage blank;
    for (int source = 0; source < std::ssize(layout_.parameter_sources); ++source) {
      std::optional<Parameters> parameters = parameters_of(source);
      if (!parameters) return std::nullopt;
      blank.wave.parameters.push_back(std::move(*parameters));
    }
    const int64_t room =
        std::min(plan_.lowest - layout_.work.begin, layout_.half_piece(Stream::kParameters));
    std::vector<Stage> stages(waves(), blank);
    for (int64_t wave = 0; wave < waves(); ++wave) {
      for (int column = 0; column < layout_.columns; ++column) {
        const int64_t index = wave * plan_.columns + column;
        for (int row = 0; row < layout_.rows; ++row) {
          Script script(layout_, writer_.handlers);
          if (column < plan_.columns && index < blocks()) {
            script = bottleneck_script(op_, plan_, block_of(op_, plan_, index), writer_, row);
          } else {
            const BottleneckPieces pieces(op_, plan_, layout_, row / layout_.rows_per_source());
            script.drop(Stream::kParameters, pieces.bytes(plan_));
          }
          Scripts& scripts = stages[wave].wave.scripts;
          scripts.push_back(std::move(script).build());
          if (std::ssize(scripts.back()) * kWordBytes > room) return std::nullopt;
        }
      }
    }
    return stages;
  }

  // So that each layer has an instruction, to which a profile can give its MACs.
  void name_weight_descriptors(size_t first) {
    ControlWriter& control = writer_.control;
    for (const Operation& operation : operations_.subspan(1)) {
      if (!operation.parameters) continue;
      const int64_t address = residency_.parameters_place(operation).offset;
      for (size_t i = first; i < control.instructions.size(); ++i) {
        const auto* write = std::get_if<isa::WriteDescriptor>(&control.instructions[i]);
        if (write != nullptr && write->descriptor.region == TG_NPU_REGION_FILTER &&
            write->descriptor.address == address)
          control.layers[i] = operation.layer;
      }
    }
  }

  Status write(std::vector<Stage> stages) {
    const std::vector<Interval> outputs =
        residency_.take_buffers(operations_[0], copies(), output_buffer_bytes());
    const std::vector<Interval> inputs = residency_.take_buffers(
        operations_[0], plan_.input_on_chip ? 0 : copies(), input_buffer_bytes());
    std::vector<Interval> shards;
    for (int64_t index = 0; index < blocks(); ++index) {
      const int64_t wave = index / plan_.columns;
      const int column = static_cast<int>(index % plan_.columns);
      const BottleneckBlock block = block_of(op_, plan_, index);
      const Interval read = input_bytes(block);
      Stage& stage = stages[wave];
      std::vector<Piece> pieces;
      if (plan_.input_on_chip) {
        pieces = *residency_.pieces(input_, column, read);
      } else if (!read.empty()) {
        pieces = {{column, inputs[wave % copies()].begin, read.size()}};
        stage.loads.push_back(residency_.transfer(input_, column, pieces[0].offset, read));
      }
      Task& data = stage.wave.data.emplace_back().emplace_back(Task{layout_.data_channel(column)});
      for (const Piece& piece : pieces) {
        data.chain.push_back({.address = layout_.tile_address(column, piece.column, piece.offset),
                              .length = piece.bytes / kWordBytes});
      }
      const Interval made = shards.emplace_back(output_bytes(block));
      const Interval buffer = outputs[wave % copies()];
      stage.wave.results.push_back(results_task(layout_, column, plan_.rows - 1, buffer.begin,
                                                {made.size(), made.size(), made.size()}, {},
                                                buffer.end));
      if (waves() > 1)
        stage.stores.push_back(residency_.transfer(output_, column, buffer.begin, made));
    }
    const size_t first = writer_.control.instructions.size();
    TG_TRY(writer_.run(std::move(stages), {copies(), copies()}));
    name_weight_descriptors(first);
    residency_.release_buffers(inputs);
    if (waves() > 1) {
      residency_.release_buffers(outputs);
    } else {
      residency_.keep_on_chip(output_, outputs[0], std::move(shards));
    }
    return {};
  }

  const Bottleneck& op_;
  const std::span<const Operation> operations_;
  const ValueId input_, output_;
  WaveWriter& writer_;
  const ArrayLayout& layout_;
  Residency& residency_;
  BottleneckPlan plan_;
};

}  // namespace

bool starts_bottleneck(std::span<const Operation> operations, const Residency& residency) {
  return bottleneck_at(operations, residency).has_value();
}

Result<std::optional<Fused>> schedule_bottleneck(std::span<const Operation> operations,
                                                 WaveWriter& writer, Residency& residency) {
  const std::optional<Bottleneck> op = bottleneck_at(operations, residency);
  if (!op || writer.layout.target->shim.descriptors < kLeastShimDescriptors) return std::nullopt;
  return BottleneckScheduler(*op, operations, writer, residency).run();
}

}  // namespace tegula::npu
