// Writes packages with the layers of ResNet-50 and MobileNetV2 and seeded int8 weights, so that a
// GPU can be measured with no download. The argument is a folder.
#include "base/file.h"
#include "package_file/format.h"
#include "support/graph_maker.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

Window square(int64_t size, int64_t stride = 1) {
  return {centred(size, stride), centred(size, stride)};
}

Graph with_classifier(GraphMaker maker, TensorId x) {
  const TensorId scores = maker.convolution(maker.mean(x, {1, 2}), {}, 1000);
  return std::move(maker).build({scores});
}

Graph resnet50(int64_t batch) {
  GraphMaker maker(0);
  TensorId x = maker.convolution(maker.input({batch, 224, 224, 3}), square(7, 2), 64);
  x = maker.pool(x, Pool::Kind::kMax, square(3, 2));
  for (const auto& [width, blocks] :
       {std::pair<int64_t, int>{64, 3}, {128, 4}, {256, 6}, {512, 3}}) {
    for (int block = 0; block < blocks; ++block) {
      const int64_t stride = block == 0 && width > 64 ? 2 : 1;
      const TensorId shortcut = block == 0 ? maker.convolution(x, square(1, stride), 4 * width) : x;
      x = maker.convolution(maker.convolution(x, {}, width), square(3, stride), width);
      x = maker.add(maker.convolution(x, {}, 4 * width), shortcut);
    }
  }
  return with_classifier(std::move(maker), x);
}

Graph mobilenet_v2() {
  struct Stage {
    int64_t expansion, channels, blocks, stride;
  };
  constexpr Stage kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                               {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};
  GraphMaker maker(0);
  TensorId x = maker.convolution(maker.input({1, 224, 224, 3}), square(3, 2), 32);
  for (const auto& [expansion, channels, blocks, stride] : kStages) {
    for (int64_t block = 0; block < blocks; ++block) {
      const int64_t wide = expansion * maker.shape(x)[3];
      TensorId y = expansion > 1 ? maker.convolution(x, {}, wide) : x;
      y = maker.convolution(maker.convolution(y, square(3, block == 0 ? stride : 1), wide, wide),
                            {}, channels);
      x = block == 0 ? y : maker.add(y, x);
    }
  }
  x = maker.convolution(x, {}, 1280);
  return with_classifier(std::move(maker), x);
}

void write_model(const std::string& path, Graph graph) {
  must(write_file(path, must(write_package(compile_for(std::move(graph), {kCpu})))));
}

}  // namespace
}  // namespace tegula::testing

int main(int argc, char** argv) try {
  using namespace tegula::testing;
  if (argc != 2) throw std::runtime_error("give a folder");
  write_model(fmt::format("{}/mobilenet_v2.tgl", argv[1]), mobilenet_v2());
  write_model(fmt::format("{}/resnet50_batch_32.tgl", argv[1]), resnet50(32));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
