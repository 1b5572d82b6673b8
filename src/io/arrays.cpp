#include "io/arrays.h"

#include <cmath>

#include "io/input_writer.h"
#include "io/pixels.h"

namespace tegula {
namespace {

using Notes = std::vector<std::string>;

Layout other(Layout layout) { return layout == Layout::kNchw ? Layout::kNhwc : Layout::kNchw; }

Shape with_rank_4(const Shape& shape) {
  return shape.size() == 3 ? with_leading_one(shape) : shape;
}

bool fits_transposed(const Shape& array, Layout layout, const Shape& input) {
  const Shape full = with_rank_4(array);
  return full.size() == 4 && in_other_layout(full, layout) == with_rank_4(input);
}

// Names the axes of size 1 that an array needs to match the input's shape: empty if it already
// matches, and nothing if no such axes would make it match.
std::optional<std::string_view> missing_axes(Shape array, const Shape& input) {
  if (array == input) return "";
  if (with_leading_one(array) == input) return "a batch axis";
  array.push_back(1);
  if (input.size() != 4) return std::nullopt;
  if (array == input) return "a channel axis";
  if (with_leading_one(array) == input) return "a batch axis and a channel axis";
  return std::nullopt;
}

// The array with its elements in the order of the input's.
Result<NpyArray> arranged(const NpyArray& array, const Shape& input, std::optional<Layout> layout,
                          Notes& notes) {
  const auto missing = missing_axes(array.shape(), input);
  if (layout && fits_transposed(array.shape(), *layout, input) &&
      (!missing || picture_axes(input).value_or(PictureAxes()).layout != *layout)) {
    notes.emplace_back(*layout == Layout::kNchw ? "transposed from NCHW to NHWC"
                                                : "transposed from NHWC to NCHW");
    return array.in_other_layout(*layout);
  }
  if (missing) {
    if (!missing->empty()) notes.push_back(fmt::format("it is given {}", *missing));
    return array;
  }
  // With one channel, both layouts have the same elements, so a stack may have been cut into
  // either.
  if (layout && picture_axes(input).value_or(PictureAxes()).channels == 1 &&
      fits_transposed(array.shape(), other(*layout), input))
    return array.in_other_layout(other(*layout));
  std::string advice = "save the array in that shape";
  // If both layouts fit, advise the later one, which is not the input's own.
  const Layout own = picture_axes(input).value_or(PictureAxes()).layout;
  for (const Layout guess : {own, other(own)}) {
    if (!fits_transposed(array.shape(), guess, input)) continue;
    advice = guess == Layout::kNchw ? "if the array is NCHW, pass " TG_OPTION("layout nchw")
                                    : "if the array is NHWC, pass " TG_OPTION("layout nhwc");
  }
  return fail("it has shape {}, but the input has shape {}; {}", to_string(array.shape()),
              to_string(input), advice);
}

Result<Input> as_pixels(const NpyArray& array, const InputSpec& spec, const InputOptions& options,
                        Notes notes) {
  std::vector<uint8_t> pixels(element_count(spec.shape));
  for (int64_t i = 0; i < std::ssize(pixels); ++i) {
    const double value = array.at(i);
    if (!(value >= 0 && value <= 255 && value == std::floor(value))) {
      return fail("element {} is {}, but pixels are whole numbers from 0 to 255", i, value);
    }
    pixels[i] = static_cast<uint8_t>(value);
  }
  return input_from_pixels(pixels, spec, options, std::move(notes));
}

Result<Input> as_same_bits(const NpyArray& array, const InputSpec& spec, Notes notes) {
  InputWriter writer(spec);
  const bool is_bool = writer.is_bool();
  if (const auto bytes = array.bytes_if(spec.type); bytes && !is_bool) {
    return Input{{bytes->begin(), bytes->end()}, std::move(notes)};
  }
  for (int64_t i = 0, count = element_count(spec.shape); i < count; ++i) {
    const uint64_t bits = array.bits_at(i);
    if (is_bool && bits > 1) return fail("element {} is {}, but a bool is 0 or 1", i, bits);
    writer.put_bits(bits);
  }
  return std::move(writer).build(std::move(notes));
}

// Bytes far above the model's input range are most likely pixels that have not been scaled.
Status check_for_unscaled_pixels(const NpyArray& array, const InputSpec& spec) {
  if (spec.pixels.mean.empty()) return {};
  const double highest = real_range(spec.pixels).second;
  for (int64_t i = 0, count = element_count(spec.shape); i < count; ++i) {
    if (array.at(i) <= highest + 1) continue;
    return fail(
        "it is uint8 and element {} is {}, but for this model {}; pass " TG_OPTION("input-as pixels") " if it has "
        "pixels, or " TG_OPTION("input-as raw") " to take its values as they are",
        i, array.at(i), describe_scaling(spec.pixels));
  }
  return {};
}

Result<Input> as_values(const NpyArray& array, const InputSpec& spec, const InputOptions& options,
                        Notes notes) {
  InputWriter writer(spec);
  const bool is_raw = options.meaning == Meaning::kRaw;
  if (writer.is_float() && !is_raw && array.type_name() == "uint8") {
    TG_TRY(check_for_unscaled_pixels(array, spec));
  }
  const bool quantizes = array.is_float() && writer.is_quantized() && !is_raw;
  for (int64_t i = 0, count = element_count(spec.shape); i < count; ++i) {
    const double value = array.at(i);
    if (quantizes ? std::isnan(value) : !writer.holds(value)) {
      return fail("element {} is {}, which the {} input cannot hold", i, value, name_of(spec.type));
    }
    if (quantizes) {
      writer.put_real(value);
    } else {
      writer.put_stored(value);
    }
  }
  notes.push_back(quantizes
                      ? fmt::format("its {} values are taken as real numbers, and {}",
                                    array.type_name(), writer.quantization())
                      : fmt::format("its {} values are {} to {}", array.type_name(),
                                    array.width() > size_of(spec.type) ? "narrowed" : "converted",
                                    name_of(spec.type)));
  if (!options.may_clip) TG_TRY(writer.check_clipping("scale the array as in training"));
  return std::move(writer).build(std::move(notes));
}

}  // namespace

Result<Input> input_from_array(const NpyArray& array, const InputSpec& spec,
                               const InputOptions& options) {
  Notes notes;
  TG_ASSIGN(const NpyArray ordered, arranged(array, spec.shape, options.layout, notes));
  const std::string type = array.type_name();
  if (options.meaning == Meaning::kPixels && (type == "uint8" || picture_axes(spec.shape))) {
    return as_pixels(ordered, spec, options, std::move(notes));
  }
  if (type == name_of(spec.type)) return as_same_bits(ordered, spec, std::move(notes));
  if (!is_8_bit(spec.type) || !type.ends_with("int8")) {
    return as_values(ordered, spec, options, std::move(notes));
  }
  if (options.meaning != Meaning::kRaw) {
    return fail("it is {}, but the input is {}; {}pass " TG_OPTION(
                    "input-as raw") " to take its bytes as they are",
                type, name_of(spec.type),
                type == "uint8"
                    ? "pass " TG_OPTION("input-as pixels") " if it has pixels from 0 to 255, or "
                    : "convert the array, or ");
  }
  notes.push_back(fmt::format("its {} bytes are taken as {}", type, name_of(spec.type)));
  return as_same_bits(ordered, spec, std::move(notes));
}

Result<Input> input_from_raw(const Bytes& file, const InputSpec& spec,
                             const InputOptions& options) {
  const DType type = options.meaning == Meaning::kPixels ? DType::kUInt8 : spec.type;
  const int64_t expected = element_count(spec.shape) * size_of(type);
  if (static_cast<int64_t>(file.size()) != expected) {
    return fail("it has {} bytes, but {} {} needs {}; a .npy array would carry its type and shape",
                file.size(), to_string(spec.shape), name_of(type), expected);
  }
  Shape shape = spec.shape;
  const std::optional<PictureAxes> axes = picture_axes(shape);
  const Layout own = axes.value_or(PictureAxes()).layout;
  if (options.layout == other(own) && (axes || shape.size() == 4)) {
    shape = in_other_layout(with_rank_4(shape), own);
  }
  return input_from_array(NpyArray(file, type, std::move(shape)), spec, options);
}

}  // namespace tegula
