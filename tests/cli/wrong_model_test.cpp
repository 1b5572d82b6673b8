#include "compiler/source.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

using namespace std::string_literals;

struct WrongFile {
  const char* kind;
  std::string content;
  const char* message;
};

// A member's local header, and names where the directory would be.
std::string zip(const std::string& first, const std::string& others = "") {
  return "PK\3\4" + std::string(22, '\0') + static_cast<char>(first.size()) + "\0\0\0"s + first +
         "data" + others;
}

std::vector<WrongFile> wrong_files() {
  const std::string onnx = "\x08\x07\x12\x07pytorch";
  return {
      {"LfsPointer",
       "version https://git-lfs.github.com/spec/v1\r\noid sha256:4d\r\nsize 4276352\r\n",
       "this is a Git LFS pointer to a 4.3 MB file; run git lfs pull"},
      {"Html", "\n\n<!DOCTYPE html>\n<html lang=\"en\">", "an HTML page"},
      {"Empty", "", "the file is empty"},
      {"Truncated", "\x1C\0\0\0TFL3\0\0"s, "truncated"},
      {"Zip", zip("model.tflite"), "a zip archive; unpack it"},
      {"Gzip", "\x1F\x8B\x08", "a gzip archive"},
      {"Tar", "BZh" + std::string(254, '\0') + "ustar", "a tar archive"},
      {"SevenZip", "7z\xBC\xAF\x27\x1C", "a 7z archive"},
      {"Xz", "\3757zXZ", "an xz archive"},
      {"Bzip2", "BZh91AY&SY", "a bzip2 archive"},
      {"PyTorchZip", zip("model/data.pkl"), "a PyTorch file"},
      {"PyTorchPickle", "\x80\2\x8A\nl\xFC\x9C", "PyTorch .pt"},
      {"KerasH5", "\x89HDF\r\n\x1A\n", "Keras .h5"},
      {"KerasZip", zip("metadata.json", "config.json model.weights.h5"), "a Keras model"},
      {"CArray",
       "unsigned char m[] = {\n  0x1c, 0x00, 0x00, 0x00,\n  0x54, 0x46, 0x4c, 0x33, 0x14\n};",
       "a C array"},
      {"Gguf", "GGUF\3\0\0\0"s, "a GGUF file of weights with no graph"},
      {"Safetensors", "\x48\1\0\0\0\0\0\0{\"__metadata__\":"s, "optimum-cli export onnx"},
      {"Rknn", "RKNN\0\0\0\0"s, "already compiled for a Rockchip NPU (.rknn); pass the original"},
      {"Hef", "\1HEF\0\0\0\0"s, "already compiled for a Hailo NPU"},
      {"Axmodel", onnx + ":\x0C\n\x0A\"\x08neu mode", "already compiled for an AXERA NPU"},
      {"Png", "\x89PNG\r\n\x1A\n", "a picture, not a model"},
      {"Jpeg", "\xFF\xD8\xFF\xE0", "a picture, not a model"},
      {"Bmp", "BM6\1\0\0\0\0\0\0"s, "a picture, not a model"},
      {"Npy", "\x93NUMPY\1", "a NumPy array, not a model"},
      {"Npz", zip("arr_0.npy"), "a NumPy .npz archive"},
      {"Onnx", onnx, "truncated"},
      {"OpenVino", "<?xml version=\"1.0\"?>\n<net name=\"m\" version=\"11\">", "truncated"},
      {"Unknown", "BMW, Audi", "not a TFLite, Circle, ONNX or OpenVINO IR"},
  };
}

class WrongModel : public ::testing::TestWithParam<WrongFile> {};

TEST_P(WrongModel, IsNamedByItsContent) {
  const std::string& content = GetParam().content;
  const auto error_for = [&](size_t size) {
    return error_of(package_from(Bytes(Buffer(content.data(), content.data() + size)), {}));
  };
  EXPECT_THAT(error_for(content.size()), HasSubstr(GetParam().message));
  for (size_t size = 0; size < content.size(); ++size) EXPECT_NE(error_for(size), "no error");
}

INSTANTIATE_TEST_SUITE_P(Each, WrongModel, ::testing::ValuesIn(wrong_files()),
                         [](const auto& test) { return test.param.kind; });

}  // namespace
}  // namespace tegula::testing
