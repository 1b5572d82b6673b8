#include "base/file.h"
#include "compiler/source.h"
#include "graph/validate.h"
#include "package_file/format.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

Buffer demo_package() {
  return must(write_package(
      compile_for(import_file(source_path("demo/fashion_int8.tflite")), {kNpu, kCpu})));
}

TEST(Package, IsByteIdenticalEveryTime) { EXPECT_EQ(demo_package(), demo_package()); }

TEST(Package, KeepsEveryPrimitive) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Package package = compile_for(GraphMaker(seed).random_graph(2000), {kNpu, kCpu});
    const Buffer file = must(write_package(package));
    const Package read = must(read_package(Bytes(file)));
    EXPECT_EQ(must(write_package(read)), file);
    const Buffers inputs = random_inputs(package.groups[0].graph, seed);
    EXPECT_TRUE(same_bytes(run(must(package_from(Bytes(file), {{{kReference}}})), inputs),
                           run(package, inputs)));
  }
}

TEST(Package, RunsAsCompiledUnlessAskedOtherwise) {
  const Bytes file(demo_package());
  const Package same = must(package_from(file, {}));
  EXPECT_EQ(same.groups[0].partitions[0].backend, kNpu);
  const Package retargeted = must(package_from(file, {.target = npu_target("npu2")}));
  EXPECT_EQ(retargeted.backends, same.backends);
  EXPECT_NE(first_program(retargeted).architecture, first_program(same).architecture);
}

TEST(Package, DamageIsNamed) {
  const Buffer good = demo_package();
  const auto error_with = [&](size_t at) {
    Buffer file = good;
    file[at] ^= 1;
    return error_of(read_package(Bytes(file)));
  };
  EXPECT_THAT(error_with(offsetof(PackageHeader, version)),
              HasSubstr("has format 3, and this tegula reads up to format 2"));
  for (size_t at = offsetof(PackageHeader, checksum); at < good.size(); at += 1013) {
    EXPECT_THAT(error_with(at), HasSubstr("checksum"));
    EXPECT_THAT(error_of(read_package(Bytes(Buffer(good.data(), good.data() + at)))),
                HasSubstr("truncated"));
  }
}

TEST(Package, AGoodChecksumDoesNotExcuseABadGraph) {
  Package package = compile_for(one_convolution({1, 4, 4, 3}, {}, 2), {kCpu});
  package.groups[0].graph.tensors[package.groups[0].graph.outputs[0]].shape[3] = 1;
  EXPECT_THAT(error_of(read_package(Bytes(must(write_package(package))))),
              HasSubstr("its output has shape 1x4x4x1"));
}

TEST(Package, TooManyNodesAreRefused) {
  Graph graph;
  graph.nodes.resize(1'000'001);
  EXPECT_THAT(error_of(validate(graph)), HasSubstr("past the limit of 1,000,000 primitives"));
}

// The expected output is TensorFlow Lite's, for the model that the package was made from.
TEST(Package, TheStoredFormat1FileStillRuns) {
  const Bytes file = must(read_file(source_path("tests/data/formats/package_1.tgl")));
  const Bytes golden = must(read_file(source_path("tests/data/formats/package_1.bin")));
  const auto split = golden.span().end() - 10;
  for (const CompileRequest& request : {CompileRequest{}, CompileRequest{{{kCpu}}}}) {
    EXPECT_TRUE(same_bytes(run(must(package_from(file, request)), {{golden.span().begin(), split}}),
                           {{split, golden.span().end()}}));
  }
}

}  // namespace
}  // namespace tegula::testing
