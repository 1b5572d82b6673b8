#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "tflite_generated.h"

namespace tegula::tflite {

/// Describes the one-operator model from which an operator's samples are built. The element types
/// of data, weights and biases are left open, since there is a sample for each `SampleTypes`.
struct SampleRecipe {
  struct Input {
    enum class Role : uint8_t {
      kData,      ///< An input of the model.
      kIndices,   ///< An int32 input of the model.
      kBools,     ///< A bool input of the model.
      kConstant,  ///< A constant of the data's type.
      kWeights,
      kBias,
      kState,      ///< A variable of the data's type.
      kCellState,  ///< An LSTM's variable: int16, or float32 in a float model.
      kList,       ///< A constant of int32 `values`, such as axes or sizes.
      kOmitted,    ///< An optional input that is left out.
    };

    Role role;
    std::vector<int32_t> shape = {};
    std::vector<int32_t> values = {};
  };

  /// It has no shape, since the importer infers that.
  struct Output {
    enum class Type : uint8_t {
      kData,
      kFixedScale,  ///< The data's type, with the quantization that the operator requires.
      kInt8,
      kFloat32,
      kInt32,
      kBool,
    };

    Type type = Type::kData;
    /// For `kFixedScale` in 8 bits. In 16 bits they are always 32768 and 0.
    int32_t inverse_scale = 0;
    int32_t zero_point = 0;
  };

  struct Options {
    file::Options table = file::Options::NONE;
    std::vector<int32_t> fields = {};  ///< The table's first fields, in the schema's order.
  };

  std::vector<Input> inputs = {};
  std::vector<Output> outputs = {{Output::Type::kData}};
  Options options = {};
  std::vector<int32_t> custom_fields = {};  ///< For a custom operator whose options are a C struct.
  /// Set for an operator that no model of one operator can show.
  std::string_view remark = {};
};

/// The recipe of every supported operator, by its name.
const std::map<std::string_view, SampleRecipe>& sample_recipes();

}  // namespace tegula::tflite
