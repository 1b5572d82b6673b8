// Classifies the raw bytes at the start of a file on an emulated NPU: the input goes straight into
// device memory, and the request is asynchronous and profiled.
#include <algorithm>
#include <fstream>
#include <iostream>

#include <tegula/tegula.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: pipeline MODEL INPUT.bin");
  const tegula::Model model(argv[1], "npu,cpu");
  tegula::Context context(model);

  const size_t bytes = model.tensor(TG_INPUT, 0).bytes;
  tegula::Buffer input(model.info().device, bytes, TG_CACHED);
  if (!std::ifstream(argv[2], std::ios::binary)
           .read(static_cast<char*>(input.info().pointer), bytes)) {
    throw std::runtime_error("cannot read the input");
  }
  input.flush();
  context.bind(TG_INPUT, 0, input);

  std::vector<int8_t> scores(model.tensor(TG_OUTPUT, 0).bytes);
  context.bind(TG_OUTPUT, 0, scores);

  tg_request request{};
  request.is_profiled = 1;
  context.submit(request, [&](tg_status status) {
    if (status != TG_OK) return;
    std::cout << "class " << std::max_element(scores.begin(), scores.end()) - scores.begin()
              << '\n';
  });
  context.wait();
  std::cout << context.profile().total().running_cycles << " emulated cycles\n";
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
