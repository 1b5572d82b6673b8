# Builds the example, runs it, and fails unless it gives the expected output.
#
#   make run                       on this computer
#   make run BOARD=mps2-an385      on a Cortex-M3 under QEMU
#   make run BOARD=mps2-an386      on a Cortex-M4 under QEMU
#   make run BOARD=mps3-an547      on a Cortex-M55 under QEMU
#   make run BOARD=virt-rv32       on RV32IMC under QEMU
#   make -s run TRACE=1 > board.log
#                                  with a log for `tegula profile --against` and `tegula verify --against`
#   make run NPU=mapped            with the NPU behind mapped registers, served by tegula-emulator
#   make run NPU_DEVICE=FILE       with the NPU that is already behind that file
#   make run AOT_SPLITTER_EXAMPLE_MODEL=FILE AOT_SPLITTER_EXAMPLE_INPUT=FILE
#                                  splits that model first, into build/split
#   make clean                     removes what these made, and nothing else
include example/settings.mk

BOARD ?= host
NPU ?= $(if $(NPU_DEVICE),mapped,emulator)
NPU_TARGET ?= target.json
NPU_TIMEOUT_MS ?= 120000
CFLAGS ?= -O2
is_riscv := $(filter virt-rv32,$(BOARD))
CROSS ?= $(if $(is_riscv),riscv64-unknown-elf-,arm-none-eabi-)
QEMU ?= qemu-system-$(if $(is_riscv),riscv32,arm)

# Paths reach the shell as variables, so any character may be in them.
export TEGULA_BIN TEGULA_LIB NPU_TARGET NPU_DEVICE

require = test -e "$$$(1)/$(2)" || \
  { echo "error: $(2) is not in '$$$(1)'; set $(1) to its folder" >&2; exit 1; }

boards := host mps2-an385 mps2-an386 mps3-an547 virt-rv32

# The folder may hold the user's own build/ or actual_output.mem, so only known files are removed.
was_built_in = grep -qs -e '-ffp-contract=off -iquote' $(1)/command
record_output = [ ! -f actual_output.mem ] || cksum < actual_output.mem > build/actual_output.sum
is_own_output = { [ -f actual_output.mem ] && [ ! -h actual_output.mem ] && \
  { cksum < actual_output.mem | cmp -s - build/actual_output.sum || \
    cmp -s actual_output.mem expected_output.mem; }; }
refuse_if_there = if [ -e $(1) ] || [ -h $(1) ]; then \
  echo "error: $(1) is in the way, and is not as make left it; move or delete it" >&2; exit 1; fi
remove_output = if $(is_own_output); then rm actual_output.mem; fi
make_way_for_output = $(remove_output); $(call refuse_if_there,actual_output.mem)
in_split := $(MAKE) --no-print-directory -C build/split AOT_SPLITTER_EXAMPLE_MODEL=

.PHONY: all run clean FORCE
.DELETE_ON_ERROR:
.SUFFIXES:
all:

clean:
	@$(remove_output)
	@for folder in $(addprefix build/,$(boards)); do \
	  if $(call was_built_in,$$folder); then rm -f $$folder/example $$folder/npu $$folder/command; fi; \
	done
	@if [ -f build/split.sums ] && [ -f build/split/Makefile ]; then $(in_split) clean; fi
	@[ ! -f build/split.sums ] || while read -r sum bytes file; do \
	  if [ -f "$$file" ] && [ "$$(cksum < "$$file")" = "$$sum $$bytes" ]; then rm "$$file"; fi; \
	done < build/split.sums
	@rm -f build/actual_output.sum build/split.sums
	@find $(addprefix build/,$(boards) split) -type d -empty -delete 2> /dev/null; \
	  rmdir build 2> /dev/null; true

ifneq ($(AOT_SPLITTER_EXAMPLE_MODEL),)

export AOT_SPLITTER_EXAMPLE_MODEL AOT_SPLITTER_EXAMPLE_INPUT

build/split: FORCE
	@$(call require,TEGULA_BIN,tegula)
	"$$TEGULA_BIN/tegula" split "$$AOT_SPLITTER_EXAMPLE_MODEL" -o $@ --name $(NAME) $(SPLIT_OPTIONS) \
	  $(if $(AOT_SPLITTER_EXAMPLE_INPUT),-i "$$AOT_SPLITTER_EXAMPLE_INPUT")
	@cksum $$(sed -n 's|^ *"file": "\(.*\)",$$|$@/\1|p' $@/manifest.json) > build/split.sums

all: build/split
	@$(in_split) all

run: build/split
	@$(make_way_for_output)
	@$(in_split) run $(if $(NPU_DEVICE),NPU_DEVICE="$$(realpath "$$NPU_DEVICE")"); status=$$?; \
	  if [ -f build/split/actual_output.mem ]; then cp build/split/actual_output.mem .; fi; \
	  $(record_output); exit $$status

else

folder := build/$(BOARD)
program := $(folder)/example
sources := $(NAME).c example/main.c
flags := -std=c99 -Wall -Wextra -Werror -ffp-contract=off -iquote .
flags += $(if $(filter-out 0,$(TRACE)),-D$(CAPITALS)_HOOK)

ifeq ($(BOARD),host)
  compiler := $(CC)
  sources += example/boards/host.c
  bus := $(NPU)
  command := $(program)
  ifeq ($(filter $(NPU),emulator mapped),)
    $(error NPU is '$(NPU)'; choose emulator or mapped)
  endif
else
  processor_mps2-an385 := -mthumb -mcpu=cortex-m3
  processor_mps2-an386 := -mthumb -mcpu=cortex-m4 -mfloat-abi=hard
  processor_mps3-an547 := -mthumb -mcpu=cortex-m55 -mfloat-abi=hard
  processor_virt-rv32 := -march=rv32imc -mabi=ilp32
  ifeq ($(processor_$(BOARD)),)
    $(error BOARD is '$(BOARD)'; choose one of $(boards))
  endif
  compiler := $(CROSS)gcc
  flags += $(processor_$(BOARD)) -ffreestanding -ffunction-sections -fdata-sections
  sources += example/boards/semihosted.c example/boards/$(if $(is_riscv),riscv,cortex_m).c
  machine := $(if $(is_riscv),virt -bios none,$(BOARD))
  libraries := -nostdlib -L example/boards -T $(BOARD).ld -Wl,--gc-sections -lgcc
  bus := semihosted
  # With -icount, each instruction takes one nanosecond, so the board's timer counts them.
  command := $(QEMU) -machine $(machine) -display none -monitor none -serial none -icount shift=0 \
    -semihosting-config enable=on,target=native -kernel $(program)
endif

ifneq ($(wildcard example/ethos_emulated.c),)
  sources += example/ethos_emulated.c
  window := $(folder)/npu
  flags += -DNPU_WINDOW=\"$(window)\"
  check := $(call require,TEGULA_BIN,tegula-emulator)
else ifeq ($(USES_NPU),1)
  flags += -DNPU_TIMEOUT_MS=$(NPU_TIMEOUT_MS)
  sources += embedded/npu_driver.c embedded/npu_card.c example/npu_$(bus).c
  ifeq ($(bus),emulator)
    libraries := -L "$$TEGULA_LIB" -Xlinker -rpath -Xlinker "$$TEGULA_LIB" -ltegula_emulator
    libraries += -Wl,--allow-shlib-undefined
    check := $(call require,TEGULA_LIB,libtegula_emulator.so)
  else
    sources += $(if $(filter mapped,$(bus)),embedded/npu_mapped.c)
    window := $(folder)/npu
    flags += -DNPU_WINDOW=\"$(window)\"
    ifeq ($(NPU_DEVICE),)
      check := $(call require,TEGULA_BIN,tegula-emulator)
      command := "$$TEGULA_BIN/tegula-emulator" $(window) --target "$$NPU_TARGET" \
        --memory $(NPU_MEMORY) -- $(command)
    else
      command := ln -s "$$(realpath "$$NPU_DEVICE")" $(window) && $(command)
    endif
  endif
endif

all: $(program)

run: $(program)
	@$(make_way_for_output)
	@rm -f $(window)
	@$(command); status=$$?; $(record_output); exit $$status

embedded := $(filter-out actual_output.mem,$(wildcard *.mem))
others := $(wildcard *.h embedded/*.h embedded/*/*.h embedded/*/*/*.h example/*.h example/boards/*)

$(program): $(sources) $(embedded) $(others) $(folder)/command
	$(compiler) $(flags) $(CFLAGS) $(sources) $(libraries) $(LDFLAGS) -o $@

# Changes when the way of building does.
$(folder)/command: export text = $(compiler) $(flags) $(CFLAGS) $(sources) $(LDFLAGS) $(TEGULA_LIB)
$(folder)/command: FORCE
	@$(check)
	@$(call was_built_in,$(folder)) || \
	  for file in $@ $(program) $(folder)/npu; do $(call refuse_if_there,$$file); done
	@mkdir -p $(folder)
	@printf '%s\n' "$$text" | cmp -s - $@ || printf '%s\n' "$$text" > $@

endif
