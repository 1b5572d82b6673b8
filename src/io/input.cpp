#include "io/input.h"

#include <cmath>
#include <random>

#include "base/text.h"
#include "embedded/rounding.h"
#include "io/image.h"
#include "io/npy.h"

namespace tegula {
namespace {

struct Limits {
  double low;
  double high;
};

// For int64, what a double holds exactly.
Limits limits_of(DType type) {
  if (type == DType::kUInt8) return {0, 255};
  const double half = std::ldexp(1, std::min(static_cast<int>(8 * size_of(type) - 1), 53));
  return {-half, half - 1};
}

void append(std::vector<uint8_t>& bytes, DType type, double value) {
  if (type == DType::kFloat32) return append_bytes(bytes, static_cast<float>(value));
  const auto whole = static_cast<int64_t>(value);
  for (int64_t i = 0; i < size_of(type); ++i) bytes.push_back(static_cast<uint8_t>(whole >> 8 * i));
}

Result<Input> from_array(const NpyArray& array, const InputSpec& spec) {
  if (array.shape() != spec.shape && with_leading_one(array.shape()) != spec.shape) {
    return fail(
        "it has shape {}, but the input has shape {}; save the array in that shape and layout",
        to_string(array.shape()), to_string(spec.shape));
  }
  if (const auto bytes = array.bytes_if(spec.type)) return Input{{bytes->begin(), bytes->end()}};
  const std::string type = array.type_name();
  if (is_8_bit(spec.type) && type.ends_with("int8") && type != name_of(spec.type)) {
    return fail("it is {}, but the input is {}; convert the array, or pass a picture for pixels",
                type, name_of(spec.type));
  }

  Input input;
  const Limits limits = limits_of(spec.type);
  const bool quantizes = array.is_float() && is_8_bit(spec.type) && spec.scale > 0;
  for (int64_t i = 0, count = element_count(spec.shape); i < count; ++i) {
    double value = array.at(i);
    if (quantizes && !std::isnan(value)) {
      value = tg_quantize(static_cast<float>(value), spec.scale, spec.zero_point,
                          static_cast<int32_t>(limits.low), static_cast<int32_t>(limits.high));
    }
    if (spec.type != DType::kFloat32 &&
        !(value >= limits.low && value <= limits.high && value == std::floor(value))) {
      return fail("element {} is {}, which the {} input cannot hold", i, value, name_of(spec.type));
    }
    append(input.bytes, spec.type, value);
  }
  if (quantizes) {
    input.notes.push_back(fmt::format(
        "its {} values are taken as real numbers, and quantized with scale {} and zero point {}",
        type, spec.scale, spec.zero_point));
  } else if (type != name_of(spec.type)) {
    input.notes.push_back(
        fmt::format("its {} values are converted to {}", type, name_of(spec.type)));
  }
  return input;
}

Result<Input> from_picture(ByteSpan file, const InputSpec& spec) {
  const auto is_colour_count = [](int64_t size) { return size == 1 || size == 3; };
  Shape shape = spec.shape;
  if (shape.size() == 2 || (shape.size() == 3 && !is_colour_count(shape[2]) && shape[0] == 1))
    shape.push_back(1);
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4 || shape[0] != 1 || spec.shape.size() < 3 ||
      !(is_colour_count(shape[1]) || is_colour_count(shape[3])) ||
      !(is_8_bit(spec.type) || spec.type == DType::kFloat32)) {
    return fail("it is a picture, but the input is {} {}, not one picture; pass a .npy array",
                to_string(spec.shape), name_of(spec.type));
  }
  const bool planar = !is_colour_count(shape[3]);
  const int64_t channels = shape[planar ? 1 : 3];
  const int64_t height = shape[planar ? 2 : 1];
  const int64_t width = shape[planar ? 3 : 2];

  Input input;
  TG_ASSIGN(Image image, decode_image(file, static_cast<int>(channels)));
  if (image.height != height || image.width != width) {
    input.notes.push_back(
        fmt::format("resized from {}x{} to {}x{}", image.width, image.height, width, height));
    image = resize(image, height, width);
  }
  const bool is_float = spec.type == DType::kFloat32;
  if (spec.type != DType::kUInt8) {
    input.notes.push_back(
        fmt::format("pixels 0 to 255 become {}", is_float ? "0.0 to 1.0" : "-128 to 127"));
  }
  const int64_t area = height * width;
  for (int64_t i = 0; i < area * channels; ++i) {
    const double pixel = image.pixels[planar ? i % area * channels + i / area : i];
    append(input.bytes, spec.type, is_float ? pixel / 255 : pixel + limits_of(spec.type).low);
  }
  return input;
}

}  // namespace

Result<Input> read_input(const Bytes& file, const InputSpec& spec) {
  if (is_image(file.span())) return from_picture(file.span(), spec);
  if (!NpyArray::is_npy(file.span())) {
    return fail("it is {}; pass a .npy array or a BMP, PNG or JPEG picture",
                file.empty() ? "empty" : "of no known kind");
  }
  TG_ASSIGN(const NpyArray array, NpyArray::parse(file));
  return from_array(array, spec);
}

std::vector<uint8_t> random_input(const InputSpec& spec, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<uint8_t> bytes;
  for (int64_t left = element_count(spec.shape); left > 0; --left) {
    const double fraction = std::ldexp(static_cast<double>(random()), -32);
    append(bytes, spec.type, spec.type == DType::kFloat32 ? fraction : fraction * 256);
  }
  return bytes;
}

}  // namespace tegula
