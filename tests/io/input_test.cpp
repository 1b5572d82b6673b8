#include "io/input.h"

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

using namespace std::string_literals;

Bytes npy(std::string_view type, std::string_view shape, const std::string& data,
          std::string_view fortran = "False") {
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran, shape);
  return file_of("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data);
}

const InputSpec two_by_three{DType::kInt8, {1, 2, 3}, 0.5, 1};

TEST(Input, ArraysAreReadByValue) {
  const Bytes files[] = {
      npy("|i1", "1, 2, 3", "\1\2\3\4\5\xFF"),
      npy("|i1", "2, 3", "\1\2\3\4\5\xFF"),
      npy("|i1", "1, 2, 3", "\1\4\2\5\3\xFF", "True"),
      npy(">i2", "1, 2, 3", "\0\1\0\2\0\3\0\4\0\5\xFF\xFF"s),
      // The halves 0, 0.5, 1, 1.5, 2 and -1, which are quantized.
      npy("<f2", "1, 2, 3", "\0\0\0\x38\0\x3C\0\x3E\0\x40\0\xBC"s),
  };
  for (const Bytes& file : files)
    EXPECT_EQ(must(read_input(file, two_by_three)).bytes, (Buffer{1, 2, 3, 4, 5, 255}));
}

TEST(Input, NothingIsReinterpreted) {
  const std::pair<Bytes, const char*> cases[] = {
      {npy("|i1", "1, 3, 2", "123456"), "it has shape 1x3x2, but the input has shape 1x2x3"},
      {npy("|u1", "1, 2, 3", "123456"), "it is uint8, but the input is int8"},
      {npy("<i2", "1, 2, 3", "123456123456"), "element 0 is 12849"},
      {npy("<f2", "1, 2, 3", std::string(12, '\x7F')), "element 0 is nan"},
      {npy("|i1", "1, 2, 3", "12345"), "it has 5 bytes of data"},
      {npy("|O", "1, 2, 3", "123456"), "not plain numbers"},
      {npy("|i1", "99999999999, 99999999999", ""), "past the limit"},
      {file_of("123456"), "of no known kind"},
      {file_of(""), "empty"},
      {file_of("\x89PNG broken"), "picture"},
  };
  for (const auto& [file, message] : cases)
    EXPECT_THAT(error_of(read_input(file, two_by_three)), HasSubstr(message));
}

TEST(Input, AnotherLayoutIsSuggestedAndTransposedOnlyOnRequest) {
  const InputSpec nhwc{DType::kInt8, {1, 1, 2, 3}};
  const InputSpec nchw{DType::kInt8, {1, 3, 1, 2}};
  const Bytes planes = npy("|i1", "1, 3, 1, 2", "rRgGbB");
  const Bytes rows = npy("|i1", "1, 2, 3", "rgbRGB");
  EXPECT_THAT(error_of(read_input(planes, nhwc)),
              AllOf(HasSubstr("1x3x1x2"), HasSubstr("1x1x2x3"), HasSubstr("--layout nchw")));
  EXPECT_THAT(error_of(read_input(rows, nchw)), HasSubstr("--layout nhwc"));

  const auto read = [](const Bytes& file, const InputSpec& spec, Layout layout) {
    return std::string(as_text(must(read_input(file, spec, {.layout = layout}, "a.bin")).bytes));
  };
  EXPECT_EQ(read(planes, nhwc, Layout::kNchw), "rgbRGB");
  EXPECT_EQ(read(planes, nchw, Layout::kNchw), "rRgGbB");
  EXPECT_EQ(read(rows, nchw, Layout::kNhwc), "rRgGbB");
  EXPECT_EQ(read(npy("|i1", "3, 1, 2", "rgbRGB", "True"), nhwc, Layout::kNchw), "rgbRGB");
  EXPECT_EQ(read(file_of("rRgGbB"), nhwc, Layout::kNchw), "rgbRGB");
  EXPECT_EQ(read(file_of("rgbRGB"), nhwc, Layout::kNhwc), "rgbRGB");
  EXPECT_EQ(read(file_of("rgbRGB"), nchw, Layout::kNhwc), "rRgGbB");
}

TEST(Input, MissingAxesOfOneAreAdded) {
  const Bytes file = npy("|i1", "2, 3", "123456");
  EXPECT_EQ(join(must(read_input(file, two_by_three)).notes, ""), "it is given a batch axis");
  EXPECT_EQ(as_text(must(read_input(file, {DType::kInt8, {1, 2, 3, 1}})).bytes), "123456");
}

TEST(Input, WideValuesAreNarrowedOnlyWhereTheyFit) {
  const Input half =
      must(read_input(npy(">f8", "1", "\x3F\xE0\0\0\0\0\0\0"s), {DType::kFloat32, {1}}));
  EXPECT_EQ(half.bytes, (Buffer{0, 0, 0, 0x3F}));
  EXPECT_EQ(join(half.notes, ""), "its float64 values are narrowed to float32");
  EXPECT_THAT(
      error_of(read_input(npy(">f8", "1", "\x7F\xE0\0\0\0\0\0\0"s), {DType::kFloat32, {1}})),
      HasSubstr("cannot hold"));

  const Bytes huge = npy(">i8", "1", "\x7F\2\3\4\5\6\7\1");
  EXPECT_EQ(must(read_input(huge, {DType::kInt64, {1}})).bytes, (Buffer{1, 7, 6, 5, 4, 3, 2, 127}));
  EXPECT_THAT(error_of(read_input(huge, {DType::kInt32, {1}})), HasSubstr("cannot hold"));
  EXPECT_EQ(must(read_input(npy("<i8", "1", std::string(8, '\xFF')), {DType::kInt32, {1}})).bytes,
            Buffer(4, 255));
}

TEST(Input, FloatsAreQuantizedAndClippedMuchOnlyOnRequest) {
  // The halves 1 and -65504.
  const Bytes file = npy("<f2", "2", "\0\x3C\xFF\xFB"s);
  EXPECT_THAT(error_of(read_input(file, {DType::kInt16, {2}, 0.25})),
              AllOf(HasSubstr("50% of its values are outside"), HasSubstr("--clip")));
  EXPECT_EQ(must(read_input(file, {DType::kInt16, {2}, 0.25}, {.may_clip = true})).bytes,
            (Buffer{4, 0, 0, 0x80}));
  // Only 32 past the range.
  EXPECT_EQ(must(read_input(file, {DType::kInt16, {2}, 1.998046875})).bytes,
            (Buffer{1, 0, 0, 0x80}));
}

TEST(Input, Uint8ForInt8IsPixelsOrRawAsTheUserSays) {
  const Bytes file = npy("|u1", "2", "\1\xFF");
  const InputSpec spec{DType::kInt8, {2}};
  EXPECT_THAT(error_of(read_input(file, spec)),
              AllOf(HasSubstr("--input-as pixels"), HasSubstr("--input-as raw")));
  EXPECT_EQ(must(read_input(file, spec, {.meaning = Meaning::kPixels})).bytes, (Buffer{129, 127}));
  EXPECT_EQ(must(read_input(file, spec, {.meaning = Meaning::kRaw})).bytes, (Buffer{1, 255}));
}

TEST(Input, RawBytesNeedANameOrAnOptionAndTheRightSize) {
  const Bytes file = file_of("BM3456");  // Not a picture, though it starts as one.
  EXPECT_EQ(as_text(must(read_input(file, two_by_three, {}, "a.RAW")).bytes), "BM3456");
  EXPECT_EQ(as_text(must(read_input(file, two_by_three, {.meaning = Meaning::kRaw})).bytes),
            "BM3456");
  EXPECT_THAT(error_of(read_input(file, {DType::kFloat32, {6}}, {}, "a.bin")),
              HasSubstr("it has 6 bytes, but 6 float32 needs 24"));
  EXPECT_EQ(must(read_input(file_of("\xFF"), {DType::kFloat32, {1}},
                            {.deviation = {255}, .meaning = Meaning::kPixels}, "a.bin"))
                .bytes,
            (Buffer{0, 0, 0x80, 0x3F}));
}

TEST(Input, RandomIndicesFitASmallTable) {
  const Bytes bytes(random_input({.type = DType::kInt32, .shape = {64}, .holds_indices = true}, 0));
  const std::span<const int32_t> indices = bytes.as<int32_t>();
  EXPECT_EQ(*std::ranges::min_element(indices), 0);
  EXPECT_EQ(*std::ranges::max_element(indices), 1);
}

TEST(Input, PicturesFollowTheInputsLayoutAndType) {
  const Bytes picture = file_of("P6 2 1 255\n\0\1\2\xFD\xFE\xFF"s);
  EXPECT_EQ(must(read_input(picture, {DType::kUInt8, {1, 1, 2, 3}})).bytes,
            (Buffer{0, 1, 2, 253, 254, 255}));
  EXPECT_EQ(must(read_input(picture, {DType::kInt8, {1, 3, 1, 2}})).bytes,
            (Buffer{128, 125, 129, 126, 130, 127}));
  EXPECT_THAT(error_of(read_input(picture, {DType::kInt8, {1, 640}})),
              HasSubstr("not one picture"));
}

TEST(Input, ResizingIsBilinearAboutPixelCentres) {
  const Input larger =
      must(read_input(file_of("P5 2 1 255\n\0\xC8"s), {DType::kUInt8, {1, 1, 4, 1}}));
  EXPECT_EQ(larger.bytes, (Buffer{0, 50, 150, 200}));
  EXPECT_THAT(larger.notes, ::testing::ElementsAre("resized from 2x1 to 4x1"));
  EXPECT_EQ(
      must(read_input(file_of("P5 2 2 255\n\0\x0A\x14\x1E"s), {DType::kUInt8, {1, 1, 1, 1}})).bytes,
      Buffer{15});
}

TEST(Files, AFailedWriteLeavesNothingBehind) {
  const std::string folder = ::testing::TempDir() + "tegula failed write";
  must(make_folder(folder + "/taken"));
  EXPECT_THAT(error_of(write_file(folder + "/taken", as_bytes("x"))), HasSubstr("cannot write"));
  EXPECT_THAT(error_of(write_file(folder + "/absent/file", as_bytes("x"))),
              HasSubstr("No such file"));
  EXPECT_EQ(std::filesystem::remove_all(folder), 2);
}

TEST(Files, OnePastItsLimitIsRefused) {
  const std::string path = source_path("demo/labels.txt");
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path));
  EXPECT_EQ(must(read_file(path, size)).size(), size);
  EXPECT_THAT(error_of(read_file(path, size - 1)), HasSubstr("larger than the limit"));
  EXPECT_THAT(error_of(read_file("/dev/zero", 100'000)), HasSubstr("larger than the limit"));
}

}  // namespace
}  // namespace tegula::testing
