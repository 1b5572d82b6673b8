#include "io/pixels.h"

#include <algorithm>
#include <cmath>

#include "io/input_writer.h"
#include "io/picture.h"

namespace tegula {
namespace {

// With no --mean or --std, a pixel is stored as `offset + pixel * range / 255`.
struct Spread {
  double offset = 0;
  double range = 255;
};

Spread default_spread(const InputWriter& writer, DType type) {
  if (writer.is_float()) return {0, 1};
  if (type == DType::kInt8) return {-128, 255};
  // int16 is quantized symmetrically, so a model for 0 to 1 or 0 to 255 uses the upper half.
  return {0, writer.is_quantized() ? writer.highest() : 255};
}

Result<std::vector<double>> per_channel(const char* option, std::vector<double> values,
                                        int64_t channels, double otherwise) {
  if (values.size() <= 1)
    return std::vector<double>(channels, values.empty() ? otherwise : values[0]);
  if (std::ssize(values) == channels) return values;
  return fail("{} has {} values, but the input has {} channel{}; give one, or one per channel",
              option, values.size(), channels, channels == 1 ? "" : "s");
}

Status fit_size(Picture& picture, const PictureAxes& axes, Resizing how) {
  Image& image = picture.image;
  if (image.height == axes.height && image.width == axes.width) return {};
  if (how == Resizing::kNone) {
    return fail(
        "the picture is {}x{}, but the input takes {}x{}; use --resize stretch, pad or crop",
        image.width, image.height, axes.width, axes.height);
  }
  const char* manner = how == Resizing::kPad ? ", padded with black" : ", cropped to the middle";
  picture.notes.push_back(fmt::format("resized from {}x{} to {}x{}{}", image.width, image.height,
                                      axes.width, axes.height,
                                      how == Resizing::kStretch ? "" : manner));
  const auto resize = how == Resizing::kStretch ? stretch : how == Resizing::kPad ? pad : crop;
  image = resize(image, axes.height, axes.width);
  return {};
}

std::vector<uint8_t> planes_of(const Image& image) {
  const int64_t area = image.height * image.width;
  std::vector<uint8_t> planes(image.pixels.size());
  for (int64_t i = 0; i < std::ssize(planes); ++i) {
    planes[i] = image.pixels[i % area * image.channels + i / area];
  }
  return planes;
}

}  // namespace

Result<Input> input_from_pixels(ByteSpan pixels, const InputSpec& spec, const InputOptions& options,
                                std::vector<std::string> notes) {
  InputWriter writer(spec);
  if (writer.is_bool()) return fail("it has pixels, but the input is bool; pass a bool array");
  const PictureAxes axes = picture_axes(spec.shape).value_or(PictureAxes{.channels = 1});
  const int64_t step = axes.layout == Layout::kNchw ? axes.height * axes.width : 1;
  TG_ASSIGN(const auto mean, per_channel("--mean", options.mean, axes.channels, 0));
  TG_ASSIGN(const auto deviation, per_channel("--std", options.deviation, axes.channels, 1));
  const Spread spread = default_spread(writer, spec.type);

  for (int64_t i = 0; i < std::ssize(pixels); ++i) {
    const int64_t channel = i / step % axes.channels;
    const double pixel = pixels[options.bgr ? i + (axes.channels - 1 - 2 * channel) * step : i];
    if (options.normalizes()) {
      writer.put_real((pixel - mean[channel]) / deviation[channel]);
    } else {
      const double value = spread.offset + pixel * spread.range / 255;
      writer.put_stored(writer.is_float() ? value : std::round(value));
    }
  }

  if (options.bgr && axes.channels == 3) notes.emplace_back("channels are in the order B, G, R");
  if (options.normalizes()) {
    notes.push_back(fmt::format("pixels become (pixel - mean) / std{}",
                                writer.is_quantized() ? ", " + writer.quantization() : ""));
  } else if (writer.is_float()) {
    notes.emplace_back("pixels 0 to 255 become 0.0 to 1.0, which --mean and --std change");
  } else if (spread.offset != 0 || spread.range != 255) {
    notes.push_back(fmt::format("pixels 0 to 255 become {:g} to {:g}", spread.offset,
                                spread.offset + spread.range));
  }
  Input input = std::move(writer).finish(std::move(notes), "check --mean and --std");
  if (std::ranges::all_of(deviation, [](double value) { return std::abs(value) < 1; })) {
    input.warnings.emplace_back(
        "--mean and --std apply to pixels from 0 to 255; multiply those meant for 0 to 1 by 255");
  }
  input.is_from_pixels = true;
  return input;
}

Result<Input> input_from_picture(ByteSpan file, const InputSpec& spec,
                                 const InputOptions& options) {
  const std::optional<PictureAxes> axes = picture_axes(spec.shape);
  if (!axes || axes->batch != 1) {
    return fail("it is a picture, but the input is {} {}, not one picture; pass a .npy array",
                to_string(spec.shape), name_of(spec.type));
  }
  TG_ASSIGN(Picture picture, decode_picture(file, axes->channels));
  TG_TRY(fit_size(picture, *axes, options.resize));
  const std::vector<uint8_t> pixels =
      axes->layout == Layout::kNchw ? planes_of(picture.image) : std::move(picture.image.pixels);
  return input_from_pixels(pixels, spec, options, std::move(picture.notes));
}

}  // namespace tegula
