#pragma once

#include "import/onnx/ops/table.h"
#include "import/options.h"

// IR's operators are close to ONNX's, so its layers are read into the same form and lowered by
// those.
namespace tegula::openvino {

using namespace onnx;

/// A loop's attribute "outputs" has so many numbers for each: its place among the results of ONNX's
/// Loop, an axis, and a stride along that, which is 0 for only the last round's value.
inline constexpr size_t kPerOutput = 3;

/// Each attribute is there as text, and also as numbers where it reads as such.
Model read_model(ByteSpan xml, const ImportOptions& options);

const Lowerings& lowerings();

/// ONNX's number for a type such as "f16".
int32_t type_code(std::string_view name);

}  // namespace tegula::openvino
