#include "isa/verify.h"

#include <map>
#include <set>

#include "embedded/npu_registers.h"
#include "isa/core.h"

namespace tegula::isa {
namespace {

Status expect_within(std::string_view what, int64_t value, int64_t low, int64_t high) {
  if (value >= low && value <= high) return {};
  return fail("{} {} is outside {} to {}", what, value, low, high);
}

Status verify_lock(std::optional<LockAction> action, Tile tile, const Target& target) {
  if (!action) return {};
  if (!locate_for_dma(target, tile, action->lock, target.limits(tile).locks)) {
    return fail("lock {} is out of the DMA's reach", action->lock);
  }
  return expect_within("lock value", action->value, -target.max_lock_value, target.max_lock_value);
}

Status verify_core_instruction(CoreInstruction instruction, int64_t words) {
  TG_TRY(expect_within("opcode", static_cast<int>(instruction.op), 0, kCoreOpCount - 1));
  const int immediate = instruction.immediate;
  switch (instruction.op) {
    case CoreOp::kAdd:
    case CoreOp::kAnd:
      return expect_within("register", immediate, 0, kRegisters - 1);
    case CoreOp::kShiftRight:
      return expect_within("shift", immediate, 0, 31);
    case CoreOp::kJump:
      return instruction.b != 0 ? Status() : expect_within("jump target", immediate, 0, words - 1);
    case CoreOp::kJumpIfZero:
      return expect_within("jump target", immediate, 0, words - 1);
    case CoreOp::kRing:
      return expect_within("ring", immediate, 1, kRings);
    case CoreOp::kVector:
      return expect_within("vector operation", immediate, 0, kVectorOpCount - 1);
    case CoreOp::kHalt:
    case CoreOp::kAddImmediate:
    case CoreOp::kAddUpper:
    case CoreOp::kAndImmediate:
    case CoreOp::kLoad:
    case CoreOp::kStore:
    case CoreOp::kAcquire:
    case CoreOp::kRelease:
    case CoreOp::kCursor:
    case CoreOp::kAdvance:
      break;
  }
  return {};
}

class Verifier {
 public:
  explicit Verifier(const Target& target) : target_(target) {}

  Status operator()(const Route& route) {
    if (!is_legal_connection(target_, route.input, route.output)) {
      return fail("the switch cannot connect {} {} to {} {}", name_of(route.input.port.bundle),
                  route.input.port.number, name_of(route.output.bundle), route.output.number);
    }
    if (!outputs_.insert({route.input.tile, route.input.on_mux, route.output}).second) {
      return fail("output {} {} already has a source", name_of(route.output.bundle),
                  route.output.number);
    }
    inputs_.insert(route.input);
    return {};
  }

  Status operator()(const WriteDescriptor& write) {
    TG_TRY(
        expect_within("descriptor", write.number, 0, target_.limits(write.tile).descriptors - 1));
    TG_TRY(verify(write.descriptor, write.tile, target_));
    descriptors_[{write.tile, write.number}] = &write.descriptor;
    return {};
  }

  Status operator()(const SetLock& set) const {
    TG_TRY(expect_within("lock", set.lock, 0, target_.limits(set.tile).locks - 1));
    return expect_within("lock value", set.value, 0, target_.max_lock_value);
  }

  Status operator()(const WriteMemory& write) const {
    if (write.address % kWordBytes != 0) return fail("address {} is not on a word", write.address);
    return expect_within("address", write.address, 0,
                         target_.memory_bytes(write.tile) - std::ssize(write.words) * kWordBytes);
  }

  Status operator()(const LoadProgram& load) const {
    if (target_.kind(load.tile) != TileKind::kCore) return fail("the tile has no core");
    const int64_t words = std::ssize(load.words);
    TG_TRY(expect_within("program size", words * kWordBytes, 1, target_.program_memory_bytes));
    for (int64_t at = 0; at < words; ++at) {
      if (const Status status = verify_core_instruction(decode_core(load.words[at]), words);
          !status) {
        return fail("core word {}: {}", at, status.error().message);
      }
    }
    return {};
  }

  Status operator()(const Queue& queue) {
    const ChannelId channel = queue.channel;
    TG_TRY(verify_channel(channel));
    TG_TRY(expect_within("run count", queue.runs, 1, target_.max_repeat_count + 1));
    const auto& routed = channel.direction == Direction::kMm2s ? inputs_ : outputs_;
    if (!routed.contains(dma_port(target_, channel.tile, channel.number))) {
      return fail("no route reaches {}", describe(channel));
    }
    std::optional<int> next = queue.descriptor;
    for (int64_t i = 0; next && i <= target_.limits(channel.tile).descriptors; ++i) {
      const auto found = descriptors_.find({channel.tile, *next});
      if (found == descriptors_.end()) return fail("descriptor {} was never written", *next);
      if (!target_.may_use_descriptor(channel.tile, channel.number, *next)) {
        return fail("channel {} may not use descriptor {}", channel.number, *next);
      }
      if (channel.number >= target_.memory_tile_neighbour_channels &&
          reaches_neighbour(*found->second, channel.tile)) {
        return fail("channel {} cannot reach a neighbour's memory or locks", channel.number);
      }
      next = found->second->next;
    }
    if (!next) ++tokens_[channel];
    return {};
  }

  Status operator()(const Wait& wait) {
    TG_TRY(verify_channel(wait.channel));
    int64_t& due = tokens_[wait.channel];
    if (wait.tokens < 1 || wait.tokens > due) {
      return fail("it waits for {} tokens, but {} will come", wait.tokens, due);
    }
    due -= wait.tokens;
    return {};
  }

 private:
  Status verify_channel(ChannelId channel) const {
    if (target_.kind(channel.tile) == TileKind::kShimPl) return fail("the tile has no DMA");
    return expect_within("channel", channel.number, 0, target_.limits(channel.tile).channels - 1);
  }

  bool reaches_neighbour(const Descriptor& descriptor, Tile tile) const {
    if (target_.kind(tile) != TileKind::kMemory) return false;
    const auto elsewhere = [&](int64_t number, int64_t per_tile) {
      return locate_for_dma(target_, tile, number, per_tile)->tile != tile;
    };
    const int64_t locks = target_.memory_tile.locks;
    return elsewhere(descriptor.address, target_.memory_tile_bytes) ||
           (descriptor.acquire && elsewhere(descriptor.acquire->lock, locks)) ||
           (descriptor.release && elsewhere(descriptor.release->lock, locks));
  }

  const Target& target_;
  std::set<SwitchPort> inputs_, outputs_;
  std::map<std::pair<Tile, int>, const Descriptor*> descriptors_;
  std::map<ChannelId, int64_t> tokens_;
};

}  // namespace

Status verify(const Descriptor& descriptor, Tile tile, const Target& target) {
  const TileLimits& limits = target.limits(tile);
  if (target.kind(tile) == TileKind::kShimPl) return fail("the tile has no DMA");
  if (descriptor.address % kWordBytes != 0) {
    return fail("address {} is not on a word", descriptor.address);
  }
  TG_TRY(expect_within("length", descriptor.length, 1, limits.max_length));
  TG_TRY(expect_within("dimension count", descriptor.rank, 1, limits.dimensions));
  for (int i = 0; i < descriptor.rank; ++i) {
    const Dimension dimension = descriptor.dimensions[i];
    if (i + 1 < descriptor.rank)
      TG_TRY(expect_within("wrap", dimension.wrap, 1, limits.max_wrap()));
    TG_TRY(expect_within("step", dimension.step, 1, limits.max_step()));
  }
  TG_TRY(expect_within("iteration count", descriptor.iteration.wrap, 1, limits.max_iterations()));
  TG_TRY(expect_within("iteration step", descriptor.iteration.step, 1, limits.max_step()));
  TG_TRY(verify_lock(descriptor.acquire, tile, target));
  TG_TRY(verify_lock(descriptor.release, tile, target));
  if (descriptor.next) {
    TG_TRY(expect_within("next descriptor", *descriptor.next, 0, limits.descriptors - 1));
  }
  if (target.is_shim(tile)) {
    TG_TRY(expect_within("address", descriptor.address, 0, UINT32_MAX));
    return expect_within("region", descriptor.region, 0, TG_NPU_MAX_REGIONS - 1);
  }
  const int64_t bytes = target.memory_bytes(tile);
  const std::optional<Location> start = locate_for_dma(target, tile, descriptor.address, bytes);
  if (!start || start->offset + descriptor.extent() > bytes) {
    return fail("the {} bytes from address {:#x} are not all in one memory that the DMA can reach",
                descriptor.extent(), descriptor.address);
  }
  return {};
}

Status verify(std::span<const Instruction> program, const Target& target) {
  Verifier verifier(target);
  for (size_t index = 0; index < program.size(); ++index) {
    const Tile tile = tile_of(program[index]);
    const Status status = target.contains(tile) ? std::visit(verifier, program[index])
                                                : fail("{} has no such tile", target.name);
    if (!status)
      return fail("instruction {}, {}: {}", index, describe(tile), status.error().message);
  }
  return {};
}

}  // namespace tegula::isa
