#include "runtime/cache.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "kernels/decoder.h"
#include "runtime/workspace.h"

namespace tegula {
namespace {

// A program's masks have a column for each position that it has room for. Up to this many elements
// they cost little, so one program serves all lengths. A long prompt gets less room.
constexpr int64_t kMostIdleMaskElements = 1 << 17;

// An axis of 1 or less would be taken for one that broadcasts.
constexpr int64_t kLeastRoom = 2;

}  // namespace

Cache::Cache(const FlexibleModel& model) : model_(model), declared_(*model.ports().cache) {
  const Graph& graph = model.ports().graph;
  tokens_ =
      declared_.tokens.empty() ? std::nullopt : find_named(graph, graph.inputs, declared_.tokens);
  for (const GrowingAxis& mask : declared_.masks) {
    if (const std::optional<size_t> input = find_named(graph, graph.inputs, mask.input))
      masks_.push_back({*input, mask.axis});
  }
}

Result<FlexibleModel::Program> Cache::begin(std::span<const Shape> inputs) {
  added_ = tokens_ ? inputs[*tokens_][1] : 0;
  if (length_ + added_ > model_.cache_limit()) {
    return fail(
        Cause::kBadArgument,
        "the cache holds {} positions, and {} more would pass its limit of {}; cut it back, "
        "reset it, or raise " TG_OPTION("cache-limit"),
        length_, added_, model_.cache_limit());
  }
  if (tokens_ && element_count(inputs[*tokens_]) == 0)
    return fail(Cause::kBadArgument, "input '{}' is empty", printable(declared_.tokens));
  if (length_ > 0 && !why_copied_.empty()) return copied(inputs);
  for (const Mask& mask : masks_) {
    if (const int64_t size = inputs[mask.input][mask.axis]; tokens_ && size != length_ + added_) {
      const Graph& graph = model_.ports().graph;
      return fail(Cause::kBadArgument,
                  "input '{}' covers {} positions, but the cache holds {} and {} are new",
                  printable(graph.tensors[graph.inputs[mask.input]].name), size, length_, added_);
    }
  }
  Result<FlexibleModel::Program> program = in_place(inputs);
  if (program || length_ > 0 || program.error().cause == Cause::kOutOfMemory) return program;
  why_copied_ = program.error().message;
  parts_ = std::vector<Part>(declared_.tensors.size());
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].tensor = declared_.tensors[i].tensor;
    parts_[i].tensor.shape = declared_.shape_of(i, tokens_ ? inputs[*tokens_][0] : 1, 0);
  }
  return copied(inputs);
}

Result<FlexibleModel::Program> Cache::in_place(std::span<const Shape> inputs) {
  if (!tokens_) return fail("no input has its tokens");
  const int64_t limit = model_.cache_limit();
  const auto needed = static_cast<int64_t>(std::bit_ceil<uint64_t>(length_ + added_));
  const int64_t capacity =
      added_ * limit <= kMostIdleMaskElements ? limit : std::min(limit, needed);
  const int64_t room = std::max(capacity - added_, kLeastRoom);
  shapes_.resize(inputs.size());
  std::ranges::copy(inputs, shapes_.begin());
  for (Mask& mask : masks_)
    mask.columns = std::exchange(shapes_[mask.input][mask.axis], room + added_);
  TG_ASSIGN(const FlexibleModel::Program program, model_.program_for(shapes_, room));
  TG_TRY(hold_pages(program.model->graph()));
  why_copied_.clear();
  return program;
}

// The program's inputs are the caller's, the length, and the caches.
Status Cache::hold_pages(const Graph& graph) {
  const std::span ids = std::span(graph.inputs).subspan(shapes_.size() + 1);
  const auto fits = [&](const Part& part, TensorId id) {
    const Tensor& own = graph.tensors[id];
    return part.tensor.type == own.type && part.tensor.shape[1] == own.shape[1] &&
           part.tensor.shape[2] == own.shape[2];
  };
  if (!why_copied_.empty() || !std::ranges::equal(parts_, ids, fits)) {
    if (length_ > 0) {
      return fail(Cause::kWrongOrder,
                  "the cache is for another batch size than these inputs; reset the state first");
    }
    std::vector<Part> parts(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      parts[i].tensor = graph.tensors[ids[i]];
      parts[i].tensor.shape[0] = divide_up(model_.cache_limit() + kLeastRoom, kernels::kPanel);
      parts[i].memory = ZeroedBytes(parts[i].tensor.bytes());
    }
    parts_ = std::move(parts);
  }
  for (Mask& mask : masks_)
    grow(mask.padded, graph.tensors[graph.inputs[mask.input]].bytes(), charge_);
  return {};
}

Result<FlexibleModel::Program> Cache::copied(std::span<const Shape> inputs) {
  shapes_.assign(inputs.begin(), inputs.end());
  for (const Part& part : parts_) shapes_.push_back(part.tensor.shape);
  return model_.program_for(shapes_);
}

std::span<uint8_t> Cache::input(size_t index, std::span<uint8_t> given) {
  const size_t count = model_.ports().graph.inputs.size();
  if (index >= count) {
    if (why_copied_.empty() && index == count)
      return {reinterpret_cast<uint8_t*>(&length_), sizeof length_};
    const Part& part = parts_[index - count - (why_copied_.empty() ? 1 : 0)];
    return {part.memory.data(), static_cast<size_t>(part.tensor.bytes())};
  }
  const auto mask = std::ranges::find(masks_, index, &Mask::input);
  if (mask == masks_.end() || !why_copied_.empty()) return given;
  const int64_t rows = element_count(shapes_[index], 0, mask->axis);
  const int64_t row = std::ssize(given) / rows;
  const int64_t padded_row = row / mask->columns * shapes_[index][mask->axis];
  for (int64_t i = 0; i < rows; ++i)
    std::memcpy(mask->padded.data() + i * padded_row, given.data() + i * row, row);
  return {mask->padded.data(), static_cast<size_t>(rows * padded_row)};
}

std::vector<Tensor> Cache::tensors() const {
  std::vector<Tensor> all;
  for (const Part& part : parts_) {
    all.emplace_back(part.tensor).data =
        Bytes(std::vector(part.memory.data(), part.memory.data() + part.tensor.bytes()));
  }
  return all;
}

std::span<uint8_t> Cache::output(size_t index, const Tensor& like) {
  Part& part = parts_[index];
  part.next = part.tensor;
  std::tie(part.next.type, part.next.shape) = std::tie(like.type, like.shape);
  grow(part.next_memory, like.bytes(), charge_);
  return {part.next_memory.data(), static_cast<size_t>(like.bytes())};
}

int64_t Cache::bytes_in_use(const Part& part) const {
  if (!why_copied_.empty()) return part.tensor.bytes();
  return part.tensor.bytes() / part.tensor.shape[0] * divide_up(length_, kernels::kPanel);
}

void Cache::advance() {
  length_ += added_;
  if (why_copied_.empty()) {
    int64_t bytes = 0;
    for (const Part& part : parts_) bytes += bytes_in_use(part);
    if (bytes > charged_) charge_.add(bytes - std::exchange(charged_, bytes));
    return;
  }
  for (Part& part : parts_) {
    std::swap(part.tensor, part.next);
    std::swap(part.memory, part.next_memory);
  }
  const Shape& first = parts_[0].tensor.shape;
  // Token ids are counted even if the model drops old positions. Other inputs may be no tokens.
  const Graph& graph = model_.ports().graph;
  const bool has_ids = tokens_ && graph.tensors[graph.inputs[*tokens_]].shape.size() == 2;
  if (const int64_t axis = declared_.tensors[0].axis; !has_ids && axis < std::ssize(first))
    length_ = first[axis];
}

Status Cache::truncate(int64_t length) {
  if (length < 0 || length > length_) {
    return fail(Cause::kBadArgument, "the cache holds {} positions, so it cannot be cut back to {}",
                length_, length);
  }
  const bool moves_rows = !why_copied_.empty() && length > 0 && length < length_;
  for (size_t i = 0; moves_rows && i < parts_.size(); ++i) {
    const Shape& shape = parts_[i].tensor.shape;
    const int64_t axis = declared_.tensors[i].axis;
    if (axis < std::ssize(shape) && shape[axis] == length_) continue;
    return fail(Cause::kBadArgument,
                "state '{}' does not hold every position, so it can only be reset",
                printable(parts_[i].tensor.name));
  }
  for (size_t i = 0; moves_rows && i < parts_.size(); ++i) {
    Tensor& tensor = parts_[i].tensor;
    const int64_t rows = element_count(tensor.shape, 0, declared_.tensors[i].axis);
    const int64_t step = tensor.bytes() / rows / length_;
    uint8_t* const data = parts_[i].memory.data();
    for (int64_t row = 1; row < rows; ++row)
      std::memmove(data + row * length * step, data + row * length_ * step, length * step);
    tensor.shape[declared_.tensors[i].axis] = length;
  }
  length_ = length;
  return {};
}

Status Cache::copy_from(const Cache& other) {
  if (&other == this) return {};
  if (&other.model_ != &model_)
    return fail(Cause::kBadArgument, "a cache can be copied only between contexts of one model");
  std::vector<Part> parts(other.parts_.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& from = other.parts_[i];
    parts[i] = {.tensor = from.tensor, .memory = ZeroedBytes(from.tensor.bytes())};
    std::copy_n(from.memory.data(), other.bytes_in_use(from), parts[i].memory.data());
  }
  parts_ = std::move(parts);
  length_ = other.length_;
  why_copied_ = other.why_copied_;
  return {};
}

}  // namespace tegula
