#include "toolchain/runner.h"

#include <algorithm>

#include "base/text.h"
#include "io/npy.h"
#include "toolchain/source_weights.h"

namespace tegula::toolchain {
namespace {

// They share their weights, but each has an arena of its own.
constexpr size_t kMostKeptSessions = 16;

}  // namespace

Runner::Runner(Options options) : options_(std::move(options)) {
  options_.listener.note = once(options_.listener.note);
  options_.listener.warning = once(options_.listener.warning);
}

Listener::Text Runner::once(Listener::Text tell) {
  return [this, tell = std::move(tell)](std::string_view text) {
    std::string kind(text);
    for (size_t i = 0; i < paths_.size(); ++i) {
      if (!text.starts_with(paths_[i] + ": ")) continue;
      kind.erase(0, paths_[i].size());
      std::erase_if(kind, [](char c) { return c >= '0' && c <= '9'; });
      kind += std::to_string(i);
      break;
    }
    if (told_.insert(kind).second) tell(text);
  };
}

Runner::Shapes Runner::shapes_of(const data::Frame& frame, const data::ModelPorts& ports) {
  Shapes shapes(frame.size());
  for (size_t i = 0; i < frame.size(); ++i) {
    const Result<NpyArray> array = NpyArray::parse(frame[i].content);
    if (array && array->shape() != ports.usual_shape(i)) shapes[i] = array->shape();
  }
  return shapes;
}

Status Runner::open(const FrameChooser& choose) {
  TG_ASSIGN(options_, with_source_quantized(options_));
  Shapes shapes;
  const auto choose_and_see = [&](const data::ModelPorts& ports) -> Result<data::Frame> {
    TG_ASSIGN(data::Frame frame, choose(ports));
    shapes = shapes_of(frame, ports);
    return frame;
  };
  TG_ASSIGN(Session session, load_session(options_, choose_and_see));
  sessions_.emplace_front(std::move(shapes), std::move(session));
  if (sessions_.size() > kMostKeptSessions) sessions_.pop_back();
  return {};
}

Result<std::vector<Tensor>> Runner::run(const data::Frame& frame, bool continues) {
  paths_.clear();
  for (const data::InputFile& file : frame) paths_.push_back(file.path);
  const auto kept = std::ranges::find(sessions_, shapes_of(frame, session().ports),
                                      &std::pair<Shapes, Session>::first);
  if (kept != sessions_.end()) {
    sessions_.splice(sessions_.begin(), sessions_, kept);
  } else {
    TG_TRY(about(paths_[0], open([&](const data::ModelPorts& /*ports*/) { return frame; })));
  }
  if (!continues) TG_TRY(session().reset_state());
  TG_TRY(session().write_inputs(frame, options_));
  TG_TRY(about(options_.subject(), session().run()));
  return session().results();
}

}  // namespace tegula::toolchain
