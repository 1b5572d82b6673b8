#pragma once

#include <functional>

#include "base/pages.h"
#include "weights/recipes.h"

namespace tegula {

/// Bytes that `fill` writes, starting from zeros.
Bytes make_bytes(int64_t size, const std::function<void(uint8_t*)>& fill);

/// The elements of a constant tensor. Copies share them, and every call is safe from any thread.
///
/// The elements need not be in memory. A constant may be a recipe over others, such as the
/// transposition of float16 weights, or may be rebuilt from the form that a backend packed it into.
/// `data` is always right, but keeps the elements for good. Code that reads weights only once, to
/// pack or to check them, uses `decoded`, so that they are held once.
class Constant {
 public:
  /// Names a packed form, with every size that its layout depends on.
  using FormKey = std::pair<std::string_view, Shape>;

  Constant() = default;
  /// If the bytes lack the alignment, readers get a copy that has it.
  Constant(Bytes bytes, size_t alignment = 1);  // NOLINT(google-explicit-constructor)

  /// While the result lives, the same recipe and sources give the same constant.
  static Result<Constant> derive(Recipe recipe, std::vector<Constant> sources);

  size_t size() const;
  bool empty() const { return state_ == nullptr; }
  /// Equal for copies of one constant.
  const void* identity() const { return state_.get(); }

  /// These last as long as the constant.
  const uint8_t* data() const;
  ByteSpan span() const { return {data(), size()}; }
  template <typename T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data()), size() / sizeof(T)};
  }

  Bytes decoded() const;
  /// The same, for a reader that needs no alignment: it may save a copy.
  Bytes unaligned() const;

  /// Null, with no sources, for a constant that is stored as it is.
  const Recipe* recipe() const;
  std::span<const Constant> sources() const;
  /// What `decoded` computes on its way, in bytes.
  int64_t decoding_bytes() const;
  /// Whether it is stored in fewer bytes than its elements take.
  bool is_encoded() const;
  /// Whether it has a byte for each half of its source's bytes, and so can give that back.
  bool widens_nibbles() const;
  /// The same elements in whichever order needs no copy.
  const Constant& unordered() const;

  /// `make` is called only if no earlier call had this key. So every shape group, and every model
  /// from one source, shares the result.
  Bytes form(const FormKey& key, const std::function<Bytes()>& make) const;

  /// Offers a way to get the elements back, which must not refer to the constant. If it has at
  /// least so many bytes, the constant then lets go of the stored ones.
  void rebuild_by(std::function<void(uint8_t*)> rebuild, size_t least = kLargeBytes) const;

 private:
  friend class ConstantPool;
  struct State;

  uint64_t pool() const;
  void set_pool(uint64_t id) const;

  std::shared_ptr<State> state_;
};

/// Whether these floats [rows, columns] are the whole of a source that is [columns, rows], as the
/// weights of ONNX's MatMul are.
bool is_transposed_matrix(const Constant& constant, int64_t rows, int64_t columns);

}  // namespace tegula
