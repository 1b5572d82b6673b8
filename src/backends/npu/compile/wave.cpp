#include "backends/npu/compile/wave.h"

#include <algorithm>

#include "isa/verify.h"

namespace tegula::npu {
namespace {

int64_t bytes_of(const std::vector<isa::Descriptor>& chain, int64_t runs) {
  int64_t words = 0;
  for (const isa::Descriptor& descriptor : chain) words += descriptor.length;
  return words * runs * kWordBytes;
}

isa::Descriptor linear(int64_t address, int64_t bytes) {
  return {.address = address, .length = bytes / kWordBytes};
}

void append_head(std::vector<uint32_t>& words, RecordHead head) {
  words.insert(words.end(), {head.bytes, head.column_mask, head.row_mask});
}

struct Ends {
  isa::Descriptor shim;
  isa::Descriptor tile;
};

// Appends the transfer's descriptors. A pattern that does not fit the fields of a shim descriptor
// is split along its outer repeat, and if need be along its inner one too.
void split(const ArrayLayout& layout, Transfer transfer, std::vector<Ends>& parts) {
  const Target& target = *layout.target;
  isa::Descriptor shim = make_descriptor(target.shim, transfer.dram.offset,
                                         {transfer.outer, transfer.inner}, transfer.run);
  shim.region = transfer.dram.region;
  const int64_t tile_step = transfer.run + transfer.tile_gap;
  if (shim.rank == 1 || isa::verify(shim, layout.shim_loads[0].tile, target)) {
    const int64_t address =
        layout.tile_address(transfer.column, transfer.column, transfer.tile_offset);
    const Repeat runs{transfer.outer.count * transfer.inner.count, tile_step};
    return parts.push_back(
        {shim, make_descriptor(target.memory_tile, address, {runs}, transfer.run)});
  }
  Repeat& outermost = transfer.outer.count > 1 ? transfer.outer : transfer.inner;
  const Repeat peeled = std::exchange(outermost, {});
  for (int64_t i = 0; i < peeled.count; ++i) {
    split(layout, transfer, parts);
    transfer.dram.offset += peeled.step;
    transfer.tile_offset += transfer.inner.count * tile_step;
  }
}

}  // namespace

Task results_task(const ArrayLayout& layout, int column, int row, int64_t offset, Scatter results,
                  Repeat iteration, int64_t buffer_end) {
  const Target& target = *layout.target;
  const int64_t bytes = results.bytes;
  const int64_t padding = round_up(bytes, layout.chunk) - bytes;
  const auto pattern = [&](int64_t length) {
    isa::Descriptor descriptor =
        make_descriptor(target.memory_tile, layout.tile_address(column, column, offset),
                        {{divide_up(length, results.run), results.step}}, results.run);
    descriptor.length = length / kWordBytes;
    set_iteration(descriptor, iteration);
    return descriptor;
  };
  Task task{layout.results_channel(column, row), {pattern(bytes + padding)}, iteration.count, true};
  if (offset + task.chain[0].extent() > buffer_end) {
    task.chain = {pattern(bytes),
                  linear(layout.tile_address(column, column, layout.padding_sink(row)), padding)};
  }
  return task;
}

std::vector<Parameters> table_parameters(const ArrayLayout& layout, int rows, DramPlace place,
                                         int64_t bytes) {
  if (bytes == 0) return {};
  return std::vector(divide_up(rows, layout.rows_per_source()),
                     Parameters{{place.region, {linear(place.offset, bytes)}}});
}

double transfer_cycles(const ArrayLayout& layout, int columns, int64_t bytes_per_column,
                       double waste) {
  const Timing& timing = layout.target->timing;
  const double rate = std::min(timing.stream_bytes_per_cycle * timing.shim_read_efficiency,
                               timing.dram_bytes_per_cycle / (columns * waste));
  return static_cast<double>(bytes_per_column) / rate +
         static_cast<double>(timing.shim_read_cycles + columns * timing.register_write_cycles);
}

WaveWriter::WaveWriter(const ArrayLayout& array_layout)
    : layout(array_layout), handlers(handlers_of(array_layout)), control(*array_layout.target) {
  for (isa::Instruction& instruction : set_up(layout)) control.emit(std::move(instruction));
}

// Each group of tasks holds at most one part per column, so that no task queue or descriptor table
// can fill up.
Status WaveWriter::transfer(std::span<const Transfer> transfers, bool is_load) {
  std::vector<std::vector<Ends>> parts(layout.columns);
  for (const Transfer& one : transfers) split(layout, one, parts[one.column]);
  for (size_t round = 0;; ++round) {
    std::vector<Task> group;
    for (int column = 0; column < layout.columns; ++column) {
      if (round >= parts[column].size()) continue;
      const auto& [shim, tile] = parts[column][round];
      if (is_load) {
        group.push_back({layout.load_channel(column), {tile}, 1, true});
        group.push_back({layout.shim_loads[column], {shim}});
      } else {
        group.push_back({layout.shim_stores[column], {shim}, 1, true});
        group.push_back({layout.store_channel(column), {tile}});
      }
    }
    if (group.empty()) return {};
    TG_TRY(control.submit(std::move(group)));
  }
}

// Pads a column's data to whole chunks, and to at least one, because the cores wait for their first
// chunk of data before they send a result.
void WaveWriter::pad(std::vector<Task>& data, int column) const {
  int64_t bytes = 0;
  for (const Task& task : data) bytes += bytes_of(task.chain, task.runs);
  const int64_t padding = round_up(std::max<int64_t>(bytes, 1), layout.chunk) - bytes;
  if (padding == 0) return;
  if (data.back().chain.empty()) data.back().runs = 1;
  if (data.back().runs > 1) data.push_back({data.back().channel});
  std::vector<isa::Descriptor>& chain = data.back().chain;
  if (!chain.empty() && chain.back().rank == 1) {
    chain.back().length += padding / kWordBytes;
  } else {
    chain.push_back(
        linear(layout.tile_address(column, column, ArrayLayout::padding_source()), padding));
  }
}

isa::Descriptor WaveWriter::records_for(const Scripts& scripts, int source,
                                        int64_t following_bytes) {
  struct Record {
    const std::vector<uint32_t>* script;
    RecordHead head;
  };
  std::vector<Record> records;
  for (int row = source * layout.rows_per_source(); row < (source + 1) * layout.rows_per_source();
       ++row) {
    for (int column = 0; column < layout.columns; ++column) {
      const std::vector<uint32_t>& script = scripts[column * layout.rows + row];
      auto same = std::ranges::find_if(records, [&](const Record& record) {
        return record.head.row_mask == 1U << row && *record.script == script;
      });
      if (same == records.end()) same = records.insert(same, {&script, {.row_mask = 1U << row}});
      same->head.column_mask |= 1U << (16 + column);
    }
  }
  std::vector<uint32_t> words;
  constexpr uint32_t kPreamble = sizeof(RecordHead) + sizeof(isa::Copy);
  for (auto& [script, head] : records) {
    const auto bytes = static_cast<uint32_t>(script->size() * kWordBytes);
    head.bytes = kPreamble + bytes;
    append_head(words, head);
    isa::Copy copy{stream_address(Stream::kParameters, kPreamble),
                   layout.core_address(layout.work.begin)};
    copy.axes.back().count = bytes;
    isa::append_operands(copy, words);
    words.insert(words.end(), script->begin(), script->end());
  }
  // A padding record, addressed to no core, makes the whole stream end on a chunk boundary.
  constexpr int64_t kHead = sizeof(RecordHead);
  const int64_t total = std::ssize(words) * kWordBytes + kHead + following_bytes;
  if (total % layout.chunk != 0) {
    const int64_t padding = round_up(total + kHead, layout.chunk) - total;
    append_head(words, {.bytes = static_cast<uint32_t>(padding)});
    words.resize(words.size() + (padding - kHead) / kWordBytes);
  }
  append_head(words, {});

  const auto [known, is_new] = known_records_.emplace(words, std::ssize(script_data) * kWordBytes);
  if (is_new) script_data.insert(script_data.end(), words.begin(), words.end());
  return {.region = TG_NPU_REGION_CONFIG, .address = known->second, .length = std::ssize(words)};
}

Status WaveWriter::run(Wave wave) {
  std::vector<Task> group;
  wave.parameters.resize(layout.parameter_sources.size());
  for (int source = 0; source < std::ssize(wave.parameters); ++source) {
    Parameters& parameters = wave.parameters[source];
    int64_t bytes = 0;
    for (const ParameterRuns& part : parameters) bytes += bytes_of(part.chain, part.runs);
    // Parameters that are computed at run time must wait for the task that writes them.
    const bool gated = parameters.empty() || isa::is_constant_region(parameters[0].region);
    const isa::ChannelId channel = layout.parameter_sources[source];
    group.push_back({channel, {records_for(wave.scripts, source, bytes)}, 1, gated});
    for (auto& [region, chain, runs] : parameters) {
      if (std::max(runs, group.back().runs) > 1 && !chain.empty())
        group.push_back({channel, {}, runs, gated});
      for (isa::Descriptor& descriptor : chain) {
        descriptor.region = region;
        reach[region] = std::max(reach[region], descriptor.address + descriptor.extent());
        group.back().chain.push_back(descriptor);
      }
    }
  }
  group.insert(group.end(), wave.results.begin(), wave.results.end());
  for (int column = 0; column < std::ssize(wave.data); ++column) {
    if (wave.data[column].empty()) continue;
    pad(wave.data[column], column);
    group.insert(group.end(), wave.data[column].begin(), wave.data[column].end());
  }
  return control.submit(std::move(group));
}

// The control writer adds the waits. Loads, waves and stores are submitted in an order that keeps
// it from waiting for a task that has only just begun.
Status WaveWriter::run(std::vector<Stage> stages, Buffering buffering) {
  std::span<const Transfer> undrained;
  for (size_t i = 0; i < stages.size(); ++i) {
    if (buffering.outputs == 1) TG_TRY(store(std::exchange(undrained, {})));
    if (i == 0 || buffering.inputs == 1) TG_TRY(load(stages[i].loads));
    TG_TRY(run(std::move(stages[i].wave)));
    TG_TRY(store(std::exchange(undrained, stages[i].stores)));
    if (i + 1 < stages.size() && buffering.inputs == 2) TG_TRY(load(stages[i + 1].loads));
  }
  return store(undrained);
}

}  // namespace tegula::npu
