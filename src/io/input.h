#pragma once

#include "base/bytes.h"
#include "graph/input_pixels.h"
#include "io/layout.h"

namespace tegula {

/// What a model expects at one of its inputs.
struct InputSpec {
  DType type = DType::kInt8;
  Shape shape;
  float scale = 0;
  int32_t zero_point = 0;
  bool holds_indices = false;
  PixelConvention pixels;
};

/// What the numbers in an array or a raw file mean.
enum class Meaning : uint8_t { kValues, kPixels, kRaw };

/// What the user says about the files.
struct InputOptions {
  std::vector<double> mean;       ///< Empty, one value, or one for each of the input's channels.
  std::vector<double> deviation;  ///< The same.
  const UsualPixels* usual = nullptr;  ///< Replaces `mean` and `deviation`.
  std::optional<bool> bgr;
  std::optional<Resizing> resize;
  std::optional<Layout> layout;  ///< Of arrays and raw files.
  Meaning meaning = Meaning::kValues;
  bool may_clip = false;  ///< Accept any amount of clipping to the input's range.
  /// Pictures are padded and resized as CoreDLA's tools do, and stay 0 to 255 unless the model or
  /// another option says otherwise.
  bool is_like_coredla = false;

  bool normalizes() const { return !mean.empty() || !deviation.empty() || usual != nullptr; }
};

struct Input {
  std::vector<uint8_t> bytes;
  std::vector<std::string> notes;     ///< Each conversion that was needed.
  std::vector<std::string> warnings;  ///< Signs that the values are not what the model expects.
  bool is_from_pixels = false;
};

/// In lower case and with its dot, as in ".csv". Empty if the name has none.
std::string extension_of(std::string_view name);

/// Whether a file's name ends in .bin or .raw, in upper or lower case.
bool is_named_raw(std::string_view name);

/// Reads a .npy array or a picture, converting its values to the input's type. Any other file is
/// taken as raw bytes only if the options or the extension of its `name` say so, never because its
/// size fits.
Result<Input> read_input(const Bytes& file, const InputSpec& spec, const InputOptions& options = {},
                         std::string_view name = "");

/// The same bytes for the same seed on every machine. Floats are from 0 to 1. Indices are 0 or 1,
/// which suits a table, a mask or a class of any size from 2.
std::vector<uint8_t> random_input(const InputSpec& spec, uint32_t seed);

}  // namespace tegula
