#include "io/pixels.h"

#include <algorithm>
#include <cmath>

#include "io/input_writer.h"
#include "io/picture.h"

namespace tegula {
namespace {

// An integer input with no scale can only mean the pixel values themselves.
bool takes_levels(const InputSpec& spec) {
  const InputWriter kind({spec.type, {}, spec.scale});
  return !kind.is_float() && !kind.is_quantized();
}

std::string usual_choices() {
  std::string text;
  for (const UsualPixels& usual : usual_pixels()) {
    text += fmt::format("\n  " TG_OPTION("pixels {}") "{:{}}{}", usual.name, "",
                        10 - std::string_view(usual.name).size(), usual.known_from);
  }
  return text + "\n  " TG_OPTION("mean M") " " TG_OPTION("std S") "   any other: (pixel - M) / S";
}

// A mean and deviation between 0 and 1 are usually meant for pixels that were first divided by 255.
bool is_meant_for_fractions(const InputOptions& options) {
  const auto are_fractions = [](const std::vector<double>& values) {
    return !values.empty() && std::ranges::all_of(values, [](double x) { return x > 0 && x < 1; });
  };
  return are_fractions(options.mean) && are_fractions(options.deviation);
}

Status fit_size(Picture& picture, const PictureAxes& axes, Resizing how, bool is_like_coredla) {
  Image& image = picture.image;
  const bool pads_to_square = is_like_coredla && how == Resizing::kPad;
  if (image.height == axes.height && image.width == axes.width &&
      (!pads_to_square || image.height == image.width)) {
    return {};
  }
  if (how == Resizing::kNone) {
    return fail("the picture is {}x{}, but the input takes {}x{}; use " TG_OPTION(
                    "resize stretch") ", pad or crop",
                image.width, image.height, axes.width, axes.height);
  }
  const char* manner = how == Resizing::kPad ? ", padded with black" : ", cropped to the middle";
  picture.notes.push_back(fmt::format("resized from {}x{} to {}x{}{}", image.width, image.height,
                                      axes.width, axes.height,
                                      how == Resizing::kStretch ? "" : manner));
  auto* resize = crop;
  if (how == Resizing::kStretch) resize = is_like_coredla ? stretch_as_opencv : stretch;
  if (how == Resizing::kPad) resize = is_like_coredla ? stretch_square_as_opencv : pad;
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

PixelConvention chosen_convention(const InputSpec& spec, const InputOptions& options) {
  PixelConvention chosen = spec.pixels;
  chosen.resize = options.resize.value_or(chosen.resize);
  const bool is_usually_bgr = options.usual != nullptr && options.usual->convention.bgr;
  chosen.bgr = options.bgr.value_or(chosen.bgr || is_usually_bgr);
  if (options.usual != nullptr) {
    chosen.mean = options.usual->convention.mean;
    chosen.deviation = options.usual->convention.deviation;
    if (chosen.bgr) std::ranges::reverse(chosen.mean);
    if (chosen.bgr) std::ranges::reverse(chosen.deviation);
  } else if (options.normalizes()) {
    chosen.mean = options.mean.empty() ? std::vector{0.0} : options.mean;
    chosen.deviation = options.deviation.empty() ? std::vector{1.0} : options.deviation;
  } else if (chosen.mean.empty() && (takes_levels(spec) || options.is_like_coredla)) {
    const bool is_shifted = spec.type == DType::kInt8;
    const double step = is_shifted && spec.scale > 0 ? spec.scale : 1;
    chosen.mean = {is_shifted ? 128.0 + spec.zero_point : 0.0};
    chosen.deviation = {1 / step};
  }
  return chosen;
}

Status check_convention(const PixelConvention& convention, int64_t channels) {
  if (convention.mean.empty()) {
    return fail("the model does not say how it takes pixels; give what it was trained with:{}",
                usual_choices());
  }
  for (const auto& [name, values] :
       {std::pair{"mean", &convention.mean}, {"std", &convention.deviation}}) {
    if (values->size() == 1 || std::ssize(*values) == channels) continue;
    return fail(
        "the {0} has {1} values, but the input has {2} channel{3}; give " TG_OPTION("{0}") " one, or one per "
        "channel",
        name, values->size(), channels, channels == 1 ? "" : "s");
  }
  return {};
}

Result<Input> input_from_pixels(ByteSpan pixels, const InputSpec& spec, const InputOptions& options,
                                std::vector<std::string> notes) {
  InputWriter writer(spec);
  if (writer.is_bool()) return fail("it has pixels, but the input is bool; pass a bool array");
  if (is_meant_for_fractions(options)) {
    return fail(
        TG_OPTION("mean") " and " TG_OPTION("std") " apply to pixels from 0 to 255; multiply those meant for 0 to 1 by 255, "
        "or give one of these:{}",
        usual_choices());
  }
  const PictureAxes axes = picture_axes_with_alpha(spec.shape).value_or(PictureAxes{.channels = 1});
  const PixelConvention convention = chosen_convention(spec, options);
  TG_TRY(check_convention(convention, axes.channels));
  const auto& [mean, deviation] = std::tie(convention.mean, convention.deviation);
  const bool is_bgr = convention.bgr && axes.channels >= 3;

  const int64_t step = axes.layout == Layout::kNchw ? axes.height * axes.width : 1;
  for (int64_t i = 0; i < std::ssize(pixels); ++i) {
    const int64_t channel = i / step % axes.channels;
    const double pixel = pixels[is_bgr && channel < 3 ? i + (2 - 2 * channel) * step : i];
    writer.put_real((pixel - mean[channel % mean.size()]) / deviation[channel % deviation.size()]);
  }
  // Under the model's own convention, clipping is what its quantizer intended, so it is not
  // checked.
  if ((options.normalizes() || spec.pixels.mean.empty()) && !options.may_clip) {
    TG_TRY(writer.check_clipping(
        "check " TG_OPTION("pixels") ", " TG_OPTION("mean") " and " TG_OPTION("std")));
  }

  if (is_bgr) notes.emplace_back("channels are in the order B, G, R");
  if (!takes_levels(spec) || real_range(convention) != std::pair{0.0, 255.0}) {
    notes.push_back(describe_scaling(convention) +
                    (writer.is_quantized() ? ", " + writer.quantization() : ""));
  }
  Input input = std::move(writer).build(std::move(notes));
  if (!options.deviation.empty() &&
      std::ranges::all_of(deviation, [](double value) { return std::abs(value) < 1; })) {
    input.warnings.emplace_back(TG_OPTION("mean") " and " TG_OPTION(
        "std") " apply to pixels from 0 to 255; multiply those meant for 0 to 1 by 255");
  }
  input.is_from_pixels = true;
  return input;
}

Result<Input> input_from_picture(ByteSpan file, const InputSpec& spec,
                                 const InputOptions& options) {
  const std::optional<PictureAxes> axes = picture_axes_with_alpha(spec.shape);
  if (!axes || axes->batch != 1) {
    return fail("it is a picture, but the input is {} {}, not one picture; pass a .npy array",
                to_string(spec.shape), name_of(spec.type));
  }
  TG_ASSIGN(Picture picture, decode_picture(file, axes->channels));
  TG_TRY(
      fit_size(picture, *axes, chosen_convention(spec, options).resize, options.is_like_coredla));
  const std::vector<uint8_t> pixels =
      axes->layout == Layout::kNchw ? planes_of(picture.image) : std::move(picture.image.pixels);
  return input_from_pixels(pixels, spec, options, std::move(picture.notes));
}

}  // namespace tegula
