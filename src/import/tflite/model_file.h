#pragma once

#include "base/flatbuffer.h"
#include "import/tflite/signatures.h"
#include "import/value.h"
#include "tflite_generated.h"
#include "weights/constant_pool.h"

namespace tegula::tflite {

using namespace importing;  // NOLINT(google-build-using-namespace)

/// The file's code for int32, as tensors and options spell it.
inline constexpr int kInt32Code = 2;
/// That for the handle of a variable.
inline constexpr int kResourceCode = 13;
/// That for complex64, whose two floats an int64 holds.
inline constexpr int kComplexCode = 8;

/// Any number of tables can point to one long list or text, so each copy is paid for.
template <typename T>
std::vector<T> copy_of(const flatbuffers::Vector<T>* list) {
  Budget::spend(flatbuffers::VectorLength(list), sizeof(int64_t));
  return values_of(list);
}
std::string copy_of(const flatbuffers::String* text);

/// A verified TFLite or Circle file.
class ModelFile {
 public:
  /// `signature` is empty for the default one.
  ModelFile(const Bytes& bytes, const std::string& signature, ConstantPool& constants);

  bool is_circle() const { return is_circle_; }
  const Bytes& bytes() const { return bytes_; }
  const file::Subgraph& subgraph(int64_t index) const;
  const Signature& signature() const { return signature_; }
  const file::Subgraph& main_graph() const { return subgraph(signature_.subgraph); }

  /// Whether any subgraph has a variable tensor or a resource.
  bool has_variables() const;

  /// Such as "CONV_2D", or a custom operator's own name.
  std::string name_of(const file::Operator& op) const;
  const file::OperatorCode& code_of(const file::Operator& op) const;

  static const file::Tensor& tensor(const file::Subgraph& graph, int32_t index);
  static std::string tensor_name(const file::Subgraph& graph, int32_t index);

  /// Refuses float16, int4 and complex64, which only tensors inside a model may have.
  static void expect_native_type(const file::Tensor& tensor);

  /// A tensor as the file declares it, with no data. float16 is float32, and int4 is int8.
  Value declared(const file::Subgraph& graph, int32_t index) const;

  /// The same with its data, dense, if it has any.
  Value stored(const file::Subgraph& graph, int32_t index) const;

 private:
  Bytes data_of(const file::Tensor& tensor) const;

  Bytes bytes_;
  ConstantPool& constants_;
  bool is_circle_;
  const file::Model* model_;
  Signature signature_;
};

}  // namespace tegula::tflite
