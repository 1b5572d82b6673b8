#pragma once

#include "package/package.h"

namespace tegula::npu {

/// What the NPU needs in DRAM to run one partition, beside the package's filter.
struct NpuProgram {
  uint64_t architecture = 0;
  Bytes config;  ///< The control program, then the cores' scripts.
  uint32_t program_bytes = 0;
  uint32_t scratch_bytes = 0;
  Bytes layer_map;       ///< Only profiles read it, so a bad one stops nothing else.
  uint32_t columns = 0;  ///< Of the cores that it uses.
  uint32_t rows = 0;

  ByteSpan control_program() const { return config.span().first(program_bytes); }
};

/// As a partition's blobs, which docs/package.md describes.
std::vector<Bytes> blobs_of(const NpuProgram& program);
Result<NpuProgram> program_in(const Partition& partition);

}  // namespace tegula::npu
