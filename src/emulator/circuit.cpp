#include "emulator/circuit.h"

#include "base/text.h"
#include "emulator/array.h"

namespace tegula::emulator {
namespace {

// Bounds the memory that a segment needs, whatever its descriptors say.
constexpr int64_t kMaxSegmentBytes = 1 << 20;

}  // namespace

Circuit::Circuit(Array& array, Channel& source) : array_(array), ends_{&source} {
  source.attach(*this);
}

void Circuit::clear_sinks() {
  ends_.resize(1);
  loose_end_.reset();
}

void Circuit::add_sink(Channel& sink, Time latency) {
  ends_.push_back(&sink);
  sink.attach(*this);
  latency_ = std::max(latency_, latency);
}

void Circuit::try_start() {
  if (state_ != State::kStalled || loose_end_ || !std::ranges::all_of(ends_, &Channel::is_ready)) {
    return;
  }
  moving_ = ends_;
  int64_t bytes = kMaxSegmentBytes;
  top_rate_ = moving_.front()->rate();
  for (const Channel* end : moving_) {
    bytes = std::min(bytes, end->bytes_left());
    top_rate_ = std::min(top_rate_, end->rate());
  }
  segment_.resize(bytes);
  for (Channel* end : moving_) end->begin_segment(bytes);

  // The switches are a pipeline, so their latency counts only if they have run empty since the last
  // segment.
  const Time now = array_.events.now();
  if (last_moved_ && now - *last_moved_ <= latency_) return start_flowing();
  state_ = State::kFillingPipeline;
  array_.events.schedule(*this, now + latency_);
}

void Circuit::wake() {
  if (state_ == State::kFillingPipeline) {
    start_flowing();
  } else {
    finish_segment();
  }
}

void Circuit::start_flowing() {
  state_ = State::kFlowing;
  started_ = rate_since_ = array_.events.now();
  bytes_left_ = static_cast<double>(segment_.size());
  rate_ = 0;
  shared_.clear();
  for (const Channel* end : moving_) {
    if (Bandwidth* bandwidth = end->bandwidth()) {
      bandwidth->users.push_back({this, end->bandwidth_per_byte(), top_rate_});
      shared_.push_back(bandwidth);
    }
  }
  for (Bandwidth* bandwidth : shared_) share_out(*bandwidth);
  if (rate_ == 0) update_rate();
}

// Max-min fairness: whoever wants less than an equal share leaves the rest to the others.
void Circuit::share_out(Bandwidth& bandwidth) {
  double level = 0;
  for (size_t satisfied = 0;;) {
    double left = bandwidth.capacity;
    size_t count = 0;
    for (const Bandwidth::User& user : bandwidth.users) {
      if (const double wanted = user.circuit->top_rate_ * user.per_byte; wanted <= level) {
        left -= wanted;
        ++count;
      }
    }
    if (count == bandwidth.users.size() || (level > 0 && count <= satisfied)) break;
    satisfied = count;
    level = left / static_cast<double>(bandwidth.users.size() - count);
  }
  for (Bandwidth::User& user : bandwidth.users) {
    const double rate = std::min(user.circuit->top_rate_, level / user.per_byte);
    if (std::exchange(user.rate, rate) != rate) user.circuit->update_rate();
  }
}

void Circuit::update_rate() {
  double rate = top_rate_;
  for (const Bandwidth* bandwidth : shared_) {
    for (const Bandwidth::User& user : bandwidth->users) {
      if (user.circuit == this) rate = std::min(rate, user.rate);
    }
  }
  const Time now = array_.events.now();
  bytes_left_ = std::max(0.0, bytes_left_ - rate_ * (now - rate_since_));
  rate_ = rate;
  rate_since_ = now;
  array_.events.schedule(*this, now + bytes_left_ / rate_);
}

void Circuit::finish_segment() {
  for (Bandwidth* bandwidth : shared_) {
    std::erase_if(bandwidth->users,
                  [&](const Bandwidth::User& user) { return user.circuit == this; });
  }
  for (Bandwidth* bandwidth : shared_) share_out(*bandwidth);
  state_ = State::kStalled;
  last_moved_ = array_.events.now();

  // An endless task serves every layer, so its bytes are charged to the instruction that queued the
  // task at the other end.
  const auto finite = std::ranges::find_if_not(moving_, &Channel::is_endless);
  const Owner payer = (finite != moving_.end() ? *finite : moving_.front())->owner();
  array_.ledger.add_stream_time(payer, *last_moved_ - started_);
  for (Channel* end : moving_) {
    end->end_segment(segment_, end->is_endless() ? payer : end->owner(), started_);
  }
  try_start();
}

std::string Circuit::describe_blockers() const {
  std::vector<std::string> names;
  for (const Channel* end : ends_) {
    if (!end->is_ready()) names.push_back(end->name());
  }
  if (loose_end_) {
    names.push_back(fmt::format("a reader of port {} {} of {}", name_of(loose_end_->port.bundle),
                                loose_end_->port.number, describe(loose_end_->tile)));
  }
  return join(names, " and ");
}

}  // namespace tegula::emulator
