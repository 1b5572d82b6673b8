#include "backends/npu/program.h"

namespace tegula::npu {
namespace {

struct ProgramHeader {
  uint64_t architecture;
  uint32_t program_bytes, scratch_bytes, columns, rows;
};

}  // namespace

std::vector<Bytes> blobs_of(const NpuProgram& program) {
  const ProgramHeader header{program.architecture, program.program_bytes, program.scratch_bytes,
                             program.columns, program.rows};
  return {Bytes(std::vector{header}), program.config, program.layer_map};
}

Result<NpuProgram> program_in(const Partition& partition) {
  const std::vector<Bytes>& blobs = partition.blobs;
  if (blobs.size() == 3 && blobs[0].size() == sizeof(ProgramHeader) && !blobs[1].empty()) {
    const auto header = load_unaligned<ProgramHeader>(blobs[0].data());
    if (header.program_bytes <= blobs[1].size()) {
      return NpuProgram{header.architecture,  blobs[1], header.program_bytes,
                        header.scratch_bytes, blobs[2], header.columns,
                        header.rows};
    }
  }
  return fail("the package is invalid: an NPU program is missing or cut short");
}

}  // namespace tegula::npu
