#pragma once

#include "graph/declared_ports.h"
#include "import/assembler.h"
#include "import/source_memory.h"

// What a user may ask of any importer.
namespace tegula {

namespace importing {
struct SizeTrace;
}

struct NamedShape {
  std::string name;  ///< Empty for the next input that is not named.
  Shape shape;
};

/// The input shapes of one shape group.
using ShapeSet = std::vector<NamedShape>;

/// How an ONNX decoder is imported so that its cache grows in place. The inputs have the shapes for
/// a cache that is `room` long, and the graph gets its true length as one more.
struct InPlace {
  struct Axis : GrowingAxis {
    std::string output;  ///< That feeds the input, if it is a part of the cache.
  };
  int64_t room = 0;
  std::vector<Axis> axes;
};

struct ImportOptions {
  ShapeSet shapes;
  Numerics numerics = Numerics::kTflite;
  std::vector<std::string> outputs;  ///< The tensors to stop at, if not the model's own outputs.
  std::string path;       ///< Of the file, for weights that lie beside it. Empty for one in memory.
  std::string signature;  ///< Empty for the model's default.
  std::shared_ptr<SourceMemory> memory = std::make_shared<SourceMemory>();
  importing::SizeTrace* size_trace = nullptr;  ///< Filled, if it is set.
  importing::Freedom freedom;
  bool keeps_last_position = false;  ///< Of outputs [batch, length, size].
  std::optional<InPlace> in_place;
  /// For a source with a cache, one of these: its room in place, or the shapes of its tensors,
  /// which are then the last inputs and outputs.
  int64_t cache_room = 0;
  std::vector<Shape> cache_shapes;
};

/// From text such as "image=1x224x224x3,mask=1x224".
Result<ShapeSet> parse_shapes(std::string_view text);

/// Nothing for an input that the set leaves out. A shape must keep its input's rank,
/// unless that input's shape is `kAnyShape`.
Result<std::vector<std::optional<Shape>>> shapes_by_input(std::span<const Tensor> inputs,
                                                          const ShapeSet& shapes);

/// The messages that every importer needs. A negative size is a free one.
Error ask_for_shape(std::string_view input, const Shape& shape);
Error no_last_position();
Error no_such_output(std::string_view name);
Error no_such_signature(std::string_view asked, const std::vector<std::string>& known);

}  // namespace tegula
