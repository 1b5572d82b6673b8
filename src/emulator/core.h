#pragma once

#include "emulator/vector_unit.h"

namespace tegula::emulator {

class Lock;

/// Runs one core's program. Instructions on registers run ahead of the global clock. One whose
/// effect another process could see first waits for the clock to catch up.
class Core final : public Process {
 public:
  /// The core's work is charged to the control instruction whose transfer delivered the parameters
  /// that the core read last. Before any such read, it is charged to `loader`.
  Core(Array& array, Tile tile, std::span<const uint32_t> program, Owner loader);

  void wake() override;
  std::string name() const override { return "the core of " + describe(tile_); }

  bool has_halted() const { return halted_; }
  const Lock* awaited_lock() const { return awaited_; }
  std::string describe_state() const;

 private:
  /// False if the core has to wait first, in which case nothing has changed.
  bool execute(isa::CoreInstruction instruction);
  bool execute_visible(isa::CoreInstruction instruction);
  void execute_vector(int number, int operands_register);
  bool catch_up();
  Lock& lock_at(uint32_t number);
  const uint8_t* read_parameters(uint32_t address, int64_t bytes);
  void spend(int64_t cycles);
  void book_work(uint64_t macs = 0);

  Array& array_;
  const Timing& timing_;
  Tile tile_;
  Owner owner_;
  uint64_t busy_ = 0;  // Cycles worked for the current owner.
  std::vector<isa::CoreInstruction> program_;
  CoreMemory memory_;
  VectorUnit vector_unit_;
  std::array<uint32_t, isa::kRegisters> registers_{};
  uint32_t next_ = 0;
  Time time_;
  Time unbooked_since_;
  bool halted_ = false;
  bool operands_open_ = false;
  const Lock* awaited_ = nullptr;
};

}  // namespace tegula::emulator
