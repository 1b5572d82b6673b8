#include "ethos/job_file.h"

#include "ethos/checks.h"
#include "ethos/execute.h"
#include "ethos/stream_reader.h"

namespace tegula::ethos {

Result<std::vector<uint8_t>> run_job_file(ByteSpan file) {
  const auto word = [&](size_t i) -> int64_t {
    return 4 * i + 4 <= file.size() ? load_unaligned<uint32_t>(file.data() + 4 * i) : 0;
  };
  const int64_t count = word(0);
  if (count > kRegions) return fail("a job has at most {} regions", kRegions);
  const int64_t payload_start = 4 * (count + 2);
  int64_t end = payload_start + word(1);
  RegionSizes sizes{};
  for (int64_t i = 0; i < count; ++i) end += sizes[i] = word(2 + i);
  if (end != std::ssize(file)) return fail("the job does not have the size that it states");
  TG_ASSIGN(const Stream stream, read_stream(file.subspan(payload_start, word(1))));
  TG_TRY(check_stream(stream, sizes));

  std::vector<uint8_t> memory(file.begin() + payload_start + word(1), file.end());
  Regions regions{memory.data()};
  for (int64_t i = 1; i < count; ++i) regions[i] = regions[i - 1] + sizes[i - 1];
  TG_TRY(execute(stream, regions, [] { return Status(); }));
  memory.erase(memory.begin(), memory.begin() + sizes[kConstantRegion]);
  return memory;
}

}  // namespace tegula::ethos
