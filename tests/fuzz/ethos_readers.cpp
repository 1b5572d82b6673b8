// Ethos-U command streams, and their compressed weights.
#include "ethos/cycles.h"
#include "ethos/disassemble.h"
#include "ethos/execute.h"
#include "ethos/stream_reader.h"
#include "ethos/support.h"
#include "ethos/weight_decoder.h"
#include "ethos/weight_encoder.h"
#include "fuzz/readers.h"

namespace tegula::testing {
namespace {

constexpr int64_t kEthosRegionBytes = 1 << 15;

// The size of a payload, the payload, and then its constants.
Buffers stream_seeds() {
  Buffers seeds;
  for (uint32_t seed = 0; seed < 48; ++seed) {
    const ethos::Chip& chip = ethos::all_chips()[seed % ethos::all_chips().size()];
    for (const ethos::Program& program :
         programs_of(must(compile_for_chip(random_integer_graph(seed, 200), chip)))) {
      Buffer& file = seeds.emplace_back();
      append_bytes(file, static_cast<uint32_t>(program.payload.span().size()));
      for (const ByteSpan part : {program.payload.span(), program.constants.span()})
        file.insert(file.end(), part.begin(), part.end());
    }
  }
  return seeds;
}

Status read_ethos_stream(ByteSpan file) {
  if (file.size() < 4) return fail("it has no size");
  const size_t size = std::min<size_t>(load_unaligned<uint32_t>(file.data()), file.size() - 4);
  TG_ASSIGN(const ethos::Stream stream, ethos::read_stream(file.subspan(4, size)));
  for (const ethos::Operation& op : stream.operations) ethos::disassemble(op);
  const ByteSpan rest = file.subspan(4 + size);
  Buffer constants(rest.begin(), rest.end());
  Buffer scratch(kEthosRegionBytes);
  TG_TRY(ethos::check_stream(stream, {std::ssize(constants), kEthosRegionBytes}));
  ethos::time_stream(stream);
  const auto end = std::chrono::steady_clock::now() + kRunLimit;
  return ethos::execute(stream, {constants.data(), scratch.data()}, [&]() -> Status {
    if (std::chrono::steady_clock::now() > end) return fail("it takes too long");
    return {};
  });
}

// The number of weights, and then their stream.
Buffers weight_seeds() {
  Buffers seeds;
  for (uint32_t seed = 1; seed < 20; ++seed) {
    const std::vector<int16_t> weights = random_weights(seed);
    Buffer& file = seeds.emplace_back();
    append_bytes(file, static_cast<uint16_t>(weights.size()));
    std::ranges::copy(ethos::encode_weights(weights), std::back_inserter(file));
  }
  return seeds;
}

Status read_ethos_weights(ByteSpan file) {
  if (file.size() < 2) return fail("it has no count");
  TG_TRY(ethos::decode_weights(file.subspan(2), load_unaligned<uint16_t>(file.data())));
  return {};
}

}  // namespace

Reader ethos_stream_reader() { return {"ethos_stream", false, stream_seeds, read_ethos_stream}; }
Reader ethos_weight_reader() { return {"ethos_weights", false, weight_seeds, read_ethos_weights}; }

}  // namespace tegula::testing
