#include <algorithm>
#include <cmath>
#include <sndfile.h>

#include "base/arithmetic.h"
#include "base/elements.h"
#include "base/text.h"
#include "data/formats.h"
#include "io/input_writer.h"

namespace tegula::data {
namespace {

constexpr int64_t kMostSoundSamples = 1 << 27;

struct Sound {
  int rate = 0;
  int64_t channels = 0;
  std::vector<float> samples;  // From -1 to 1, with the channels side by side.

  int64_t length() const { return std::ssize(samples) / channels; }
};

// libsndfile reads what there is of a cut WAV file and says nothing. A writer that cannot seek
// leaves a huge size in the header, which is no sign of damage.
Status check_wav_size(const RandomAccessFile& file) {
  constexpr int64_t kUnknownSize = 0x7F00'0000;
  const std::string start = file.start(8);
  const int64_t stated = load_unaligned<uint32_t>(&as_bytes(start)[4]);
  if (!start.starts_with("RIFF") || stated <= file.size() || stated >= kUnknownSize) return {};
  return fail("the recording is truncated: it has {} bytes of {}; copy or save it again",
              file.size(), stated + 8);
}

Result<Sound> decode_sound(const RandomAccessFile& file) {
  TG_TRY(check_wav_size(file));
  FileCursor cursor{file};
  SF_VIRTUAL_IO calls{
      .get_filelen = [](void* own) -> sf_count_t { return FileCursor::at(own).file.size(); },
      .seek = [](sf_count_t offset, int whence, void* own) -> sf_count_t {
        return FileCursor::at(own).seek(offset, whence);
      },
      .read = [](void* to, sf_count_t count, void* own) -> sf_count_t {
        return FileCursor::at(own).read(to, count);
      },
      .tell = [](void* own) -> sf_count_t { return FileCursor::at(own).position; }};
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> opened(
      sf_open_virtual(&calls, SFM_READ, &info, &cursor), sf_close);
  const auto damaged = [] {
    return fail("the recording is damaged or of a kind that cannot be read; save it again as WAV");
  };
  if (!opened || info.channels < 1) return damaged();
  if (info.frames < 1) return fail("the recording is empty");
  if (info.frames > kMostSoundSamples / info.channels) {
    return fail("the recording is past the limit of {} samples", kMostSoundSamples);
  }
  Sound sound{info.samplerate, info.channels, std::vector<float>(info.frames * info.channels)};
  if (sf_readf_float(opened.get(), sound.samples.data(), info.frames) != info.frames) {
    return damaged();
  }
  return sound;
}

struct SoundAxes {
  size_t time = 0;
  std::optional<size_t> channels;
};

// Time is the free or the longest axis. Beside it there may only be an axis of channels.
std::optional<SoundAxes> sound_axes(const Shape& shape, int64_t channels) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  std::ranges::stable_sort(axes, {},
                           [&](size_t axis) { return shape[axis] < 0 ? INT64_MAX : shape[axis]; });
  if (axes.empty() && !shape.empty()) return SoundAxes{shape.size() - 1};
  if (axes.size() == 1) return SoundAxes{axes[0]};
  if (axes.size() == 2 && (shape[axes[0]] == channels || shape[axes[0]] < 0)) {
    return SoundAxes{axes[1], axes[0]};
  }
  return std::nullopt;
}

void mix_to_mono(Sound& sound) {
  const int64_t length = sound.length();
  for (int64_t i = 0; i < length; ++i) {
    double sum = 0;
    for (int64_t c = 0; c < sound.channels; ++c) sum += sound.samples[i * sound.channels + c];
    sound.samples[i] = static_cast<float>(sum / static_cast<double>(sound.channels));
  }
  sound.samples.resize(length);
  sound.channels = 1;
}

std::vector<float> in_windows(const Sound& sound, int64_t window, bool has_channels_first) {
  std::vector<float> values(round_up(sound.length(), window) * sound.channels);
  for (int64_t i = 0; i < std::ssize(sound.samples); ++i) {
    const int64_t time = i / sound.channels;
    const int64_t start = time / window * window * sound.channels;
    values[has_channels_first ? start + i % sound.channels * window + time % window : i] =
        sound.samples[i];
  }
  return values;
}

Bytes as_16_bit_samples(std::span<const float> values) {
  std::vector<int16_t> samples;
  samples.reserve(values.size());
  for (const float value : values) {
    samples.push_back(
        cast_element<int16_t>(std::clamp(std::rint(32768 * value), -32768.F, 32767.F)));
  }
  return Bytes(std::move(samples));
}

}  // namespace

bool starts_as_sound(std::string_view start) {
  return start.size() >= 12 && (start.starts_with("fLaC") || start.substr(8).starts_with("WAVE"));
}

Result<InputSource> read_sound(const RandomAccessFile& file, const Wanted& wanted) {
  TG_ASSIGN(Sound sound, decode_sound(file));
  Shape shape = wanted.ports.usual_shape(wanted.input);
  const std::optional<SoundAxes> axes = sound_axes(shape, sound.channels);
  if (!axes) {
    return fail(
        "it is a recording with {} channel{}, but the input is {}; if that takes features such as "
        "a spectrogram, compute them as in training and pass a .npy array",
        sound.channels, sound.channels == 1 ? "" : "s", to_string(shape));
  }
  const Tensor& input = wanted.ports.tensor(wanted.input);
  const InputWriter kind({input.type, {}, input.scale});
  const bool takes_integers =
      !kind.is_float() && (!kind.is_quantized() || wanted.options.meaning == Meaning::kRaw);
  InputSource source;
  source.notes.push_back(fmt::format("its samples are read at {} Hz, {}", sound.rate,
                                     takes_integers ? "as 16-bit integers" : "from -1 to 1"));
  if (!axes->channels && sound.channels > 1) {
    source.notes.push_back(fmt::format("its {} channels are averaged", sound.channels));
    mix_to_mono(sound);
  }
  if (axes->channels) shape[*axes->channels] = sound.channels;
  if (shape[axes->time] < 0) shape[axes->time] = sound.length();
  const int64_t window = shape[axes->time];
  if (sound.length() % window != 0) {
    source.notes.push_back(fmt::format("silence fills it up to a window of {} samples", window));
  }
  if (sound.length() > window) {
    shape.insert(shape.begin(), divide_up(sound.length(), window));
    source.parts = InputSource::Parts::kWindows;
  }
  std::vector<float> values =
      in_windows(sound, window, axes->channels && axes->channels < axes->time);
  source.array =
      takes_integers
          ? StoredArray::held(NpyHeader::of(DType::kInt16, shape), as_16_bit_samples(values))
          : StoredArray::held(NpyHeader::of(DType::kFloat32, shape), Bytes(std::move(values)));
  return source;
}

}  // namespace tegula::data
