#include "import/tflite/sparsity.h"

namespace tegula::tflite {
namespace {

// One level of the tree of indices: every index, or per parent a segment of a list of them.
struct Level {
  bool is_compressed = false;
  int64_t size = 0;
  int64_t stride = 0;  // In the dense tensor.
  Shape segments;
  Shape indices;
};

void expect(bool condition) {
  if (!condition) refuse("its sparse indices do not fit its shape and data");
}

Shape list_of(file::IndexList type, const void* list) {
  const auto widen = [](const auto* table) {
    const auto values = copy_of(table != nullptr ? table->values() : nullptr);
    return Shape(values.begin(), values.end());
  };
  switch (type) {
    case file::IndexList::Int32List:
      return widen(static_cast<const file::Int32List*>(list));
    case file::IndexList::UInt16List:
      return widen(static_cast<const file::UInt16List*>(list));
    case file::IndexList::UInt8List:
      return widen(static_cast<const file::UInt8List*>(list));
    default:
      return {};
  }
}

// The levels past the tensor's rank go through the insides of its blocks.
std::vector<Level> levels_of(const file::Sparsity& sparsity, const Shape& shape) {
  const std::vector<int32_t> order = copy_of(sparsity.traversal_order());
  const std::vector<int32_t> block_axes = copy_of(sparsity.block_axes());
  const int64_t rank = std::ssize(shape);
  expect(order.size() == shape.size() + block_axes.size() && order.size() <= 2 * kMaxRank &&
         order.size() == flatbuffers::VectorLength(sparsity.levels()));
  Shape sizes = shape;
  Shape strides = strides_of(shape);
  std::vector<Level> levels(order.size());
  for (int64_t i = std::ssize(order) - 1; i >= 0; --i) {
    const file::SparseLevel& source = *sparsity.levels()->Get(i);
    expect(order[i] >= 0 && order[i] < std::ssize(order) && (i < rank) == (order[i] < rank));
    const int64_t axis = i < rank ? order[i] : block_axes[order[i] - rank];
    expect(axis >= 0 && axis < rank);
    const int64_t size = i < rank ? sizes[axis] : source.dense_size();
    expect(size >= 1 && sizes[axis] % size == 0);
    levels[i] = {source.is_compressed(), size, strides[axis],
                 list_of(source.segments_type(), source.segments()),
                 list_of(source.indices_type(), source.indices())};
    sizes[axis] /= size;
    strides[axis] *= size;
  }
  return levels;
}

}  // namespace

Bytes densify(const file::Sparsity& sparsity, const Value& sparse) {
  const std::vector<Level> levels = levels_of(sparsity, sparse.shape);
  const int64_t width = size_of(sparse.type);
  const Value zeros = filled(sparse, sparse.shape, 0);
  std::vector<uint8_t> dense(zeros.data.span().begin(), zeros.data.span().end());
  int64_t visits_left = sparse.elements() * (std::ssize(levels) + 1);
  Budget::spend(visits_left);
  const auto visit = [&](const auto& self, size_t depth, int64_t node, int64_t offset) -> void {
    expect(visits_left-- > 0);
    if (depth == levels.size()) {
      expect(node < std::ssize(sparse.data) / width);
      std::memcpy(&dense[offset * width], sparse.data.data() + node * width, width);
      return;
    }
    const Level& level = levels[depth];
    if (!level.is_compressed) {
      for (int64_t i = 0; i < level.size; ++i) {
        self(self, depth + 1, node * level.size + i, offset + i * level.stride);
      }
      return;
    }
    expect(node + 1 < std::ssize(level.segments));
    for (int64_t i = level.segments[node]; i < level.segments[node + 1]; ++i) {
      expect(i >= 0 && i < std::ssize(level.indices) && level.indices[i] >= 0 &&
             level.indices[i] < level.size);
      self(self, depth + 1, i, offset + level.indices[i] * level.stride);
    }
  };
  visit(visit, 0, 0, 0);
  return Bytes(std::move(dense));
}

}  // namespace tegula::tflite
