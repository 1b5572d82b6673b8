#pragma once

#include "export/draft.h"
#include "tflite_generated.h"

namespace tegula::exporting::lite {

namespace file = tflite::file;

/// An operator's table of options.
struct Options {
  Options() = default;
  /// `create` calls one of the schema's `Create...Options` with the builder that it gets.
  template <std::invocable<flatbuffers::FlatBufferBuilder&> Create>
  Options(Create create)  // NOLINT(google-explicit-constructor)
      : kind(kind_of(decltype(create(std::declval<flatbuffers::FlatBufferBuilder&>()))())),
        write([=](flatbuffers::FlatBufferBuilder& builder) { return create(builder).Union(); }) {}

  std::vector<uint8_t> custom;  ///< Those of a custom operator.
  file::Options kind = file::Options::NONE;
  std::function<flatbuffers::Offset<void>(flatbuffers::FlatBufferBuilder&)> write;

 private:
  template <typename Table>
  static file::Options kind_of(flatbuffers::Offset<Table> /*table*/) {
    return file::OptionsTraits<Table>::enum_value;
  }
};

/// One subgraph, in TensorFlow Lite's operators.
class Model : public Draft<Options> {
 public:
  std::set<Id> handles;  ///< Of variables. Their tensors have no type.
  std::set<Id> packed;   ///< Constants with two 4-bit values in a byte.
  /// Where an NPU's program needs its tensors, in TensorFlow Lite Micro's arena.
  std::map<Id, int64_t> arena_offsets;

  /// The same bytes with that shape, scale and zero point. Reshapes in a row become one, or none.
  Id view(Id id, const Tensor& like);
  /// The tensor before any reshapes.
  Id unshaped(Id id) const { return origins_.contains(id) ? origins_.at(id) : id; }
  /// A tensor of its own with the same bytes.
  Id copy(Id id, const Tensor& like);
  /// What a transposition was made from, and its axes.
  std::optional<std::pair<Id, Shape>> before_transposition(Id id) const;

  Id integers(const Shape& values) { return list(values, DType::kInt32); }
  /// With the shape that the inputs broadcast to, and the type and steps of the first.
  Id combine(const std::string& name, Id a, Id b);
  Id unary(const std::string& name, Id id) { return apply(name, {id}, Tensor(tensors[id])); }
  /// Between stored values.
  Id cast(Id id, DType type);
  /// int8 as int16 with no zero point. It is exact if the scale is its own over a power of two.
  Id widen(Id id, float scale);
  /// Holds the stored values between those limits. NaN passes.
  Id hold(Id id, Clamp limits);

  /// TFLite 2.19 lets some operators write over their input, and misses that a tensor is still
  /// needed if one of them made it and another reads it through a reshape. This copies such
  /// tensors.
  void guard_against_overwriting();

  Id reshape(Id id, const Shape& shape) override { return view(id, like(tensors[id], shape)); }
  Id slice(Id id, const Shape& first, const Shape& counts, const Shape& steps) override;
  Id transpose(Id id, const Shape& axes) override;
  Id broadcast(Id id, const Shape& shape) override;
  Id pad(Id id, const Shape& before, const Shape& after, uint64_t fill) override;
  Id concatenate(const std::vector<Id>& parts, int64_t axis) override;

 private:
  std::map<Id, Id> origins_;
  std::multimap<Id, Id> views_;
  std::map<Id, std::pair<Id, Shape>> transpositions_;
};

/// The options of ADD, SUB, MUL or DIV, and none for any other operator.
Options arithmetic_options(std::string_view name, file::Activation activation);

/// The fused activation that holds a result of that kind between those stored values.
std::optional<file::Activation> activation_for(Clamp clamp, const Tensor& result);

/// Calls `write` with the fused activation that does the clamp's work, or clamps after it.
Id with_clamp(Model& model, Clamp clamp, const Tensor& result,
              const std::function<Id(file::Activation)>& write);

}  // namespace tegula::exporting::lite
