#include <algorithm>

#include "import/onnx/scope.h"

// Sequences are lists of operands at import. No run sees one, so each length must be a constant.
namespace tegula::onnx {
namespace {

using Items = std::vector<Operand>;

Items items_of(const Operator& op) {
  const Items& items = op.operand().items();
  Budget::spend(std::ssize(items), kOperandWork);
  return items;
}

// `end` is one past the last position that is allowed.
int64_t position_in(const Operator& op, size_t input, int64_t size, int64_t end) {
  const int64_t given = op.has_input(input) ? op.single(input, "position") : end - 1;
  const int64_t position = given < 0 ? given + size : given;
  if (position < 0 || position >= end)
    refuse("position {} is outside a sequence of {}", given, size);
  return position;
}

Results lower_sequence_at(const Operator& op) {
  const Items& items = op.operand().items();
  return items[position_in(op, 1, std::ssize(items), std::ssize(items))];
}

Results lower_sequence_insert(const Operator& op) {
  Items items = items_of(op);
  const int64_t position = position_in(op, 2, std::ssize(items), std::ssize(items) + 1);
  items.insert(items.begin() + position, op.operand(1));
  return Operand::sequence(std::move(items));
}

Results lower_sequence_erase(const Operator& op) {
  Items items = items_of(op);
  items.erase(items.begin() + position_in(op, 1, std::ssize(items), std::ssize(items)));
  return Operand::sequence(std::move(items));
}

Results lower_split_to_sequence(const Operator& op) {
  const Operand& x = op.operand();
  const int64_t axis = axis_in(x.stored(), op.integer("axis", 0));
  Shape sizes = op.has_input(1) ? op.list(1, "split") : Shape{1};
  if (!op.has_input(1) || op.operand(1).rank() == 0) {
    const int64_t each = sizes[0];
    if (each < 1) refuse("its parts have size {}", each);
    Budget::spend(x.size(axis) / each, kTensorWork);
    sizes.assign(x.size(axis) / each, each);
    if (x.size(axis) % each != 0) sizes.push_back(x.size(axis) % each);
  }
  if (sizes.empty()) return Operand::sequence({});
  Items parts =
      op.inner().call("Split", {x}, {{"axis", setting({axis})}, {"split", setting(sizes)}});
  for (Operand& part : parts) {
    if (!op.has_input(1) && !op.flag("keepdims", true))
      part = op.inner().call("Squeeze", {part}, {{"axes", setting({axis})}})[0];
    part = part.typed(x.source_type());
  }
  return Operand::sequence(std::move(parts));
}

Results lower_concat_from_sequence(const Operator& op) {
  const Attribute axis = setting({op.integer("axis")});
  const Items items = items_of(op);
  if (items.empty()) refuse("its sequence is empty");
  Inputs parts;
  for (const Operand& item : items) {
    parts.emplace_back(
        op.flag("new_axis") ? op.inner().call("Unsqueeze", {item}, {{"axes", axis}})[0] : item);
  }
  return op.call("Concat", parts, {{"axis", axis}})[0].typed(items[0].source_type());
}

// The body gets one item of each sequence, and each tensor whole.
Results lower_sequence_map(const Operator& op) {
  const size_t length = op.operand().items().size();
  std::vector<Items> lists(op.outputs.size());
  for (size_t i = 0; i < length; ++i) {
    Inputs arguments;
    for (const Operand& x : op.operands()) {
      if (x.is_sequence() && x.items().size() != length) refuse("its sequences differ in length");
      arguments.emplace_back(x.is_sequence() ? x.items()[i] : x);
    }
    const Items results = op.scope.call(op.attribute("body"), arguments);
    if (results.size() < lists.size()) refuse("its body gives too few outputs");
    for (size_t k = 0; k < lists.size(); ++k) lists[k].push_back(results[k]);
  }
  Items sequences;
  for (Items& list : lists) sequences.push_back(Operand::sequence(std::move(list)));
  return sequences;
}

Results lower_sequence_length(const Operator& op) {
  return as_indices(reshape(integer_list({std::ssize(op.operand().items())}, DType::kInt64), {}));
}

}  // namespace

Lowerings sequence_lowerings() {
  return {
      {"ConcatFromSequence", on_sequences(lower_concat_from_sequence, "axis new_axis")},
      {"SequenceAt", on_sequences(lower_sequence_at)},
      {"SequenceConstruct", {[](const Operator& op) { return Operand::sequence(op.operands()); }}},
      {"SequenceEmpty", {[](const Operator& /*op*/) { return Operand::sequence({}); }, "dtype"}},
      {"SequenceErase", on_sequences(lower_sequence_erase)},
      {"SequenceInsert", on_sequences(lower_sequence_insert)},
      {"SequenceLength", on_sequences(lower_sequence_length)},
      {"SequenceMap", on_sequences(lower_sequence_map, "body")},
      {"SplitToSequence", {lower_split_to_sequence, "axis keepdims"}},
  };
}

}  // namespace tegula::onnx
