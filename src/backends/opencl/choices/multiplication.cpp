#include "backends/opencl/choices/multiplication.h"

#include "backends/opencl/loaded_program.h"

namespace tegula::opencl {
namespace {

constexpr const char* kProbe = R"(
  const uint4 w = AT(const uint4, words + 4 * (id % 256));
  $SUMS sums = -id;
  $MULTIPLY(sums, words[id / 64], w, float4);
  AT(int4, out + 4 * id) = convert_int4($TOTALS(sums)) - convert_int4($TOTALS((($SUMS)-id)));
)";

}  // namespace

void add_multiplication(Piece& kernel, std::optional<Multiplication> multiplication) {
  constexpr std::array kMacros = {"MULTIPLY_FLOATS", "MULTIPLY_PAIRS",    "MULTIPLY_KHRONOS",
                                  "MULTIPLY_ARM",    "MULTIPLY_QUALCOMM", "MULTIPLY_NVIDIA",
                                  "MULTIPLY_VNNI"};
  const bool is_pairs = multiplication == Multiplication::kPairs;
  kernel.with({{"MULTIPLY", multiplication ? kMacros[static_cast<size_t>(*multiplication)]
                                           : "MULTIPLY_FLOAT32"},
               {"SUMS", !multiplication                             ? "float$WIDE"
                        : is_pairs                                  ? "int8"
                        : multiplication == Multiplication::kFloats ? "float4"
                                                                    : "int$WIDE"},
               {"TOTALS", is_pairs ? "SUMS_OF_PAIRS" : ""}});
}

bool multiplies_exactly(const OpenDevice& device, Multiplication multiplication) {
  // Each byte of a word takes every value, in another order.
  constexpr int64_t kWords = 1024;
  std::vector<int8_t> bytes(4 * kWords);
  for (int64_t i = 0; i < std::ssize(bytes); ++i)
    bytes[i] = static_cast<int8_t>(i / 4 * (1 + i % 4 * 2 * (i / 1024)) + 128);
  std::vector<int32_t> sums(kWords * 256);
  Kernel kernel(kProbe, std::ssize(sums) / 4);
  kernel.table("words", DType::kUInt32, Bytes(std::vector(bytes)))
      .writes("out", DType::kInt32, Scratch{4 * std::ssize(sums)})
      .with({{"WIDE", 4}});
  add_multiplication(kernel, multiplication);
  const Program program = program_of(kernel);
  const auto run = [&]() -> Status {
    TG_ASSIGN(const auto loaded, LoadedProgram::load(device, program));
    TG_ASSIGN(const auto lane, loaded->make_lane());
    TG_TRY(lane->launch(0));
    TG_TRY(lane->fetch(program.buffers.size() - 1, 4 * std::ssize(sums), sums.data()));
    return lane->wait();
  };
  if (!run()) return false;
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    for (int64_t k = 0; k < 4; ++k)
      sums[i] -= (bytes[i / 256 * 4 + k] + input_gain(multiplication)) * bytes[i % kWords * 4 + k];
    if (sums[i] != 0) return false;
  }
  return true;
}

Multiplication best_multiplication(const OpenDevice& device) {
  const Limits& limits = device.info->limits;
  static const Multiplication best =
      limits.dot_product && multiplies_exactly(device, *limits.dot_product)
          ? *limits.dot_product
          : plain_multiplication(limits);
  return best;
}

}  // namespace tegula::opencl
