#include "base/file.h"
#include "base/text.h"
#include "io/exif.h"
#include "io/input.h"
#include "io/npy.h"
#include "support/harness.h"

namespace tegula::testing {
namespace {

using namespace std::string_literals;

Bytes fixture(const std::string& name) {
  return must(read_file(source_path("tests/io/pictures/" + name)));
}

// Gives the notes.
std::string expect_as_in_pillow(const std::string& picture, const std::string& pixels,
                                Resizing resize = Resizing::kNone) {
  SCOPED_TRACE(picture + " against " + pixels);
  const Bytes expected = fixture(pixels + ".npy");
  const InputSpec spec{DType::kUInt8, must(NpyArray::parse(expected)).shape()};
  const Input input = must(read_input(fixture(picture), spec, {.resize = resize}));
  EXPECT_EQ(input.bytes, must(read_input(expected, spec)).bytes);
  return join(input.notes, "; ");
}

TEST(Picture, EveryExifOrientationIsUndoneInBothByteOrders) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    for (const char* order : {"II", "MM"}) {
      EXPECT_EQ(expect_as_in_pillow(fmt::format("{}{}.jpg", order, orientation), "upright"),
                orientation == 1
                    ? ""
                    : fmt::format("turned upright from EXIF orientation {}", orientation));
    }
  }
  expect_as_in_pillow("MM6.png", "upright");
}

TEST(Picture, DamagedExifIsHarmless) {
  for (const char* name : {"II6.jpg", "MM6.png"}) {
    const Bytes file = fixture(name);
    for (size_t at = 0; at < file.size(); ++at) {
      const Buffer cut(file.data(), file.data() + at);
      EXPECT_THAT(exif_orientation(cut), ::testing::AnyOf(1, 6));
      Buffer changed(file.data(), file.data() + file.size());
      changed[at] = 0xFF;
      EXPECT_THAT(exif_orientation(changed), ::testing::AnyOf(1, 6));
    }
  }
}

TEST(Picture, EachConversionIsMadeAndNoted) {
  const std::pair<const char*, const char*> cases[] = {
      {"colour.bmp", ""},
      {"grey.png", "its grey is repeated in 3 channels"},
      {"grey_alpha.png", "it is laid on white; its grey is repeated in 3 channels"},
      {"alpha.png", "it is laid on white"},
      {"palette_alpha.png", "its palette is looked up; it is laid on white"},
      {"colour_key.png", "it is laid on white"},
      {"grey_key.png", "it is laid on white; its grey is repeated in 3 channels"},
      {"palette.png", "its palette is looked up"},
      {"palette.bmp", "its palette is looked up"},
      {"deep.png", "its 16-bit samples keep their upper 8 bits"},
  };
  for (const auto& [name, notes] : cases) EXPECT_EQ(expect_as_in_pillow(name, name), notes);
  EXPECT_EQ(expect_as_in_pillow("wide.png", "luma"), "its colours become grey");
}

TEST(Picture, EachWayToResizeMatchesPillow) {
  EXPECT_EQ(expect_as_in_pillow("wide.png", "smaller", Resizing::kStretch),
            "resized from 20x12 to 7x5");
  expect_as_in_pillow("wide.png", "larger", Resizing::kStretch);
  EXPECT_THAT(expect_as_in_pillow("wide.png", "pad_rows", Resizing::kPad), HasSubstr("padded"));
  expect_as_in_pillow("wide.png", "pad_columns", Resizing::kPad);
  EXPECT_THAT(expect_as_in_pillow("wide.png", "crop_rows", Resizing::kCrop), HasSubstr("cropped"));
  expect_as_in_pillow("wide.png", "crop_columns", Resizing::kCrop);
  EXPECT_THAT(error_of(read_input(fixture("wide.png"), {DType::kUInt8, {1, 4, 4, 3}},
                                  {.resize = Resizing::kNone})),
              HasSubstr("the picture is 20x12, but the input takes 4x4"));
}

TEST(Picture, OneThatIsCutShortIsRefused) {
  const InputSpec spec{DType::kUInt8, {1, 4, 4, 3}};
  for (const char* name : {"colour.bmp", "palette.bmp", "wide.png", "II1.jpg"}) {
    const Bytes file = fixture(name);
    EXPECT_THAT(error_of(read_input(file.share(file.span().first(file.size() - 20)), spec)),
                ::testing::ContainsRegex("truncated|damaged"))
        << name;
  }
  EXPECT_THAT(error_of(read_input(file_of("P5 #c\n2 2 255\nabc"), spec)),
              HasSubstr("it has 17 bytes of 18"));
  EXPECT_THAT(error_of(read_input(file_of("P5 1 1 15\na"), spec)), HasSubstr("white is 15"));
}

template <typename T>
std::vector<T> values_of(const Input& input) {
  std::vector<T> values(input.bytes.size() / sizeof(T));
  std::memcpy(values.data(), input.bytes.data(), input.bytes.size());
  return values;
}

TEST(Picture, MeanAndStdFollowTheInputsChannelOrder) {
  const Bytes file = file_of("P6 2 1 255\n\x0A\x14\x1E\x28\x32\x3C");  // 10, 20 and so on to 60.
  const InputOptions options{.mean = {30, 10, 0}, .deviation = {2}, .bgr = true};
  EXPECT_EQ(values_of<float>(must(read_input(file, {DType::kFloat32, {1, 1, 2, 3}}, options))),
            (std::vector<float>{0, 5, 5, 15, 20, 20}));
  EXPECT_EQ(values_of<int16_t>(must(read_input(file, {DType::kInt16, {1, 3, 1, 2}, 0.5}, options))),
            (std::vector<int16_t>{0, 30, 10, 40, 10, 40}));

  const InputSpec narrow{DType::kInt8, {1, 1, 2, 3}, 0.125, 1};
  EXPECT_THAT(error_of(read_input(file, narrow, options)), HasSubstr("33% of its values"));
  InputOptions clipping = options;
  clipping.may_clip = true;
  EXPECT_EQ(must(read_input(file, narrow, clipping)).bytes, (Buffer{1, 41, 41, 121, 127, 127}));
  EXPECT_THAT(error_of(read_input(file, {DType::kFloat32, {1, 1, 2, 1}}, options)),
              HasSubstr("the mean has 3 values, but the input has 1 channel"));
  EXPECT_THAT(error_of(read_input(file, narrow, {.mean = {0.485}, .deviation = {0.229}})),
              HasSubstr("by 255"));
  EXPECT_THAT(
      must(read_input(file, {DType::kFloat32, {1, 1, 2, 3}}, {.deviation = {0.229}})).warnings,
      ::testing::ElementsAre(HasSubstr("by 255")));
}

TEST(Picture, GivesTheInputsOfTheRealModelsGoldens) {
  if (!shared_path("models/images/cat.bmp")) GTEST_SKIP() << "the real models are absent";
  const struct {
    const char* model;
    const char* picture;
    DType type;
    InputOptions options;
  } cases[] = {
      {"mlperf_ic", "cat", DType::kInt8},
      {"mlperf_ic_float", "cat", DType::kFloat32, {.deviation = {1}}},
      {"mobilenet_v1_uint8", "cat", DType::kUInt8},
      {"mobilenet_v2_int8", "grace_hopper", DType::kUInt8},
      {"person_detect", "grace_hopper", DType::kInt8},
      {"ssd_mobilenet_v3", "grace_hopper", DType::kInt8},
      {"yolo_fastest_face", "grace_hopper", DType::kInt8},
  };
  const auto shared = [](const std::string& name) {
    return must(read_file(shared_path("models/" + name).value_or(name)));
  };
  for (const auto& row : cases) {
    const Bytes golden = shared(row.model + "/case0/input_0.npy"s);
    const InputSpec spec{row.type, must(NpyArray::parse(golden)).shape()};
    const Bytes picture = shared(fmt::format("images/{}.bmp", row.picture));
    EXPECT_TRUE(same_bytes({must(read_input(picture, spec, row.options)).bytes},
                           {must(read_input(golden, spec)).bytes}))
        << row.model;
  }
}

}  // namespace
}  // namespace tegula::testing
