#include "emulator/channel.h"

#include "emulator/array.h"

namespace tegula::emulator {
namespace {

// How many words in a row the descriptor addresses before it jumps.
int64_t contiguous_words(const isa::Descriptor& descriptor) {
  int64_t words = 1;
  for (int i = 0; i < descriptor.rank && descriptor.dimensions[i].step == words; ++i) {
    words = i + 1 < descriptor.rank ? words * descriptor.dimensions[i].wrap : descriptor.length;
  }
  return std::min(words, descriptor.length);
}

// The bytes that words [first, first + count) of a run of the descriptor occupy.
void find_runs(const isa::Descriptor& descriptor, int64_t base, int64_t first, int64_t count,
               std::vector<Interval>& runs) {
  const int64_t contiguous = contiguous_words(descriptor);
  runs.clear();
  for (int64_t word = first; word < first + count;) {
    int64_t offset = 0;
    int64_t rest = word;
    for (int i = 0; i + 1 < descriptor.rank; ++i) {
      offset += rest % descriptor.dimensions[i].wrap * descriptor.dimensions[i].step;
      rest /= descriptor.dimensions[i].wrap;
    }
    offset += rest * descriptor.dimensions[descriptor.rank - 1].step;
    const int64_t words = std::min(contiguous - word % contiguous, first + count - word);
    runs.push_back({base + offset * kWordBytes, base + (offset + words) * kWordBytes});
    word += words;
  }
}

}  // namespace

void Channel::push(const isa::Queue& queue, Owner owner) {
  if (std::ssize(tasks_) > array_.target.task_queue_depth) {
    throw Fault("the queue of {} is full, so the device would lose this task", name());
  }
  std::vector<DescriptorSlot>& slots = array_.tile(id_.tile).descriptors;
  Task task{.runs = queue.runs, .owner = owner};
  for (std::optional<int> next = queue.descriptor; next; next = slots[*next].descriptor.next) {
    task.endless = std::ranges::count(task.chain, *next) > 0;
    if (task.endless) break;
    task.chain.push_back(*next);
    ++slots[*next].tasks;
  }
  if (!task.endless) array_.unfinished_tasks.push_back(this);
  tasks_.push_back(std::move(task));
  if (state_ == State::kIdle) start_task(0);
}

bool Channel::try_take_tokens(int count, Process& waiter) {
  token_waiter_ = tokens_ < count ? &waiter : nullptr;
  if (token_waiter_ == nullptr) tokens_ -= count;
  return token_waiter_ == nullptr;
}

Lock* Channel::lock_of(std::optional<isa::LockAction> action) const {
  const Target& target = array_.target;
  return &array_.lock(
      *locate_for_dma(target, id_.tile, action->lock, target.limits(id_.tile).locks));
}

void Channel::start_task(int64_t delay) {
  const Timing& timing = array_.target.timing;
  delay += timing.descriptor_start_cycles;
  if (array_.target.is_shim(id_.tile)) {
    const bool warm = std::exchange(has_run_, true);
    if (writes_memory()) {
      delay += warm ? timing.shim_write_cycles : timing.shim_first_write_cycles;
    } else {
      delay += warm ? timing.shim_read_cycles : timing.shim_first_read_cycles;
    }
  }
  fetch_after(tasks_.front().chain.front(), delay);
}

void Channel::fetch_after(int number, int64_t delay) {
  number_ = number;
  state_ = State::kFetching;
  if (array_.tile(id_.tile).descriptors[number].descriptor.acquire) {
    delay += array_.target.timing.lock_cycles;
  }
  array_.events.schedule(*this, array_.events.now() + static_cast<Time>(delay));
}

void Channel::fetch() {
  const Target& target = array_.target;
  DescriptorSlot& slot = array_.tile(id_.tile).descriptors[number_];
  descriptor_ = slot.descriptor;
  const int64_t address =
      descriptor_.address + slot.iteration * descriptor_.iteration.step * kWordBytes;
  slot.iteration = (slot.iteration + 1) % descriptor_.iteration.wrap;
  done_ = 0;

  if (!target.is_shim(id_.tile)) {
    const Location start =
        *locate_for_dma(target, id_.tile, address, target.memory_bytes(id_.tile));
    TileState& home = array_.tile(start.tile);
    memory_ = &*home.memory;
    base_ = start.offset;
    if (target.kind(id_.tile) == TileKind::kMemory) {
      bandwidth_ = writes_memory() ? &home.writes : &home.reads;
    }
    return;
  }
  const uint32_t region = descriptor_.region;
  if (region >= array_.regions.size() ||
      address + descriptor_.run_extent() > array_.regions[region].bytes) {
    throw Fault("{}, descriptor {}: the {} bytes from {:#x} leave DRAM region {}", name(), number_,
                descriptor_.run_extent(), address, region);
  }
  memory_ = array_.regions[region].memory;
  base_ = array_.regions[region].offset + address;
  bandwidth_ = writes_memory() ? &array_.dram_writes : &array_.dram_reads;
  bandwidth_per_byte_ =
      std::max(1.0, static_cast<double>(target.timing.dram_burst_bytes) /
                        static_cast<double>(contiguous_words(descriptor_) * kWordBytes));
}

void Channel::wake() {
  if (state_ == State::kFetching) fetch();
  state_ = State::kLocking;
  if (descriptor_.acquire &&
      !lock_of(descriptor_.acquire)->try_acquire(descriptor_.acquire->value, *this)) {
    return;
  }
  state_ = State::kReady;
  if (circuit_ != nullptr) circuit_->try_start();
}

double Channel::rate() const {
  const Timing& timing = array_.target.timing;
  const bool reads_dram = array_.target.is_shim(id_.tile) && !writes_memory();
  return timing.stream_bytes_per_cycle * (reads_dram ? timing.shim_read_efficiency : 1);
}

void Channel::begin_segment(int64_t bytes) {
  state_ = State::kMoving;
  access_.by = this;
  access_.writes = writes_memory();
  find_runs(descriptor_, base_, done_ / kWordBytes, bytes / kWordBytes, access_.runs);
  memory_->begin(access_);
}

void Channel::end_segment(std::span<uint8_t> stream, Owner owner, Time started) {
  uint8_t* data = stream.data();
  for (const Interval run : access_.runs) {
    if (writes_memory()) {
      std::memcpy(memory_->at(run.begin), data, run.size());
      memory_->set_owner(run, owner);
    } else {
      std::memcpy(data, memory_->at(run.begin), run.size());
    }
    data += run.size();
  }
  memory_->end(access_);

  tg_npu_counters& counters = array_.ledger.of(owner);
  const uint64_t written = writes_memory() ? stream.size() : 0;
  const uint64_t read = stream.size() - written;
  if (array_.target.is_shim(id_.tile)) {
    counters.dram_write_bytes += written;
    counters.dram_read_bytes += read;
  } else {
    counters.sram_write_bytes += written;
    counters.sram_read_bytes += read;
  }
  if (array_.tracer) {
    const Time now = array_.events.now();
    array_.tracer->moved(id_, {owner, started, now, now - started, stream.size()}, *memory_,
                         access_, descriptor_.region);
  }
  array_.watchdog.spend(std::ssize(stream) / Watchdog::kBytesPerStep + std::ssize(access_.runs));
  if (!is_endless()) array_.watchdog.note_progress();
  done_ += std::ssize(stream);
  state_ = State::kReady;
  if (bytes_left() == 0) finish_descriptor();
}

void Channel::finish_descriptor() {
  const Timing& timing = array_.target.timing;
  int64_t delay = 0;
  if (descriptor_.release) {
    lock_of(descriptor_.release)->release(descriptor_.release->value, *this);
    delay += timing.lock_cycles;
  }
  Task& task = tasks_.front();
  if (descriptor_.next || --task.runs > 0) {
    return fetch_after(descriptor_.next.value_or(task.chain.front()),
                       delay + timing.descriptor_chain_cycles);
  }
  for (const int number : task.chain) --array_.tile(id_.tile).descriptors[number].tasks;
  array_.ledger.finish(task.owner, array_.events.now());
  array_.unfinished_tasks.erase(std::ranges::find(array_.unfinished_tasks, this));
  tasks_.pop_front();
  ++tokens_;
  if (token_waiter_ != nullptr) {
    array_.events.schedule(*std::exchange(token_waiter_, nullptr), array_.events.now());
  }
  state_ = State::kIdle;
  if (!tasks_.empty()) start_task(delay);
}

std::string Channel::describe_state() const {
  if (state_ == State::kIdle) return "has no task";
  if (const Lock* lock = awaited_lock()) {
    return fmt::format("at descriptor {} {}", number_,
                       lock->describe_wait(descriptor_.acquire->value));
  }
  return fmt::format("at descriptor {} has {} bytes left to {}, and waits for {}", number_,
                     bytes_left(), writes_memory() ? "receive" : "send",
                     circuit_ != nullptr ? circuit_->describe_blockers() : "a route from a sender");
}

}  // namespace tegula::emulator
