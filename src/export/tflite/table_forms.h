#pragma once

#include "export/table_functions.h"

// TFLite has no operator for a table. It makes its own tables for the functions that it knows,
// and these differ by a step here and there from the function rounded once.
namespace tegula::exporting {
namespace lite {

class Model;

/// Operators that give a table's results.
struct TableForm {
  Function function;
  /// For a line, which is a depthwise convolution with these.
  int32_t weight = 0;
  float weight_scale = 0;
  int32_t bias = 0;
  int32_t low = 0;  ///< The results are held between these.
  int32_t high = 0;

  /// Gives the result, which has the type and steps of `output`.
  int32_t write(Model& model, int32_t input, const Tensor& output) const;
};

/// The form that gives exactly these results, for tensors of those kinds.
std::optional<TableForm> exact_form(const Steps& steps, const Tensor& input, const Tensor& output);
/// The form of the function that the results stand for.
std::optional<TableForm> near_form(const Steps& steps, const Tensor& input, const Tensor& output);

}  // namespace lite

/// The table that TFLite makes for the same function, so that a model with it exports exactly as
/// ordinary operators. Any other table stays as it is. It has the output's type and steps.
Tensor as_tflite_table(const Tensor& input, Tensor table);

}  // namespace tegula::exporting
