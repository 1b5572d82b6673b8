#include "io/input.h"

#include <cctype>
#include <cmath>
#include <random>

#include "io/arrays.h"
#include "io/input_writer.h"
#include "io/picture.h"
#include "io/pixels.h"

namespace tegula {

std::string extension_of(std::string_view name) {
  std::string extension(name.substr(std::min(name.rfind('.'), name.size())));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return extension.find('/') == std::string::npos ? extension : "";
}

bool is_named_raw(std::string_view name) {
  const std::string extension = extension_of(name);
  return extension == ".bin" || extension == ".raw";
}

Result<Input> read_input(const Bytes& file, const InputSpec& spec, const InputOptions& options,
                         std::string_view name) {
  if (NpyArray::is_npy(file.span())) {
    TG_ASSIGN(const NpyArray array, NpyArray::parse(file));
    return input_from_array(array, spec, options);
  }
  const bool may_be_raw = is_named_raw(name) || options.meaning == Meaning::kRaw;
  // Raw bytes can happen to start with a picture format's signature.
  if (is_picture(file.span()) && (!may_be_raw || decode_picture(file.span(), 3))) {
    return input_from_picture(file.span(), spec, options);
  }
  if (may_be_raw) return input_from_raw(file, spec, options);
  return fail(
      "it is {}; pass a .npy or .npz array, a BMP, PNG, JPEG, WebP or TIFF picture, a WAV, .csv or "
      ".pb file, or raw bytes as .bin or with " TG_OPTION("input-as raw"),
      file.empty() ? "empty" : "of no known kind");
}

std::vector<uint8_t> random_input(const InputSpec& spec, uint32_t seed) {
  std::mt19937 random(seed);
  InputWriter writer(spec);
  const bool is_wide = writer.is_quantized() && spec.type == DType::kInt16;
  const double values = spec.holds_indices || writer.is_bool() ? 2 : is_wide ? 65536 : 256;
  for (int64_t left = element_count(spec.shape); left > 0; --left) {
    const double fraction = static_cast<double>(random()) * 0x1p-32;
    if (writer.is_float()) {
      writer.put_stored(fraction);
    } else {
      writer.put_bits(static_cast<uint64_t>(fraction * values));
    }
  }
  return std::move(writer).build({}).bytes;
}

}  // namespace tegula
