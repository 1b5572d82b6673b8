// On files that Vela compiled. tests/ethos_oracle/make_vela_files.py makes them.
#include "base/file.h"
#include "ethos/stream_reader.h"
#include "ethos/support.h"
#include "support/graph_maker.h"

namespace tegula::testing {
namespace {

// The golden has the inputs' bytes and then the outputs'.
void expect_golden_from_vela(const std::string& name) {
  SCOPED_TRACE(name);
  const Graph graph = import_file(source_path("tests/data/ethos/demo_" + name + ".tflite"));
  const Bytes golden = must(read_file(source_path("tests/data/formats/package_1.bin")));
  ByteSpan rest = golden.span();
  const auto take = [&](std::span<const TensorId> ids) {
    Buffers buffers;
    for (const TensorId id : ids) {
      const ByteSpan own = rest.first(graph.tensors[id].bytes());
      buffers.emplace_back(own.begin(), own.end());
      rest = rest.subspan(own.size());
    }
    return buffers;
  };
  const Buffers inputs = take(graph.inputs);
  const Buffers outputs = take(graph.outputs);
  const Package package = compile_for(graph, {kNpu, kCpu});
  EXPECT_THAT(placement_of(package), ::testing::Contains(kEthos));
  EXPECT_TRUE(same_bytes(run(package, inputs), outputs));
  EXPECT_TRUE(same_bytes(run(compile_for(graph, {kCpu}), inputs), outputs));
}

TEST(EthosEmulator, GivesTheGoldensFromVelasPrograms) {
  for (const char* chip : {"ethos-u55-32", "ethos-u55-128", "ethos-u65-512"})
    expect_golden_from_vela(chip);
}

// It must read its input and its weights, and write its output, at least once.
TEST(EthosEmulator, CountsTheBytesThatMove) {
  GraphMaker maker(0);
  const TensorId y = maker.convolution(maker.input({1, 16, 16, 32}), {centred(1), centred(1)}, 64);
  const Package package =
      must(compile_for_chip(std::move(maker).build({y}), ethos::all_chips()[0]));
  const Counters counters = profile_of(package).rows.at(0).counters;
  EXPECT_EQ(counters[counter::kMacs], 16 * 16 * 32 * 64);
  EXPECT_GE(counters[counter::kSramReadBytes], 16 * 16 * 32);
  EXPECT_GE(counters[counter::kSramWriteBytes], 16 * 16 * 64);
  EXPECT_GE(counters[counter::kDramReadBytes], 64 * ethos::kChannelScaleBytes);
  EXPECT_GE(counters[counter::kRunningCycles], counters[counter::kMacs] / 32);
}

class EthosFaults : public ::testing::Test {
 protected:
  void SetUp() override {
    const Package package = must(compile_for_chip(
        import_file(source_path("demo/fashion_int8.tflite")), *ethos::chip_named("ethos-u55-128")));
    program_ = programs_of(package).at(0);
    stream_ = must(ethos::read_stream(program_.payload.span()));
    must(ethos::check_stream(stream_, region_sizes_of(program_)));
  }

  // One for each operation that the change makes fault.
  std::vector<std::string> faults_after(const std::function<void(ethos::Operation&)>& change) {
    std::vector<std::string> faults;
    for (size_t i = 0; i < stream_.operations.size(); ++i) {
      ethos::Stream changed = stream_;
      change(changed.operations[i]);
      const Status status = ethos::check_stream(changed, region_sizes_of(program_));
      if (!status) faults.push_back(status.error().message);
    }
    return faults;
  }

  static auto all_say(const char* text) {
    return AllOf(::testing::Not(::testing::IsEmpty()), ::testing::Each(HasSubstr(text)));
  }

  ethos::Program program_;
  ethos::Stream stream_;
};

TEST_F(EthosFaults, AMissingWait) {
  EXPECT_THAT(faults_after([](ethos::Operation& op) { op.waits_for_copies.reset(); }),
              all_say("wait"));
}

TEST_F(EthosFaults, ALoosenedBlockDependency) {
  EXPECT_THAT(faults_after([](ethos::Operation& op) { op.block_dependency = 3; }),
              all_say("block dependency"));
}

TEST_F(EthosFaults, AnAccessPastItsRegion) {
  const int64_t end = scratch_bytes_of(program_);
  EXPECT_THAT(faults_after([&](ethos::Operation& op) { op.output.bases[0] = round_up(end, 16); }),
              all_say("region"));
}

TEST_F(EthosFaults, ABlockThatDoesNotFit) {
  EXPECT_THAT(faults_after([](ethos::Operation& op) { op.block = ethos::kLargestBlock; }),
              all_say("buffer"));
}

TEST_F(EthosFaults, AStreamThatIsCutShort) {
  for (size_t size = 0; size < program_.payload.span().size(); size += 4)
    EXPECT_FALSE(ethos::read_stream(program_.payload.span().first(size))) << size;
}

}  // namespace
}  // namespace tegula::testing
