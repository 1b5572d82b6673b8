#include "data/frame_reader.h"

namespace tegula::data {
namespace {

Result<std::optional<Cut>> cut_for(const InputSource& source, const Wanted& wanted) {
  if (!source.array || wanted.purpose != Purpose::kEvaluating ||
      source.parts != InputSource::Parts::kByShape) {
    return frames_in(source, wanted);
  }
  const ModelPorts& ports = wanted.ports;
  for (const Shape& shape : ports.shapes[wanted.input]) {
    if (auto cut = samples_in(source.array->shape(), with_one_row(shape), ports.has_state))
      return cut;
  }
  if (!holds_samples(source.array->shape(), ports, wanted.input)) return std::nullopt;
  return fail(
      "{}: the model takes a batch of {}, but samples are evaluated one by one; give " TG_OPTION(
          "shape") " a first size of 1",
      source.name, ports.usual_shape(wanted.input)[0]);
}

}  // namespace

Result<FrameReader> FrameReader::open(const FileGroup& files, const ModelPorts& ports,
                                      const InputOptions& options, Purpose purpose) {
  FrameReader frames;
  for (size_t i = 0; i < files.size(); ++i) {
    const Wanted wanted{ports, i, options, purpose};
    Stream& stream = frames.streams_.emplace_back();
    TG_ASSIGN(stream.source, files[i].open(wanted));
    TG_ASSIGN(stream.cut, cut_for(stream.source, wanted));
    const int64_t count = stream.cut.value_or(Cut()).count;
    if (count == 1 || count == frames.count()) continue;
    if (frames.count() != 1) {
      return fail("{} holds {} inputs, but {} holds {}", stream.source.name, count,
                  frames.source().name, frames.count());
    }
    frames.longest_ = i;
  }
  return frames;
}

Result<Bytes> FrameReader::Stream::next() {
  if (held) return *held;
  if (!cut) {
    TG_ASSIGN(held, source.whole());
    return *held;
  }
  if (!reader) {
    TG_ASSIGN(reader, about(source.name, source.array->open_by_rows()));
  }
  TG_ASSIGN(Bytes part, about(source.name, source.array->read_part(reader, cut->each)));
  if (cut->count == 1) held = part;
  return part;
}

Result<Frame> FrameReader::next() {
  Frame frame;
  for (Stream& stream : streams_) {
    TG_ASSIGN(Bytes content, stream.next());
    frame.push_back({stream.source.name, std::move(content), stream.source.notes});
  }
  return frame;
}

Result<Frame> FrameReader::whole() {
  for (Stream& stream : streams_) {
    if (!stream.cut) continue;
    if (stream.source.parts == InputSource::Parts::kByShape && !stream.cut->has_own_axis) {
      stream.cut.reset();
    } else if (stream.cut->count > 1) {
      stream.source.notes.push_back(
          fmt::format("only the first of its {} frames is taken", stream.cut->count));
    }
  }
  return next();
}

}  // namespace tegula::data
